//! The paper's method: every layer of a pretrained CNN learns from pictures that are drawn as they are needed.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use fastrand::Rng;
use supertml_nets::{Architecture, Engine, Graph, Predictor, Trainer, Weights};
use supertml_picture::Design;
use supertml_score::{Fold, holdout, latest};

use super::checkpoint::{Best, Checkpoint, History};
use super::schedule::Schedule;
use super::{Job, Trained, design};
use crate::cnn::{Cnn, batches};
use crate::model::Network;
use crate::{Error, Method, Progress, Result};

const VALIDATION: f64 = 0.1;
const DECAY: f32 = 0.01;
/// The share of a time limit that is kept for the last validation.
const RESERVE: f64 = 0.08;
/// A run that looks like taking longer than this says so.
const LONG: Duration = Duration::from_secs(3600);

pub(super) fn train(job: &Job) -> Result<Trained> {
    let Job { settings, rows, objective, .. } = *job;
    let engine = settings.device.engine()?;
    let mut fold = split(job)?;
    let gains = || job.columns.importance(objective.truth, objective.weights(), &fold.fit, settings.seed);
    let design = design(settings, job.schema, &rows.frame, gains, job.notify)?;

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
    let cnn = Cnn { design, architecture, graph, weights, engine, predictor: OnceLock::new() };
    let network = if settings.method == Method::Vf { Network::Vf(cnn) } else { Network::Ef(cnn) };
    Ok(Trained { network, folds: vec![(fold, outputs)], trial: None, curve })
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

struct Run<'a> {
    job: &'a Job<'a>,
    design: &'a Design,
    graph: &'a Graph,
    engine: &'a Engine,
    fold: &'a Fold,
    schedule: Schedule,
    trainer: Trainer,
    history: History,
    start: Instant,
    /// The share of the schedule that a checkpoint had covered.
    done_before: f64,
}

impl Run<'_> {
    fn finish(mut self, checkpoint: Option<&Checkpoint>) -> Result<(Best, Vec<f64>)> {
        while self.history.epochs < self.schedule.epochs && !self.stalled() {
            let whole = self.epoch()?;
            if self.job.monitor.interrupted() && !whole && self.history.best.is_some() {
                break;
            }
            self.history.epochs += 1;
            let checked = self.validate()?;
            if !(whole && checked) {
                if !self.job.monitor.interrupted() {
                    let (epoch, most) = (self.history.epochs, self.schedule.epochs);
                    (self.job.notify)(format!("The time limit ended training in epoch {epoch} of {most}."));
                }
                break;
            }
            if let Some(checkpoint) = checkpoint.filter(|_| self.history.epochs < self.schedule.epochs) {
                checkpoint.write(&self.trainer, &self.history)?;
            }
        }
        Ok((self.history.best.expect("a run validates at least once"), self.history.curve))
    }

    /// Early stopping. It waits for the rate to fall, as the loss wanders while that is high.
    fn stalled(&self) -> bool {
        let (done, most) = (self.history.epochs, self.schedule.epochs);
        2 * done > most && self.history.best.as_ref().is_some_and(|best| done - best.epoch >= (most / 3).clamp(3, 20))
    }

    /// The share of the run that is done by the clock. The schedule follows it when it is ahead, so that the rate
    /// has fallen by the time limit.
    fn done_by_clock(&self) -> f64 {
        let Some(deadline) = self.job.deadline else { return 0.0 };
        let allowed = deadline.saturating_duration_since(self.start).as_secs_f64() * (1.0 - RESERVE);
        self.done_before + (1.0 - self.done_before) * (self.start.elapsed().as_secs_f64() / allowed).min(1.0)
    }

    fn diverged(&self) -> Error {
        Error::Diverged { epoch: self.history.epochs + 1, rate: self.schedule.peak }
    }

    /// Whether the epoch ran to its end.
    fn epoch(&mut self) -> Result<bool> {
        let (job, epoch) = (self.job, self.history.epochs);
        let mut order = self.fold.fit.clone();
        Rng::with_seed(job.settings.seed ^ ((epoch as u64 + 1) << 32)).shuffle(&mut order);
        let mut recent = 0.0;
        for step in 0..self.schedule.steps {
            let done = self.schedule.done(epoch, step).max(self.done_by_clock());
            if done >= 1.0 || job.monitor.interrupted() {
                return Ok(false);
            }
            let (rows, mut loss) = (&order[self.schedule.batch(step)], 0.0);
            let pixels = self.design.draw_rows(&job.rows.frame, rows);
            self.trainer
                .step(&pixels, self.schedule.rate(done), DECAY, |outputs| loss = job.objective.slope(outputs, rows));
            if !loss.is_finite() {
                return Err(self.diverged());
            }
            recent += (f64::from(loss) - recent) / (step + 1).min(20) as f64;
            job.monitor.progress(Progress { done, loss: recent });
            if (epoch, step) == (0, 4) {
                self.warn_if_long(done);
            }
        }
        Ok(true)
    }

    fn warn_if_long(&self, done: f64) {
        let expected = self.start.elapsed().as_secs_f64() / done;
        if expected > LONG.as_secs_f64() {
            (self.job.notify)(format!(
                "This fine-tune will take about {:.1} hours. --method cells, --size auto, --stages 2 and --time-limit \
                 are faster.",
                expected / 3600.0
            ));
        }
    }

    /// Scores the held-out rows, and keeps the weights if they are the best. Whether there was time for all the rows.
    fn validate(&mut self) -> Result<bool> {
        let (job, weights) = (self.job, self.trainer.weights());
        let mut outputs = Vec::new();
        if !self.fold.check.is_empty() {
            let predictor = Predictor::new(self.graph, &weights, self.engine);
            for batch in batches(&predictor, self.design, &job.rows.frame, &self.fold.check) {
                outputs.extend(batch);
                if job.monitor.interrupted() || job.deadline.is_some_and(|deadline| Instant::now() > deadline) {
                    break;
                }
            }
        }
        if !(weights.is_finite() && outputs.iter().all(|output| output.is_finite())) {
            self.history.epochs -= 1;
            return Err(self.diverged());
        }
        let rows = &self.fold.check[..outputs.len() / self.graph.outputs()];
        let loss = |outputs: &[f32]| job.objective.calibrate(&outputs[..rows.len() * self.graph.outputs()], rows).1;
        // On few rows a small lead is luck, and the later epoch has learned more.
        let slack = 1.0 + 4.0 / rows.len() as f64;
        if rows.is_empty()
            || self.history.best.as_ref().is_none_or(|best| loss(&outputs) <= slack * loss(&best.outputs))
        {
            self.history.best = Some(Best { epoch: self.history.epochs, weights, outputs: outputs.clone() });
        }
        self.history.curve.extend((!rows.is_empty()).then(|| loss(&outputs)));
        Ok(rows.len() == self.fold.check.len())
    }
}
