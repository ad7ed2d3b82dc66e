//! From probabilities to one class.

use serde::{Deserialize, Serialize};

use crate::confusion::Outcomes;
use crate::{Metric, Scores, Truth, weight_of};

/// The rule that picks a class. Without a threshold it picks the likeliest, the first among equals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The class that precision, recall and the threshold speak of. Only two classes have one.
    pub positive: Option<usize>,
    /// The positive class is picked when its probability is at least this.
    pub threshold: Option<f64>,
}

impl Decision {
    pub fn decide(&self, probabilities: &[f64]) -> u32 {
        if let (Some(positive), Some(threshold)) = (self.positive, self.threshold) {
            return if probabilities[positive] >= threshold { positive as u32 } else { 1 - positive as u32 };
        }
        let likelier =
            |best: usize, class: usize| if probabilities[class] > probabilities[best] { class } else { best };
        (1..probabilities.len()).fold(0, likelier) as u32
    }

    /// Whether this rule makes sense for a model with so many outputs. Check it after reading one from a file.
    pub fn suits(&self, outputs: usize) -> bool {
        match self.positive {
            Some(positive) => outputs == 2 && positive < 2 && self.threshold.is_none_or(|t| (0.0..=1.0).contains(&t)),
            None => self.threshold.is_none(),
        }
    }
}

/// The threshold with the best F1 or balanced accuracy on these rows, halfway between two of their scores.
///
/// `None` for other metrics, and unless there are two classes that both occur.
pub fn best_threshold(
    metric: Metric,
    truth: &Truth,
    scores: &Scores,
    weights: Option<&[f64]>,
    positive: usize,
) -> Option<f64> {
    let quality: fn(Outcomes, f64) -> f64 = match metric {
        Metric::F1 => |outcomes, _| outcomes.f1(),
        Metric::BalancedAccuracy => {
            |outcomes, negatives| (outcomes.recall() + 1.0 - (outcomes.predicted - outcomes.hits) / negatives) / 2.0
        }
        _ => return None,
    };
    let Truth::Classes { codes, classes: 2 } = truth else { return None };
    let mut rows: Vec<(f64, bool, f64)> = (0..codes.len())
        .map(|row| (scores.row(row)[positive], codes[row] as usize == positive, weight_of(weights, row)))
        .filter(|&(.., weight)| weight > 0.0)
        .collect();
    rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let weight_where = |wanted: bool| rows.iter().filter(|row| row.1 == wanted).map(|row| row.2).sum::<f64>();
    let (actual, negatives) = (weight_where(true), weight_where(false));
    if actual <= 0.0 || negatives <= 0.0 {
        return None;
    }

    let mut outcomes = Outcomes { hits: 0.0, actual, predicted: 0.0 };
    let mut best: Option<(f64, f64)> = None;
    for (at, &(score, is_positive, weight)) in rows.iter().enumerate() {
        outcomes.predicted += weight;
        outcomes.hits += if is_positive { weight } else { 0.0 };
        let next = rows.get(at + 1).map(|row| row.0);
        let reached = quality(outcomes, negatives);
        if next != Some(score) && best.is_none_or(|(most, _)| reached > most) {
            // Between neighbouring floats the midpoint may round down, and would then let the next row in.
            let threshold = next.map_or(score / 2.0, |next| score.midpoint(next).max(next.next_up()));
            best = Some((reached, threshold));
        }
    }
    best.map(|(_, threshold)| threshold)
}
