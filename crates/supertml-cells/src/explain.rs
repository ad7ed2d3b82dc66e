//! What an ensemble can tell of its decisions: its outputs with some marks hidden, and its last hidden layer.

use std::ops::Range;

use rayon::prelude::*;
use supertml_kernels::{Matrix, Write, multiply};
use supertml_table::Frame;

use crate::Cells;
use crate::embedding::{Vector, WIDTH, look_up};
use crate::head::{Activations, Head};
use crate::marked::Marked;
use crate::model::Tabled;

impl Tabled {
    fn embeddings(&self, marked: &Marked, row: usize) -> impl Iterator<Item = Vector> {
        self.outline.columns.iter().zip(&self.tables).map(move |(&at, table)| look_up(table, marked.cell(row, at)))
    }
}

impl Cells {
    /// Whether any member reads a feature.
    pub fn reads(&self, feature: usize) -> bool {
        self.members.iter().any(|member| member.outline.columns.contains(&feature))
    }

    /// For each row, what the members' last layers read, one member after another.
    pub fn features(&self, frame: &Frame) -> Vec<Vec<f32>> {
        const PIECE: usize = 192;
        let pieces = (0..frame.rows.div_ceil(PIECE)).into_par_iter().flat_map_iter(|piece| {
            let marked = Marked::new(&self.codebook, frame, piece * PIECE..frame.rows.min((piece + 1) * PIECE));
            let mut features = vec![Vec::new(); marked.rows()];
            for member in &self.members {
                let head = &member.outline.head;
                let (mut room, hidden) = (head.activations(marked.rows(), false), head.widths.len() - 2);
                let embeddings = (0..marked.rows()).flat_map(|row| member.embeddings(&marked, row));
                room.values[0].as_chunks_mut().0.iter_mut().zip(embeddings).for_each(|(input, found)| *input = found);
                head.forward((&member.weights, &member.biases), &mut room, marked.rows(), None);
                let rows = room.values[hidden].chunks_exact(head.widths[hidden]);
                features.iter_mut().zip(rows).for_each(|(features, row)| features.extend_from_slice(row));
            }
            features
        });
        pieces.collect()
    }

    /// Prepares to predict rows under each of `masks` masks. `shows` is asked about a mask and a feature.
    pub fn masked(&self, masks: usize, shows: impl Fn(usize, usize) -> bool) -> Masked<'_> {
        let members = self.members.iter().map(|member| MaskedMember::new(member, masks, &shows));
        Masked { cells: self, masks, members: members.collect() }
    }
}

/// An ensemble that sees each row many times, with other features given the average look each time.
pub struct Masked<'a> {
    cells: &'a Cells,
    masks: usize,
    members: Vec<MaskedMember<'a>>,
}

impl Masked<'_> {
    /// Calls `each` with a row and its outputs, mask after mask.
    pub fn map<T: Send>(&self, frame: &Frame, rows: Range<usize>, each: impl Fn(usize, &[f32]) -> T + Sync) -> Vec<T> {
        let marked = Marked::new(&self.cells.codebook, frame, rows.clone());
        let rooms = || self.members.iter().map(MaskedMember::room).collect::<Vec<_>>();
        // Room is costly to set up, so a thread takes many rows at a time.
        let share = rows.len().div_ceil(4 * rayon::current_num_threads()).max(1);
        let results = (0..rows.len()).into_par_iter().with_min_len(share).map_init(rooms, |rooms, row| {
            let mut sums = vec![0.0; self.masks * self.members[0].outputs()];
            self.members.iter().zip(rooms).for_each(|(member, room)| member.add_outputs(&marked, row, room, &mut sums));
            sums.iter_mut().for_each(|sum| *sum /= self.members.len() as f32);
            self.cells.trim.apply(&mut sums);
            each(rows.start + row, &sums)
        });
        results.collect()
    }
}

/// The average look is embedded as zero, and the first layer is linear. So once a row's embeddings are multiplied into
/// the first layer's weights, the head can take a mask for its input, which is an eighth as long.
struct MaskedMember<'a> {
    member: &'a Tabled,
    head: Head,
    /// The masks as ones and zeros. One that this member cannot tell from the one before is left out.
    inputs: Vec<f32>,
    /// Each mask's place among those.
    places: Vec<usize>,
}

impl<'a> MaskedMember<'a> {
    fn new(member: &'a Tabled, masks: usize, shows: impl Fn(usize, usize) -> bool) -> Self {
        let (columns, mut inputs, mut places) = (&member.outline.columns, Vec::new(), Vec::new());
        for mask in 0..masks {
            let input: Vec<f32> = columns.iter().map(|&feature| f32::from(shows(mask, feature))).collect();
            if !inputs.ends_with(&input) {
                inputs.extend(input);
            }
            places.push(inputs.len() / columns.len() - 1);
        }
        let mut head = member.outline.head.clone();
        head.widths[0] = columns.len();
        Self { member, head, inputs, places }
    }

    fn outputs(&self) -> usize {
        self.head.widths[self.head.widths.len() - 1]
    }

    fn distinct_masks(&self) -> usize {
        self.inputs.len() / self.head.widths[0]
    }

    /// Weights whose first layer is yet to be filled in, and activations that start with the masks.
    fn room(&self) -> (Vec<f32>, Activations) {
        let first = self.head.widths[0] * self.head.widths[1];
        let mut activations = self.head.activations(self.distinct_masks(), false);
        activations.values[0].copy_from_slice(&self.inputs);
        (self.member.weights[(WIDTH - 1) * first..].to_vec(), activations)
    }

    fn add_outputs(&self, marked: &Marked, row: usize, room: &mut (Vec<f32>, Activations), sums: &mut [f32]) {
        let (Self { member, head, .. }, (weights, activations)) = (self, room);
        let (units, outputs) = (head.widths[1], self.outputs());
        let columns = member.embeddings(marked, row).zip(member.weights.chunks_exact(WIDTH * units));
        for ((embedding, own), product) in columns.zip(weights.chunks_exact_mut(units)) {
            multiply(product, units, Matrix::new(&embedding, 1, WIDTH), Matrix::new(own, WIDTH, units), Write::Replace);
        }
        let found = head.forward((weights, &member.biases), activations, self.distinct_masks(), None);
        member.outline.link.apply(found);
        for (sums, &place) in sums.chunks_exact_mut(outputs).zip(&self.places) {
            sums.iter_mut().zip(&found[place * outputs..]).for_each(|(sum, output)| *sum += output);
        }
    }
}

#[cfg(test)]
mod tests {
    use supertml_score::{Objective, Truth, folds};
    use supertml_table::Values;
    use supertml_trees::Columns;

    use super::*;
    use crate::{Job, MarkKinds, Trunk, train};

    /// A value that is missing for the first time takes the average look, as a hidden one does.
    #[test]
    fn a_mask_gives_the_outputs_of_a_row_without_the_hidden_values() {
        let mut rng = fastrand::Rng::with_seed(0);
        let numbers = [(); 3].map(|()| Vec::from_iter((0..80).map(|_| rng.f64())));
        let truth = Truth::Numbers((0..80).map(|row| numbers[0][row] * numbers[1][row] + numbers[2][row]).collect());
        let shown = |mask: usize| {
            let column =
                |at: usize| Values::Numbers(if mask >> at & 1 == 1 { numbers[at].clone() } else { vec![f64::NAN; 80] });
            Frame { rows: 80, columns: (0..3).map(column).collect() }
        };
        let job = Job {
            frame: &shown(7),
            columns: &Columns::of(&shown(7)),
            objective: &Objective::new(&truth, None),
            folds: &folds(&truth, 2, None, 0).unwrap(),
            trunk: &Trunk::random(),
            marks: MarkKinds::Both,
            seed: 0,
            deadline: None,
            finish: true,
        };
        let cells = train(&job, &|_| true).model;
        let masked =
            cells.masked(8, |mask, at| mask >> at & 1 == 1).map(job.frame, 0..80, |_, outputs| outputs.to_vec());
        for mask in 0..8 {
            assert!(
                cells.outputs(&shown(mask)).iter().zip(&masked).all(|(plain, all)| (plain - all[mask]).abs() < 1e-4)
            );
        }
    }
}
