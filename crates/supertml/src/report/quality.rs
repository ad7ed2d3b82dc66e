//! The scores, the confusion matrix and the curves.

use supertml_report::{Chart, Confusion, Guide, Score, Series};
use supertml_score::{Forecast, Truth, intervals, reliability, roc};

use super::Study;
use crate::evaluate::Evaluator;
use crate::wording::{amount, number, quote};
use crate::{Method, Metric, score_text};

/// A confusion matrix of more classes shows the most frequent.
const MOST_CLASSES: usize = 20;

impl Study<'_> {
    pub(super) fn scores(&self) -> (Vec<Score>, Option<Confusion>) {
        let (facts, truth, scores, weights) =
            (&self.model.facts, &self.sample.truth, &self.predictions.scores, Some(&self.sample.weights[..]));
        let mut evaluator = Evaluator::new(&facts.constant, truth.is_regression(), facts.decision);
        evaluator.add(truth, scores, weights);
        let (mut evaluation, intervals) = (evaluator.finish(), intervals(truth, scores, weights, facts.decision));
        evaluation.model.metrics.sort_by_key(|&(metric, _)| metric != facts.metric);
        let score = |&(metric, value): &(Metric, f64)| {
            let interval = intervals.iter().find(|(other, _)| *other == metric);
            Score {
                name: metric.name().replace('_', " "),
                value: score_text(metric, Some(value)),
                interval: interval
                    .map_or("-".into(), |(_, ends)| ends.map(|end| score_text(metric, Some(end))).join(" to ")),
                constant: score_text(metric, evaluation.constant.get(metric)),
            }
        };
        let confusion = evaluation.model.confusion.as_deref().zip(self.model.classes());
        (
            evaluation.model.metrics.iter().map(score).collect(),
            confusion.map(|(rows, classes)| self.confusion(rows, classes)),
        )
    }

    /// The classes that weigh most here, in their own order.
    fn frequent_classes(&self, most: usize) -> Vec<usize> {
        let shares = supertml_score::constant_prediction(&self.sample.truth, Some(&self.sample.weights));
        let mut classes: Vec<usize> = (0..shares.len()).collect();
        classes.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        classes.truncate(most);
        classes.sort_unstable();
        classes
    }

    fn confusion(&self, rows: &[Vec<f64>], classes: &[String]) -> Confusion {
        let shown = self.frequent_classes(MOST_CLASSES);
        let rows = shown.iter().copied().chain(classes.len()..rows.len()).map(|class| {
            let total = rows[class].iter().sum::<f64>().max(f64::MIN_POSITIVE);
            let counts = shown.iter().map(|&predicted| rows[class][predicted]).map(|sum| (amount(sum), sum / total));
            (classes.get(class).map_or("(other)".into(), String::clone), counts.collect())
        });
        let mut caption = "The shade is a cell's share of its row.".to_owned();
        if shown.len() < classes.len() {
            caption += &format!(" These are the {} most frequent of {} classes.", shown.len(), classes.len());
        }
        let decision = self.model.facts.decision;
        if let Some(positive) = decision.positive {
            let from =
                decision.threshold.map(|threshold| format!(", predicted from a probability of {}", number(threshold)));
            caption += &format!(" The positive class is {}{}.", quote(&classes[positive]), from.unwrap_or_default());
        }
        Confusion {
            predicted: shown.iter().map(|&class| classes[class].clone()).collect(),
            rows: rows.collect(),
            caption,
        }
    }

    pub(super) fn charts(&self) -> Vec<Chart> {
        let charts = match &self.sample.truth {
            Truth::Classes { codes, .. } => self.class_charts(codes),
            Truth::Numbers(values) => self.number_charts(values),
        };
        let has_points = |chart: &Chart| chart.series.iter().any(|series| !series.points.is_empty());
        charts.into_iter().chain([self.learning_curve()]).filter(has_points).collect()
    }

    fn class_charts(&self, codes: &[u32]) -> [Chart; 2] {
        let (classes, positive) = (self.model.classes().unwrap_or_default(), self.model.facts.decision.positive);
        let forecasts = |class_of: &dyn Fn(usize) -> usize| -> Vec<Forecast> {
            let rows = self.sample.weights.iter().enumerate().filter(|&(_, &weight)| weight > 0.0);
            let forecast = |(row, &weight)| {
                (self.predictions.scores.row(row)[class_of(row)], codes[row] as usize == class_of(row), weight)
            };
            rows.map(forecast).collect()
        };
        let ranked = positive.map_or_else(|| self.frequent_classes(Chart::MOST_SERIES), |positive| vec![positive]);
        let curve =
            |&class: &usize| Series { label: classes[class].clone(), points: roc(forecasts(&|_| class)), joined: true };
        let points = reliability(forecasts(&|row| positive.unwrap_or(self.predictions.classes[row] as usize)));
        let whose = positive.map_or("the predicted class".into(), |positive| quote(&classes[positive]));
        [
            Chart {
                title: "ROC",
                caption: "against the rest. Chance lies on the diagonal.".into(),
                axes: ["false positive rate", "true positive rate"],
                series: ranked.iter().map(curve).filter(|series| !series.points.is_empty()).collect(),
                guide: Guide::Shares,
            },
            Chart {
                title: "Calibration",
                caption: format!("For {whose}, in groups of equal size. Honest probabilities lie on the diagonal."),
                axes: ["predicted probability", "share that came true"],
                series: only(points, true),
                guide: Guide::Shares,
            },
        ]
    }

    fn number_charts(&self, values: &[f64]) -> [Chart; 2] {
        let pairs = || values.iter().copied().zip(self.predictions.scores.values.iter().copied());
        [
            Chart {
                title: "Predicted against actual",
                caption: "Perfect predictions lie on the diagonal.".into(),
                axes: ["actual", "predicted"],
                series: only(pairs().collect(), false),
                guide: Guide::Diagonal,
            },
            Chart {
                title: "Residuals",
                caption: "A slope or a funnel shows where the model is biased or unsure.".into(),
                axes: ["predicted", "actual less predicted"],
                series: only(pairs().map(|(actual, predicted)| (predicted, actual - predicted)).collect(), false),
                guide: Guide::Zero,
            },
        ]
    }

    fn learning_curve(&self) -> Chart {
        let loss = if self.model.classes().is_some() { "log loss" } else { "RMSE" };
        Chart {
            title: "Learning curve",
            caption: "On the rows that were held out in training.".into(),
            axes: [if self.model.method() == Method::Cells { "round" } else { "epoch" }, loss],
            series: only((1..).map(f64::from).zip(self.model.facts.curve.iter().copied()).collect(), true),
            guide: Guide::None,
        }
    }
}

fn only(points: Vec<(f64, f64)>, joined: bool) -> Vec<Series> {
    vec![Series { label: String::new(), points, joined }]
}
