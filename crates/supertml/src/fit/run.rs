//! One network's fine-tune, epoch by epoch.

use std::time::{Duration, Instant};

use fastrand::Rng;
use supertml_nets::{Engine, Graph, Predictor, Trainer};
use supertml_picture::Design;
use supertml_score::Fold;

use super::Job;
use super::checkpoint::{Best, Checkpoint, History};
use super::jitter::Jitter;
use super::schedule::Schedule;
use crate::{Error, Progress, Result};

const DECAY: f32 = 0.01;
/// The share of a time limit that is kept for the last validation.
const RESERVE: f64 = 0.08;
/// Fewer held-out rows than this cannot tell epochs apart, so the last epoch is kept.
const FEWEST_JUDGES: usize = 50;
/// A run that looks like taking longer than this says so.
const LONG: Duration = Duration::from_secs(3600);

pub(super) struct Run<'a> {
    pub job: &'a Job<'a>,
    pub design: &'a Design,
    pub graph: &'a Graph,
    pub engine: &'a Engine,
    pub fold: &'a Fold,
    pub seed: u64,
    /// This one included.
    pub members_left: u32,
    pub jitter: Jitter,
    pub schedule: Schedule,
    pub trainer: Trainer,
    pub history: History,
    pub start: Instant,
    /// The share of the schedule that a checkpoint had covered.
    pub done_before: f64,
}

impl Run<'_> {
    pub fn finish(mut self, checkpoint: Option<&Checkpoint>) -> Result<(Best, Vec<f64>)> {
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
            let more_to_come = self.history.epochs < self.schedule.epochs || self.members_left > 1;
            if let Some(checkpoint) = checkpoint.filter(|_| more_to_come) {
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
        let (mut order, mut rng) = (self.fold.fit.clone(), Rng::with_seed(self.seed ^ ((epoch as u64 + 1) << 32)));
        rng.shuffle(&mut order);
        let mut recent = 0.0;
        for step in 0..self.schedule.steps {
            let done = self.schedule.done(epoch, step).max(self.done_by_clock());
            if done >= 1.0 || job.monitor.interrupted() {
                return Ok(false);
            }
            let loss = self.learn(&order[self.schedule.batch(step)], &mut rng);
            self.trainer.step(self.schedule.rate(done), DECAY);
            if !loss.is_finite() {
                return Err(self.diverged());
            }
            recent += (f64::from(loss) - recent) / (step + 1).min(20) as f64;
            job.monitor.progress(Progress { done, loss: recent });
            if (epoch, step) == (0, 2.min(self.schedule.steps - 1)) {
                self.warn_if_long(step + 1);
            }
        }
        Ok(true)
    }

    /// Gathers the gradients of a batch, as many rows at a time as memory allows. Returns its loss.
    fn learn(&mut self, batch: &[u32], rng: &mut Rng) -> f32 {
        let mut loss = 0.0;
        for rows in self.schedule.parts(batch) {
            let (mut frame, share) = (self.job.rows.frame.select(rows), rows.len() as f32 / batch.len() as f32);
            self.jitter.apply(&mut frame, rng);
            let pixels = self.design.draw_rows(&frame, &Vec::from_iter(0..rows.len() as u32));
            self.trainer.learn(&pixels, |outputs| {
                loss += share * self.job.objective.slope(outputs, rows);
                outputs.iter_mut().for_each(|slope| *slope *= share);
            });
        }
        loss
    }

    /// Speaks once, for all the members.
    fn warn_if_long(&self, steps_taken: usize) {
        let members = self.job.settings.members.unwrap_or(1);
        let steps = members * self.schedule.epochs * self.schedule.steps;
        let expected = self.start.elapsed().as_secs_f64() * steps as f64 / steps_taken as f64;
        let expected = expected.min(self.job.settings.time_limit.unwrap_or(Duration::MAX).as_secs_f64());
        if expected > LONG.as_secs_f64() && self.members_left as usize == members {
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
            for rows in self.fold.check.chunks(self.graph.batch_size()) {
                outputs.extend(predictor.outputs(&self.design.draw_rows(&job.rows.frame, rows)));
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
        if self.fold.check.len() < FEWEST_JUDGES
            || self.history.best.as_ref().is_none_or(|best| loss(&outputs) <= slack * loss(&best.outputs))
        {
            self.history.best = Some(Best { epoch: self.history.epochs, weights, outputs: outputs.clone() });
        }
        self.history.curve.extend((!rows.is_empty()).then(|| loss(&outputs)));
        Ok(rows.len() == self.fold.check.len())
    }
}
