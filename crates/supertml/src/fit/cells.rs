//! Gives the `cells` method its folds and its trunk.

use supertml_cells::{Round, TILE, Trunk};
use supertml_kernels::Buffer;
use supertml_nets::{Engine, Predictor, Weights};
use supertml_score::{folds, latest};

use super::{Job, Trained};
use crate::model::Network;
use crate::{Progress, Result, Settings};

/// The share of rows that `--time` holds out.
const LATEST: f64 = 0.2;
/// A backbone's later stages would shrink a tile to nothing.
const STAGES: usize = 2;

pub(super) fn train(job: &Job) -> Result<Trained> {
    let Job { settings, rows, objective, monitor, .. } = *job;
    let members = supertml_cells::members(rows.frame.rows);
    let mut folds = match &rows.times {
        Some(times) => vec![latest(times, LATEST)?; members],
        None => folds(objective.truth, members, rows.groups.as_deref(), settings.seed)?,
    };
    let work = supertml_cells::Job {
        frame: &rows.frame,
        columns: job.columns,
        objective,
        folds: &folds,
        trunk: &trunk(settings)?,
        marks: settings.marks,
        seed: settings.seed,
        deadline: job.deadline,
    };
    let supertml_cells::Trained { model, mut held_out, curve } =
        supertml_cells::train(&work, &|Round { done, loss }| {
            monitor.progress(Progress { done, loss });
            !monitor.interrupted()
        });
    Buffer::release_pool();
    if rows.times.is_some() {
        // All members held out the same rows, so their mean is scored, as it will be in use.
        let mean = |at: usize| held_out.iter().map(|outputs| outputs[at]).sum::<f32>() / members as f32;
        held_out = vec![(0..held_out[0].len()).map(mean).collect()];
        folds.truncate(1);
    }
    Ok(Trained { network: Network::Cells(model), folds: folds.into_iter().zip(held_out).collect(), curve })
}

fn trunk(settings: &Settings) -> Result<Trunk<'static>> {
    let Some(backbone) = settings.backbone()? else {
        return Ok(if settings.backbone.is_some() { Trunk::pixels() } else { Trunk::random() });
    };
    let graph = backbone.features(TILE, 3, settings.stages.unwrap_or(STAGES))?;
    let weights = Weights::pretrained(&graph, backbone, settings.weights.as_deref(), settings.seed)?;
    let predictor = Predictor::new(&graph, &weights, &Engine::cpu());
    Ok(Trunk::new(move |pixels| predictor.outputs(pixels)))
}
