//! Cuts delimited text into cells, in place. Unlike RFC 4180, it allows spaces around cells and any line ends.

use memchr::{memchr, memchr2};

use super::block::Span;
use crate::error::{Checked, fail};
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};

pub struct Records<'a> {
    text: &'a str,
    separator: u8,
    pub at: usize,
    /// The line that `at` is on.
    pub line: u32,
    /// Cells that held escaped quotes. Their spans count on from the end of `text`.
    pub unescaped: String,
}

impl<'a> Records<'a> {
    pub fn new(text: &'a str, separator: u8, line: u32) -> Records<'a> {
        Records { text, separator, at: 0, line, unescaped: String::new() }
    }

    pub fn cell(&self, span: Span) -> &str {
        let range = span.range();
        match range.start.checked_sub(self.text.len()) {
            Some(start) => &self.unescaped[start..start + range.len()],
            None => &self.text[range],
        }
    }

    /// Appends the cells of the next record and returns its first line.
    pub fn read(&mut self, spans: &mut Vec<Span>) -> Checked<Option<u32>> {
        let (bytes, separator) = (self.text.as_bytes(), self.separator);
        let (line, first_cell, record_start) = (self.line, spans.len(), self.at);
        if record_start >= bytes.len() {
            return Ok(None);
        }
        let mut at = record_start;
        loop {
            at = skip_padding(bytes, at, separator);
            let (span, end) = if bytes.get(at) == Some(&b'"') { self.quoted(at)? } else { self.bare(at, at) };
            spans.push(span);
            at = end + 1;
            if bytes.get(end) != Some(&separator) || separator == b'\n' {
                at += usize::from(bytes[end..].starts_with(b"\r\n"));
                break;
            }
            if spans.len() - first_cell > MAX_COLUMNS {
                fail!("line {line} has more than {MAX_COLUMNS} columns, which is the limit");
            }
        }
        self.at = at.min(bytes.len());
        self.line = self.line.saturating_add(1);
        if at - record_start > MAX_CELL_BYTES && spans[first_cell..].iter().any(|s| s.range().len() > MAX_CELL_BYTES) {
            fail!("line {line} has a cell longer than the limit of {} MB; is a quote left open?", MAX_CELL_BYTES >> 20);
        }
        Ok(Some(line))
    }

    /// The cell that begins at `start` and ends at the first separator after `from`, and where that is.
    #[inline]
    fn bare(&self, start: usize, from: usize) -> (Span, usize) {
        let bytes = self.text.as_bytes();
        let stop = cell_end(bytes, from, self.separator);
        let mut end = stop;
        while end > start && is_padding(bytes[end - 1], self.separator) {
            end -= 1;
        }
        (Span::new(start, end), stop)
    }

    fn quoted(&mut self, open: usize) -> Checked<(Span, usize)> {
        let bytes = self.text.as_bytes();
        match close_quote(bytes, open, self.separator) {
            Quoted::Closed { close, next, escape } => {
                let inside = &self.text[open + 1..close];
                self.line = self.line.saturating_add(inside.bytes().filter(|&byte| byte == b'\n').count() as u32);
                let Some(escape) = escape else { return Ok((Span::new(open + 1, close), next)) };
                let start = bytes.len() + self.unescaped.len();
                self.unescaped.push_str(&inside.replace(escape, "\""));
                Ok((Span::new(start, bytes.len() + self.unescaped.len()), next))
            }
            Quoted::Stray(at) if memchr2(b'\n', b'\r', &bytes[open..at]).is_none() => Ok(self.bare(open, at)),
            _ => fail!("line {} opens a quote that is never closed", self.line),
        }
    }
}

enum Quoted {
    /// `next` is the separator or line end after the cell.
    Closed {
        close: usize,
        next: usize,
        escape: Option<&'static str>,
    },
    /// The cell goes on after its second quote, as in `"Big" Joe`, so the quotes are part of it.
    Stray(usize),
    Open,
}

fn close_quote(bytes: &[u8], open: usize, separator: u8) -> Quoted {
    const BACKSLASH: Option<&str> = Some("\\\"");
    let (mut at, mut escape) = (open + 1, None);
    while let Some(close) = find_quote(bytes, at) {
        let follows_backslash = bytes[close - 1] == b'\\';
        let next = if separator == b' ' { close + 1 } else { skip_padding(bytes, close + 1, separator) };
        at = close + 1;
        if follows_backslash && escape == BACKSLASH {
            continue;
        } else if bytes.get(at) == Some(&b'"') {
            (at, escape) = (at + 1, Some("\"\""));
        } else if bytes.get(next).is_none_or(|&byte| ends_cell(byte, separator)) {
            return Quoted::Closed { close, next, escape };
        } else if follows_backslash {
            escape = BACKSLASH;
        } else {
            return Quoted::Stray(at);
        }
    }
    Quoted::Open
}

/// Where the last whole record ends, in text that begins with a record.
pub fn last_record_end(bytes: &[u8], separator: u8) -> Option<usize> {
    let (mut at, mut end) = (0, None);
    loop {
        let quote = find_quote(bytes, at);
        let outside = &bytes[at..quote.unwrap_or(bytes.len())];
        end = last_line_end(outside).map(|length| at + length).or(end);
        let Some(quote) = quote else { return end };
        let before = bytes[..quote].iter().rfind(|&&byte| byte == separator || !is_padding(byte, separator));
        at = match before.is_none_or(|&byte| ends_cell(byte, separator)).then(|| close_quote(bytes, quote, separator)) {
            None => quote + 1,
            Some(Quoted::Closed { next, .. } | Quoted::Stray(next)) => next,
            Some(Quoted::Open) => return end,
        };
    }
}

pub fn last_line_end(bytes: &[u8]) -> Option<usize> {
    bytes.iter().rposition(|byte| matches!(byte, b'\n' | b'\r')).map(|at| at + 1)
}

/// Most quotes are near, where a plain loop beats setting up a vector search.
#[inline]
fn find_quote(bytes: &[u8], from: usize) -> Option<usize> {
    let (near, far) = bytes[from..].split_at((bytes.len() - from).min(4));
    let found = near.iter().position(|&byte| byte == b'"').or_else(|| Some(near.len() + memchr(b'"', far)?));
    found.map(|offset| from + offset)
}

#[inline]
fn ends_cell(byte: u8, separator: u8) -> bool {
    byte == separator || byte == b'\n' || byte == b'\r'
}

#[inline]
pub fn is_padding(byte: u8, separator: u8) -> bool {
    byte == b' ' || byte == b'\t' && separator != b'\t'
}

#[inline]
fn skip_padding(bytes: &[u8], mut at: usize, separator: u8) -> usize {
    while bytes.get(at).is_some_and(|&byte| is_padding(byte, separator)) {
        at += 1;
    }
    at
}

/// Looks at eight bytes at a time, which holds most cells whole.
#[inline]
fn cell_end(bytes: &[u8], mut at: usize, separator: u8) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // The lowest bit set in the result marks the first byte that equals `byte`.
    let equal = |word: u64, byte: u8| {
        let difference = word ^ (ONES * u64::from(byte));
        difference.wrapping_sub(ONES) & !difference & (ONES << 7)
    };
    while let Some(&eight) = bytes[at..].first_chunk() {
        let word = u64::from_le_bytes(eight);
        let found = equal(word, separator) | equal(word, b'\n') | equal(word, b'\r');
        if found != 0 {
            return at + found.trailing_zeros() as usize / 8;
        }
        at += 8;
    }
    at + bytes[at..].iter().take_while(|&&byte| !ends_cell(byte, separator)).count()
}
