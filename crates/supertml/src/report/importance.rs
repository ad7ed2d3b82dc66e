//! How much worse the model does when one column is shuffled.

use fastrand::Rng;
use supertml_report::Bar;
use supertml_table::Frame;

use super::{Study, largest};
use crate::meter::Meter;
use crate::wording::{count, number, number_beside};
use crate::{Measures, Metric, Result, Scores};

pub(super) const FEWEST_ROWS: usize = 48;
const SHOWN: usize = 18;

impl Study<'_> {
    /// Uses `rows` rows, which repeat if the sample has fewer. Also returns a caption.
    pub(super) fn importance(&self, rows: usize, meter: &mut Meter) -> Result<(Vec<Bar>, String)> {
        let (model, sample, mut rng) = (self.model, self.sample, Rng::with_seed(0));
        let mut all: Vec<u32> =
            (0..sample.frame.rows as u32).filter(|&row| sample.weights[row as usize] > 0.0).collect();
        rng.shuffle(&mut all);
        let mut rows: Vec<u32> = all.iter().copied().cycle().take(rows).collect();
        let (mut frame, truth) = (sample.frame.select(&rows), sample.truth.select(&rows));
        let weights: Vec<f64> = rows.iter().map(|&row| sample.weights[row as usize]).collect();
        let (metric, name) = if truth.is_regression() { (Metric::Rmse, "RMSE") } else { (Metric::LogLoss, "log loss") };
        let loss = |scores: &Scores| {
            Measures::of(&truth, scores, Some(&weights), model.facts.decision).get(metric).unwrap_or(f64::NAN)
        };
        let usual = loss(&self.predictions.scores.select(&rows));

        let mut rises = Vec::new();
        for column in self.explainer.players.iter().map(|&column| &self.explainer.columns[column]) {
            rng.shuffle(&mut rows);
            let mut shuffled: Vec<_> =
                sample.frame.columns[column.features.clone()].iter().map(|all| all.select(&rows)).collect();
            let mut swap = |frame: &mut Frame| frame.columns[column.features.clone()].swap_with_slice(&mut shuffled);
            swap(&mut frame);
            rises.push((column.name, loss(&model.metered_scores(&frame, meter)?) - usual));
            swap(&mut frame);
        }
        rises.sort_by(|a, b| b.1.total_cmp(&a.1));
        rises.truncate(SHOWN);
        let most = largest(rises.iter().map(|&(_, rise)| rise));
        let bar = |&(name, rise): &(&str, f64)| Bar {
            name: name.into(),
            detail: String::new(),
            value: number_beside(rise, most),
            length: rise / most,
        };
        let mut caption = format!(
            "How far {name} rises from {} when the column is shuffled, on {}. Columns that say the same thing share their importance.",
            number(usual),
            count(rows.len().min(all.len()), "row")
        );
        if rises.len() < self.explainer.columns.len() {
            caption += &format!(" These are the first {} of {}.", rises.len(), self.explainer.columns.len());
        }
        Ok((rises.iter().map(bar).collect(), caption))
    }
}
