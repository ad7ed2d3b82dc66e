//! A model's scores, beside those of a constant prediction.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use supertml_score::{Decision, Tally, Truth};
use supertml_table::{Labels, Rows, Targets, Wanted};

use crate::wording::{number, number_beside};
use crate::{Data, Measures, Metric, Model, Result, Scores};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Evaluation {
    pub model: Measures,
    /// What always predicting the training rows' class shares, or their mean, scores.
    pub constant: Measures,
    /// What boosted trees score on the same rows, if a baseline was asked for.
    pub trees: Option<Measures>,
    #[serde(skip)]
    pub notices: Vec<String>,
}

impl Evaluation {
    /// `None` if the metric is for another task, or undefined on these rows.
    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.model.get(metric)
    }

    /// `rows`, then objects of `metrics`, `constant` and perhaps `baseline`, then perhaps `confusion`.
    pub fn to_json(&self) -> Value {
        let object = |measures: &Measures| -> Map<String, Value> {
            measures.metrics.iter().map(|&(metric, value)| (metric.to_string(), value.into())).collect()
        };
        let mut json =
            json!({"rows": self.model.rows, "metrics": object(&self.model), "constant": object(&self.constant)});
        if let Some(trees) = &self.trees {
            json["baseline"] = object(trees).into();
        }
        if let Some(confusion) = &self.model.confusion {
            json["confusion"] = json!(confusion);
        }
        json
    }
}

/// A score as it is shown to people. Only errors in the target's units can be tiny and still matter.
pub fn score_text(metric: Metric, value: Option<f64>) -> String {
    match value.unwrap_or(f64::NAN) {
        value if value.abs() < 1e-3 && !matches!(metric, Metric::Rmse | Metric::Mae) => number_beside(value, 1.0),
        value => number(value),
    }
}

/// Tallies a model's predictions and the constant one together.
pub(crate) struct Evaluator<'a> {
    model: Tally,
    constant: Tally,
    prediction: &'a [f64],
}

impl<'a> Evaluator<'a> {
    pub fn new(constant: &'a [f64], regression: bool, decision: Decision) -> Self {
        let tally = || Tally::new(constant.len(), regression, decision);
        Self { model: tally(), constant: tally(), prediction: constant }
    }

    pub fn add(&mut self, truth: &Truth, scores: &Scores, weights: Option<&[f64]>) {
        let constant = Scores::repeated(self.prediction, truth.len());
        rayon::join(|| self.model.add(truth, scores, weights), || self.constant.add(truth, &constant, weights));
    }

    pub fn finish(self) -> Evaluation {
        let model = self.model.finish();
        let weightless = model.metrics.is_empty().then(|| "There is no score, as every scored row weighs zero.".into());
        Evaluation { model, constant: self.constant.finish(), trees: None, notices: Vec::from_iter(weightless) }
    }
}

/// Moves the targets out of labelled rows.
pub(crate) fn take_truth(rows: &mut Rows, classes: Option<&[String]>) -> Truth {
    match rows.targets.take().expect("the rows were read with labels") {
        Targets::Classes { codes, .. } => Truth::Classes { codes, classes: classes.map_or(0, <[_]>::len) },
        Targets::Numbers(values) => Truth::Numbers(values),
    }
}

pub(crate) fn scoring_weights(rows: &Rows) -> Option<&[f64]> {
    rows.eval_weights.as_deref().or(rows.weights.as_deref())
}

impl Model {
    /// Scores the labelled rows of `data`, with the weight columns and the positive class of the fit.
    pub fn evaluate(&self, data: &Data) -> Result<Evaluation> {
        let mut evaluator = Evaluator::new(&self.facts.constant, self.classes().is_none(), self.facts.decision);
        let wanted = Wanted { labels: Labels::Required, ..Wanted::default() };
        let notices = self.score_batches(data, &wanted, &(), |mut rows, scores| {
            evaluator.add(&take_truth(&mut rows, self.classes()), &scores, scoring_weights(&rows));
            Ok(())
        })?;
        let mut evaluation = evaluator.finish();
        evaluation.notices.extend(notices);
        Ok(evaluation)
    }
}
