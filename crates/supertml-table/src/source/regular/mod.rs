//! Cuts up a piece of delimited text in which every record is a row of the right width, 64 bytes at a time.
//! Most pieces are like that. Any other is left to `records`.

mod marks;

use memchr::memchr_iter;

pub use self::marks::last_record_end;
use self::marks::{Marks, after, last_word};
use super::block::{Grid, Span};
use super::records::is_padding;
use crate::limits::MAX_CELL_BYTES;
use crate::vectors::{Arch, matches, vectorised};

/// What a piece has that takes more than cutting.
#[derive(Default)]
struct Found {
    rows: usize,
    has_returns: bool,
    has_padding: bool,
    has_quotes: bool,
    has_quoted_feeds: bool,
    /// The cells with `""` in them.
    escaped: Vec<usize>,
}

/// Finds the spans and lines of a grid's text, if that is regular. Cells with `""` are added to the text, unescaped.
pub fn split(grid: &mut Grid, separator: u8, first_line: u32) -> Option<()> {
    let Grid { text, spans, width, lines, .. } = grid;
    let (bytes, width) = (text.as_bytes(), *width);
    if matches!(separator, b' ' | b'\n') || bytes.len() > MAX_CELL_BYTES || !bytes.ends_with(b"\n") {
        return None;
    }
    let found = vectorised(
        #[inline(always)]
        |arch| cut(arch, bytes, separator, spans),
    )?;
    let row_ends = || spans.chunks_exact(width).map(|row| row[width - 1].end as usize);
    if spans.len() != found.rows * width
        || row_ends().any(|end| bytes[end] != b'\n')
        || row_ends().next_back() != Some(bytes.len() - 1)
    {
        return None;
    }
    let mut line = first_line;
    lines.clear();
    lines.extend(spans.chunks_exact(width).map(|row| {
        let within = found.has_quoted_feeds.then(|| &bytes[row[0].start as usize..row[width - 1].end as usize]);
        let next = line.saturating_add(1 + within.map_or(0, |row| memchr_iter(b'\n', row).count() as u32));
        std::mem::replace(&mut line, next)
    }));
    trim(bytes, separator, width, &found, spans);
    for &cell in &found.escaped {
        spans[cell] = unescape(text, spans[cell]);
    }
    Some(())
}

/// Cuts at each separator and line feed outside quotes. Fails at a stray quote or a carriage return alone.
#[inline(always)]
fn cut(arch: Arch, bytes: &[u8], separator: u8, spans: &mut Vec<Span>) -> Option<Found> {
    let (words, rest) = bytes.as_chunks::<64>();
    let last = last_word(rest);
    let tab = if is_padding(b'\t', separator) { b'\t' } else { b' ' };
    let (mut before, mut blanks_before) = (Marks::start(), 0);
    let (mut cells, mut start, mut rows, mut escaped) = (0, 0, 0, Vec::new());
    let (mut strays, mut returns, mut padding, mut quotes, mut quoted_feeds) = (0, 0, 0, 0, 0);
    for at in 0..=words.len() {
        let (word, offset) = (words.get(at).unwrap_or(&last), at as u32 * 64);
        let marks = before.next(arch, word, separator);
        let (ends, blanks) = (marks.ends(), matches(arch, word, b' ') | matches(arch, word, tab));
        padding |= blanks & after(ends, before.ends()) | after(blanks, blanks_before) & (ends | marks.returns);
        strays |= marks.strays | after(marks.returns, before.returns) & !marks.feeds;
        returns |= marks.returns;
        quotes |= marks.quotes;
        quoted_feeds |= marks.quoted_feeds;
        rows += marks.feeds.count_ones() as usize;
        let mut doubled = marks.doubled;
        while doubled != 0 {
            escaped.push(cells + (ends & (doubled ^ (doubled - 1))).count_ones() as usize);
            doubled &= doubled - 1;
        }
        if spans.len() < cells + 72 {
            spans.resize(cells + 1024, Span::default());
        }
        let (count, mut bits, mut next) = (ends.count_ones() as usize, ends, start);
        // Writing twelve at a time, and some too many, saves a branch that could not be predicted.
        for twelve in spans[cells..][..72].as_chunks_mut::<12>().0.iter_mut().take(count.div_ceil(12)) {
            for span in twelve {
                *span = Span { start: next, end: offset + bits.trailing_zeros() };
                (next, bits) = (span.end + 1, bits & bits.wrapping_sub(1));
            }
        }
        if ends != 0 {
            start = offset + 64 - ends.leading_zeros();
        }
        (cells, before, blanks_before) = (cells + count, marks, blanks);
    }
    spans.truncate(cells);
    escaped.dedup();
    (strays == 0).then_some(Found {
        rows,
        has_returns: returns != 0,
        has_padding: padding != 0,
        has_quotes: quotes != 0,
        has_quoted_feeds: quoted_feeds != 0,
        escaped,
    })
}

/// Takes carriage returns, padding and quotes off the cells.
fn trim(bytes: &[u8], separator: u8, width: usize, found: &Found, spans: &mut [Span]) {
    if found.has_returns {
        for last in spans.iter_mut().skip(width - 1).step_by(width) {
            last.end -= u32::from(!last.is_empty() && bytes[last.end as usize - 1] == b'\r');
        }
    }
    if found.has_padding {
        for span in &mut *spans {
            while !span.is_empty() && is_padding(bytes[span.start as usize], separator) {
                span.start += 1;
            }
            while !span.is_empty() && is_padding(bytes[span.end as usize - 1], separator) {
                span.end -= 1;
            }
        }
    }
    if found.has_quotes {
        for span in spans {
            let quotes = u32::from(bytes[span.start as usize] == b'"');
            *span = Span { start: span.start + quotes, end: span.end - quotes };
        }
    }
}

fn unescape(text: &mut String, cell: Span) -> Span {
    let (start, mut rest) = (text.len(), cell.range());
    while let Some(quote) = text.as_bytes()[rest.clone()].iter().position(|&byte| byte == b'"') {
        text.extend_from_within(rest.start..=rest.start + quote);
        rest.start += quote + 2;
    }
    text.extend_from_within(rest);
    Span::new(start, text.len())
}

#[cfg(test)]
mod tests {
    use super::super::block::Grid;
    use super::super::records::{Records, last_record_end};

    const CELLS: &str = "|a| |12.5| b c\t|\"q\"|\"\"|é|\"a,b\"|\"a\"\"b\"|\"\"\"\"|\" a\nb\r\n\"|\"a\\\"|\
                         \"a\\\"\"b\"| \" q \" |\"|a\rb|\"a\\\"b\"|\"a\"b|a\"b|a,b|\n";

    #[test]
    fn agrees_with_the_full_tokeniser() {
        let cells: Vec<&str> = CELLS.split('|').collect();
        let (mut random, mut grid) = (fastrand::Rng::with_seed(5), Grid::default());
        let (mut accepted, mut ended) = (0, 0);
        for _ in 0..20_000 {
            let (width, kinds, line_end) =
                (random.usize(1..6), random.usize(1..=cells.len()), ["\n", "\r\n"][random.usize(..2)]);
            let (rows, odd) = (random.usize(1..40), cells[random.usize(..cells.len())]);
            let mut cell = || if random.usize(..50) == 0 { odd } else { cells[random.usize(..kinds)] };
            let row = |_| (0..width).map(|_| cell()).collect::<Vec<_>>().join(",") + line_end;
            let text: String = (0..rows).map(row).collect();
            let words = &text.as_bytes()[..text.len() / 64 * 64];
            if let Some(end) = super::last_record_end(words, b',') {
                assert_eq!(Some(end), last_record_end(words, b','), "{text:?}");
                ended += 1;
            }
            (grid.text, grid.width) = (text.clone(), width);
            if super::split(&mut grid, b',', 1).is_none() {
                continue;
            }
            let (mut records, mut spans) = (Records::new(&text, b',', 1), Vec::new());
            let lines: Vec<u32> = std::iter::from_fn(|| records.read(&mut spans).unwrap()).collect();
            let found = grid.spans.iter().map(|span| &grid.text[span.range()]);
            assert!(found.eq(spans.iter().map(|&span| records.cell(span))) && grid.lines == lines, "{text:?}");
            accepted += 1;
        }
        assert!(accepted > 8_000 && ended > 5_000, "{accepted} {ended}");
    }
}
