//! One pass over a table of any format, block by block.

use std::sync::Arc;

use rayon::prelude::*;

use super::block::{Block, Content, Grid, Skip};
use crate::error::{Checked, fail};
use crate::limits::MAX_ROWS;
use crate::names::Header;
use crate::wording::count;

/// Rows as a format hands them over. Parsing is put off so that it can run in parallel.
pub enum Chunk {
    Ready(Content),
    Unparsed(Box<dyn FnOnce() -> Checked<Grid> + Send>),
}

impl Chunk {
    fn parse(self) -> Checked<Content> {
        match self {
            Chunk::Ready(content) => Ok(content),
            Chunk::Unparsed(parse) => parse().map(Content::from),
        }
    }
}

/// How many rows of a table in memory or in a binary file make a block.
pub fn rows_per_block(width: usize) -> usize {
    (65_536 / width.max(1)).clamp(16, 2048)
}

pub struct Reader<'a> {
    pub header: Arc<Header>,
    /// The file looks as if it comes from a country that writes decimal commas.
    pub suggests_decimal_comma: bool,
    pub rows: usize,
    chunks: Box<dyn Iterator<Item = Checked<Chunk>> + Send + 'a>,
    notices: Vec<String>,
    /// Each reason for skipping rows, with its first line and its count.
    skipped: Vec<(Skip, u32, usize)>,
}

impl<'a> Reader<'a> {
    pub fn new(
        header: Arc<Header>,
        chunks: impl Iterator<Item = Checked<Chunk>> + Send + 'a,
        notices: Vec<String>,
    ) -> Reader<'a> {
        Reader {
            header,
            suggests_decimal_comma: false,
            rows: 0,
            chunks: Box::new(chunks.fuse()),
            notices,
            skipped: Vec::new(),
        }
    }

    /// Up to `most` blocks, none without rows. No blocks means that the table has ended.
    pub fn next_blocks(&mut self, most: usize) -> Checked<Vec<Block>> {
        let mut blocks = Vec::new();
        while blocks.is_empty() {
            let chunks: Vec<Chunk> = self.chunks.by_ref().take(most).collect::<Checked<_>>()?;
            let contents: Vec<Checked<Content>> = match chunks[..] {
                [] => break,
                [_] | [Chunk::Ready(_), ..] => chunks.into_iter().map(Chunk::parse).collect(),
                _ => chunks.into_par_iter().map(Chunk::parse).collect(),
            };
            for content in contents {
                let block = Block { content: content?, first_row: self.rows as u32 };
                self.note_skipped(&block);
                self.rows += block.rows();
                if self.rows > MAX_ROWS {
                    fail!("it has more than {MAX_ROWS} rows, which is the limit");
                }
                blocks.extend((block.rows() > 0).then_some(block));
            }
        }
        Ok(blocks)
    }

    fn note_skipped(&mut self, block: &Block) {
        let Content::Text(grid) = &block.content else { return };
        for &(why, line) in &grid.skipped {
            match self.skipped.iter_mut().find(|(known, ..)| *known == why) {
                Some((.., rows)) => *rows += 1,
                None => self.skipped.push((why, line, 1)),
            }
        }
    }

    /// What was passed over so far.
    pub fn notices(&self) -> Vec<String> {
        let skipped = self.skipped.iter().map(|&(why, line, rows)| {
            let what = match why {
                Skip::Remark => "remark",
                Skip::RepeatedHeader => "repeated header",
                Skip::Totals => "totals row",
            };
            format!("Left out {}, {} line {line}.", count(rows, what), if rows == 1 { "at" } else { "the first at" })
        });
        self.notices.iter().cloned().chain(skipped).collect()
    }

    pub fn expect_rows(&self) -> Checked<()> {
        match self.rows {
            0 if self.header.absent => fail!("it has no rows"),
            0 => fail!("it has a header but no rows of data"),
            _ => Ok(()),
        }
    }
}
