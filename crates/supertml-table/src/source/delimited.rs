//! CSV, TSV and their relatives.

use std::sync::Arc;

use memchr::memchr;

use super::block::{Grid, Skip, Span};
use super::layout::{Layout, Memory, Record, SAMPLE_ROWS, usual_length};
use super::reader::{Chunk, Reader, Spares};
use super::records::{Records, last_record_end};
use super::stream::{Piece, TextStream};
use super::{regular, totals};
use crate::cell::number::is_number;
use crate::error::{Checked, fail};
use crate::options::ReadOptions;
use crate::wording::count;

/// The separator of a table with one column.
const NO_SEPARATOR: u8 = b'\n';

pub fn open(mut stream: TextStream, options: &ReadOptions, memory: Option<&Memory>) -> Checked<Reader<'static>> {
    let declared = declared_separator(stream.head()?);
    if let Some((_, length)) = declared {
        stream.skip(length, 1);
    }
    let head = stream.head()?;
    let separator = options.separator.or(declared.map(|(separator, _)| separator));
    let (separator, sample) = separator.map_or_else(|| sniff(head), |separator| (separator, sample(head, separator)));
    if sample.is_empty() {
        // The first record may be what is wrong.
        let mut records = Records::new(head, separator, 1);
        while records.read(&mut Vec::new())?.is_some() {}
    }
    let layout = Layout::find(&sample, options, memory)?;
    let (offset, line) = layout.rows_above.checked_sub(1).map_or((0, 1), |last| sample[last].next);
    stream.skip(offset, line);

    let width = layout.header.names.len();
    let shape = Arc::new(Shape { separator, width, named: layout.named_width, header_cells: layout.header_cells });
    let (mut is_first, spares) = (true, Spares::default());
    let used = spares.clone();
    let chunks = std::iter::from_fn(move || {
        let Grid { text, spans, .. } = used.take();
        let piece = stream.next_piece(text.into_bytes(), width, |bytes| record_end(bytes, separator)).transpose()?;
        let (shape, is_first) = (shape.clone(), std::mem::take(&mut is_first));
        Some(piece.map(|piece| Chunk::Unparsed(Box::new(move || shape.parse(piece, spans, is_first)))))
    });
    let mut reader = Reader::new(Arc::new(layout.header), chunks, layout.notices);
    reader.spares = Some(spares);
    reader.suggests_decimal_comma = separator == b';';
    Ok(reader)
}

fn record_end(bytes: &[u8], separator: u8) -> Option<usize> {
    let may_be_regular = !matches!(separator, b' ' | NO_SEPARATOR) && memchr(b'"', bytes).is_some();
    let quick = may_be_regular.then(|| regular::last_record_end(bytes, separator)).flatten();
    quick.or_else(|| last_record_end(bytes, separator))
}

/// The separator that a first line such as `sep=;` tells Excel, and that line's length.
fn declared_separator(head: &str) -> Option<(u8, usize)> {
    let line = head.split(['\n', '\r']).next()?;
    let (key, rest) = line.trim_start_matches('"').split_at_checked(4)?;
    let separator = rest.bytes().next().filter(|byte| byte.is_ascii() && !byte.is_ascii_alphanumeric())?;
    let stands_alone = rest.bytes().all(|byte| byte == separator || matches!(byte, b'"' | b' '));
    (key.eq_ignore_ascii_case("sep=") && stands_alone).then_some((separator, line.len()))
}

/// The first records that are not empty, as far as they can be read.
fn sample(head: &str, separator: u8) -> Vec<Record> {
    let (mut records, mut spans, mut sample) = (Records::new(head, separator, 1), Vec::new(), Vec::new());
    while sample.len() < SAMPLE_ROWS
        && let Ok(Some(line)) = records.read(&mut spans)
    {
        if !spans.iter().all(Span::is_empty) {
            let cells = spans.iter().map(|&span| records.cell(span).trim().to_owned()).collect();
            sample.push(Record { cells, line, next: (records.at, records.line) });
        }
        spans.clear();
    }
    sample
}

/// Picks the separator that gives the most records the same number of cells.
fn sniff(head: &str) -> (u8, Vec<Record>) {
    let lines = || sample(head, NO_SEPARATOR);
    let agreeing = |sample: &[Record]| match usual_length(sample) {
        0 | 1 => 0,
        usual => sample.iter().filter(|record| record.cells.len() == usual).count(),
    };
    // Of equals the last wins: commas turn up in numbers and prose, and tabs do not.
    let candidates = [b'|', b',', b';', b'\t'].into_iter().filter(|separator| head.as_bytes().contains(separator));
    let best =
        candidates.map(|separator| (separator, sample(head, separator))).max_by_key(|(_, sample)| agreeing(sample));
    if let Some((separator, sample)) = best {
        if sample.is_empty() {
            return (separator, sample);
        }
        let is_split = |record: &Record| record.cells.len() > 1;
        let has_name_above_numbers = || {
            !is_split(&sample[0])
                && usual_length(&sample) == 2
                && lines().iter().skip(1).all(|line| is_number(&line.cells[0]))
        };
        let mostly_split =
            agreeing(&sample) > 0 && sample.iter().filter(|record| is_split(record)).count() * 2 >= sample.len();
        if agreeing(&sample) > 0
            && (mostly_split || sample.last().is_some_and(is_split) && usual_length(&sample) > 2)
            && !has_name_above_numbers()
        {
            return (separator, sample);
        }
    }
    let spaced = sample(head, b' ');
    let has_numbers = spaced.last().is_some_and(|record| record.cells.iter().any(|cell| is_number(cell)));
    let first_is_split = spaced.first().is_some_and(|record| record.cells.len() > 1);
    if has_numbers && first_is_split && agreeing(&spaced) * 10 >= spaced.len() * 9 {
        return (b' ', spaced);
    }
    (NO_SEPARATOR, lines())
}

/// What every row of a file should look like.
struct Shape {
    separator: u8,
    width: usize,
    /// The width without any unnamed columns at the end, which a row may leave off.
    named: usize,
    header_cells: Vec<String>,
}

impl Shape {
    /// `spans` is a buffer to write over.
    fn parse(&self, piece: Piece, spans: Vec<Span>, is_first: bool) -> Checked<Grid> {
        let (first_line, is_last) = (piece.line, piece.is_last);
        let mut grid = Grid { text: piece.into_text()?, spans, ..Grid::new(self.width) };
        let length = grid.text.len();
        if !is_last && regular::split(&mut grid, self.separator, first_line).is_some() && self.is_all_data(&grid) {
            return Ok(grid);
        }
        let mut text = std::mem::take(&mut grid.text);
        text.truncate(length);
        grid.spans.clear();
        grid.lines.clear();
        let mut records = Records::new(&text, self.separator, first_line);
        // A lone cell is a footnote if no row follows it.
        let mut footnote = None;
        let mut start = 0;
        while let Some(line) = records.read(&mut grid.spans)? {
            let row = &grid.spans[start..];
            if row.iter().all(Span::is_empty) {
                grid.spans.truncate(start);
                continue;
            }
            let first = records.cell(row[0]);
            let is_short = row.len() < self.named;
            let skip = if is_short && first.starts_with('#') || row.len() == 1 && first.starts_with("```") {
                Some(Skip::Remark)
            } else if is_short && row.len() == 1 && is_last && is_prose(first) {
                footnote = footnote.or(Some(line));
                Some(Skip::Remark)
            } else {
                self.repeats_header(&records, row).then_some(Skip::RepeatedHeader)
            };
            if let Some(skip) = skip {
                grid.skipped.push((skip, line));
            } else if let Some(line) = footnote {
                return self.wrong_length(line, 1);
            } else if row.len() == self.width || self.differs_by_empty_cells(row) {
                start += self.width;
                grid.lines.push(line);
            } else {
                return self.wrong_length(line, row.len());
            }
            grid.spans.resize(start, Span::default());
        }
        let unescaped = records.unescaped;
        text.push_str(&unescaped);
        grid.text = text;
        if is_last {
            totals::skip_totals_row(&mut grid, is_first);
        }
        Ok(grid)
    }

    fn is_all_data(&self, grid: &Grid) -> bool {
        let records = Records::new(&grid.text, self.separator, 0);
        let mut rows = grid.spans.chunks_exact(self.width);
        rows.all(|row| !row.iter().all(Span::is_empty) && !self.repeats_header(&records, row))
    }

    #[inline]
    fn repeats_header(&self, records: &Records, row: &[Span]) -> bool {
        // The lengths of two cells clear nearly every row. The first may have the byte-order mark of a joined file.
        let differs = |(name, span): (&String, &Span)| name.len() != span.range().len();
        if self.header_cells.iter().zip(row).skip(1).take(2).fold(false, |any, pair| any | differs(pair)) {
            return false;
        }
        let same = |(name, &span): (&String, &Span)| records.cell(span).trim_start_matches('\u{feff}') == name;
        self.header_cells.len() > 1
            && row.len() >= self.header_cells.len()
            && self.header_cells.iter().zip(row).all(same)
    }

    /// A row that is too long must be empty from its last named column on, or a stray separator has shifted its cells.
    fn differs_by_empty_cells(&self, row: &[Span]) -> bool {
        row.len() >= self.named && (row.len() < self.width || row[self.named..].iter().all(Span::is_empty))
    }

    fn wrong_length<T>(&self, line: u32, cells: usize) -> Checked<T> {
        let cause = if cells > self.width {
            "A cell that holds the separator needs quotes around it"
        } else {
            "The row may be cut short; a missing value still needs its separator"
        };
        fail!("line {line} has {}, but the table has {}. {cause}", count(cells, "cell"), count(self.named, "column"))
    }
}

/// Whether a line reads as a note rather than as a row that was cut short or has another separator.
fn is_prose(line: &str) -> bool {
    line == "\u{1a}"
        || line.contains([' ', ':']) && !crate::cell::is_value(line) && line.matches([';', '\t', ',', '|']).count() < 2
}
