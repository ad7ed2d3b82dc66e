//! Predictions, in memory or streamed to a file.

use std::path::Path;

use supertml_table::{Output, OutputColumn, Wanted};

use crate::{Data, Model, Monitor, Result, Scores, refuse_overwrite};

#[derive(Debug)]
pub struct Predictions<'a> {
    /// Per row: each class's probability, or the predicted value.
    pub scores: Scores,
    /// Per row: the predicted class, as its place in [`Model::classes`]. Empty for regression.
    pub classes: Vec<u32>,
    pub notices: Vec<String>,
    labels: Option<&'a [String]>,
}

impl Predictions<'_> {
    /// A row's predicted label, as the training file spelt it. `None` for regression.
    pub fn label(&self, row: usize) -> Option<&str> {
        self.labels.map(|labels| &labels[self.classes[row] as usize][..])
    }

    /// `prediction`, then `proba_<label>` for each class.
    pub(crate) fn columns(&self) -> Vec<(String, OutputColumn<'_>)> {
        let Scores { width, values } = &self.scores;
        let column = |first: usize| OutputColumn::Numbers(values.iter().skip(first).step_by(*width).copied().collect());
        let Some(names) = self.labels else { return vec![("prediction".into(), column(0))] };
        let probabilities = names.iter().enumerate().map(|(class, label)| (format!("proba_{label}"), column(class)));
        let prediction = ("prediction".into(), OutputColumn::Labels { codes: &self.classes, names });
        std::iter::once(prediction).chain(probabilities).collect()
    }
}

impl Model {
    /// Predicts every row of `data`, in order. Columns are matched by name.
    pub fn predict(&self, data: &Data) -> Result<Predictions<'_>> {
        self.predict_with(data, &())
    }

    /// [`Self::predict`], with a monitor that may stop it.
    pub fn predict_with(&self, data: &Data, monitor: &dyn Monitor) -> Result<Predictions<'_>> {
        let mut values = Vec::new();
        let notices = self.score_batches(data, &Wanted::default(), monitor, |_, scores| {
            values.extend(scores.values);
            Ok(())
        })?;
        Ok(Predictions { notices, ..self.decide(Scores { width: self.width(), values }) })
    }

    /// Streams predictions, after the `keep` columns, to a file or else to standard output. Returns the notices.
    pub fn predict_to(&self, data: &Data, path: Option<&Path>, keep: &[String]) -> Result<Vec<String>> {
        if let Some(path) = path {
            refuse_overwrite(path, data.path().as_slice())?;
        }
        let mut output = Output::create(path)?;
        let wanted = Wanted { keep: keep.to_vec(), ..Wanted::default() };
        let notices = self.score_batches(data, &wanted, &(), |rows, scores| {
            Ok(output.write(&rows.kept, &self.decide(scores).columns())?)
        })?;
        output.finish()?;
        Ok(notices)
    }

    pub(crate) fn decide(&self, scores: Scores) -> Predictions<'_> {
        let rows = 0..if self.classes().is_some() { scores.rows() } else { 0 };
        let classes = rows.map(|row| self.facts.decision.decide(scores.row(row))).collect();
        Predictions { scores, classes, notices: Vec::new(), labels: self.classes() }
    }
}
