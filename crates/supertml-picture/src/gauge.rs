//! The steps of a column's gauge, learned from its values without labels.

use serde::{Deserialize, Serialize};

use crate::sample::{few_distinct, sorted_sample};

/// Quantiles come from this many values at most.
const SAMPLE: usize = 1 << 16;
/// The share of values that lies beyond each end of the linear scale.
const TAIL: f64 = 0.002;

/// What a gauge shows. Both numbers run from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    /// The share of training values below this one, counting equal ones as half. No value counts for over half as much
    /// as all others together.
    pub rank: f32,
    /// The place on a linear scale whose ends leave out the outliers.
    pub fill: f32,
}

/// The levels that a column's numbers are rounded to, each with its [`Reading`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Gauge {
    /// Rising, finite and never empty.
    values: Vec<f64>,
    ranks: Vec<f32>,
    low: f64,
    high: f64,
}

fn quantile(sorted: &[f64], share: f64) -> f64 {
    sorted[(share * (sorted.len() - 1) as f64).round() as usize]
}

/// Keeps of each value at least one repeat, and at most as many as `allowed` says for its number of them.
fn thinned(sorted: &[f64], allowed: impl Fn(usize) -> usize) -> Vec<f64> {
    sorted.chunk_by(f64::eq).flat_map(|run| &run[..allowed(run.len()).clamp(1, run.len())]).copied().collect()
}

/// Quantiles, of which a frequent value takes about one and not its full share.
fn even_levels(sorted: &[f64], count: usize) -> Vec<f64> {
    let sample =
        (0..3).fold(sorted.to_vec(), |sample, _| thinned(&sample, |_| sample.len().div_ceil(count - count / 8)));
    (0..count).map(|step| quantile(&sample, step as f64 / (count - 1).max(1) as f64)).collect()
}

impl Gauge {
    /// Levels are the distinct finite values if there are at most `most_levels`, else quantiles. There is always one.
    pub fn learn(values: &[f64], most_levels: usize) -> Self {
        let sample = sorted_sample(values, SAMPLE);
        if sample.is_empty() {
            return Self { values: vec![0.0], ranks: vec![0.5], low: 0.0, high: 0.0 };
        }
        // A value that fills most rows, as zero often does, would squeeze all others into a corner of the gauge.
        let sample = thinned(&sample, |repeats| (sample.len() - repeats).div_ceil(2));
        let mut levels =
            few_distinct(values, most_levels.max(1)).unwrap_or_else(|| even_levels(&sample, most_levels.max(1)));
        levels.dedup();
        let rank = |&level: &f64| {
            let twice = sample.partition_point(|&v| v < level) + sample.partition_point(|&v| v <= level);
            twice as f32 / (2 * sample.len()) as f32
        };
        Self {
            ranks: levels.iter().map(rank).collect(),
            values: levels,
            low: quantile(&sample, TAIL),
            high: quantile(&sample, 1.0 - TAIL),
        }
    }

    /// How many levels there are.
    pub fn levels(&self) -> usize {
        self.values.len()
    }

    /// The level nearest to `value`, which may be infinite but not NaN.
    pub fn level(&self, value: f64) -> usize {
        let above = self.values.partition_point(|&level| level < value).min(self.values.len() - 1);
        let below = above.saturating_sub(1);
        if value - self.values[below] <= self.values[above] - value { below } else { above }
    }

    /// The number that a level stands for.
    pub fn value(&self, level: usize) -> f64 {
        self.values[level]
    }

    /// What the gauge shows at a level.
    pub fn reading(&self, level: usize) -> Reading {
        // Halves cannot overflow when subtracted.
        let fill = (self.values[level] / 2.0 - self.low / 2.0) / (self.high / 2.0 - self.low / 2.0);
        Reading { rank: self.ranks[level], fill: if fill.is_nan() { 0.5 } else { fill.clamp(0.0, 1.0) as f32 } }
    }

    /// Whether a deserialised gauge is safe to use.
    pub fn is_sound(&self) -> bool {
        !self.values.is_empty()
            && self.values.is_sorted()
            && self.ranks.len() == self.values.len()
            && self.ranks.iter().all(|rank| (0.0..=1.0).contains(rank))
            && self.low <= self.high
    }
}
