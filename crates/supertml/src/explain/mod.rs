//! Why a model decides as it does: each column's Shapley value for a prediction.
//!
//! What stands in for a hidden column comes from the model, so a row is explained the same alone as in any table.

mod explainer;
mod shapley;

use std::path::Path;

use supertml_table::{Frame, Output, OutputColumn, Wanted};

pub(crate) use self::explainer::{Explainer, Parts};
use crate::meter::Meter;
use crate::model::Network;
use crate::{Data, Model, Monitor, Result, Scores, refuse_overwrite};

/// For each row, a base value and contributions that add up to one of its scores.
#[derive(Debug, Default)]
pub struct Explanation {
    /// The table's columns that the model takes. A date is one column.
    pub columns: Vec<String>,
    /// Per row: the class whose probability is explained, as its place in [`Model::classes`]. That is the positive
    /// one of two, and otherwise the predicted one. Empty for regression.
    pub classes: Vec<u32>,
    /// Per row: that probability, or the predicted value.
    pub scores: Vec<f64>,
    /// Per row: the score with every column hidden.
    pub base: Vec<f64>,
    /// Row after row, one per column.
    pub contributions: Vec<f64>,
    pub notices: Vec<String>,
}

impl Explanation {
    /// A row's contributions.
    pub fn row(&self, row: usize) -> &[f64] {
        &self.contributions[row * self.columns.len()..][..self.columns.len()]
    }

    fn of(explainer: &Explainer) -> Self {
        Self { columns: explainer.columns.iter().map(|column| column.name.into()).collect(), ..Self::default() }
    }

    /// `explained_class` if there are classes, `base_value`, then `contribution_<column>` for each column.
    fn output_columns<'a>(&'a self, labels: Option<&'a [String]>) -> Vec<(String, OutputColumn<'a>)> {
        let class =
            labels.map(|names| ("explained_class".into(), OutputColumn::Labels { codes: &self.classes, names }));
        let base = ("base_value".into(), OutputColumn::Numbers(self.base.clone()));
        let contributions = self.columns.iter().enumerate().map(|(column, name)| {
            let values = (0..self.base.len()).map(|row| self.row(row)[column]);
            (format!("contribution_{name}"), OutputColumn::Numbers(values.collect()))
        });
        class.into_iter().chain([base]).chain(contributions).collect()
    }
}

impl Model {
    /// Explains every row of `data`, in order.
    pub fn explain(&self, data: &Data, monitor: &dyn Monitor) -> Result<Explanation> {
        let mut frames = Vec::new();
        let notices = self.read_batches(data, &Wanted::default(), monitor, |rows| {
            frames.push(rows.frame);
            Ok(())
        })?;
        let explainer = Explainer::new(self);
        let (mut explanation, mut meter) = (Explanation::of(&explainer), self.meter(&explainer, monitor));
        meter.plan(frames.iter().map(|frame| frame.rows * (1 + explainer.cost())).sum());
        for frame in &frames {
            self.explain_frame(&explainer, frame, &mut explanation, &mut meter)?;
        }
        Ok(Explanation { notices, ..explanation })
    }

    /// [`Model::predict_to`], with each row's explanation after its prediction.
    pub fn explain_to(
        &self,
        data: &Data,
        path: Option<&Path>,
        keep: &[String],
        monitor: &dyn Monitor,
    ) -> Result<Vec<String>> {
        if let Some(path) = path {
            refuse_overwrite(path, data.path().as_slice())?;
        }
        let (mut output, wanted) = (Output::create(path)?, Wanted { keep: keep.to_vec(), ..Wanted::default() });
        let explainer = Explainer::new(self);
        let (mut meter, cost) = (self.meter(&explainer, monitor), 1 + explainer.cost());
        // Reading costs little beside explaining, so a file is read through first, for its length and its faults.
        let is_file = data.path().is_some_and(Path::is_file);
        if is_file {
            self.read_batches(data, &wanted, monitor, |rows| {
                meter.plan(rows.frame.rows * cost);
                Ok(())
            })?;
        }
        let notices = self.read_batches(data, &wanted, monitor, |rows| {
            meter.plan(if is_file { 0 } else { rows.frame.rows * cost });
            let mut explanation = Explanation::of(&explainer);
            let predictions = self.decide(self.explain_frame(&explainer, &rows.frame, &mut explanation, &mut meter)?);
            let columns = [predictions.columns(), explanation.output_columns(self.classes())].concat();
            Ok(output.write(&rows.kept, &columns)?)
        })?;
        output.finish()?;
        Ok(notices)
    }

    fn meter<'a>(&self, explainer: &Explainer, monitor: &'a dyn Monitor) -> Meter<'a> {
        let cost = explainer.cost();
        let faster = if matches!(self.network, Network::Cells(_)) { "" } else { ", or a model of --method cells" };
        Meter::new(monitor, Some(format!("A row's explanation takes {cost} predictions. Try fewer rows{faster}.")))
    }

    /// Adds a frame's rows to `explanation`, and returns all their scores.
    fn explain_frame(
        &self,
        explainer: &Explainer,
        frame: &Frame,
        explanation: &mut Explanation,
        meter: &mut Meter,
    ) -> Result<Scores> {
        let predictions = self.decide(self.metered_scores(frame, meter)?);
        let positive = self.facts.decision.positive.map(|positive| positive as u32);
        let classes: Vec<u32> = predictions.classes.iter().map(|&predicted| positive.unwrap_or(predicted)).collect();
        for (row, parts) in explainer.explain(frame, &predictions, &classes, meter)?.into_iter().enumerate() {
            explanation.scores.push(predictions.scores.row(row)[classes.get(row).map_or(0, |&class| class as usize)]);
            explanation.base.push(parts.base);
            explanation.contributions.extend(parts.contributions);
        }
        explanation.classes.extend(classes);
        Ok(predictions.scores)
    }
}
