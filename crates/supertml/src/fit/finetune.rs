//! The paper's method: every layer of a pretrained CNN learns from pictures that are drawn as they are needed.

use std::path::Path;
use std::sync::OnceLock;
use std::time::Instant;

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use supertml_nets::{Architecture, Backbone, Engine, Graph, Moments, Trainer, Weights};
use supertml_picture::Design;
use supertml_score::{Fold, folds, holdout, latest};

use super::checkpoint::{Checkpoint, History};
use super::jitter::Jitter;
use super::run::Run;
use super::schedule::Schedule;
use super::{Job, Trained, design};
use crate::cnn::{Cnn, mean_outputs};
use crate::model::Network;
use crate::{Method, Monitor, Progress, Result};

const VALIDATION: f64 = 0.1;

pub(super) fn train(job: &Job) -> Result<Trained> {
    let (plan, mut members) = (Plan::new(job)?, Vec::new());
    for member in 0..plan.folds.len() {
        members.push(plan.tune(member)?);
        if job.monitor.interrupted() {
            // A half-trained member would spoil the finished ones.
            members.truncate(member.max(1));
            break;
        }
    }
    Ok(plan.join(members))
}

/// What the members share.
pub(super) struct Plan<'a> {
    job: &'a Job<'a>,
    /// One per member.
    pub folds: Vec<Fold>,
    gains: Vec<f64>,
    design: Design,
    backbone: &'static Backbone,
    architecture: Architecture,
    graph: Graph,
    engine: Engine,
}

/// A member after training.
#[derive(Serialize, Deserialize)]
pub(super) struct Tuned {
    weights: Weights,
    /// For the first so many held-out rows; all of them unless time ran out.
    outputs: Vec<f32>,
    curve: Vec<f64>,
}

impl<'a> Plan<'a> {
    pub fn new(job: &'a Job<'a>) -> Result<Self> {
        let Job { settings, rows, objective, .. } = *job;
        let (engine, folds) = (settings.device.engine()?, split(job)?);
        let importance = job.columns.importance(objective.truth, objective.weights(), &folds[0].fit, settings.seed);
        let gains = importance.iter().map(|feature| feature.gain).collect();
        let design = design(settings, job.schema, &rows.frame, || importance, job.notify)?;
        let backbone = settings.backbone()?.expect("ef and vf have a default backbone");
        let architecture = Architecture { backbone: backbone.name.into(), stages: settings.stages };
        let graph = architecture.graph(design.side(), design.channels(), objective.truth.outputs())?;
        if settings.batch_size == Some(1) {
            (job.notify)(
                "Batches hold 2 rows, not 1, since batch norm learns nothing from rows that come alone.".into(),
            );
        }
        Ok(Self { job, folds, gains, design, backbone, architecture, graph, engine })
    }

    pub fn tune(&self, member: usize) -> Result<Tuned> {
        let (Self { design, graph, engine, .. }, settings, fold) = (self, self.job.settings, &self.folds[member]);
        let (now, left) = (Instant::now(), (self.folds.len() - member) as u32);
        let deadline = self.job.deadline.map(|deadline| now + deadline.saturating_duration_since(now) / left);
        let monitor = &Share { whole: self.job.monitor, member, members: self.folds.len() };
        let job = &Job { deadline, monitor, ..*self.job };
        let seed = settings.seed.wrapping_add((member as u64) << 48);

        let schedule = Schedule::new(settings, graph, fold.fit.len())?;
        let (path, plan) = (settings.checkpoints().into_iter().nth(member), (design, &self.architecture, &schedule));
        let checkpoint = path.as_deref().map(|path| Checkpoint::new(job, path, graph, fold, plan));
        let (weights, moments, history) = match resumed(job, path.as_deref().zip(checkpoint.as_ref()), &schedule)? {
            Some((weights, moments, history)) => (weights, Some(moments), history),
            None => (
                Weights::pretrained(graph, self.backbone, settings.weights.as_deref(), seed)?,
                None,
                History::default(),
            ),
        };
        let run = Run {
            job,
            design,
            graph,
            engine,
            fold,
            seed,
            members_left: left,
            jitter: Jitter::new(&job.rows.frame, &fold.fit),
            trainer: Trainer::new(graph, weights, moments, engine),
            done_before: history.epochs as f64 / schedule.epochs as f64,
            start: Instant::now(),
            schedule,
            history,
        };
        let (best, curve) = run.finish(checkpoint.as_ref())?;
        Ok(Tuned { weights: best.weights, outputs: best.outputs, curve })
    }

    pub fn join(self, members: Vec<Tuned>) -> Trained {
        let Self { job, folds, gains, design, architecture, graph, engine, .. } = self;
        let mean = |epoch: usize| members.iter().map(|member| member.curve[epoch]).sum::<f64>() / members.len() as f64;
        let curve = (0..members.iter().map(|member| member.curve.len()).min().unwrap_or(0)).map(mean).collect();
        let (members, mut outputs): (_, Vec<_>) = members.into_iter().map(|it| (it.weights, it.outputs)).unzip();
        if job.rows.times.is_some() {
            // All members held out the same rows, so their mean is scored, as it would be in use.
            outputs = vec![mean_outputs(&outputs)];
        }
        let mut folds: Vec<(Fold, Vec<f32>)> = folds.into_iter().zip(outputs).collect();
        folds.iter_mut().for_each(|(fold, outputs)| fold.check.truncate(outputs.len() / graph.outputs()));
        let cnn = Cnn { design, architecture, graph, members, engine, predictors: OnceLock::new() };
        let network = if job.settings.method == Method::Vf { Network::Vf(cnn) } else { Network::Ef(cnn) };
        Trained { network, folds, trial: None, curve, gains }
    }
}

/// Gives one member its share of the progress bar.
struct Share<'a> {
    whole: &'a dyn Monitor,
    member: usize,
    members: usize,
}

impl Monitor for Share<'_> {
    fn progress(&self, Progress { done, loss }: Progress) {
        self.whole.progress(Progress { done: (self.member as f64 + done) / self.members as f64, loss });
    }

    fn interrupted(&self) -> bool {
        self.whole.interrupted()
    }
}

fn resumed(
    job: &Job,
    checkpoint: Option<(&Path, &Checkpoint)>,
    schedule: &Schedule,
) -> Result<Option<(Weights, Moments, History)>> {
    if !job.settings.resume {
        if let Some(path) = checkpoint.map(|(path, _)| path).filter(|path| path.exists()).map(Path::display) {
            (job.notify)(format!("This run will replace {path}. To go on from it, stop now and add --resume."));
        }
        return Ok(None);
    }
    let resumed = checkpoint.map(|(_, checkpoint)| checkpoint.read()).transpose()?.flatten();
    (job.notify)(match &resumed {
        Some((.., history)) => format!("Resuming after epoch {} of {}.", history.epochs, schedule.epochs),
        None => "There is no checkpoint to resume from, so training starts afresh.".into(),
    });
    Ok(resumed)
}

fn split(job: &Job) -> Result<Vec<Fold>> {
    let Job { settings, rows, objective, .. } = *job;
    let whole = |cause: &str| {
        (job.notify)(format!(
            "{cause}, so there is no early stopping, calibration, tuned threshold or held-out score."
        ));
        vec![Fold { fit: (0..rows.frame.rows as u32).collect(), check: Vec::new() }]
    };
    let (members, groups) = (settings.members.unwrap_or(1), rows.groups.as_deref());
    let mut folds = match (settings.validation.unwrap_or(VALIDATION), &rows.times) {
        (share, Some(times)) => vec![latest(times, share)?; members],
        _ if members > 1 => folds(objective.truth, members, groups, settings.seed)?,
        (0.0, None) => whole("--validation is 0"),
        (share, None) => match holdout(objective.truth, share, groups, settings.seed) {
            Err(supertml_score::Error::NothingToSpare(unit)) => whole(&format!("No class can spare a {unit}")),
            fold => vec![fold?],
        },
    };
    // A validation that is cut short must still be a fair sample.
    folds.iter_mut().for_each(|fold| Rng::with_seed(settings.seed).shuffle(&mut fold.check));
    Ok(folds)
}
