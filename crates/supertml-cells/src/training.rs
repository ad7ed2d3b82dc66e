//! From a table to a trained ensemble, in one process or with each member in its own.
//!
//! The members stop together, by their pooled held-out loss. Apart, each is therefore trained twice: [`scout`] runs to
//! the last round and records its outputs, and [`retrace`] stops where all those records say. Training is
//! deterministic, so [`join`] then gives what [`train`] gives.

use std::time::Instant;

use serde::{Deserialize, Serialize};
use supertml_score::{Fold, Objective, Truth, weight_of};
use supertml_table::Frame;
use supertml_trees::Columns;

use crate::ensemble::{Ensemble, Finished, GoOn};
use crate::material::Material;
use crate::model::Trim;
use crate::{Cells, Codebook, MarkKinds, Trunk};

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

pub struct Trained {
    pub model: Cells,
    /// Per fold, its member's outputs for its held-out rows.
    pub held_out: Vec<Vec<f32>>,
    /// The held-out loss after each round.
    pub curve: Vec<f64>,
    /// What boosted trees gained from each feature, summed over the folds.
    pub gains: Vec<f64>,
}

/// A member's outputs for its checked rows after each round.
#[derive(Serialize, Deserialize)]
pub struct Scouted(Vec<Vec<f32>>);

pub fn train(job: &Job, go_on: GoOn) -> Trained {
    let material = Material::new(job, 0..job.folds.len());
    let finished = Ensemble::new(job, &material, go_on).train(|_, own| own);
    assemble(job, material.codebook, finished)
}

pub fn scout(job: &Job, member: usize, go_on: GoOn) -> Scouted {
    Scouted(Ensemble::new(job, &Material::new(job, member..member + 1), go_on).scout())
}

/// `scouted` holds every member's record, in order.
pub fn retrace(job: &Job, member: usize, scouted: &[Scouted], go_on: GoOn) -> Finished {
    let pooled = |round: usize, _| scouted.iter().flat_map(|Scouted(rounds)| &rounds[round]).copied().collect();
    Ensemble::new(job, &Material::new(job, member..member + 1), go_on).train(pooled).remove(0)
}

pub fn join(job: &Job, members: Vec<Finished>) -> Trained {
    let read = |column| members.iter().any(|member| member.tabled.outline.columns.contains(&column));
    assemble(job, Codebook::learn_some(job.frame, job.marks, read), members)
}

fn assemble(job: &Job, mut codebook: Codebook, mut members: Vec<Finished>) -> Trained {
    let gain = |feature: usize| members.iter().map(|member| member.gains[feature]).sum();
    let gains = (0..job.frame.columns.len()).map(gain).collect();
    let (curve, steps) = (std::mem::take(&mut members[0].curve), std::mem::take(&mut members[0].steps));
    codebook.columns.iter_mut().zip(steps).for_each(|(column, steps)| column.shown_steps = steps);
    let gain = match job.objective.truth {
        Truth::Numbers(values) => stretch(job, values, &members),
        // More training made logits grow, and no held-out rows are left to calibrate them anew.
        Truth::Classes { classes, .. } => spread(&members, 0, *classes) / spread(&members, 1, *classes),
    };
    let (members, held_out) = members.into_iter().map(|member| (member.tabled, member.held_out)).unzip();
    Trained {
        model: Cells { codebook, members, trim: Trim { gain, ..Trim::of(job.objective) } },
        held_out,
        curve,
        gains,
    }
}

/// How far the logits of a probe lie from their rows' means.
fn spread(members: &[Finished], probe: usize, classes: usize) -> f32 {
    let squares = members.iter().flat_map(|member| member.probes[probe].chunks_exact(classes)).map(|row| {
        let mean = row.iter().sum::<f32>() / classes as f32;
        row.iter().map(|logit| (logit - mean).powi(2)).sum::<f32>()
    });
    (squares.sum::<f32>() + f32::EPSILON).sqrt()
}

/// Undoes the pull towards the mean that dropout and decay leave, as far as the held-out rows show one.
fn stretch(job: &Job, targets: &[f64], members: &[Finished]) -> f32 {
    /// In rows of unit variance, the weight of the belief that there is none.
    const PRIOR: f64 = 10.0;
    let (mut products, mut squares) = (PRIOR, PRIOR);
    let outputs = members.iter().flat_map(|member| &member.held_out);
    for (&row, &output) in job.folds.iter().flat_map(|fold| &fold.check).zip(outputs) {
        let weighted = weight_of(job.objective.weights(), row as usize) * f64::from(output);
        products += weighted * f64::from(job.objective.standardise(targets[row as usize]));
        squares += weighted * f64::from(output);
    }
    // A single member's noise argues for shrinking, but the members' mean has shed most of it.
    (products / squares).clamp(1.0, 1.2) as f32
}
