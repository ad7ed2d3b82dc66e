//! Columns being filled from blocks. Training and prediction read cells through the same code.

pub mod convention;
pub mod scalars;
pub mod strings;

use self::scalars::Scalars;
use self::strings::Strings;
use crate::cell::missing::MissingTokens;
use crate::error::Checked;
use crate::source::block::Block;
use crate::source::reader::Reader;

/// Columns are handed from thread to thread in at most this many groups.
const STAGES: usize = 32;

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

    pub fn reserve(&mut self, rows: usize) {
        match &mut self.cells {
            Filling::Scalars(scalars) => reserve(&mut scalars.values, rows),
            Filling::Strings(strings) => reserve(&mut strings.codes, rows),
        }
    }

    fn extend(&mut self, block: &Block, missing: &MissingTokens) -> Checked<()> {
        match &mut self.cells {
            Filling::Scalars(scalars) => scalars.extend(block, self.source, missing),
            Filling::Strings(strings) => strings.extend(block, self.source),
        }
    }
}

/// Makes room for a guessed number of rows, if there is any. Faults on small pages would take a fifth of the time.
pub fn reserve<T>(values: &mut Vec<T>, rows: usize) {
    if values.try_reserve_exact(rows).is_ok() {
        supertml_kernels::prefer_huge_pages(values);
    }
}

/// Appends a block to each column.
pub fn fill(columns: &mut [&mut Column], block: &Block, missing: &MissingTokens) -> Checked<()> {
    columns.iter_mut().try_for_each(|column| column.extend(block, missing))
}

/// Appends up to `most` blocks of a table to each column, on all threads. Says whether the table had any left.
pub fn fill_from(
    reader: &mut Reader,
    most: usize,
    columns: &mut [&mut Column],
    missing: &MissingTokens,
    visit: impl FnMut(&Block) + Send,
) -> Checked<bool> {
    let share = columns.len().div_ceil(STAGES).max(1);
    reader.feed(most, visit, columns.chunks_mut(share), |columns, block| fill(columns, block, missing))
}
