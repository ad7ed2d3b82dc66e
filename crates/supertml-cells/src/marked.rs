//! A table as the numbers of its marks: all that is kept per row while training.

use std::ops::Range;

use rayon::prelude::*;
use supertml_table::Frame;

use crate::codebook::{AVERAGE, Codebook, MarkId};

/// The words of one free-text column, row after row.
#[derive(Default)]
struct Bags {
    ends: Vec<usize>,
    words: Vec<MarkId>,
}

pub(crate) struct Marked {
    /// Row after row, so that a shuffled batch costs few cache misses. Free text has a blank here.
    marks: Vec<MarkId>,
    /// Per column; `Some` for free text.
    bags: Vec<Option<Bags>>,
}

impl Marked {
    pub fn new(codebook: &Codebook, frame: &Frame, rows: Range<usize>) -> Self {
        const PIECE: usize = 1024;
        let width = codebook.columns.len();
        let mut marks = vec![AVERAGE; rows.len() * width];
        let columns = || codebook.columns.iter().zip(&frame.columns);
        let fill = |(piece, marks): (usize, &mut [MarkId])| {
            for (index, (column, values)) in columns().enumerate().filter(|(_, (column, _))| !column.is_text()) {
                for (row, marks) in (rows.start + piece * PIECE..).zip(marks.chunks_exact_mut(width)) {
                    column.find(values, row, |mark| marks[index] = mark);
                }
            }
        };
        marks.par_chunks_mut(PIECE * width).enumerate().for_each(fill);
        let bags = columns().map(|(column, values)| {
            column.is_text().then(|| {
                let mut bags = Bags::default();
                for row in rows.clone() {
                    column.find(values, row, |word| bags.words.push(word));
                    bags.ends.push(bags.words.len());
                }
                bags
            })
        });
        Self { marks, bags: bags.collect() }
    }

    pub fn rows(&self) -> usize {
        self.marks.len() / self.bags.len()
    }

    /// A cell's marks, and the share that each has in the cell's embedding.
    #[inline(always)]
    pub fn cell(&self, row: usize, column: usize) -> (&[MarkId], f32) {
        let Some(bags) = &self.bags[column] else {
            return (std::slice::from_ref(&self.marks[row * self.bags.len() + column]), 1.0);
        };
        let words = &bags.words[row.checked_sub(1).map_or(0, |before| bags.ends[before])..bags.ends[row]];
        (words, (words.len() as f32).sqrt().recip())
    }

    /// Adds to `counts` how often each mark of a column occurs in `rows`.
    pub fn count(&self, column: usize, rows: impl Iterator<Item = usize>, counts: &mut [f32]) {
        rows.flat_map(|row| self.cell(row, column).0).for_each(|&mark| counts[usize::from(mark)] += 1.0);
    }
}
