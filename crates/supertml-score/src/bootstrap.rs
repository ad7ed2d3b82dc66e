//! How far each metric would move on another sample of as many rows.

use fastrand::Rng;
use rayon::prelude::*;

use crate::{Decision, Measures, Metric, Scores, Truth, weight_of};

/// Resampling stops at about this many scores, within the bounds on resamples.
const MOST_SCORES: usize = 10_000_000;
const RESAMPLES: (usize, usize) = (80, 1000);

/// Each metric's 95% interval, by the percentile bootstrap. One that is undefined on most resamples has none.
pub fn intervals(
    truth: &Truth,
    scores: &Scores,
    weights: Option<&[f64]>,
    decision: Decision,
) -> Vec<(Metric, [f64; 2])> {
    let resamples = (MOST_SCORES / scores.values.len().max(1)).clamp(RESAMPLES.0, RESAMPLES.1);
    let measures = (0..resamples as u64).into_par_iter().map(|seed| {
        let (mut rng, mut drawn) = (Rng::with_seed(seed), vec![0.0; truth.len()]);
        for row in (0..truth.len()).map(|_| rng.usize(..truth.len())) {
            drawn[row] += weight_of(weights, row);
        }
        Measures { confusion: None, ..Measures::of(truth, scores, Some(&drawn), decision) }
    });
    let measures: Vec<Measures> = measures.collect();
    let interval = |&metric: &Metric| {
        let mut values: Vec<f64> = measures.iter().filter_map(|measures| measures.get(metric)).collect();
        values.sort_by(f64::total_cmp);
        let tail = values.len() / 40;
        (2 * values.len() > resamples).then(|| (metric, [values[tail], values[values.len() - 1 - tail]]))
    };
    Metric::ALL.iter().filter_map(interval).collect()
}
