//! The two uses of the booster: a quick one for importance, and a careful one to compare against.

use std::ops::ControlFlow;

use supertml_score::{Fold, Scores, Truth};

use crate::Binned;
use crate::booster::{Booster, Settings};

const IMPORTANCE_ROWS: usize = 20_000;
const BASELINE_ROWS: usize = 500_000;
const PATIENCE: usize = 50;

/// What the trees gained from one column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Importance {
    pub gain: f64,
    /// For a number: each value that it was cut above, in rising order, with the gain there.
    pub cuts: Vec<(f64, f64)>,
}

impl Importance {
    pub(crate) fn add(&mut self, gain: f64, threshold: Option<f64>) {
        self.gain += gain;
        let Some(threshold) = threshold else { return };
        match self.cuts.binary_search_by(|(known, _)| known.total_cmp(&threshold)) {
            Ok(place) => self.cuts[place].1 += gain,
            Err(place) => self.cuts.insert(place, (threshold, gain)),
        }
    }
}

/// Each column's gain in 40 shallow trees, learnt from `rows` alone (from 20,000 of them, if there are more).
///
/// Only the ratios mean anything. All gains are 0 where there is nothing to learn, as with a constant target.
pub fn importance(
    columns: &[Binned],
    truth: &Truth,
    weights: Option<&[f64]>,
    rows: &[u32],
    seed: u64,
) -> Vec<Importance> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let rows = sample(rows, IMPORTANCE_ROWS, &mut rng);
    let settings = Settings { rounds: 40, rate: 0.15, depth: 4, most_bins: 128, column_share: 0.5, row_share: 1.0 };
    let mut booster = Booster::new(columns, truth, weights, (&rows, &[]), settings);
    booster.run(rng, truth.outputs(), |_| ControlFlow::Continue(()));
    booster.gains
}

/// Predictions for `fold.check` by trees trained on `fold.fit` (on 500,000 of its rows, if there are more).
///
/// The settings are those of a careful XGBoost user. The round that does best on `fold.check` is the one kept.
pub fn baseline(columns: &[Binned], truth: &Truth, weights: Option<&[f64]>, fold: &Fold, seed: u64) -> Scores {
    let mut rng = fastrand::Rng::with_seed(seed);
    let fit = sample(&fold.fit, BASELINE_ROWS, &mut rng);
    // Many rows make each step surer, and each round dearer.
    let rate = 0.05 * (fit.len() as f32 / 50_000.0).sqrt().max(1.0);
    let settings = Settings { rounds: 2000, rate, depth: 6, most_bins: 255, column_share: 0.8, row_share: 0.8 };
    let mut booster = Booster::new(columns, truth, weights, (&fit, &fold.check), settings);

    let (mut least_loss, mut best) = (booster.objective.check_loss(), booster.objective.check_scores());
    let mut waited = 0;
    booster.run(rng, truth.outputs(), |objective| {
        let loss = objective.check_loss();
        waited += 1;
        if loss < least_loss {
            (least_loss, best, waited) = (loss, objective.check_scores(), 0);
        }
        if waited < PATIENCE { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    best
}

/// About `most` of the rows, in order, or all of them if there are no more than that.
fn sample(rows: &[u32], most: usize, rng: &mut fastrand::Rng) -> Vec<u32> {
    rows.iter().copied().filter(|_| rng.usize(..rows.len()) < most).collect()
}
