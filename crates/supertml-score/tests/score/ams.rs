use supertml_score::{CHALLENGE_TOTALS, Decision, Measures, Metric, Scores, Tally, Truth, best_threshold};

const SELECTING: Decision = Decision { positive: Some(1), threshold: Some(0.5), ams_totals: Some(CHALLENGE_TOTALS) };

fn two_classes(shares: &[f64], codes: Vec<u32>) -> (Truth, Scores) {
    let values = shares.iter().flat_map(|&share| [1.0 - share, share]).collect();
    (Truth::Classes { codes, classes: 2 }, Scores { width: 2, values })
}

/// Calibrated scores of two overlapping bells, with uneven weights.
fn events(rows: usize, seed: u64) -> (Truth, Scores, Vec<f64>) {
    let mut rng = fastrand::Rng::with_seed(seed);
    let codes: Vec<u32> = (0..rows).map(|_| rng.u32(..2)).collect();
    let mut share = |&code: &u32| {
        let place = (0..12).map(|_| rng.f64()).sum::<f64>() - 6.5 + f64::from(code);
        1.0 / (1.0 + (-place).exp())
    };
    let shares: Vec<f64> = codes.iter().map(&mut share).collect();
    let (truth, scores) = two_classes(&shares, codes);
    (truth, scores, (0..rows).map(|_| rng.f64().powi(3)).collect())
}

fn ams_at(threshold: f64, (truth, scores, weights): &(Truth, Scores, Vec<f64>)) -> f64 {
    let decision = Decision { threshold: Some(threshold), ..SELECTING };
    Measures::of(truth, scores, Some(weights), decision).get(Metric::Ams).unwrap()
}

#[test]
fn ams_is_the_poisson_significance_of_the_rescaled_selection() {
    let (truth, scores) = two_classes(&[0.9, 0.2, 0.7, 0.1], vec![1, 1, 0, 0]);
    let decision = Decision { ams_totals: Some([40.0, 100.0]), ..SELECTING };
    let found = Measures::of(&truth, &scores, Some(&[3.0, 1.0, 2.0, 8.0]), decision).get(Metric::Ams).unwrap();
    // 30 of signal and 20 of background are selected, and regularisation adds 10. Its square is twice the log of how
    // much likelier a count of 60 is with a mean of 60 than with one of 30.
    let poisson = |mean: f64| (1..=60).map(|count| mean / f64::from(count)).product::<f64>() * (-mean).exp();
    assert!((found - (2.0 * (poisson(60.0) / poisson(30.0)).ln()).sqrt()).abs() < 1e-12, "{found}");
}

#[test]
fn scoring_a_set_twice_over_leaves_ams_unchanged() {
    let set @ (truth, scores, weights) = &events(500, 0);
    let mut tally = Tally::new(2, false, SELECTING);
    (0..2).for_each(|_| tally.add(truth, scores, Some(weights)));
    let (once, twice) = (ams_at(0.5, set), tally.finish());
    assert!(once > 1.0 && twice.rows == 1000);
    assert!((twice.get(Metric::Ams).unwrap() - once).abs() < 1e-12);
}

#[test]
fn ams_needs_totals_and_both_classes() {
    let (truth, scores) = two_classes(&[0.9, 0.2], vec![1, 0]);
    let ams = |weights: &[f64], decision| Measures::of(&truth, &scores, Some(weights), decision).get(Metric::Ams);
    assert_eq!(ams(&[1.0, 1.0], Decision { ams_totals: None, ..SELECTING }), None);
    assert_eq!((ams(&[1.0, 0.0], SELECTING), ams(&[0.0, 1.0], SELECTING)), (None, None));
    assert_eq!(ams(&[1.0, 1.0], Decision { threshold: Some(1.0), ..SELECTING }), Some(0.0));
}

#[test]
fn the_smoothed_cut_does_better_on_new_rows_than_the_raw_peak() {
    let (later, mut smoothed, mut raw) = (events(40_000, 1000), 0.0, 0.0);
    let cuts: Vec<f64> = (-10..50).map(|step| 1.0 / (1.0 + (-f64::from(step) / 10.0).exp())).collect();
    let peak = |set| cuts.iter().map(|&cut| (ams_at(cut, set), cut)).max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
    let sets: Vec<_> = (0..20).map(|seed| events(4000, seed)).collect();
    for set @ (truth, scores, weights) in &sets {
        let cut = best_threshold(Metric::Ams, truth, scores, Some(weights), SELECTING).unwrap();
        smoothed += ams_at(cut, &later) / 20.0;
        raw += ams_at(peak(set).1, &later) / 20.0;
    }
    let most = peak(&later).0;
    assert!(smoothed > raw && smoothed > 0.93 * most, "{smoothed} smoothed, {raw} raw, {most} at most");
}

#[test]
fn the_cut_falls_in_a_gap_and_below_scores_that_are_all_alike() {
    let cut = |shares: [f64; 4]| {
        let (truth, scores) = two_classes(&shares.repeat(20), [0, 0, 1, 1].repeat(20));
        best_threshold(Metric::Ams, &truth, &scores, None, SELECTING).unwrap()
    };
    assert!((0.4..0.6).contains(&cut([0.0, 0.0, 1.0, 1.0])));
    assert!((0.02..0.98).contains(&cut([0.01, 0.02, 0.98, 0.99])));
    assert!((0.29..0.3).contains(&cut([0.3; 4])));
}
