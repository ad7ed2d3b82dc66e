//! Gives the `cells` method its folds and its trunk.

use std::ops::Range;
use std::time::Instant;

use supertml_cells::{Round, TILE, Trunk};
use supertml_kernels::Buffer;
use supertml_nets::{Engine, Predictor, Weights};
use supertml_score::{Fold, folds, latest};

use super::{Job, Trained};
use crate::model::Network;
use crate::{Progress, Result, Settings};

/// The share of rows that `--time` holds out.
const LATEST: f64 = 0.2;
/// A backbone's later stages would shrink a tile to nothing.
const STAGES: usize = 2;
/// The share of the time, and of the progress bar, that the trial on the latest rows takes.
const TRIAL: f64 = 0.3;

pub(super) fn train(job: &Job) -> Result<Trained> {
    let Job { settings, rows, objective, monitor, .. } = *job;
    let (members, trunk) = (settings.members.unwrap_or(supertml_cells::members(rows.frame.rows)), trunk(settings)?);
    let run = |folds: &[Fold], Range { start, end }: Range<f64>| {
        let now = Instant::now();
        let work = supertml_cells::Job {
            frame: &rows.frame,
            columns: job.columns,
            objective,
            folds,
            trunk: &trunk,
            marks: settings.marks,
            seed: settings.seed,
            deadline: job.deadline.map(|deadline| now + deadline.saturating_duration_since(now).mul_f64(end)),
            finish: end == 1.0,
        };
        supertml_cells::train(&work, &|Round { done, loss }| {
            monitor.progress(Progress { done: start + done * (end - start), loss });
            !monitor.interrupted()
        })
    };

    // Under drift the trial stops early, too early for a model that is to know the latest rows.
    let trial = rows.times.as_ref().map(|times| latest(times, LATEST)).transpose()?.map(|fold| {
        let outputs = run(&vec![fold.clone(); members], 0.0..TRIAL).held_out;
        // All members held out the same rows, so their mean is scored, as it would be in use.
        let mean = |at: usize| outputs.iter().map(|outputs| outputs[at]).sum::<f32>() / members as f32;
        (fold, (0..outputs[0].len()).map(mean).collect())
    });
    let folds = folds(objective.truth, members, rows.groups.as_deref(), settings.seed)?;
    let supertml_cells::Trained { model, held_out, curve, gains } =
        run(&folds, if trial.is_some() { TRIAL } else { 0.0 }..1.0);
    Buffer::release_pool();
    Ok(Trained {
        network: Network::Cells(model),
        folds: folds.into_iter().zip(held_out).collect(),
        trial,
        curve,
        gains,
    })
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
