//! Cuts a stream of text into pieces that end where a record does, so that they can be parsed in parallel.

use std::io::{ErrorKind, Read};

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use memchr::memchr_iter;

use super::records::last_line_end;
use crate::error::{Checked, fail};
use crate::limits::MAX_ROW_BYTES;

/// Small enough for a piece and its cells to stay in a core's cache.
const PIECE_BYTES: usize = 128 << 10;
/// The last piece always has this much, so that it holds any totals row or footnote.
const TAIL_BYTES: usize = 4 << 10;
const HEAD_LINES: usize = 30;

pub struct TextStream {
    input: Box<dyn Read + Send>,
    pending: Vec<u8>,
    /// The line that `pending` begins on.
    line: u32,
    ended: bool,
}

pub struct Piece {
    bytes: Vec<u8>,
    pub line: u32,
    pub is_last: bool,
}

impl Piece {
    pub fn into_text(self) -> Checked<String> {
        String::from_utf8(self.bytes)
            .or_else(|bad| not_utf8(&bad.as_bytes()[..bad.utf8_error().valid_up_to()], self.line))
    }
}

impl TextStream {
    pub fn new(input: impl Read + Send + 'static, encoding: Option<&'static Encoding>) -> TextStream {
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8));
        let input = Box::new(decoder.utf8_passthru(true).strip_bom(true).bom_override(true).build(input));
        TextStream { input, pending: Vec::new(), line: 1, ended: false }
    }

    /// The first whole lines, which stay in the stream.
    pub fn head(&mut self) -> Checked<&str> {
        self.fill(PIECE_BYTES)?;
        while !self.ended && self.pending.len() < MAX_ROW_BYTES && count_lines(&self.pending) < HEAD_LINES {
            self.fill(self.pending.len() * 2)?;
        }
        let start = &self.pending[..self.pending.len().min(256)];
        if memchr_iter(0, start).count() * 4 > start.len() {
            fail!("it is not UTF-8 text. If it is UTF-16 without a byte-order mark, pass --encoding utf-16le");
        }
        let end = if self.ended { Some(self.pending.len()) } else { last_line_end(&self.pending) };
        let head = &self.pending[..end.map_or_else(|| too_long(self.line), Ok)?];
        str::from_utf8(head).or_else(|bad| not_utf8(&head[..bad.valid_up_to()], self.line))
    }

    /// Drops the start of the head, up to a record that begins on `line`.
    pub fn skip(&mut self, bytes: usize, line: u32) {
        self.pending.drain(..bytes);
        self.line = line;
    }

    /// The next piece, written over `buffer` and cut where `record_end` says. A piece of a wide table is long enough
    /// for several rows.
    pub fn next_piece(
        &mut self,
        buffer: Vec<u8>,
        width: usize,
        record_end: impl Fn(&[u8]) -> Option<usize>,
    ) -> Checked<Option<Piece>> {
        let mut rest = std::mem::replace(&mut self.pending, buffer);
        self.pending.clone_from(&rest);
        let mut size = PIECE_BYTES.max(width * 64);
        let end = loop {
            self.fill(size + TAIL_BYTES)?;
            if self.ended && self.pending.len() <= size + TAIL_BYTES {
                break self.pending.len();
            }
            match record_end(&self.pending[..size]) {
                Some(end) => break end,
                None if size >= MAX_ROW_BYTES => return too_long(self.line),
                None => size = MAX_ROW_BYTES.min(size * 2),
            }
        };
        rest.clear();
        rest.extend_from_slice(&self.pending[end..]);
        self.pending.truncate(end);
        let bytes = std::mem::replace(&mut self.pending, rest);
        let line = self.line;
        self.line = line.saturating_add(count_lines(&bytes) as u32);
        Ok((end > 0).then_some(Piece { bytes, line, is_last: self.ended && self.pending.is_empty() }))
    }

    fn fill(&mut self, size: usize) -> Checked<()> {
        let mut filled = self.pending.len();
        if self.ended || filled >= size {
            return Ok(());
        }
        // `read_to_end` would ask for a few kilobytes at a time.
        self.pending.resize(size, 0);
        while !self.ended && filled < size {
            match self.input.read(&mut self.pending[filled..]) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error.into()),
                Ok(read) => (filled, self.ended) = (filled + read, read == 0),
            }
        }
        self.pending.truncate(filled);
        Ok(())
    }
}

fn count_lines(bytes: &[u8]) -> usize {
    match memchr_iter(b'\n', bytes).count() {
        0 => memchr_iter(b'\r', bytes).count(),
        lines => lines,
    }
}

fn not_utf8<T>(valid: &[u8], first_line: u32) -> Checked<T> {
    let line = first_line as usize + count_lines(valid);
    fail!("line {line} is not UTF-8 text. Save the file as UTF-8, or name its encoding, as in --encoding windows-1252")
}

fn too_long<T>(line: u32) -> Checked<T> {
    fail!("the row at line {line} is longer than the limit of {} MB; is a quote left unclosed?", MAX_ROW_BYTES >> 20)
}
