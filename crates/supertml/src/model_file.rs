//! The `.stml` file. docs/model-format.md describes it, and says what a change to it must do.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::OnceLock;

use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};
use supertml_cells::{Blueprint, Cells};
use supertml_nets::{Architecture, Engine, Weights};
use supertml_picture::Design;
use supertml_score::Readout;

use crate::archive::{self, Checked, MOST_DESCRIPTION_BYTES, Tensor};
use crate::cnn::Cnn;
use crate::error::require;
use crate::model::{Facts, Network};
use crate::{Model, Result, Schema};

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
    /// Since format 2.
    #[serde(default = "one")]
    members: NonZeroUsize,
}

fn one() -> NonZeroUsize {
    NonZeroUsize::MIN
}

/// What stands before the names of a member's tensors. The first member's are timm's own.
fn prefix(member: usize) -> String {
    if member == 0 { String::new() } else { format!("member.{member}.") }
}

impl CnnPlan {
    fn of(cnn: &Cnn) -> Self {
        let members = cnn.members.len().try_into().expect("a model has a member");
        Self { design: cnn.design.clone(), architecture: cnn.architecture.clone(), members }
    }

    fn assemble(self, schema: &Schema, outputs: usize, tensors: &SafeTensors) -> Checked<Cnn> {
        let Self { design, architecture, members } = self;
        design.check(&schema.features().iter().map(|feature| feature.kind).collect::<Vec<_>>())?;
        let graph = architecture.graph(design.side(), design.channels(), outputs)?;
        let members = (0..members.get()).map(|member| Ok(Weights::read(&graph, tensors, &prefix(member))?));
        let members = members.collect::<Checked<_>>()?;
        Ok(Cnn { design, architecture, graph, members, engine: Engine::cpu(), predictors: OnceLock::new() })
    }
}

impl Model {
    /// Writes the model whole or not at all.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        archive::write(path.as_ref(), &self.content(), &self.tensors())
    }

    /// The bytes that [`Self::save`] writes.
    pub fn to_bytes(&self) -> Vec<u8> {
        archive::pack(&self.content(), &self.tensors())
    }

    /// Opens the bytes of a saved model.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        archive::unpack(bytes, Path::new("the data"), "model", assemble)
    }

    /// Opens a saved model. This runs no code from the file and needs no network.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        archive::read(path.as_ref(), "model", assemble)
    }

    /// Whether a file is meant to be a model, by its name or its first bytes.
    pub fn recognises(path: &Path) -> bool {
        path.extension().is_some_and(|extension| extension == "stml") || archive::starts_as_one(path)
    }

    /// Refuses a model that could not be saved.
    pub(crate) fn check_size(&self) -> Result<()> {
        let [found, most] = [archive::description_bytes(&self.content()), MOST_DESCRIPTION_BYTES];
        require!(
            found <= most,
            "the model's categories and words take {found} bytes, and a model holds {most} at most; --drop the column with the most"
        );
        Ok(())
    }

    fn content(&self) -> Content<&Schema, &Facts> {
        let network = match &self.network {
            Network::Cells(cells) => Plan::Cells(cells.blueprint()),
            Network::Ef(cnn) => Plan::Ef(CnnPlan::of(cnn)),
            Network::Vf(cnn) => Plan::Vf(CnnPlan::of(cnn)),
        };
        Content { schema: &self.schema, facts: &self.facts, network }
    }

    fn tensors(&self) -> Vec<Tensor<'_>> {
        match &self.network {
            Network::Cells(cells) => {
                let tensors = cells.tensors().into_iter();
                tensors.map(|(name, values)| Tensor { name, shape: vec![values.len()], values }).collect()
            }
            Network::Ef(cnn) | Network::Vf(cnn) => {
                let members = cnn.members.iter().enumerate();
                members.flat_map(|(member, weights)| Tensor::of_network(&cnn.graph, weights, &prefix(member))).collect()
            }
        }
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
    if facts.gains.as_ref().is_some_and(|gains| gains.len() != schema.features().len()) {
        return Err("its importances do not suit its columns".into());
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
