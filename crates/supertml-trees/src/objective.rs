//! The running prediction for each row, its gradients, and the step that a leaf takes.

use supertml_score::{Scores, Truth, constant_prediction, weight_of};

use crate::histogram::Sums;
use crate::split::RIDGE;

/// No class becomes impossible, so a later tree can always bring it back.
const LEAST_PROBABILITY: f32 = 1e-9;
/// Bounds a step in log odds, where heavy weights meet a hessian near zero.
const LONGEST_STEP: f32 = 10.0;

/// Squared error or log loss over some rows, of which the first `fit_rows` are trained on.
pub(crate) struct Objective {
    target: Target,
    /// Scaled to a mean of 1 over the rows trained on.
    weights: Vec<f32>,
    fit_rows: usize,
    outputs: usize,
    /// Class probabilities, or the standardised value. A step multiplies probabilities, so no row needs an `exp`.
    predictions: Vec<f32>,
}

enum Target {
    Classes(Vec<u32>),
    Numbers { standardised: Vec<f32>, centre: f64, scale: f64 },
}

impl Objective {
    pub fn new(truth: &Truth, weights: Option<&[f64]>, rows: &[u32], fit_rows: usize) -> Self {
        let mut weights: Vec<f64> = rows.iter().map(|&row| weight_of(weights, row as usize)).collect();
        let mean_weight = weights[..fit_rows].iter().sum::<f64>() / fit_rows as f64;
        weights.iter_mut().for_each(|weight| *weight = if mean_weight > 0.0 { *weight / mean_weight } else { 0.0 });
        let constant = constant_prediction(&truth.select(&rows[..fit_rows]), Some(&weights));

        let (target, start) = match truth.select(rows) {
            Truth::Classes { codes, classes } => {
                // Half a row of each class is added, for the classes that these rows lack.
                let smoothed = |share: &f64| (share * fit_rows as f64 + 0.5) / (fit_rows as f64 + 0.5 * classes as f64);
                (Target::Classes(codes), constant.iter().map(|share| smoothed(share) as f32).collect())
            }
            Truth::Numbers(values) => {
                let centre = constant[0];
                let deviations = values[..fit_rows].iter().zip(&weights).map(|(value, w)| w * (value - centre).abs());
                let scale = Some(deviations.sum::<f64>() / fit_rows as f64).filter(|&scale| scale > 0.0).unwrap_or(1.0);
                // A row without weight, or one not trained on, may lie beyond the range of f32.
                let standardise = |value: &f64| ((value - centre) / scale).clamp(-1e12, 1e12) as f32;
                (Target::Numbers { standardised: values.iter().map(standardise).collect(), centre, scale }, vec![0.0])
            }
        };
        let weights = weights.into_iter().map(|weight| weight as f32).collect();
        Self { target, weights, fit_rows, outputs: start.len(), predictions: start.repeat(rows.len()) }
    }

    fn prediction(&self, row: usize) -> &[f32] {
        &self.predictions[row * self.outputs..][..self.outputs]
    }

    /// Writes the hessian and the negative gradients of each of `rows` to its place in `out`.
    pub fn gradients<const LANES: usize>(&self, rows: &[u32], rng: &mut fastrand::Rng, out: &mut [Sums<LANES>]) {
        let sketch = sketch::<LANES>(self.outputs, rng);
        for row in rows.iter().map(|&row| row as usize) {
            let mut sums = [0.0; LANES];
            match &self.target {
                Target::Numbers { standardised, .. } => {
                    sums[..2].copy_from_slice(&[1.0, standardised[row] - self.predictions[row]]);
                }
                Target::Classes(codes) => {
                    let Some(&own) = sketch.get(codes[row] as usize) else {
                        out[row] = Sums::ZERO;
                        continue;
                    };
                    let (mut residual, mut hessian) = (Sums(own), 0.0);
                    for (&probability, direction) in self.prediction(row).iter().zip(&sketch) {
                        residual = residual - Sums(direction.map(|lane| lane * probability));
                        hessian += probability * (1.0 - probability);
                    }
                    sums = residual.0;
                    sums[0] = hessian / 2.0;
                }
            }
            out[row] = Sums(sums.map(|lane| lane * self.weights[row]));
        }
    }

    /// Takes `rate` of the Newton step that `rows` ask for, and moves `riders` with them.
    pub fn step(&mut self, rows: &[u32], riders: &[u32], rate: f32) {
        let mut sums = vec![(0.0, RIDGE); self.outputs];
        for row in rows.iter().map(|&row| row as usize) {
            let weight = self.weights[row];
            match &self.target {
                Target::Numbers { standardised, .. } => {
                    sums[0].0 += weight * (standardised[row] - self.predictions[row]);
                    sums[0].1 += weight;
                }
                Target::Classes(codes) => {
                    let Some((pull, _)) = sums.get_mut(codes[row] as usize) else { continue };
                    *pull += weight;
                    for ((pull, hessian), &probability) in sums.iter_mut().zip(self.prediction(row)) {
                        *pull -= weight * probability;
                        // Doubled, since all classes move at once.
                        *hessian += 2.0 * weight * probability * (1.0 - probability);
                    }
                }
            }
        }
        let steps = sums.iter().map(|(pull, hessian)| pull / hessian);
        let moved = rows.iter().chain(riders).map(|&row| row as usize);
        if let Target::Numbers { .. } = self.target {
            let step = rate * steps.sum::<f32>();
            moved.for_each(|row| self.predictions[row] += step);
        } else {
            let factors: Vec<f32> = steps.map(|step| (rate * step.clamp(-LONGEST_STEP, LONGEST_STEP)).exp()).collect();
            moved.for_each(|row| reweigh(&mut self.predictions[row * self.outputs..][..self.outputs], &factors));
        }
    }

    /// The summed loss of the rows not trained on.
    pub fn check_loss(&self) -> f64 {
        let loss = |row: usize| match &self.target {
            Target::Numbers { standardised, .. } => (standardised[row] - self.predictions[row]).powi(2),
            Target::Classes(codes) => self.prediction(row).get(codes[row] as usize).map_or(0.0, |share| -share.ln()),
        };
        (self.fit_rows..self.weights.len()).map(|row| f64::from(self.weights[row]) * f64::from(loss(row))).sum()
    }

    pub fn check_scores(&self) -> Scores {
        let mut values: Vec<f64> = self.predictions[self.fit_rows * self.outputs..].iter().map(|&v| v.into()).collect();
        match self.target {
            Target::Numbers { centre, scale, .. } => values.iter_mut().for_each(|v| *v = centre + scale * *v),
            Target::Classes(_) => values.chunks_mut(self.outputs).for_each(|row| {
                let total: f64 = row.iter().sum();
                row.iter_mut().for_each(|share| *share /= total);
            }),
        }
        Scores { width: self.outputs, values }
    }
}

fn reweigh(probabilities: &mut [f32], factors: &[f32]) {
    let scale = 1.0 / probabilities.iter().zip(factors).map(|(share, factor)| share * factor).sum::<f32>();
    for (share, factor) in probabilities.iter_mut().zip(factors) {
        *share = (*share * factor * scale).max(LEAST_PROBABILITY);
    }
}

/// Where each class's gradient goes among the lanes. Two classes mirror each other, so one lane serves both. With more
/// classes than lanes, random signs keep each split's gain right on average, and they change every round.
fn sketch<const LANES: usize>(classes: usize, rng: &mut fastrand::Rng) -> Vec<[f32; LANES]> {
    let size = ((LANES - 1) as f32).sqrt().recip();
    let mut entry = |class: usize, lane: usize| match lane {
        0 => 0.0,
        _ if classes == 2 || classes < LANES => f32::from(lane == class + 1),
        _ if rng.bool() => size,
        _ => -size,
    };
    (0..classes).map(|class| std::array::from_fn(|lane| entry(class, lane))).collect()
}
