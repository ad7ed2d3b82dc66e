//! The `.stml` file. docs/model-format.md describes it, and says what a change to it must do.

use std::path::Path;
use std::sync::OnceLock;

use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};
use supertml_cells::{Blueprint, Cells};
use supertml_nets::{Architecture, Engine, Weights};
use supertml_picture::Design;
use supertml_score::Readout;

use crate::archive::{self, Tensor};
use crate::cnn::Cnn;
use crate::model::{Facts, Network};
use crate::{Model, Result, Schema};

type Checked<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Generic so that it can borrow for writing and own for reading.
#[derive(Serialize, Deserialize)]
struct Content<S, F> {
    schema: S,
    facts: F,
    network: Plan,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Plan {
    Cells(Blueprint),
    Ef(CnnPlan),
    Vf(CnnPlan),
}

#[derive(Serialize, Deserialize)]
struct CnnPlan {
    design: Design,
    architecture: Architecture,
}

impl CnnPlan {
    fn of(cnn: &Cnn) -> Self {
        Self { design: cnn.design.clone(), architecture: cnn.architecture.clone() }
    }

    fn assemble(self, schema: &Schema, outputs: usize, tensors: &SafeTensors) -> Checked<Cnn> {
        let Self { design, architecture } = self;
        design.check(&schema.features().iter().map(|feature| feature.kind).collect::<Vec<_>>())?;
        let graph = architecture.graph(design.side(), design.channels(), outputs)?;
        let members = vec![Weights::read(&graph, tensors, "")?];
        Ok(Cnn { design, architecture, graph, members, engine: Engine::cpu(), predictors: OnceLock::new() })
    }
}

impl Model {
    /// Writes the model whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let (network, tensors) = match &self.network {
            Network::Cells(cells) => {
                let tensors = cells.tensors().into_iter();
                let tensors = tensors.map(|(name, values)| Tensor { name, shape: vec![values.len()], values });
                (Plan::Cells(cells.blueprint()), tensors.collect())
            }
            Network::Ef(cnn) => (Plan::Ef(CnnPlan::of(cnn)), Tensor::of_network(&cnn.graph, &cnn.members[0], "")),
            Network::Vf(cnn) => (Plan::Vf(CnnPlan::of(cnn)), Tensor::of_network(&cnn.graph, &cnn.members[0], "")),
        };
        archive::write(path.as_ref(), &Content { schema: &self.schema, facts: &self.facts, network }, &tensors)
    }

    /// Opens a saved model. This runs no code from the file and needs no network.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        archive::read(path.as_ref(), "model", assemble)
    }

    /// Whether a file is meant to be a model, by its name or its first bytes.
    pub fn recognises(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "stml") || archive::starts_as_one(path)
    }
}

fn assemble(Content { schema, facts, network }: Content<Schema, Facts>, tensors: &SafeTensors) -> Checked<Model> {
    schema.check()?;
    let classes = schema.target().ok_or("it has no target")?.classes.as_ref();
    let outputs = classes.map_or(1, Vec::len);
    let readout_suits = match facts.readout {
        Readout::Softmax { temperature, doubt } => {
            classes.is_some() && temperature > 0.0 && (0.0..1.0).contains(&doubt)
        }
        Readout::Scaled { .. } => classes.is_none(),
    };
    let lengths = (facts.constant.len(), facts.had_missing.len());
    if !(outputs > 0 && readout_suits && facts.decision.suits(outputs) && lengths == (outputs, schema.features().len()))
    {
        return Err("its calibration does not suit its columns".into());
    }
    let confusion = facts.held_out.iter().flat_map(|scores| scores.model.confusion.iter().flatten());
    if confusion.map(Vec::len).any(|length| length != outputs) {
        return Err("its scores do not suit its classes".into());
    }
    let network = match network {
        Plan::Cells(blueprint) => Network::Cells(
            Cells::assemble(blueprint, schema.features(), outputs, |name| archive::floats(tensors, name))
                .ok_or("its look-up tables do not suit its columns")?,
        ),
        Plan::Ef(plan) => Network::Ef(plan.assemble(&schema, outputs, tensors)?),
        Plan::Vf(plan) => Network::Vf(plan.assemble(&schema, outputs, tensors)?),
    };
    Ok(Model { schema, facts, network })
}
