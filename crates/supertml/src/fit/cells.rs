//! Gives the `cells` method its folds and its trunk.

use std::ops::Range;
use std::time::Instant;

use supertml_cells::{Finished, GoOn, Round, Scouted, TILE, Trunk};
use supertml_kernels::Buffer;
use supertml_nets::{Engine, Predictor, Weights};
use supertml_score::{Fold, folds, latest};

use super::{Job, Trained};
use crate::cnn::mean_outputs;
use crate::model::Network;
use crate::{Progress, Result, Settings};

/// The share of rows that `--time` holds out.
const LATEST: f64 = 0.2;
/// A backbone's later stages would shrink a tile to nothing.
const STAGES: usize = 2;
/// The share of the time, and of the progress bar, that the trial on the latest rows takes.
const TRIAL: f64 = 0.3;

pub(super) fn train(job: &Job) -> Result<Trained> {
    Folded::new(job)?.finish(supertml_cells::train)
}

pub(super) struct Folded<'a> {
    job: &'a Job<'a>,
    trunk: Trunk<'static>,
    /// How many were asked for. A tiny table has fewer folds.
    members: usize,
    pub folds: Vec<Fold>,
}

impl<'a> Folded<'a> {
    pub fn new(job: &'a Job<'a>) -> Result<Self> {
        let Job { settings, rows, objective, .. } = *job;
        let members = settings.members.unwrap_or(supertml_cells::members(rows.frame.rows));
        let (trunk, folds) =
            (trunk(settings)?, folds(objective.truth, members, rows.groups.as_deref(), settings.seed)?);
        Ok(Self { job, trunk, members, folds })
    }

    pub fn scout(&self, member: usize) -> Scouted {
        self.run(&self.folds, 0.0..1.0, |job, go_on| supertml_cells::scout(job, member, go_on))
    }

    pub fn retrace(&self, member: usize, scouted: &[Scouted]) -> Finished {
        self.run(&self.folds, 0.0..1.0, |job, go_on| supertml_cells::retrace(job, member, scouted, go_on))
    }

    pub fn join(self, members: Vec<Finished>) -> Result<Trained> {
        self.finish(|job, _| supertml_cells::join(job, members))
    }

    fn finish(self, train: impl FnOnce(&supertml_cells::Job, GoOn) -> supertml_cells::Trained) -> Result<Trained> {
        // Under drift the trial stops early, too early for a model that is to know the latest rows.
        let trial = self.job.rows.times.as_ref().map(|times| latest(times, LATEST)).transpose()?.map(|fold| {
            let trained = self.run(&vec![fold.clone(); self.members], 0.0..TRIAL, supertml_cells::train);
            // All members held out the same rows, so their mean is scored, as it would be in use.
            (fold, mean_outputs(&trained.held_out))
        });
        let supertml_cells::Trained { model, held_out, curve, gains } =
            self.run(&self.folds, if trial.is_some() { TRIAL } else { 0.0 }..1.0, train);
        let folds = self.folds.into_iter().zip(held_out).collect();
        Ok(Trained { network: Network::Cells(model), folds, trial, curve, gains })
    }

    /// Does `work` within a share of the time and of the progress bar.
    fn run<T>(&self, folds: &[Fold], share: Range<f64>, work: impl FnOnce(&supertml_cells::Job, GoOn) -> T) -> T {
        let (Job { settings, rows, columns, objective, monitor, deadline, .. }, now) = (*self.job, Instant::now());
        let job = supertml_cells::Job {
            frame: &rows.frame,
            columns,
            objective,
            folds,
            trunk: &self.trunk,
            marks: settings.marks,
            seed: settings.seed,
            deadline: deadline.map(|deadline| now + deadline.saturating_duration_since(now).mul_f64(share.end)),
            finish: share.end == 1.0,
        };
        let result = work(&job, &|Round { done, loss }| {
            monitor.progress(Progress { done: share.start + done * (share.end - share.start), loss });
            !monitor.interrupted()
        });
        Buffer::release_pool();
        result
    }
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
