//! Metrics over a stream of predictions.

use serde::{Deserialize, Serialize};

use crate::ams::ams;
use crate::calibration::surprise;
use crate::confusion::{Confusion, Outcomes, mean};
use crate::metric::Formula;
use crate::ranking::Ranking;
use crate::truth::Moments;
use crate::{Decision, Metric, Scores, Truth, weight_of};

/// How many scores are held for one ranked class, and for all together. Each takes 24 bytes.
pub(crate) const MOST_LEVELS: usize = 1 << 19;
const FEWEST_LEVELS: usize = 1 << 12;
const LEVELS_OF_ALL_CLASSES: usize = 1 << 21;

/// The metrics of some rows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Measures {
    pub rows: usize,
    /// All finite. Those undefined on these rows, such as AUC on one class or R² on a constant, are left out.
    pub metrics: Vec<(Metric, f64)>,
    /// Weight by true class, then by predicted class, with one more row if labels unknown to training occurred.
    pub confusion: Option<Vec<Vec<f64>>>,
}

impl Measures {
    /// Measures rows that are all at hand.
    pub fn of(truth: &Truth, scores: &Scores, weights: Option<&[f64]>, decision: Decision) -> Self {
        let mut tally = Tally::new(truth.outputs(), truth.is_regression(), decision);
        tally.add(truth, scores, weights);
        tally.finish()
    }

    pub fn get(&self, metric: Metric) -> Option<f64> {
        self.metrics.iter().find(|(known, _)| *known == metric).map(|(_, value)| *value)
    }
}

/// Takes predictions batch by batch, in memory that stops growing after about half a million rows.
///
/// AUC and average precision are exact up to 524,288 rows, or 2,097,152 divided by the number of classes if that is
/// less. Beyond, scores that are nearly equal count as tied. AUC then moves by at most half the share of the pairs of a
/// positive and a negative row that were tied this way. With up to four classes and smoothly spread scores, that comes
/// to under 1e-6 for AUC and under 1e-5 for average precision. The other metrics are always exact.
pub struct Tally {
    rows: usize,
    sums: Sums,
}

enum Sums {
    Classes(ClassSums),
    Numbers(NumberSums),
}

impl Tally {
    pub fn new(outputs: usize, regression: bool, decision: Decision) -> Self {
        let sums = match regression {
            true => Sums::Numbers(NumberSums::default()),
            false => Sums::Classes(ClassSums::new(outputs, decision)),
        };
        Self { rows: 0, sums }
    }

    /// # Panics
    /// If `truth` is of another task than the tally, or `scores` has another number of rows.
    pub fn add(&mut self, truth: &Truth, scores: &Scores, weights: Option<&[f64]>) {
        assert_eq!(truth.len(), scores.rows(), "one prediction is needed for each row");
        self.rows += truth.len();
        let weighted = (0..truth.len()).map(|row| (row, weight_of(weights, row))).filter(|(_, weight)| *weight > 0.0);
        match (&mut self.sums, truth) {
            (Sums::Classes(sums), Truth::Classes { codes, .. }) => {
                weighted.for_each(|(row, weight)| sums.add(codes[row], scores.row(row), weight));
            }
            (Sums::Numbers(sums), Truth::Numbers(values)) => {
                weighted.for_each(|(row, weight)| sums.add(values[row], scores.row(row)[0], weight));
            }
            _ => panic!("a tally takes either classes or numbers"),
        }
    }

    pub fn finish(mut self) -> Measures {
        if let Sums::Classes(sums) = &mut self.sums {
            sums.rankings.iter_mut().for_each(|(_, ranking)| ranking.settle());
        }
        let measure = |&metric: &Metric| match (metric.formula(), &self.sums) {
            (Formula::Classes(formula), Sums::Classes(sums)) => Some((metric, formula(sums))),
            (Formula::Numbers(formula), Sums::Numbers(sums)) => Some((metric, formula(sums))),
            _ => None,
        };
        let metrics = Metric::ALL.iter().filter_map(measure).filter(|(_, value)| value.is_finite()).collect();
        let confusion = match self.sums {
            Sums::Classes(sums) => Some(sums.confusion.into_rows()),
            Sums::Numbers(_) => None,
        };
        Measures { rows: self.rows, metrics, confusion }
    }
}

pub(crate) struct ClassSums {
    pub confusion: Confusion,
    pub log_loss: f64,
    decision: Decision,
    /// The positive class alone if there is one, else every class.
    rankings: Vec<(usize, Ranking)>,
}

impl ClassSums {
    fn new(classes: usize, decision: Decision) -> Self {
        let ranked = decision.positive.map_or(0..classes, |positive| positive..positive + 1);
        let capacity = (LEVELS_OF_ALL_CLASSES / ranked.len().max(1)).clamp(FEWEST_LEVELS, MOST_LEVELS);
        let rankings = ranked.map(|class| (class, Ranking::new(capacity))).collect();
        Self { confusion: Confusion::new(classes), log_loss: 0.0, decision, rankings }
    }

    fn add(&mut self, code: u32, probabilities: &[f64], weight: f64) {
        self.confusion.add(code, self.decision.decide(probabilities), weight);
        self.log_loss += weight * surprise(probabilities, code);
        for (class, ranking) in &mut self.rankings {
            ranking.add(probabilities[*class], *class == code as usize, weight);
        }
    }

    /// NaN unless the decision has totals for it, and both classes occur.
    pub fn ams(&self) -> f64 {
        let (Some(positive), Some(totals)) = (self.decision.positive, self.decision.ams_totals) else {
            return f64::NAN;
        };
        ams(self.confusion.shares_predicted_as(positive), totals)
    }

    /// The mean over the ranked classes for which `measure` is defined.
    pub fn over_rankings(&self, measure: fn(&Ranking) -> f64) -> f64 {
        mean(self.rankings.iter().map(|(_, ranking)| measure(ranking)).filter(|value| value.is_finite()))
    }

    /// The positive class's figure, or the mean over classes. A class neither present nor predicted has none.
    pub fn over_outcomes(&self, measure: fn(Outcomes) -> f64) -> f64 {
        let counts = |class: usize| self.decision.positive.is_none_or(|positive| positive == class);
        let counted = self.confusion.each_class().enumerate().filter(|(class, seen)| counts(*class) && seen.occurs());
        mean(counted.map(|(_, outcomes)| measure(outcomes)))
    }
}

#[derive(Default)]
pub(crate) struct NumberSums {
    pub target: Moments,
    pub squared_error: f64,
    pub absolute_error: f64,
}

impl NumberSums {
    fn add(&mut self, value: f64, predicted: f64, weight: f64) {
        self.target.add(value, weight);
        self.squared_error += weight * (value - predicted).powi(2);
        self.absolute_error += weight * (value - predicted).abs();
    }
}
