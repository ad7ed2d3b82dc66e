//! What some members of an ensemble learn from: the table's marks, their looks, and the trees' advice.

use std::ops::Range;

use fastrand::Rng;
use foldhash::HashSet;
use rayon::prelude::*;
use supertml_trees::Importance;

use crate::embedding::Embedding;
use crate::emphasis::emphasis;
use crate::looks::Looks;
use crate::marked::Marked;
use crate::member::Member;
use crate::model::Link;
use crate::recipe::Recipe;
use crate::steps::Steps;
use crate::{Codebook, Job};

/// What boosted trees on one member's rows suggest.
pub(crate) struct Advice {
    /// The columns to read, each with its loudness.
    columns: Vec<(usize, f32)>,
    pub importance: Vec<Importance>,
    rng: Rng,
}

pub(crate) struct Material {
    /// The members' places among the job's folds.
    pub members: Range<usize>,
    pub recipe: Recipe,
    pub codebook: Codebook,
    pub marked: Marked,
    pub advice: Vec<Advice>,
    looks: Vec<Looks>,
}

impl Material {
    pub fn new(job: &Job, members: Range<usize>) -> Self {
        let recipe = Recipe::for_rows(job.frame.rows);
        let advice = members.clone().into_par_iter().with_max_len(1).map(|index| {
            let mut rng = Rng::with_seed(Rng::with_seed(job.seed).u64(..).wrapping_add(index as u64));
            let rows = &job.folds[index].fit;
            let importance = job.columns.importance(job.objective.truth, job.objective.weights(), rows, rng.u64(..));
            Advice { columns: emphasis(job.frame, &importance, rows.len()), importance, rng }
        });
        let advice: Vec<Advice> = advice.collect();
        let read: HashSet<usize> = advice.iter().flat_map(|advice| &advice.columns).map(|&(at, _)| at).collect();
        let codebook = Codebook::learn_some(job.frame, job.marks, |column| read.contains(&column));
        let marked = Marked::new(&codebook, job.frame, 0..job.frame.rows);
        let looks = Looks::of_table(&codebook, &marked, job.trunk, &recipe);
        Self { members, recipe, codebook, marked, advice, looks }
    }

    /// The members before their first step.
    pub fn untrained<'a>(&'a self, job: &'a Job) -> Vec<Member<'a>> {
        let members = self.advice.par_iter().zip(self.members.clone()).map(|(advice, index)| {
            let steps = Steps::of_columns(&self.codebook, &advice.importance);
            let looks = |at: usize| self.looks[at].with_steps(&self.codebook.columns[at], &steps[at], job.trunk);
            let embedding = Embedding::new(advice.columns.iter().map(|&(at, emphasis)| (at, looks(at), emphasis)));
            let (link, rows) = (Link::of(job.objective, index), job.folds[index].fit.clone());
            Member::new((&self.marked, job.objective, &self.recipe), embedding, link, rows, advice.rng.clone())
        });
        members.collect()
    }
}
