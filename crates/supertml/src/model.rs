//! A fitted model, whichever method made it.

use std::collections::HashMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use supertml_cells::Cells;
use supertml_score::{Decision, Readout};
use supertml_table::{ColumnKind, Frame, TargetSpec};

use crate::cnn::Cnn;
use crate::{Device, Evaluation, Method, Metric, Result, Schema, Scores};

pub(crate) enum Network {
    Cells(Cells),
    Ef(Cnn),
    Vf(Cnn),
}

/// What a model knows beside its schema and its network.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub metric: Metric,
    pub readout: Readout,
    pub decision: Decision,
    /// The best prediction that ignores the features, to set scores against.
    pub constant: Vec<f64>,
    /// Per feature: whether training saw it missing.
    pub had_missing: Vec<bool>,
    pub training_rows: usize,
    /// The held-out loss after each round or epoch.
    pub curve: Vec<f64>,
    pub held_out: Option<Evaluation>,
    /// What boosted trees gained from each feature. Since format 2.
    #[serde(default)]
    pub gains: Option<Vec<f64>>,
    /// Since format 2.
    #[serde(default)]
    pub label_type: Option<String>,
}

pub struct Model {
    pub(crate) schema: Schema,
    pub(crate) facts: Facts,
    pub(crate) network: Network,
}

impl fmt::Debug for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "Model {}", self.summary())
    }
}

impl Model {
    pub fn method(&self) -> Method {
        match self.network {
            Network::Cells(_) => Method::Cells,
            Network::Ef(_) => Method::Ef,
            Network::Vf(_) => Method::Vf,
        }
    }

    /// How the training table was read.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// The labels, in the order of their probabilities. `None` for regression.
    pub fn classes(&self) -> Option<&[String]> {
        self.target().classes.as_deref()
    }

    /// The headline metric.
    pub fn metric(&self) -> Metric {
        self.facts.metric
    }

    /// The scores on rows that were held out in fitting. Early stopping saw them, so they are slightly hopeful.
    pub fn held_out(&self) -> Option<&Evaluation> {
        self.facts.held_out.as_ref()
    }

    /// The training table's columns, without the target, weights and groups. Some may have been left out.
    pub fn inputs(&self) -> impl Iterator<Item = &str> {
        use ColumnKind::{EvalWeight, Group, Target, Weight};
        let columns = self.schema.columns().iter();
        columns
            .filter(|column| !matches!(column.kind, Target | Weight | EvalWeight | Group))
            .map(|column| &column.name[..])
    }

    /// Each of [`Self::inputs`] with its share of what boosted trees gained on the training rows. The shares sum to 1.
    /// `None` for a model that was saved in format 1.
    pub fn importances(&self) -> Option<Vec<(String, f64)>> {
        let mut gains = HashMap::<&str, f64>::new();
        for (feature, gain) in self.schema.features().iter().zip(self.facts.gains.as_ref()?) {
            *gains.entry(&feature.column).or_default() += gain;
        }
        let total: f64 = self.facts.gains.iter().flatten().sum();
        // Where there was nothing to learn, no column leads.
        let share = |gain: &f64| if total > 0.0 { gain / total } else { 1.0 / gains.len() as f64 };
        Some(self.inputs().map(|name| (name.to_owned(), gains.get(name).map_or(0.0, share))).collect())
    }

    /// What [`Self::set_label_type`] recorded.
    pub fn label_type(&self) -> Option<&str> {
        self.facts.label_type.as_deref()
    }

    /// Records the type that the caller's labels had, as the Python package does. It is saved, and changes no prediction.
    pub fn set_label_type(&mut self, label_type: String) {
        self.facts.label_type = Some(label_type);
    }

    /// Where an `ef` or `vf` model predicts. A `cells` model always uses the CPU.
    pub fn set_device(&mut self, device: Device) -> Result<()> {
        if let Network::Ef(cnn) | Network::Vf(cnn) = &mut self.network {
            cnn.engine = device.engine()?;
            cnn.predictors.take();
        }
        Ok(())
    }

    /// What the model is, as a flat JSON object. What does not apply is left out.
    pub fn summary(&self) -> Value {
        let Facts { metric, decision, training_rows, .. } = &self.facts;
        let (cnn, members) = match &self.network {
            Network::Cells(cells) => (None, Some(cells.members())),
            Network::Ef(cnn) | Network::Vf(cnn) => (Some(cnn), Some(cnn.members.len()).filter(|&members| members > 1)),
        };
        let mut summary = json!({
            "method": self.method().to_string(),
            "target": self.target().column,
            "task": if self.classes().is_some() { "classification" } else { "regression" },
            "classes": self.classes(),
            "positive": decision.positive.zip(self.classes()).map(|(positive, classes)| &classes[positive]),
            "threshold": decision.threshold,
            "metric": metric,
            "ams_totals": decision.ams_totals,
            "training_rows": training_rows,
            "features": self.schema.features().len(),
            "members": members,
            "backbone": cnn.map(|cnn| &cnn.architecture.backbone),
            "stages": cnn.and_then(|cnn| cnn.architecture.stages),
            "size": cnn.map(|cnn| cnn.design.side()),
            "gauges": cnn.map(|cnn| cnn.design.channels() > 1),
        });
        summary.as_object_mut().expect("an object").retain(|_, value| !value.is_null());
        summary
    }

    pub(crate) fn target(&self) -> &TargetSpec {
        self.schema.target().expect("a model has a target")
    }

    pub(crate) fn width(&self) -> usize {
        self.classes().map_or(1, <[_]>::len)
    }

    pub(crate) fn scores(&self, frame: &Frame) -> Scores {
        let outputs = match &self.network {
            Network::Cells(cells) => cells.outputs(frame),
            Network::Ef(cnn) | Network::Vf(cnn) => cnn.outputs(frame),
        };
        self.facts.readout.scores(&outputs, self.width())
    }
}
