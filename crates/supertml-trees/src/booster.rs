//! Rounds of boosting. A tree moves the predictions as it grows, so it is never stored.

use std::ops::ControlFlow;

use supertml_score::Truth;

use crate::binned::Column;
use crate::histogram::{Histogram, Sums};
use crate::objective::Objective;
use crate::split::best_split;
use crate::{Binned, Importance};

pub(crate) struct Settings {
    pub rounds: usize,
    pub rate: f32,
    pub depth: usize,
    pub most_bins: usize,
    /// The shares of the columns and of the rows that each tree learns from.
    pub column_share: f32,
    pub row_share: f32,
}

pub(crate) struct Booster {
    pub objective: Objective,
    /// Per column.
    pub gains: Vec<Importance>,
    columns: Vec<Column>,
    settings: Settings,
    rows: usize,
    fit_rows: usize,
}

impl Booster {
    /// Trains on `fit`. The rows of `check` ride down every tree, and so are predicted.
    pub fn new(
        columns: &[Binned],
        truth: &Truth,
        weights: Option<&[f64]>,
        (fit, check): (&[u32], &[u32]),
        settings: Settings,
    ) -> Self {
        let rows = [fit, check].concat();
        Self {
            objective: Objective::new(truth, weights, &rows, fit.len()),
            gains: vec![Importance::default(); columns.len()],
            columns: columns.iter().map(|column| Column::of(column, &rows, settings.most_bins)).collect(),
            settings,
            rows: rows.len(),
            fit_rows: fit.len(),
        }
    }

    /// Runs until the rounds are spent or `after_round` breaks.
    pub fn run(&mut self, rng: fastrand::Rng, outputs: usize, after_round: impl FnMut(&Objective) -> ControlFlow<()>) {
        match outputs {
            ..=2 => self.run_with::<2>(rng, after_round),
            3 => self.run_with::<4>(rng, after_round),
            _ => self.run_with::<8>(rng, after_round),
        }
    }

    fn run_with<const LANES: usize>(
        &mut self,
        mut rng: fastrand::Rng,
        mut after_round: impl FnMut(&Objective) -> ControlFlow<()>,
    ) {
        let mut usable: Vec<usize> = (0..self.columns.len()).filter(|&at| self.columns[at].varies()).collect();
        let per_tree = (usable.len() as f32 * self.settings.column_share).ceil() as usize;
        let mut histograms: Vec<_> = (0..self.settings.depth).map(|_| Histogram::<LANES>::new(per_tree)).collect();
        let mut gradients = vec![Sums::ZERO; self.rows];
        let mut scratch = vec![0; self.rows];
        let mut least_hessian = None;

        for _ in 0..self.settings.rounds {
            let mut order: Vec<u32> = (0..self.rows as u32).collect();
            let learners = match self.settings.row_share {
                1.0 => self.fit_rows,
                share => partition(&mut order[..self.fit_rows], &mut scratch, |_| rng.f32() < share),
            };
            let (rows, riders) = order.split_at_mut(learners);
            self.objective.gradients(rows, &mut rng, &mut gradients);
            rng.shuffle(&mut usable);
            let mut tree = Tree {
                chosen: &usable[..per_tree],
                columns: usable[..per_tree].iter().map(|&at| &self.columns[at]).collect(),
                gradients: &gradients,
                // A leaf needs a hessian of 1, or less on a table so small that this would forbid most splits.
                least_hessian: *least_hessian.get_or_insert_with(|| {
                    (gradients.iter().map(|sums| sums.hessian()).sum::<f32>() / 20.0).clamp(0.01, 1.0)
                }),
                rate: self.settings.rate,
                objective: &mut self.objective,
                gains: &mut self.gains,
                scratch: &mut scratch,
            };
            histograms[0].fill(&tree.columns, rows, &gradients);
            tree.grow(rows, riders, self.settings.depth, &mut histograms);
            if after_round(&self.objective).is_break() {
                break;
            }
        }
    }
}

/// One tree as it grows.
struct Tree<'a, const LANES: usize> {
    chosen: &'a [usize],
    columns: Vec<&'a Column>,
    gradients: &'a [Sums<LANES>],
    least_hessian: f32,
    rate: f32,
    objective: &'a mut Objective,
    gains: &'a mut [Importance],
    scratch: &'a mut [u32],
}

impl<const LANES: usize> Tree<'_, LANES> {
    /// `histograms` starts with this node's, and has a spare for each further level.
    fn grow(&mut self, rows: &mut [u32], riders: &mut [u32], depth: usize, histograms: &mut [Histogram<LANES>]) {
        let search = || best_split(&histograms[0], &self.columns, rows, self.gradients, self.least_hessian);
        let Some(split) = (depth > 0).then(search).flatten() else {
            return self.objective.step(rows, riders, self.rate);
        };
        let tops = self.columns[split.place].tops.iter().zip(split.goes_left);
        let threshold = tops.take_while(|&(_, left)| left).last().map(|(&top, _)| top);
        self.gains[self.chosen[split.place]].add(split.gain.into(), threshold);

        let bins = &self.columns[split.place].bins;
        let goes_left = |row: u32| split.goes_left[bins[row as usize] as usize];
        let (left, riding_left) =
            (partition(rows, self.scratch, goes_left), partition(riders, self.scratch, goes_left));
        let ((left, right), (left_riders, right_riders)) = (rows.split_at_mut(left), riders.split_at_mut(riding_left));
        let mut children = [(left, left_riders), (right, right_riders)];
        children.sort_by_key(|(rows, _)| rows.len());
        let [(smaller, smaller_riders), (larger, larger_riders)] = children;

        if let (2.., [own, spare, ..]) = (depth, &mut *histograms) {
            spare.fill(&self.columns, smaller, self.gradients);
            own.subtract(spare, &self.columns);
        }
        self.grow(smaller, smaller_riders, depth - 1, &mut histograms[1..]);
        self.grow(larger, larger_riders, depth - 1, histograms);
    }
}

/// Moves the rows that go left to the front, in order, and counts them. It has no branch to mispredict.
fn partition(rows: &mut [u32], scratch: &mut [u32], mut goes_left: impl FnMut(u32) -> bool) -> usize {
    let mut left = 0;
    for at in 0..rows.len() {
        let row = rows[at];
        rows[left] = row;
        scratch[at - left] = row;
        left += usize::from(goes_left(row));
    }
    let right = &mut rows[left..];
    right.copy_from_slice(&scratch[..right.len()]);
    left
}
