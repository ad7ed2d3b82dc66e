//! A column of strings, each distinct one stored once.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;

use supertml_kernels::simd;

use crate::cell::missing::{MissingTokens, is_always_missing, is_na};
use crate::cell::spelling::tidy;
use crate::error::Checked;
use crate::frame::{Values, pick};
use crate::source::block::{Block, Span};

/// A string's first bytes and its length, which tell most strings apart without a loop over their bytes.
#[derive(Clone, Copy)]
#[repr(align(32))]
struct Key([u64; 4]);

impl Key {
    /// The last byte holds the length, so a string shorter than this is in its key whole.
    const BYTES: usize = 32;
    /// For each length: ones over that many bytes, and the length in the last.
    const MASKS: [Key; Key::BYTES + 1] = {
        let (mut masks, mut length) = ([Key([0; 4]); Key::BYTES + 1], 0);
        while length <= Key::BYTES {
            let mut byte = 0;
            while byte < length && byte < Key::BYTES - 1 {
                masks[length].0[byte / 8] |= 0xff << (8 * (byte % 8));
                byte += 1;
            }
            masks[length].0[3] |= (length as u64) << 56;
            length += 1;
        }
        masks
    };

    #[inline(always)]
    fn new(text: &[u8], cell: Range<usize>) -> Key {
        let bytes: [u8; Key::BYTES] =
            text[cell.start..].first_chunk().copied().unwrap_or_else(|| Key::padded(&text[cell.clone()]));
        let (words, Key(masks)) = (bytes.as_chunks().0, &Key::MASKS[cell.len().min(Key::BYTES)]);
        let masked = |at: usize, ones: u64| (u64::from_le_bytes(words[at]) | ones) & masks[at];
        Key([masked(0, 0), masked(1, 0), masked(2, 0), masked(3, 0xff << 56)])
    }

    #[cold]
    fn padded(cell: &[u8]) -> [u8; Key::BYTES] {
        std::array::from_fn(|at| cell.get(at).copied().unwrap_or(0))
    }

    #[inline(always)]
    fn equals(&self, Key(other): &Key) -> bool {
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
/// How many slots a key may be in.
const PROBES: usize = 4;
const VACANT: u16 = u16::MAX;
const GROUP: usize = 64;

/// What is known of a group of cells.
struct Room {
    keys: [Key; GROUP],
    codes: [u32; GROUP],
    /// The places of those whose codes are wrong.
    misses: [u8; GROUP],
}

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
    /// A cache in front of `table`: from each mix of a key on, the numbers of short strings that may have that key.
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
        let slots = ((self.keys.len() + 1) * SLOTS_PER_KEY).max(block.rows().min(1024)).next_power_of_two();
        if self.recent.len() < slots {
            self.recent = vec![VACANT; slots];
        }
        let cells = block.cells(column)?;
        let (text, mut spans) = (cells.all_text(), cells.spans());
        let mut group = [Span::default(); GROUP];
        let mut room = Room { keys: [Key([0; 4]); GROUP], codes: [0; GROUP], misses: [0; GROUP] };
        loop {
            let size = group.iter_mut().zip(&mut spans).map(|(slot, span)| *slot = span).count();
            let missed = simd!(self.look_up(text.as_bytes(), &group[..size], &mut room));
            let Room { codes, misses, .. } = &mut room;
            for &at in &misses[..missed] {
                codes[usize::from(at)] = self.search(text, group[usize::from(at)]) as u32;
            }
            let counts = self.counts.as_mut_slice();
            codes[..size].iter().for_each(|&code| counts[code as usize] += 1);
            self.codes.extend_from_slice(&codes[..size]);
            if size < GROUP {
                return Ok(());
            }
        }
    }

    /// Finds the strings that are in their first slot, and lists the others. In short loops with no branch to
    /// mispredict, the cache misses of many cells overlap.
    #[inline(always)]
    fn look_up(&self, text: &[u8], spans: &[Span], room: &mut Room) -> usize {
        let (known, recent, mut missed) = (self.keys.as_slice(), self.recent.as_slice(), 0);
        let (keys, codes) = (&mut room.keys[..spans.len()], &mut room.codes[..spans.len()]);
        for (key, span) in keys.iter_mut().zip(spans) {
            *key = Key::new(text, span.range());
        }
        for (code, key) in codes.iter_mut().zip(&*keys) {
            *code = u32::from(recent[key.mix() & (recent.len() - 1)]);
        }
        for (at, (code, key)) in codes.iter().zip(&*keys).enumerate() {
            room.misses[missed % GROUP] = at as u8;
            missed += usize::from(!known.get(*code as usize).is_some_and(|known| known.equals(key)));
        }
        missed
    }

    fn search(&mut self, text: &str, span: Span) -> usize {
        let (key, cell) = (Key::new(text.as_bytes(), span.range()), &text[span.range()]);
        let (first, mask) = (key.mix(), self.recent.len() - 1);
        for slot in (first..first + if cell.len() < Key::BYTES { PROBES } else { 0 }).map(|slot| slot & mask) {
            match self.recent[slot] {
                VACANT => {
                    let code = self.intern(cell, &key);
                    self.recent[slot] = if code < KEYED_STRINGS { code as u16 } else { VACANT };
                    return code;
                }
                code if self.keys[usize::from(code)].equals(&key) => return code.into(),
                _ => {}
            }
        }
        self.intern(cell, &key)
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
