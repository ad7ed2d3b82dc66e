//! A column of strings, each distinct one stored once.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;

use crate::cell::missing::{MissingTokens, is_always_missing, is_na};
use crate::cell::spelling::tidy;
use crate::error::Checked;
use crate::frame::{Values, pick};
use crate::source::block::{Block, Span};

/// A string's first bytes and its length, which tell most strings apart without a loop over their bytes.
#[derive(Clone, Copy)]
struct Key([u64; 4]);

impl Key {
    /// The last byte holds the length, so a string shorter than this is in its key whole.
    const BYTES: usize = 32;
    /// From its place `BYTES - n` on, this keeps `n` bytes.
    const MASKS: [[u8; Key::BYTES]; 2] = [[u8::MAX; Key::BYTES], [0; Key::BYTES]];

    #[inline(always)]
    fn new(text: &[u8], cell: Range<usize>) -> Key {
        let mut padded = [0; Key::BYTES];
        let bytes = text[cell.start..].first_chunk().unwrap_or_else(|| {
            padded[..cell.len()].copy_from_slice(&text[cell.clone()]);
            &padded
        });
        let masks = &Key::MASKS.as_flattened()[Key::BYTES - cell.len().min(Key::BYTES - 1)..][..Key::BYTES];
        let word = |bytes: &[u8], at: usize| u64::from_le_bytes(bytes.as_chunks().0[at]);
        let masked = |at: usize| word(bytes, at) & word(masks, at);
        Key([masked(0), masked(1), masked(2), masked(3) | (cell.len().min(Key::BYTES) as u64) << 56])
    }

    #[inline(always)]
    fn equals(self, Key(other): Key) -> bool {
        (self.0[0] ^ other[0]) | (self.0[1] ^ other[1]) | (self.0[2] ^ other[2]) | (self.0[3] ^ other[3]) == 0
    }

    #[inline(always)]
    fn mix(self) -> usize {
        let Key([a, b, c, d]) = self;
        let folded = a.wrapping_mul(SPREAD) ^ b.rotate_left(21) ^ c.rotate_left(42) ^ d;
        ((folded ^ folded >> 32).wrapping_mul(SPREAD) >> 40) as usize
    }
}

const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;
/// The strings that come first are looked up by key. Any further ones are probably rare.
const KEYED_STRINGS: usize = 1 << 15;
const SLOTS_PER_KEY: usize = 8;

pub struct Strings {
    /// For each row, the number of its string, in order of first appearance.
    pub codes: Vec<u32>,
    /// How many rows hold each string.
    pub counts: Vec<u32>,
    text: String,
    /// String `n` runs from `bounds[n]` to `bounds[n + 1]`.
    bounds: Vec<usize>,
    /// Each string's number and its hash, kept so that growing the table touches no text.
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
    keys: Vec<Key>,
    /// A cache in front of `table`: for each mix of a key, the number of a string that may have that key.
    recent: Vec<u16>,
    /// Reading stops once there are more distinct strings than this.
    limit: usize,
}

impl Default for Strings {
    fn default() -> Strings {
        Strings::with_limit(usize::MAX)
    }
}

impl Strings {
    pub fn with_limit(limit: usize) -> Strings {
        let (codes, counts, text, table, hasher, keys, recent) = Default::default();
        Strings { codes, counts, text, bounds: vec![0], table, hasher, keys, recent, limit }
    }

    pub fn distinct(&self) -> usize {
        self.counts.len()
    }

    pub fn is_over_limit(&self) -> bool {
        self.distinct() > self.limit
    }

    #[inline]
    fn get(&self, code: usize) -> &str {
        &self.text[self.bounds[code]..self.bounds[code + 1]]
    }

    /// The distinct strings, trimmed, in the order of their numbers.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.distinct()).map(|code| self.get(code).trim())
    }

    /// The same, each with the number of rows that hold it.
    pub fn counted(&self) -> impl Iterator<Item = (&str, usize)> {
        self.iter().zip(self.counts.iter().map(|&rows| rows as usize))
    }

    pub fn keep_rows(&mut self, rows: &[u32]) {
        self.codes = pick(&self.codes, rows);
        self.counts.fill(0);
        self.codes.iter().for_each(|&code| self.counts[code as usize] += 1);
    }

    /// Each row's code, translated by `translation`.
    pub fn into_codes(mut self, translation: &[u32]) -> Vec<u32> {
        self.codes.iter_mut().for_each(|code| *code = translation[*code as usize]);
        self.codes
    }

    pub fn into_text(self, missing: &MissingTokens) -> Values {
        let text = |&code: &u32| {
            let text = tidy(self.get(code as usize));
            (!is_always_missing(&text) && !is_na(&text) && !missing.has(&text)).then(|| text.into())
        };
        Values::Text(self.codes.par_iter().with_min_len(4096).map(text).collect())
    }

    /// Hands over the strings, and starts afresh.
    pub fn take(&mut self) -> Strings {
        std::mem::take(self)
    }

    pub fn extend(&mut self, block: &Block, column: usize) -> Checked<()> {
        if self.is_over_limit() {
            return Ok(());
        }
        let slots =
            ((self.keys.len() + 1) * SLOTS_PER_KEY).next_power_of_two().max(block.rows().min(1024).next_power_of_two());
        if self.recent.len() < slots {
            self.recent = vec![0; slots];
        }
        let cells = block.cells(column)?;
        let text = cells.all_text();
        let mut codes = std::mem::take(&mut self.codes);
        let start = codes.len();
        codes.resize(start + block.rows(), 0);
        let mut spans = cells.spans();
        // As with numbers, fetching a group of cells first lets their cache misses overlap.
        let mut group = [(Key([0; 4]), Span::default()); 16];
        for codes in codes[start..].chunks_mut(group.len()) {
            for (slot, span) in group.iter_mut().zip(&mut spans) {
                *slot = (Key::new(text.as_bytes(), span.range()), span);
            }
            for (code, (key, span)) in codes.iter_mut().zip(&group) {
                *code = self.number(key, text, *span);
            }
        }
        codes[start..].iter().for_each(|&code| self.counts[code as usize] += 1);
        self.codes = codes;
        Ok(())
    }

    #[inline(always)]
    fn number(&mut self, key: &Key, text: &str, span: Span) -> u32 {
        let slot = key.mix() & (self.recent.len() - 1);
        let mut code = usize::from(self.recent[slot]);
        if span.range().len() >= Key::BYTES || !self.keys.get(code).is_some_and(|known| known.equals(*key)) {
            code = self.intern(&text[span.range()], key);
            if code < KEYED_STRINGS {
                self.recent[slot] = code as u16;
            }
        }
        code as u32
    }

    #[inline(never)]
    fn intern(&mut self, text: &str, key: &Key) -> usize {
        let hash = self.hasher.hash_one(text) as u32;
        // The table takes its buckets from the low bits and its tags from the high ones.
        let spread = |hash: u32| u64::from(hash).wrapping_mul(SPREAD);
        let is_same = |&(code, other): &(u32, u32)| other == hash && self.get(code as usize) == text;
        if let Some(&(code, _)) = self.table.find(spread(hash), is_same) {
            return code as usize;
        }
        let code = self.distinct();
        self.text.push_str(text);
        self.bounds.push(self.text.len());
        self.counts.push(0);
        self.keys.extend((code < KEYED_STRINGS).then_some(*key));
        self.table.insert_unique(spread(hash), (code as u32, hash), |&(_, hash)| spread(hash));
        code
    }
}
