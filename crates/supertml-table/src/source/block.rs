//! Some rows of a table, cut into cells but not yet typed.

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::RecordBatch;

use super::arrow;
use crate::error::{Checked, Place, fail};
use crate::limits::MAX_CELL_BYTES;

/// Where a cell is in its grid's text.
#[derive(Clone, Copy, Debug, Default)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start: start as u32, end: end as u32 }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.start == self.end
    }

    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Why a row that is not empty is not data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Skip {
    Remark,
    RepeatedHeader,
    Totals,
}

/// Cells of text, row by row.
#[derive(Clone, Default)]
pub struct Grid {
    pub text: String,
    pub spans: Vec<Span>,
    pub width: usize,
    /// Each row's line in its file. Empty for tables in memory.
    pub lines: Vec<u32>,
    /// For each cell, whether the format stored a number or other value rather than a string. Empty for CSV.
    pub native: Vec<bool>,
    pub skipped: Vec<(Skip, u32)>,
}

impl Grid {
    pub fn new(width: usize) -> Grid {
        Grid { width, ..Grid::default() }
    }

    pub fn rows(&self) -> usize {
        self.spans.len() / self.width.max(1)
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> &str {
        &self.text[self.spans[row * self.width + column].range()]
    }

    /// Adds a cell's text without giving it a place in a row.
    pub fn store(&mut self, cell: &str) -> Checked<Span> {
        if cell.len() > MAX_CELL_BYTES {
            fail!("a cell is longer than the limit of {} MB", MAX_CELL_BYTES >> 20);
        }
        let start = self.text.len();
        if start + cell.len() > u32::MAX as usize {
            fail!("a few thousand rows hold more than 4 GB of text, which is the limit");
        }
        self.text.push_str(cell);
        Ok(Span::new(start, self.text.len()))
    }

    pub fn push(&mut self, cell: &str) -> Checked<()> {
        let span = self.store(cell)?;
        self.spans.push(span);
        Ok(())
    }

    /// Adds a row of empty cells for `set` to fill.
    pub fn open_row(&mut self, line: u32) {
        self.spans.resize(self.spans.len() + self.width, Span::default());
        self.native.resize(self.spans.len(), false);
        self.lines.push(line);
    }

    /// Fills a cell of the last row.
    pub fn set(&mut self, column: usize, cell: &str, native: bool) -> Checked<()> {
        let at = self.spans.len() - self.width + column;
        (self.spans[at], self.native[at]) = (self.store(cell)?, native);
        Ok(())
    }

    pub fn skip_last_row(&mut self, why: Skip) {
        self.spans.truncate(self.spans.len() - self.width);
        self.native.truncate(self.spans.len());
        self.skipped.extend(self.lines.pop().map(|line| (why, line)));
    }
}

#[derive(Clone)]
pub enum Content {
    Text(Arc<Grid>),
    Arrow(RecordBatch),
}

impl From<Grid> for Content {
    fn from(grid: Grid) -> Content {
        Content::Text(Arc::new(grid))
    }
}

#[derive(Clone)]
pub struct Block {
    pub content: Content,
    /// How many data rows come before this block.
    pub first_row: u32,
}

impl Block {
    pub fn rows(&self) -> usize {
        match &self.content {
            Content::Text(grid) => grid.rows(),
            Content::Arrow(batch) => batch.num_rows(),
        }
    }

    pub fn place(&self, row: usize) -> Place {
        let line = match &self.content {
            Content::Text(grid) => grid.lines.get(row).copied(),
            Content::Arrow(_) => None,
        };
        Place { row: self.first_row + row as u32, line: line.unwrap_or(0) }
    }

    /// A column that is stored as numbers, with NaN for missing.
    pub fn numbers(&self, column: usize, ticks: bool) -> Checked<Option<Vec<f64>>> {
        match &self.content {
            Content::Text(_) => Ok(None),
            Content::Arrow(batch) => arrow::numbers(batch.column(column), ticks),
        }
    }

    /// Any column, as text.
    pub fn cells(&self, column: usize) -> Checked<Cells<'_>> {
        Ok(match &self.content {
            Content::Text(grid) => Cells { grid: Cow::Borrowed(grid), column },
            Content::Arrow(batch) => Cells { grid: Cow::Owned(arrow::texts(batch.column(column))?), column: 0 },
        })
    }
}

/// One column of a grid.
pub struct Cells<'a> {
    grid: Cow<'a, Grid>,
    column: usize,
}

impl Cells<'_> {
    #[inline]
    pub fn spans(&self) -> impl Iterator<Item = Span> {
        let column = self.column;
        self.grid.spans.chunks_exact(self.grid.width).map(move |row| row[column])
    }

    /// The text that `spans` point into.
    pub fn all_text(&self) -> &str {
        &self.grid.text
    }

    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.spans().map(|span| &self.all_text()[span.range()])
    }

    pub fn text(&self, row: usize) -> &str {
        self.grid.cell(row, self.column)
    }

    pub fn any_native(&self) -> bool {
        !self.grid.native.is_empty()
    }

    pub fn is_native(&self, row: usize) -> bool {
        self.grid.native.get(row * self.grid.width + self.column) == Some(&true)
    }
}
