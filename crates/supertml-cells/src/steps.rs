//! A member's second gauge for a number, which moves only where boosted trees cut the column sharply.

use serde::{Deserialize, Serialize};
use supertml_picture::{Mark, Reading};
use supertml_trees::Importance;

use crate::Codebook;

/// A cut is a step if it has these shares of the gain. A smooth trend spreads its gain over many cuts, and gets none.
const SHARE_OF_COLUMN: f64 = 0.33;
const SHARE_OF_ALL: f64 = 0.01;
/// The first gauge can already tell this many levels apart.
const FEW_LEVELS: usize = 12;

/// Thresholds in rising order, each with the level that the gauge shows above it. Below the first it shows zero.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Steps(Vec<(f64, f32)>);

impl Steps {
    /// One per column, most of them empty.
    pub fn of_columns(codebook: &Codebook, importance: &[Importance]) -> Vec<Self> {
        let all_gains: f64 = importance.iter().map(|column| column.gain).sum();
        let steps = codebook.columns.iter().zip(importance).map(|(column, importance)| {
            if column.levels() > FEW_LEVELS { Self::of(importance, all_gains) } else { Self::default() }
        });
        steps.collect()
    }

    fn of(column: &Importance, all_gains: f64) -> Self {
        let least = (SHARE_OF_COLUMN * column.gain).max(SHARE_OF_ALL * all_gains);
        let sharp: Vec<_> =
            column.cuts.iter().filter(|&&(threshold, gain)| gain > least && threshold.is_finite()).collect();
        let (total, mut sum) = (sharp.iter().map(|(_, gain)| gain).sum::<f64>(), 0.0);
        let steps = sharp.into_iter().map(|&(threshold, gain)| {
            sum += gain;
            (threshold, (sum / total) as f32)
        });
        Self(steps.collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many different marks the gauge has.
    pub fn marks(&self) -> usize {
        self.0.len() + 1
    }

    /// Which of them a value gets.
    pub fn place(&self, value: f64) -> usize {
        self.0.partition_point(|&(threshold, _)| threshold < value)
    }

    pub fn mark(&self, place: usize) -> Mark<'static> {
        let fill = place.checked_sub(1).map_or(0.0, |step| self.0[step].1);
        Mark::Gauge(Reading { fill, rank: place as f32 / self.0.len() as f32 })
    }
}
