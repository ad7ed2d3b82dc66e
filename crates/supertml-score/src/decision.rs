//! From probabilities to one class.

use serde::{Deserialize, Serialize};

use crate::ams::best_cut;
use crate::confusion::Outcomes;
use crate::{Metric, Scores, Truth, weight_of};

/// The rule that picks a class. Without a threshold it picks the likeliest, the first among equals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    /// The class that precision, recall and the threshold speak of. Only two classes have one.
    pub positive: Option<usize>,
    /// The positive class is picked when its probability is at least this.
    pub threshold: Option<f64>,
    /// What the weights of the positive and of the other rows are rescaled to for AMS, which is measured only then.
    #[serde(default)]
    pub ams_totals: Option<[f64; 2]>,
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
            Some(positive) => {
                (outputs == 2 && positive < 2)
                    && self.threshold.is_none_or(|threshold| (0.0..=1.0).contains(&threshold))
                    && self.ams_totals.iter().flatten().all(|&total| total > 0.0)
            }
            None => self.threshold.is_none() && self.ams_totals.is_none(),
        }
    }
}

/// The threshold that is best for F1, balanced accuracy or AMS on these rows, given the rest of a decision.
///
/// `None` for other metrics, and unless there are two classes that both occur.
pub fn best_threshold(
    metric: Metric,
    truth: &Truth,
    scores: &Scores,
    weights: Option<&[f64]>,
    decision: Decision,
) -> Option<f64> {
    let (Metric::F1 | Metric::BalancedAccuracy | Metric::Ams, Truth::Classes { codes, classes: 2 }) = (metric, truth)
    else {
        return None;
    };
    let positive = decision.positive?;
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
    match metric {
        Metric::Ams => Some(best_cut(&rows, [actual, negatives], decision.ams_totals?)),
        Metric::F1 => peak(&rows, actual, Outcomes::f1),
        _ => peak(&rows, actual, |outcomes| {
            (outcomes.recall() + 1.0 - (outcomes.predicted - outcomes.hits) / negatives) / 2.0
        }),
    }
}

/// The threshold with the highest `quality`, halfway between two scores. The rows come with the likeliest first.
fn peak(rows: &[(f64, bool, f64)], actual: f64, quality: impl Fn(Outcomes) -> f64) -> Option<f64> {
    let mut outcomes = Outcomes { hits: 0.0, actual, predicted: 0.0 };
    let mut best: Option<(f64, f64)> = None;
    for (at, &(score, is_positive, weight)) in rows.iter().enumerate() {
        outcomes.predicted += weight;
        outcomes.hits += if is_positive { weight } else { 0.0 };
        let next = rows.get(at + 1).map(|row| row.0);
        let reached = quality(outcomes);
        if next != Some(score) && best.is_none_or(|(most, _)| reached > most) {
            // Between neighbouring floats the midpoint may round down, and would then let the next row in.
            let threshold = next.map_or(score / 2.0, |next| score.midpoint(next).max(next.next_up()));
            best = Some((reached, threshold));
        }
    }
    best.map(|(_, threshold)| threshold)
}
