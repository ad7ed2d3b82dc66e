//! What held-out predictions are used for, whichever method made them: calibration, threshold and score.

use rayon::prelude::*;
use supertml_score::{Decision, Fold, Readout, Truth, best_threshold};

use super::Job;
use crate::evaluate::{Evaluator, scoring_weights};
use crate::{Evaluation, Measures, Metric, Scores};

pub(super) struct HeldOut<'a> {
    job: &'a Job<'a>,
    folds: &'a [(Fold, Vec<f32>)],
    /// Fold after fold, as is all that follows.
    rows: Vec<u32>,
    truth: Truth,
    weights: Option<Vec<f64>>,
    pub scores: Scores,
    pub readout: Readout,
}

impl<'a> HeldOut<'a> {
    pub fn new(job: &'a Job<'a>, folds: &'a [(Fold, Vec<f32>)]) -> Self {
        let rows: Vec<u32> = folds.iter().flat_map(|(fold, _)| &fold.check).copied().collect();
        let outputs: Vec<f32> = folds.iter().flat_map(|(_, outputs)| outputs).copied().collect();
        let (readout, _) = job.objective.calibrate(&outputs, &rows);
        let truth = job.objective.truth.select(&rows);
        let weights = scoring_weights(job.rows).map(|weights| rows.iter().map(|&row| weights[row as usize]).collect());
        Self { job, folds, scores: readout.scores(&outputs, truth.outputs()), rows, truth, weights, readout }
    }

    /// Gives the decision the threshold that is best for `scores`, if the metric calls for one and the user gave none.
    pub fn tune(&self, decision: Decision, metric: Metric, scores: &Scores) -> Decision {
        let best = || best_threshold(metric, &self.truth, scores, self.weights.as_deref(), decision);
        Decision { threshold: self.job.settings.threshold.or_else(best), ..decision }
    }

    /// `None` if no row was held out.
    pub fn evaluate(&self, constant: &[f64], decision: Decision, metric: Metric) -> Option<Evaluation> {
        if self.rows.is_empty() {
            return None;
        }
        let mut evaluator = Evaluator::new(constant, self.truth.is_regression(), decision);
        evaluator.add(&self.truth, &self.scores, self.weights.as_deref());
        let trees = (self.job.settings.baseline && !self.job.monitor.interrupted()).then(|| {
            let Job { columns, objective, settings, .. } = *self.job;
            let baseline =
                |(fold, _): &(Fold, _)| columns.baseline(objective.truth, objective.weights(), fold, settings.seed);
            let values = self.folds.par_iter().flat_map_iter(|fold| baseline(fold).values).collect();
            let scores = Scores { width: self.scores.width, values };
            Measures::of(&self.truth, &scores, self.weights.as_deref(), self.tune(decision, metric, &scores))
        });
        let mut evaluation = Evaluation { trees, ..evaluator.finish() };
        evaluation.notices.drain(..).for_each(self.job.notify);
        Some(evaluation)
    }

    /// Each row's number in the input and its fold, both from 1, and its scores.
    pub fn in_input_order(&self) -> (Vec<u64>, Vec<u64>, Scores) {
        let folds = self.folds.iter().zip(1..).flat_map(|((fold, _), number)| fold.check.iter().map(move |_| number));
        let mut order: Vec<(u32, u32, u32)> =
            self.rows.iter().zip(folds).zip(0..).map(|((&row, fold), at)| (row, fold, at)).collect();
        order.par_sort_unstable();
        (
            order.iter().map(|&(row, ..)| u64::from(self.job.rows.positions[row as usize]) + 1).collect(),
            order.iter().map(|&(_, fold, _)| fold.into()).collect(),
            self.scores.select(&Vec::from_iter(order.iter().map(|&(.., at)| at))),
        )
    }
}
