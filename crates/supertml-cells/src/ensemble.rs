//! Trains one member per fold, side by side, until their pooled held-out loss stops falling.

use std::time::Instant;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use supertml_score::Fold;

use crate::Job;
use crate::material::Material;
use crate::member::Member;
use crate::model::{Tabled, Trim};
use crate::recipe::{FINISH, PROGRESS};
use crate::steps::Steps;

/// A member is checked on this many of its held-out rows at most.
const MOST_CHECKED: usize = 1 << 15;
/// The size of a member's logits is measured on this many rows at most.
const MOST_PROBED: usize = 512;
/// Steps that a member takes before the next has its turn.
const TURN: usize = 32;

/// How far training has come.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    /// The share of the longest possible run.
    pub done: f64,
    /// On held-out rows; NaN until they are first checked.
    pub loss: f64,
}

/// Hears how far training has come, and may end it early.
pub type GoOn<'a> = &'a dyn Fn(Round) -> bool;

/// A member after training.
#[derive(Serialize, Deserialize)]
pub struct Finished {
    pub(crate) tabled: Tabled,
    pub(crate) held_out: Vec<f32>,
    /// Its logits for some of its own rows, before and after it trained on all rows.
    pub(crate) probes: [Vec<f32>; 2],
    /// Per feature.
    pub(crate) gains: Vec<f64>,
    pub(crate) steps: Vec<Steps>,
    /// The pooled held-out loss after each round.
    pub(crate) curve: Vec<f64>,
}

/// All of a job's members, or some.
pub(crate) struct Ensemble<'a> {
    job: &'a Job<'a>,
    material: &'a Material,
    members: Vec<Member<'a>>,
    trim: Trim,
    go_on: GoOn<'a>,
    /// Whether `go_on` said no.
    stopped: bool,
    steps: usize,
    loss: f64,
    start: Instant,
}

impl<'a> Ensemble<'a> {
    pub fn new(job: &'a Job<'a>, material: &'a Material, go_on: GoOn<'a>) -> Self {
        let (members, trim) = (material.untrained(job), Trim::of(job.objective));
        Self { job, material, members, trim, go_on, stopped: false, steps: 0, loss: f64::NAN, start: Instant::now() }
    }

    /// `pooled` turns a round's number and these members' checked outputs into those of all members.
    pub fn train(mut self, pooled: impl Fn(usize, Vec<f32>) -> Vec<f32>) -> Vec<Finished> {
        let (curve, best_steps) = self.train_on_folds(pooled);
        let held_out = self.predict(|fold| fold.check.clone());
        let most_probed = if self.job.objective.truth.is_regression() { 1 } else { MOST_PROBED };
        let before = self.predict(|fold| sample(&fold.fit, most_probed));
        if self.job.finish && !self.stopped {
            self.train_on_all_rows((best_steps as f64 * FINISH) as usize);
        }
        let after = self.predict(|fold| sample(&fold.fit, most_probed));
        let members = (&self.members, &self.material.advice, held_out, before, after).into_par_iter();
        let codebook = &self.material.codebook;
        let members = members.map(|(member, advice, held_out, before, after)| Finished {
            tabled: member.tabled(),
            held_out,
            probes: [before, after],
            gains: advice.importance.iter().map(|feature| feature.gain).collect(),
            steps: Steps::of_columns(codebook, &advice.importance),
            curve: curve.clone(),
        });
        members.collect()
    }

    /// The checked outputs after every round that there could be.
    pub fn scout(mut self) -> Vec<Vec<f32>> {
        let mut rounds = Vec::new();
        while self.steps < self.material.recipe.most_steps && self.advance(self.material.recipe.round, None, |_| 1.0) {
            rounds.push(self.predict(checked).concat());
        }
        rounds
    }

    /// Leaves every member as it was in the best round. Returns each round's loss, and the steps to the best.
    fn train_on_folds(&mut self, pooled: impl Fn(usize, Vec<f32>) -> Vec<f32>) -> (Vec<f64>, usize) {
        let (all_checked, recipe) = (Vec::from_iter(self.job.folds.iter().flat_map(checked)), &self.material.recipe);
        let (mut curve, mut best) = (Vec::new(), (0, f64::INFINITY));
        // The last round that was better by enough to be worth waiting for.
        let mut gained = best;
        let mut going = true;
        while going && self.steps < recipe.most_steps && self.steps < gained.0 + recipe.patience(gained.0) {
            going = self.advance(recipe.round, self.time_for(1.0 / (1.1 + FINISH)), |_| 1.0);
            let outputs = pooled(curve.len(), self.predict(checked).concat());
            (_, self.loss) = self.job.objective.calibrate(&outputs, &all_checked);
            curve.push(self.loss);
            if self.loss < best.1 {
                best = (self.steps, self.loss);
                self.members.iter_mut().for_each(Member::remember);
            }
            if self.loss < gained.1 * PROGRESS {
                gained = best;
            }
        }
        self.members.iter_mut().for_each(Member::recall);
        (curve, best.0)
    }

    /// Lets each member learn from its held-out rows too, while its rate falls to zero.
    fn train_on_all_rows(&mut self, steps: usize) {
        let rows = self.job.frame.rows as u32;
        self.members.par_iter_mut().for_each(|member| member.train_on((0..rows).collect()));
        self.advance(steps, self.job.deadline, |step| 1.0 - step as f32 / steps as f32);
    }

    /// When a share of the time for training will have gone.
    fn time_for(&self, share: f64) -> Option<Instant> {
        self.job.deadline.map(|deadline| self.start + deadline.saturating_duration_since(self.start).mul_f64(share))
    }

    /// Takes steps, a few for each member in turn so that all share the time. Whether nothing cut them short.
    fn advance(&mut self, steps: usize, deadline: Option<Instant>, pace: impl Fn(usize) -> f32 + Sync) -> bool {
        for first in (0..steps).step_by(TURN) {
            let turn = first..steps.min(first + TURN);
            self.members
                .par_iter_mut()
                .with_max_len(1)
                .for_each(|member| turn.clone().for_each(|step| member.step(pace(step))));
            self.steps += turn.len();
            let done = self.steps as f64 / (self.material.recipe.most_steps as f64 * (1.0 + FINISH));
            self.stopped = !(self.go_on)(Round { done, loss: self.loss });
            if self.stopped || deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return false;
            }
        }
        true
    }

    /// Each member's outputs for some rows of its fold.
    fn predict(&self, rows: impl Fn(&Fold) -> Vec<u32> + Sync) -> Vec<Vec<f32>> {
        let (marked, trim, folds) = (&self.material.marked, self.trim, &self.job.folds[self.material.members.clone()]);
        let outputs = self.members.par_iter().zip(folds).with_max_len(1).map(|(member, fold)| {
            let mut outputs = member.tabled().outputs(marked, &rows(fold));
            trim.apply(&mut outputs);
            outputs
        });
        outputs.collect()
    }
}

fn checked(fold: &Fold) -> Vec<u32> {
    sample(&fold.check, MOST_CHECKED)
}

fn sample(rows: &[u32], most: usize) -> Vec<u32> {
    rows.iter().copied().step_by(rows.len().div_ceil(most)).collect()
}
