//! Trains one member per fold, side by side, until their pooled held-out loss stops falling.

use std::time::Instant;

use fastrand::Rng;
use foldhash::HashSet;
use rayon::prelude::*;
use supertml_score::{Fold, Objective, Truth, weight_of};
use supertml_table::Frame;
use supertml_trees::Columns;

use crate::embedding::Embedding;
use crate::emphasis::emphasis;
use crate::looks::Looks;
use crate::marked::Marked;
use crate::member::Member;
use crate::model::{Link, Trim};
use crate::recipe::{FINISH, PROGRESS, Recipe};
use crate::steps::Steps;
use crate::{Cells, Codebook, MarkKinds, Trunk};

/// A member is checked on this many of its held-out rows at most.
const MOST_CHECKED: usize = 1 << 15;
/// The size of a member's logits is measured on this many rows at most.
const MOST_PROBED: usize = 512;
/// Steps that a member takes before the next has its turn.
const TURN: usize = 32;

pub struct Job<'a> {
    pub frame: &'a Frame,
    /// The frame as the trees read it.
    pub columns: &'a Columns,
    pub objective: &'a Objective<'a>,
    /// One per member.
    pub folds: &'a [Fold],
    pub trunk: &'a Trunk<'a>,
    pub marks: MarkKinds,
    pub seed: u64,
    pub deadline: Option<Instant>,
    /// Whether to end by training on all rows, which is wasted if only the held-out outputs are wanted.
    pub finish: bool,
}

/// How far training has come.
#[derive(Clone, Copy, Debug)]
pub struct Round {
    /// The share of the longest possible run.
    pub done: f64,
    /// On held-out rows; NaN until they are first checked.
    pub loss: f64,
}

pub struct Trained {
    pub model: Cells,
    /// Per fold, its member's outputs for its held-out rows.
    pub held_out: Vec<Vec<f32>>,
    /// The held-out loss after each round.
    pub curve: Vec<f64>,
    /// What boosted trees gained from each feature, summed over the folds.
    pub gains: Vec<f64>,
}

/// `go_on` hears how far training has come, and may end it early.
pub fn train(job: &Job, go_on: &dyn Fn(Round) -> bool) -> Trained {
    let recipe = Recipe::for_rows(job.frame.rows);
    let advice = job.folds.par_iter().enumerate().with_max_len(1).map(|(index, fold)| {
        let mut rng = Rng::with_seed(Rng::with_seed(job.seed).u64(..).wrapping_add(index as u64));
        let gains = job.columns.importance(job.objective.truth, job.objective.weights(), &fold.fit, rng.u64(..));
        (emphasis(job.frame, &gains, fold.fit.len()), gains, rng)
    });
    let advice: Vec<_> = advice.collect();
    let gain = |feature: usize| advice.iter().map(|(_, gains, _)| gains[feature].gain).sum();
    let gains = (0..job.frame.columns.len()).map(gain).collect();
    let read: HashSet<usize> = advice.iter().flat_map(|(columns, ..)| columns).map(|&(column, _)| column).collect();
    let mut codebook = Codebook::learn_some(job.frame, job.marks, |column| read.contains(&column));
    let marked = Marked::new(&codebook, job.frame, 0..job.frame.rows);
    let looks = Looks::of_table(&codebook, &marked, job.trunk, &recipe);
    let members = advice.into_par_iter().zip(job.folds).enumerate().map(|(index, ((columns, gains, rng), fold))| {
        let steps = Steps::of_columns(&codebook, &gains);
        let with_steps = |at: usize| looks[at].with_steps(&codebook.columns[at], &steps[at], job.trunk);
        let embedding = Embedding::new(columns.into_iter().map(|(at, emphasis)| (at, with_steps(at), emphasis)));
        let link = link(job.objective, index);
        (Member::new((&marked, job.objective, &recipe), embedding, link, fold.fit.clone(), rng), steps)
    });
    let (members, mut steps): (Vec<_>, Vec<_>) = members.unzip();
    codebook.columns.iter_mut().zip(steps.swap_remove(0)).for_each(|(column, steps)| column.shown_steps = steps);
    let range = match job.objective.truth {
        Truth::Numbers(values) => Some(range(values).map(|value| job.objective.standardise(value))),
        Truth::Classes { .. } => None,
    };
    let (trim, start) = (Trim { gain: 1.0, range }, Instant::now());
    let mut ensemble = Ensemble {
        job,
        marked: &marked,
        recipe: &recipe,
        members,
        trim,
        go_on,
        stopped: false,
        steps: 0,
        loss: f64::NAN,
        start,
    };

    let (curve, best_steps) = ensemble.train_on_folds();
    let held_out = ensemble.predict(&job.folds.iter().map(|fold| &fold.check[..]).collect::<Vec<_>>());
    if job.finish && !ensemble.stopped {
        ensemble.train_on_all_rows((best_steps as f64 * FINISH) as usize);
    }
    if let Truth::Numbers(values) = job.objective.truth {
        ensemble.trim.gain = stretch(job, values, &held_out);
    }
    let (members, trim) = (ensemble.members.par_iter().map(Member::tabled).collect(), ensemble.trim);
    Trained { model: Cells { codebook, members, trim }, held_out, curve, gains }
}

struct Ensemble<'a> {
    job: &'a Job<'a>,
    marked: &'a Marked,
    recipe: &'a Recipe,
    members: Vec<Member<'a>>,
    trim: Trim,
    go_on: &'a dyn Fn(Round) -> bool,
    /// Whether `go_on` said no.
    stopped: bool,
    steps: usize,
    loss: f64,
    start: Instant,
}

impl Ensemble<'_> {
    /// Leaves every member as it was in the best round. Returns each round's loss, and the steps to the best.
    fn train_on_folds(&mut self) -> (Vec<f64>, usize) {
        let checked: Vec<_> = self.job.folds.iter().map(|fold| sample(&fold.check, MOST_CHECKED)).collect();
        let (all_checked, recipe) = (checked.concat(), self.recipe);
        let (mut curve, mut best) = (Vec::new(), (0, f64::INFINITY));
        // The last round that was better by enough to be worth waiting for.
        let mut gained = best;
        let mut going = true;
        while going && self.steps < recipe.most_steps && self.steps < gained.0 + recipe.patience(gained.0) {
            going = self.advance(recipe.round, self.time_for(1.0 / (1.1 + FINISH)), |_| 1.0);
            (_, self.loss) = self.job.objective.calibrate(&self.predict(&checked).concat(), &all_checked);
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
        let probes: Vec<_> = self.job.folds.iter().map(|fold| sample(&fold.fit, MOST_PROBED)).collect();
        let (rows, classes) = (self.job.frame.rows as u32, self.job.objective.truth.outputs());
        let before = (classes > 1).then(|| spread(&self.predict(&probes).concat(), classes));
        self.members.par_iter_mut().for_each(|member| member.train_on((0..rows).collect()));
        self.advance(steps, self.job.deadline, |step| 1.0 - step as f32 / steps as f32);
        // More training makes logits grow, and no held-out rows are left to calibrate them anew.
        if let Some(before) = before {
            self.trim.gain = before / spread(&self.predict(&probes).concat(), classes);
        }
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
            let done = self.steps as f64 / (self.recipe.most_steps as f64 * (1.0 + FINISH));
            self.stopped = !(self.go_on)(Round { done, loss: self.loss });
            if self.stopped || deadline.is_some_and(|deadline| Instant::now() > deadline) {
                return false;
            }
        }
        true
    }

    /// Each member's outputs for its own list of rows.
    fn predict(&self, rows: &[impl AsRef<[u32]> + Sync]) -> Vec<Vec<f32>> {
        let (marked, trim) = (self.marked, self.trim);
        let outputs = self.members.par_iter().zip(rows).with_max_len(1).map(|(member, rows)| {
            let mut outputs = member.tabled().outputs(marked, rows.as_ref());
            trim.apply(&mut outputs);
            outputs
        });
        outputs.collect()
    }
}

fn sample(rows: &[u32], most: usize) -> Vec<u32> {
    rows.iter().copied().step_by(rows.len().div_ceil(most)).collect()
}

/// How far logits lie from their rows' means.
fn spread(logits: &[f32], classes: usize) -> f32 {
    let squares = logits.chunks_exact(classes).map(|row| {
        let mean = row.iter().sum::<f32>() / classes as f32;
        row.iter().map(|logit| (logit - mean).powi(2)).sum::<f32>()
    });
    (squares.sum::<f32>() + f32::EPSILON).sqrt()
}

/// Undoes the pull towards the mean that dropout and decay leave, as far as the held-out rows show one.
fn stretch(job: &Job, targets: &[f64], held_out: &[Vec<f32>]) -> f32 {
    /// In rows of unit variance, the weight of the belief that there is none.
    const PRIOR: f64 = 10.0;
    let (mut products, mut squares) = (PRIOR, PRIOR);
    for (&row, &output) in job.folds.iter().flat_map(|fold| &fold.check).zip(held_out.iter().flatten()) {
        let weighted = weight_of(job.objective.weights(), row as usize) * f64::from(output);
        products += weighted * f64::from(job.objective.standardise(targets[row as usize]));
        squares += weighted * f64::from(output);
    }
    // A single member's noise argues for shrinking, but the members' mean has shed most of it.
    (products / squares).clamp(1.0, 1.2) as f32
}

fn range(values: &[f64]) -> [f64; 2] {
    values.iter().fold([f64::INFINITY, f64::NEG_INFINITY], |[least, most], &value| [least.min(value), most.max(value)])
}

/// Where a target is never negative, half the members add effects and half multiply them.
fn link(objective: &Objective, member: usize) -> Link {
    match objective.truth {
        Truth::Numbers(values) if member.is_multiple_of(2) && range(values)[0] >= 0.0 => {
            Link::Exponential { zero: objective.standardise(0.0) }
        }
        _ => Link::Identity,
    }
}
