//! Finds the quotes, separators and line ends of delimited text 64 bytes at a time, as a bit for each byte.

use crate::vectors::{Arch, matches, vectorised};

/// The marks of one word of 64 bytes.
#[derive(Clone, Copy, Default)]
pub struct Marks {
    /// These three are outside quotes.
    pub separators: u64,
    pub feeds: u64,
    pub returns: u64,
    pub quoted_feeds: u64,
    pub quotes: u64,
    /// The second quote of each `""` in a quoted cell.
    pub doubled: u64,
    /// Where a quote proves to be in the middle of a cell, as in `5" nail`. From there on, the marks mean nothing.
    pub strays: u64,
    /// From each opening quote up to the next closing one.
    inside: u64,
}

impl Marks {
    /// What comes before a text: the end of a line.
    pub fn start() -> Marks {
        Marks { feeds: 1 << 63, ..Marks::default() }
    }

    /// The marks of the word after this one.
    #[inline(always)]
    pub fn next(&self, arch: Arch, word: &[u8; 64], separator: u8) -> Marks {
        let (separators, feeds) = (matches(arch, word, separator), matches(arch, word, b'\n'));
        let (returns, quotes) = (matches(arch, word, b'\r'), matches(arch, word, b'"'));
        if quotes | (self.quotes | self.inside) >> 63 == 0 {
            return Marks { separators, feeds, returns, ..Marks::default() };
        }
        let mut inside = quotes ^ self.inside >> 63;
        for shift in [1, 2, 4, 8, 16, 32] {
            inside ^= inside << shift;
        }
        let (opening, quoted_feeds) = (quotes & inside, feeds & inside);
        let (separators, feeds, returns) = (separators & !inside, feeds & !inside, returns & !inside);
        let starts = after(separators | feeds, self.ends());
        let closed = after(quotes & !inside, self.quotes & !self.inside);
        let strays = opening & !(starts | closed) | closed & !(separators | feeds | returns | quotes);
        Marks { separators, feeds, returns, quoted_feeds, quotes, doubled: opening & closed, strays, inside }
    }

    /// The bytes that end cells.
    #[inline(always)]
    pub fn ends(&self) -> u64 {
        self.separators | self.feeds
    }
}

/// The bytes that follow those of `bits`, given the same bits of the word before.
#[inline(always)]
pub fn after(bits: u64, earlier: u64) -> u64 {
    bits << 1 | earlier >> 63
}

/// The bytes past the whole words, filled up with a byte that no UTF-8 text has.
pub fn last_word(rest: &[u8]) -> [u8; 64] {
    let mut word = [u8::MAX; 64];
    word[..rest.len()].copy_from_slice(rest);
    word
}

/// Where the last record ends, if one does and no quote is astray. The text must be of whole words.
pub fn last_record_end(bytes: &[u8], separator: u8) -> Option<usize> {
    let (words, []) = bytes.as_chunks::<64>() else { return None };
    vectorised(
        #[inline(always)]
        |arch| {
            let (mut marks, mut strays, mut end) = (Marks::start(), 0, 0);
            for (at, word) in words.iter().enumerate() {
                marks = marks.next(arch, word, separator);
                strays |= marks.strays;
                let line_ends = marks.feeds | marks.returns;
                let last = (at + 1) * 64 - line_ends.leading_zeros() as usize;
                end = std::hint::select_unpredictable(line_ends == 0, end, last);
            }
            (strays == 0 && end > 0).then_some(end)
        },
    )
}
