//! One pass over a table of any format, block by block.

use std::sync::{Arc, Mutex};

use super::block::{Block, Content, Grid, Skip};
use crate::error::{Checked, Fault, fail};
use crate::limits::MAX_ROWS;
use crate::names::Header;
use crate::relay::{self, lock};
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

/// Grids that have been read. Writing over their buffers spares the faults of fresh pages.
#[derive(Clone, Default)]
pub struct Spares(Arc<Mutex<Vec<Grid>>>);

impl Spares {
    pub fn take(&self) -> Grid {
        lock(&self.0).pop().unwrap_or_default()
    }

    fn keep(&self, block: Block) {
        if let Content::Text(grid) = block.content {
            lock(&self.0).extend(Arc::into_inner(grid));
        }
    }
}

pub struct Reader<'a> {
    pub header: Arc<Header>,
    /// The file looks as if it comes from a country that writes decimal commas.
    pub suggests_decimal_comma: bool,
    pub rows: usize,
    /// Where blocks go after use, if the format can use them again.
    pub spares: Option<Spares>,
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
            spares: None,
            chunks: Box::new(chunks.fuse()),
            notices,
            skipped: Vec::new(),
        }
    }

    /// Takes up to `most` chunks through `visit` and then through each stage, in the table's order, and says whether
    /// there were any. One thread reads, cuts up and types a block, while it is in that thread's cache.
    pub fn feed<S: Send>(
        &mut self,
        most: usize,
        mut visit: impl FnMut(&Block) + Send,
        stages: impl Iterator<Item = S>,
        work: impl Fn(&mut S, &Block) -> Checked<()> + Sync,
    ) -> Checked<bool> {
        let Reader { rows, spares, chunks, skipped, .. } = self;
        let mut has_chunks = false;
        let number = |content: Content| {
            let block = Block { content, first_row: *rows as u32 };
            note_skipped(skipped, &block);
            (*rows, has_chunks) = (*rows + block.rows(), true);
            if *rows > MAX_ROWS {
                fail!("it has more than {MAX_ROWS} rows, which is the limit");
            }
            if block.rows() > 0 {
                visit(&block);
            }
            Ok(block)
        };
        let (number, stages) = (relay::Stage::new(number), Vec::from_iter(stages.map(relay::Stage::new)));
        relay::run(chunks.take(most), |chunk, turn| {
            let content = chunk?.parse()?;
            let block = turn.at(&number, |number| number(content))?;
            for stage in &stages {
                turn.at(stage, |stage| work(stage, &block))?;
            }
            if let Some(spares) = &*spares {
                spares.keep(block);
            }
            Ok(())
        })?;
        Ok(has_chunks)
    }

    /// The next block that has rows.
    pub fn next_block(&mut self) -> Checked<Option<Block>> {
        let mut next = None;
        while next.is_none() && self.feed(1, |block| next = Some(block.clone()), std::iter::empty(), |(), _| Ok(()))? {}
        Ok(next)
    }

    /// Takes back blocks that were kept from `feed`.
    pub fn recycle(&self, blocks: Vec<Block>) {
        if let Some(spares) = &self.spares {
            blocks.into_iter().for_each(|block| spares.keep(block));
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

    /// What is wrong with a table that ended before its first row.
    pub fn lacks_rows(&self) -> Fault {
        Fault(if self.header.absent { "it has no rows" } else { "it has a header but no rows of data" }.into())
    }
}

fn note_skipped(skipped: &mut Vec<(Skip, u32, usize)>, block: &Block) {
    let Content::Text(grid) = &block.content else { return };
    for &(why, line) in &grid.skipped {
        match skipped.iter_mut().find(|(known, ..)| *known == why) {
            Some((.., rows)) => *rows += 1,
            None => skipped.push((why, line, 1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use arrow_array::{ArrayRef, NullArray, RecordBatch};

    use super::*;

    #[test]
    fn rows_past_the_limit_are_refused() {
        let count = |rows: usize| {
            // An array of nulls takes no memory.
            let chunk = |rows: usize| {
                let batch = RecordBatch::try_from_iter([("x", Arc::new(NullArray::new(rows)) as ArrayRef)])?;
                Ok(Chunk::Ready(Content::Arrow(batch)))
            };
            let chunks = [rows - 2, 1, 1].into_iter().map(chunk);
            let mut reader = Reader::new(Arc::new(Header::new(&["x"])?), chunks, Vec::new());
            reader.feed(usize::MAX, |_| (), std::iter::empty(), |(), _| Ok(())).map(|_| reader.rows)
        };
        assert_eq!(count(MAX_ROWS).unwrap(), MAX_ROWS);
        assert_eq!(count(MAX_ROWS + 1).unwrap_err().0, "it has more than 4294967294 rows, which is the limit");
    }
}
