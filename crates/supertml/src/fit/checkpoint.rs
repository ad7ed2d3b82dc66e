//! A fine-tune's state after an epoch, from which it can go on as if it had never stopped.

use std::path::Path;

use serde::{Deserialize, Serialize};
use supertml_nets::{Graph, Moments, Trainer, Weights};
use supertml_score::{Fold, Truth};
use supertml_table::Values;

use super::Job;
use crate::archive::{self, Tensor};
use crate::{Error, Result};

/// The epoch whose weights will be the model's, unless a later one does as well.
pub(super) struct Best {
    pub epoch: usize,
    pub weights: Weights,
    /// For the first so many held-out rows; all of them unless time ran out.
    pub outputs: Vec<f32>,
}

#[derive(Default)]
pub(super) struct History {
    pub epochs: usize,
    pub curve: Vec<f64>,
    pub best: Option<Best>,
}

#[derive(Serialize, Deserialize)]
struct Content {
    fingerprint: u32,
    epochs: usize,
    steps: usize,
    curve: Vec<f64>,
    best_epoch: usize,
}

pub(super) struct Checkpoint<'a> {
    path: &'a Path,
    graph: &'a Graph,
    fingerprint: u32,
    /// How many outputs the held-out rows have.
    outputs: usize,
}

impl<'a> Checkpoint<'a> {
    /// `plan` is all that was decided about the pictures, the network and the schedule.
    pub fn new(job: &Job, path: &'a Path, graph: &'a Graph, fold: &Fold, plan: impl Serialize) -> Self {
        Self { path, graph, fingerprint: fingerprint(job, fold, plan), outputs: fold.check.len() * graph.outputs() }
    }

    pub fn write(&self, trainer: &Trainer, history: &History) -> Result<()> {
        let best = history.best.as_ref().expect("an epoch has finished");
        let Moments { steps, means, squares } = trainer.moments();
        let latest = (best.epoch != history.epochs).then(|| trainer.weights());
        let parts = [
            ("best.", Some(&best.weights)),
            ("latest.", latest.as_ref()),
            ("mean.", Some(&means)),
            ("square.", Some(&squares)),
        ];
        let tensors =
            parts.into_iter().filter_map(|(prefix, weights)| Some(Tensor::of_network(self.graph, weights?, prefix)));
        let content = Content {
            fingerprint: self.fingerprint,
            epochs: history.epochs,
            steps,
            curve: history.curve.clone(),
            best_epoch: best.epoch,
        };
        let outputs =
            Tensor { name: "outputs".into(), shape: vec![best.outputs.len()], values: best.outputs[..].into() };
        archive::write(self.path, &content, &tensors.flatten().chain([outputs]).collect::<Vec<_>>())
    }

    /// `None` if there is no checkpoint.
    pub fn read(&self) -> Result<Option<(Weights, Moments, History)>> {
        if !self.path.exists() {
            return Ok(None);
        }
        let state = archive::read(self.path, "checkpoint", |content: Content, tensors| {
            if content.fingerprint != self.fingerprint {
                return Ok(None);
            }
            let outputs = archive::floats(tensors, "outputs").unwrap_or_default();
            if content.best_epoch > content.epochs || outputs.len() != self.outputs {
                return Err("its best epoch does not suit the run".into());
            }
            let part = |prefix| Weights::read(self.graph, tensors, prefix);
            let best = Best { epoch: content.best_epoch, weights: part("best.")?, outputs };
            let latest = if best.epoch == content.epochs { best.weights.clone() } else { part("latest.")? };
            let moments = Moments { steps: content.steps, means: part("mean.")?, squares: part("square.")? };
            Ok(Some((latest, moments, History { epochs: content.epochs, curve: content.curve, best: Some(best) })))
        })?;
        state.map(Some).ok_or_else(|| Error::OtherRun(self.path.into()))
    }
}

/// A checksum of the rows, and of all that shapes what is learned from them.
fn fingerprint(job: &Job, fold: &Fold, plan: impl Serialize) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    let weights = job.settings.weights.as_deref().and_then(Path::file_name);
    hasher.update(&serde_json::to_vec(&(plan, job.settings.seed, weights)).expect("a plan is plain data"));
    hasher.update(bytemuck::cast_slice(&fold.check));
    for values in &job.rows.frame.columns {
        match values {
            Values::Numbers(values) => hasher.update(bytemuck::cast_slice(values)),
            Values::Categories { codes, .. } => hasher.update(bytemuck::cast_slice(codes)),
            Values::Text(texts) => texts.iter().flatten().for_each(|text| hasher.update(text.as_bytes())),
        }
    }
    hasher.update(match job.objective.truth {
        Truth::Classes { codes, .. } => bytemuck::cast_slice(codes),
        Truth::Numbers(values) => bytemuck::cast_slice(values),
    });
    job.rows.weights.iter().for_each(|weights| hasher.update(bytemuck::cast_slice(weights)));
    hasher.finalize()
}
