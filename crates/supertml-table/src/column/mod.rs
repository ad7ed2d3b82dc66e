//! Columns being filled from blocks. Training and prediction read cells through the same code.

pub mod convention;
pub mod scalars;
pub mod strings;

use rayon::prelude::*;

use self::scalars::Scalars;
use self::strings::Strings;
use crate::cell::missing::MissingTokens;
use crate::error::Checked;
use crate::source::block::Block;

/// Fewer cells than this are read faster than they are handed to another thread.
const PARALLEL_CELLS: usize = 20_000;

/// A column of the table and what has been read of it.
pub struct Column {
    pub source: usize,
    pub cells: Filling,
}

pub enum Filling {
    Scalars(Scalars),
    Strings(Strings),
}

impl Column {
    pub fn scalars(&mut self) -> Option<&mut Scalars> {
        match &mut self.cells {
            Filling::Scalars(scalars) => Some(scalars),
            Filling::Strings(_) => None,
        }
    }

    pub fn into_scalars(self) -> Option<Scalars> {
        match self.cells {
            Filling::Scalars(scalars) => Some(scalars),
            Filling::Strings(_) => None,
        }
    }

    fn extend(&mut self, block: &Block, missing: &MissingTokens) -> Checked<()> {
        match &mut self.cells {
            Filling::Scalars(scalars) => scalars.extend(block, self.source, missing),
            Filling::Strings(strings) => strings.extend(block, self.source),
        }
    }
}

/// Appends the blocks to each column. A thread takes a few columns through one block at a time, while it is in cache.
pub fn fill(columns: &mut [&mut Column], blocks: &[Block], missing: &MissingTokens) -> Checked<()> {
    let fill_some = |columns: &mut [&mut Column]| {
        blocks.iter().try_for_each(|block| columns.iter_mut().try_for_each(|column| column.extend(block, missing)))
    };
    if blocks.iter().map(Block::rows).sum::<usize>() * columns.len() < PARALLEL_CELLS {
        return fill_some(columns);
    }
    let share = columns.len().div_ceil(rayon::current_num_threads() * 3);
    columns.par_chunks_mut(share).map(fill_some).collect::<Vec<_>>().into_iter().collect()
}
