use supertml_score::{Decision, Measures, Metric, Scores, Truth, best_threshold};

#[test]
fn no_threshold_beats_the_best_one() {
    let mut rng = fastrand::Rng::with_seed(0);
    for round in 0..60 {
        let shares: Vec<f64> = (0..50).map(|_| f64::from(rng.u8(0..=16)) / 16.0).collect();
        let codes = shares.iter().map(|share| u32::from(rng.f64() < 0.1 + share * 0.6)).collect();
        let truth = Truth::Classes { codes, classes: 2 };
        let scores = Scores { width: 2, values: shares.iter().flat_map(|&share| [1.0 - share, share]).collect() };
        let weights: Vec<f64> = shares.iter().map(|_| f64::from(rng.u8(0..4))).collect();
        let weights = (round % 3 > 0).then_some(&weights[..]);
        let untuned = Decision { positive: Some(round % 2), ..Decision::default() };
        for metric in [Metric::F1, Metric::BalancedAccuracy] {
            let at = |threshold: f64| {
                let decision = Decision { threshold: Some(threshold), ..untuned };
                Measures::of(&truth, &scores, weights, decision).get(metric).unwrap()
            };
            let most = (0..=16).map(|step| at(f64::from(step) / 16.0)).fold(0.0, f64::max);
            let found = at(best_threshold(metric, &truth, &scores, weights, untuned).unwrap());
            assert!((found - most).abs() < 1e-12, "{metric}: {found} where {most} is possible");
        }
        assert_eq!(best_threshold(Metric::Accuracy, &truth, &scores, weights, untuned), None);
    }
}

#[test]
fn one_class_gives_no_threshold() {
    let truth = Truth::Classes { codes: vec![1; 4], classes: 2 };
    let untuned = Decision { positive: Some(1), ..Decision::default() };
    assert_eq!(best_threshold(Metric::F1, &truth, &Scores::repeated(&[0.3, 0.7], 4), None, untuned), None);
}

#[test]
fn a_rule_that_cannot_apply_is_noticed() {
    let rule = |positive, threshold| Decision { positive, threshold, ams_totals: None };
    assert!(rule(Some(1), Some(0.2)).suits(2) && rule(None, None).suits(5));
    assert!(!rule(Some(2), None).suits(2) && !rule(Some(1), None).suits(3));
    assert!(!rule(Some(0), Some(1.5)).suits(2) && !rule(None, Some(0.5)).suits(2));
}
