use serde::Deserialize;
use supertml_score::{Decision, Measures, Metric, Scores, Tally, Truth, constant_prediction};

#[derive(Deserialize)]
struct Case {
    classes: Option<usize>,
    #[serde(default)]
    decision: Decision,
    truth: Vec<f64>,
    scores: Vec<f64>,
    weights: Option<Vec<f64>>,
    metrics: Vec<(Metric, f64)>,
    confusion: Option<Vec<Vec<f64>>>,
}

impl Case {
    fn measured_in_batches_of(&self, batch: usize) -> Measures {
        let width = self.classes.unwrap_or(1);
        let mut tally = Tally::new(width, self.classes.is_none(), self.decision);
        for (at, values) in self.truth.chunks(batch).enumerate() {
            let truth = match self.classes {
                Some(classes) => Truth::Classes { codes: values.iter().map(|&code| code as u32).collect(), classes },
                None => Truth::Numbers(values.to_vec()),
            };
            let scores = Scores { width, values: self.scores[at * batch * width..][..values.len() * width].to_vec() };
            tally.add(&truth, &scores, self.weights.as_ref().map(|weights| &weights[at * batch..][..values.len()]));
        }
        tally.finish()
    }
}

#[test]
fn every_metric_matches_scikit_learn() {
    let cases: Vec<Case> = serde_json::from_str(include_str!("sklearn_cases.json")).unwrap();
    for metric in Metric::ALL.iter().filter(|&&metric| metric != Metric::Ams) {
        assert!(cases.iter().flat_map(|case| &case.metrics).any(|(name, _)| name == metric), "{metric} has no case");
    }
    for (number, case) in cases.iter().enumerate() {
        for batch in [1, 7, 1000] {
            let measures = case.measured_in_batches_of(batch);
            assert_eq!((measures.rows, measures.metrics.len()), (case.truth.len(), case.metrics.len()));
            assert_eq!(measures.confusion, case.confusion, "case {number}");
            for &(metric, expected) in &case.metrics {
                let found = measures.get(metric).unwrap();
                assert!((found - expected).abs() < 1e-9, "case {number}, {metric}: {found}, not {expected}");
            }
        }
    }
}

#[test]
fn undefined_metrics_are_left_out() {
    let decision = Decision { positive: Some(1), ..Decision::default() };
    let negatives = Truth::Classes { codes: vec![0; 3], classes: 2 };
    let scores = Scores::repeated(&[0.8, 0.2], 3);
    let names = |measures: Measures| measures.metrics.iter().map(|(metric, _)| metric.name()).collect::<Vec<_>>();
    assert_eq!(names(Measures::of(&negatives, &scores, None, decision)), ["accuracy", "balanced_accuracy", "log_loss"]);
    assert!(Measures::of(&negatives, &scores, Some(&[0.0; 3]), decision).metrics.is_empty());

    let constant = Truth::Numbers(vec![0.1; 3]);
    assert_eq!(
        names(Measures::of(&constant, &Scores::repeated(&[0.3], 3), None, Decision::default())),
        ["rmse", "mae"]
    );
    assert!(Tally::new(1, true, Decision::default()).finish().metrics.is_empty());
}

#[test]
fn the_constant_prediction_follows_the_weights() {
    let classes = Truth::Classes { codes: vec![0, 2, 2, 7], classes: 3 };
    assert_eq!(constant_prediction(&classes, Some(&[2.0, 1.0, 5.0, 9.0])), [0.25, 0.0, 0.75]);
    assert_eq!(constant_prediction(&Truth::Numbers(vec![9.0, 1.0, 5.0]), Some(&[0.0, 3.0, 1.0])), [2.0]);
}

#[test]
fn names_agree_in_print_in_json_and_in_flags() {
    for &metric in Metric::ALL {
        assert_eq!(serde_json::to_value(metric).unwrap(), metric.to_string());
        assert_eq!(metric.name().to_uppercase().replace('_', "-").parse(), Ok(metric));
    }
    let message = "gini".parse::<Metric>().unwrap_err().to_string();
    assert!(message.contains("\"gini\"") && message.contains("balanced_accuracy"), "{message}");
}
