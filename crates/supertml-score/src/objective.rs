//! The loss that every method trains on: cross-entropy of logits, or squared error of a standardised target.

use serde::{Deserialize, Serialize};

use crate::truth::Moments;
use crate::{Scores, Truth, fit_temperature, log_loss_at, softmax, weight_of};

/// How a network's outputs become probabilities or values.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Readout {
    /// `doubt` is the share of probability that is spread evenly, since few rows can never prove a class impossible.
    Softmax {
        temperature: f64,
        doubt: f64,
    },
    Scaled {
        mean: f64,
        deviation: f64,
    },
}

impl Readout {
    pub fn scores(&self, outputs: &[f32], width: usize) -> Scores {
        let mut values = vec![0.0; outputs.len()];
        for (values, outputs) in values.chunks_exact_mut(width).zip(outputs.chunks_exact(width)) {
            match *self {
                Self::Softmax { temperature, doubt } => {
                    softmax(outputs, temperature, values);
                    values.iter_mut().for_each(|value| *value += doubt * (1.0 / width as f64 - *value));
                }
                Self::Scaled { mean, deviation } => values[0] = mean + deviation * f64::from(outputs[0]),
            }
        }
        Scores { width, values }
    }
}

/// The training rows' targets and weights, in the form that a network learns from.
pub struct Objective<'a> {
    pub truth: &'a Truth,
    /// Rescaled to a mean of one.
    weights: Option<Vec<f64>>,
    mean: f64,
    deviation: f64,
}

impl<'a> Objective<'a> {
    pub fn new(truth: &'a Truth, weights: Option<&[f64]>) -> Self {
        let weights: Option<Vec<f64>> = weights.map(|weights| {
            let mean: f64 = weights.iter().map(|weight| weight / weights.len() as f64).sum();
            weights.iter().map(|weight| weight / mean).collect()
        });
        let (mut moments, mut unit) = (Moments::default(), 1.0);
        if let Truth::Numbers(values) = truth {
            // In units of the largest value, squares can neither overflow nor vanish.
            let weighted = || {
                (0..values.len()).map(|row| (values[row], weight_of(weights.as_deref(), row))).filter(|row| row.1 > 0.0)
            };
            unit = weighted().fold(f64::MIN_POSITIVE, |largest, (value, _)| largest.max(value.abs()));
            weighted().for_each(|(value, weight)| moments.add(value / unit, weight));
        }
        let deviation = unit * (moments.squared_deviations / moments.weight).sqrt();
        Self { truth, weights, mean: unit * moments.mean, deviation: if deviation > 0.0 { deviation } else { 1.0 } }
    }

    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// A target value on the scale of the network's outputs.
    pub fn standardise(&self, value: f64) -> f32 {
        // Only a row of next to no weight can be so far out.
        ((value - self.mean) / self.deviation).clamp(-1e6, 1e6) as f32
    }

    /// Replaces the outputs for `rows` by the gradient of their mean loss, and returns that loss.
    pub fn slope(&self, outputs: &mut [f32], rows: &[u32]) -> f32 {
        let mut loss = 0.0;
        for (outputs, &row) in outputs.chunks_exact_mut(self.truth.outputs()).zip(rows) {
            let share = weight_of(self.weights(), row as usize) as f32 / rows.len() as f32;
            match self.truth {
                Truth::Classes { codes, .. } => {
                    let (class, top) = (codes[row as usize] as usize, outputs.iter().copied().fold(f32::MIN, f32::max));
                    let gap = top - outputs[class];
                    // The floor keeps denormal numbers, which are slow, out of the gradients.
                    outputs.iter_mut().for_each(|logit| *logit = (*logit - top).clamp(-30.0, 0.0).exp());
                    let total: f32 = outputs.iter().sum();
                    outputs.iter_mut().for_each(|odds| *odds *= share / total);
                    outputs[class] -= share;
                    loss += share * (gap + total.ln());
                }
                Truth::Numbers(values) => {
                    let error = outputs[0] - self.standardise(values[row as usize]);
                    outputs[0] = 2.0 * share * error;
                    loss += share * error * error;
                }
            }
        }
        loss
    }

    /// The readout that suits the outputs for held-out `rows`, and the loss under it: log loss, or RMSE.
    pub fn calibrate(&self, outputs: &[f32], rows: &[u32]) -> (Readout, f64) {
        let weights = self.weights().map(|weights| rows.iter().map(|&row| weights[row as usize]).collect::<Vec<_>>());
        // Held-out rows that all weigh nothing are still better evidence than none.
        let weights = weights.as_deref().filter(|weights| weights.iter().any(|&weight| weight > 0.0));
        match self.truth.select(rows) {
            Truth::Classes { codes, .. } => {
                let temperature = fit_temperature(outputs, &codes, weights);
                (
                    Readout::Softmax { temperature, doubt: 0.25 / self.truth.len() as f64 },
                    log_loss_at(outputs, temperature, &codes, weights),
                )
            }
            Truth::Numbers(values) => {
                let mut squares = Moments::default();
                for (row, (&output, &value)) in outputs.iter().zip(&values).enumerate() {
                    squares.add(f64::from(output - self.standardise(value)).powi(2), weight_of(weights, row));
                }
                (Readout::Scaled { mean: self.mean, deviation: self.deviation }, self.deviation * squares.mean.sqrt())
            }
        }
    }
}
