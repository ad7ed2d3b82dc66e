use fastrand::Rng;
use supertml_score::{Decision, Forecast, Measures, Metric, Scores, Truth, intervals, reliability, roc};

const DECISION: Decision = Decision { positive: Some(1), threshold: None, ams_totals: None };

/// Honest probabilities with many ties.
fn forecasts(rows: usize) -> (Vec<Forecast>, Truth, Scores) {
    let mut rng = Rng::with_seed(1);
    let rows = (0..rows).map(|_| (f64::from(rng.u8(..=20)) / 20.0, rng.f64(), 0.5 + rng.f64()));
    let rows: Vec<Forecast> = rows.map(|(share, luck, weight)| (share, luck < share, weight)).collect();
    let truth = Truth::Classes { codes: rows.iter().map(|row| row.1.into()).collect(), classes: 2 };
    let scores = Scores { width: 2, values: rows.iter().flat_map(|row| [1.0 - row.0, row.0]).collect() };
    (rows, truth, scores)
}

#[test]
fn the_area_under_the_roc_curve_is_the_auc() {
    let (rows, truth, scores) = forecasts(500);
    let weights: Vec<f64> = rows.iter().map(|row| row.2).collect();
    let area: f64 = roc(rows).array_windows().map(|[a, b]| (b.0 - a.0) * (a.1 + b.1) / 2.0).sum();
    assert!((area - Measures::of(&truth, &scores, Some(&weights), DECISION).get(Metric::Auc).unwrap()).abs() < 1e-12);
    assert!(roc(vec![(0.3, true, 1.0), (0.6, true, 1.0)]).is_empty());
}

#[test]
fn honest_probabilities_lie_on_the_diagonal_and_others_do_not() {
    let gap = |rows| reliability(rows).iter().map(|(said, seen)| (said - seen).abs()).fold(0.0, f64::max);
    let (rows, ..) = forecasts(40_000);
    assert!(gap(rows.iter().map(|&(share, happened, weight)| (share * share, happened, weight)).collect()) > 0.2);
    assert!(gap(rows) < 0.04);
}

#[test]
fn the_interval_of_accuracy_is_the_binomial_one() {
    let (_, truth, scores) = forecasts(2000);
    let accuracy = Measures::of(&truth, &scores, None, DECISION).get(Metric::Accuracy).unwrap();
    let reach = 1.96 * (accuracy * (1.0 - accuracy) / 2000.0).sqrt();
    let (_, [low, high]) =
        intervals(&truth, &scores, None, DECISION).into_iter().find(|it| it.0 == Metric::Accuracy).unwrap();
    assert!((low - (accuracy - reach)).abs() < reach / 5.0 && (high - (accuracy + reach)).abs() < reach / 5.0);
}
