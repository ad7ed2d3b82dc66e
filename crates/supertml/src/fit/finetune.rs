//! The paper's method: every layer of a pretrained CNN learns from pictures that are drawn as they are needed.

use std::sync::OnceLock;
use std::time::Instant;

use fastrand::Rng;
use supertml_nets::{Architecture, Trainer, Weights};
use supertml_score::{Fold, holdout, latest};

use super::checkpoint::{Best, Checkpoint, History};
use super::run::Run;
use super::schedule::Schedule;
use super::{Job, Trained, design};
use crate::cnn::Cnn;
use crate::model::Network;
use crate::{Method, Result};

const VALIDATION: f64 = 0.1;

pub(super) fn train(job: &Job) -> Result<Trained> {
    let Job { settings, rows, objective, .. } = *job;
    let engine = settings.device.engine()?;
    let mut fold = split(job)?;
    let importance = job.columns.importance(objective.truth, objective.weights(), &fold.fit, settings.seed);
    let gains = importance.iter().map(|feature| feature.gain).collect();
    let design = design(settings, job.schema, &rows.frame, || importance, job.notify)?;

    let backbone = settings.backbone()?.expect("ef and vf have a default backbone");
    let architecture = Architecture { backbone: backbone.name.into(), stages: settings.stages };
    let graph = architecture.graph(design.side(), design.channels(), objective.truth.outputs())?;
    let schedule = Schedule::new(settings, &graph, fold.fit.len(), job.notify)?;
    let plan = (&design, &architecture, &schedule);
    let checkpoint = settings.checkpoint.as_deref().map(|path| Checkpoint::new(job, path, &graph, &fold, plan));
    let resumed = checkpoint.as_ref().filter(|_| settings.resume).map(Checkpoint::read).transpose()?.flatten();
    if settings.resume {
        (job.notify)(match &resumed {
            Some((.., history)) => format!("Resuming after epoch {} of {}.", history.epochs, schedule.epochs),
            None => "There is no checkpoint to resume from, so training starts afresh.".into(),
        });
    } else if let Some(path) = settings.checkpoint.as_ref().filter(|path| path.exists()) {
        (job.notify)(format!("This run will replace {}. To go on from it, stop now and add --resume.", path.display()));
    }
    let (weights, moments, history) = match resumed {
        Some((weights, moments, history)) => (weights, Some(moments), history),
        None => (
            Weights::pretrained(&graph, backbone, settings.weights.as_deref(), settings.seed)?,
            None,
            History::default(),
        ),
    };

    let trainer = Trainer::new(&graph, weights, moments, &engine);
    let (start, done_before) = (Instant::now(), history.epochs as f64 / schedule.epochs as f64);
    let run = Run {
        job,
        design: &design,
        graph: &graph,
        engine: &engine,
        fold: &fold,
        schedule,
        trainer,
        history,
        start,
        done_before,
    };
    let (Best { weights, outputs, .. }, curve) = run.finish(checkpoint.as_ref())?;

    fold.check.truncate(outputs.len() / graph.outputs());
    let cnn = Cnn { design, architecture, graph, members: vec![weights], engine, predictors: OnceLock::new() };
    let network = if settings.method == Method::Vf { Network::Vf(cnn) } else { Network::Ef(cnn) };
    Ok(Trained { network, folds: vec![(fold, outputs)], trial: None, curve, gains })
}

fn split(job: &Job) -> Result<Fold> {
    let Job { settings, rows, objective, .. } = *job;
    let whole = |cause: &str| {
        (job.notify)(format!(
            "{cause}, so there is no early stopping, calibration, tuned threshold or held-out score."
        ));
        Fold { fit: (0..rows.frame.rows as u32).collect(), check: Vec::new() }
    };
    let mut fold = match (settings.validation.unwrap_or(VALIDATION), &rows.times) {
        (0.0, _) => whole("--validation is 0"),
        (share, Some(times)) => latest(times, share)?,
        (share, None) => match holdout(objective.truth, share, rows.groups.as_deref(), settings.seed) {
            Err(supertml_score::Error::NothingToSpare(unit)) => whole(&format!("No class can spare a {unit}")),
            fold => fold?,
        },
    };
    // A validation that is cut short must still be a fair sample.
    Rng::with_seed(settings.seed).shuffle(&mut fold.check);
    Ok(fold)
}
