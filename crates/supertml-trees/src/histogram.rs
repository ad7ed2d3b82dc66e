//! Gradient sums by bin.

use std::array;
use std::ops::{Add, Sub};

use crate::binned::Column;

/// A hessian in lane 0 and gradients in the rest, so that one vector addition serves them all.
#[derive(Clone, Copy)]
pub(crate) struct Sums<const LANES: usize>(pub [f32; LANES]);

impl<const LANES: usize> Sums<LANES> {
    pub const ZERO: Self = Self([0.0; LANES]);

    pub fn hessian(self) -> f32 {
        self.0[0]
    }

    pub fn squared_gradient(self) -> f32 {
        self.0[1..].iter().map(|gradient| gradient * gradient).sum()
    }
}

impl<const LANES: usize> Add for Sums<LANES> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(array::from_fn(|lane| self.0[lane] + other.0[lane]))
    }
}

impl<const LANES: usize> Sub for Sums<LANES> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(array::from_fn(|lane| self.0[lane] - other.0[lane]))
    }
}

/// Any byte indexes it without a bounds check. The few extra places keep columns out of each other's cache sets.
type Bins<const LANES: usize> = [Sums<LANES>; 256 + 24];

/// Columns filled in one pass. Their additions overlap, which hides the wait when rows keep hitting one bin.
const TOGETHER: usize = 4;

/// The sums of one node's rows, for each column that its tree may use.
pub(crate) struct Histogram<const LANES: usize>(Vec<Bins<LANES>>);

impl<const LANES: usize> Histogram<LANES> {
    pub fn new(columns: usize) -> Self {
        Self(vec![[Sums::ZERO; _]; columns])
    }

    pub fn fill(&mut self, columns: &[&Column], rows: &[u32], gradients: &[Sums<LANES>]) {
        for (bins, column) in self.0.iter_mut().zip(columns) {
            bins[..=column.missing].fill(Sums::ZERO);
        }
        let (blocks, rest) = self.0.as_chunks_mut::<TOGETHER>();
        let (column_blocks, other_columns) = columns.as_chunks();
        for (block, columns) in blocks.iter_mut().zip(column_blocks) {
            accumulate(block, columns, rows, gradients);
        }
        for (bins, column) in rest.iter_mut().zip(other_columns) {
            accumulate(array::from_mut(bins), &[column], rows, gradients);
        }
    }

    /// Turns a parent's histogram into one child's, given the other's.
    pub fn subtract(&mut self, sibling: &Self, columns: &[&Column]) {
        for ((own, other), column) in self.0.iter_mut().zip(&sibling.0).zip(columns) {
            own[..=column.missing].iter_mut().zip(other).for_each(|(own, &other)| *own = *own - other);
        }
    }

    /// The bins of the column at `place`, the last being for missing values.
    pub fn bins(&self, place: usize, column: &Column) -> &[Sums<LANES>] {
        &self.0[place][..=column.missing]
    }
}

fn accumulate<const LANES: usize, const COLUMNS: usize>(
    block: &mut [Bins<LANES>; COLUMNS],
    columns: &[&Column; COLUMNS],
    rows: &[u32],
    gradients: &[Sums<LANES>],
) {
    // Equal lengths leave one bounds check for each row.
    let columns = columns.map(|column| &column.bins[..gradients.len()]);
    for &row in rows {
        let gradient = gradients[row as usize];
        for (bins, column) in block.iter_mut().zip(columns) {
            // Added in place, since `+` would pass two lanes through integer registers.
            let sums = &mut bins[column[row as usize] as usize];
            (0..LANES).for_each(|lane| sums.0[lane] += gradient.0[lane]);
        }
    }
}
