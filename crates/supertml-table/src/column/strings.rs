//! A column of strings, each distinct one stored once.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use rayon::prelude::*;

use crate::cell::missing::{MissingTokens, is_always_missing, is_na};
use crate::cell::spelling::tidy;
use crate::error::Checked;
use crate::frame::Values;
use crate::source::block::Block;

pub struct Strings {
    /// For each row, the number of its string, in order of first appearance.
    pub codes: Vec<u32>,
    text: String,
    /// String `n` runs from `bounds[n]` to `bounds[n + 1]`.
    bounds: Vec<usize>,
    /// Each string's number and its hash, kept so that growing the table touches no text.
    table: HashTable<(u32, u32)>,
    hasher: RandomState,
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
        Strings {
            codes: Vec::new(),
            text: String::new(),
            bounds: vec![0],
            table: HashTable::new(),
            hasher: RandomState::default(),
            limit,
        }
    }

    pub fn distinct(&self) -> usize {
        self.bounds.len() - 1
    }

    pub fn is_over_limit(&self) -> bool {
        self.distinct() > self.limit
    }

    pub fn get(&self, code: usize) -> &str {
        &self.text[self.bounds[code]..self.bounds[code + 1]]
    }

    /// The distinct strings, trimmed, in the order of their numbers.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.distinct()).map(|code| self.get(code).trim())
    }

    /// How many rows hold each string.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.distinct()];
        self.codes.iter().for_each(|&code| counts[code as usize] += 1);
        counts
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
        if !self.is_over_limit() {
            self.codes.reserve(block.rows());
            for text in block.cells(column)?.texts() {
                let code = self.intern(text);
                self.codes.push(code);
            }
        }
        Ok(())
    }

    #[inline]
    fn intern(&mut self, text: &str) -> u32 {
        let hash = self.hasher.hash_one(text.as_bytes()) as u32;
        // The table takes its buckets from the low bits and its tags from the high ones.
        let spread = |hash: u32| u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let is_same = |&(code, other): &(u32, u32)| {
            other == hash
                && &self.text.as_bytes()[self.bounds[code as usize]..self.bounds[code as usize + 1]] == text.as_bytes()
        };
        if let Some(&(code, _)) = self.table.find(spread(hash), is_same) {
            return code;
        }
        let code = self.distinct() as u32;
        self.text.push_str(text);
        self.bounds.push(self.text.len());
        self.table.insert_unique(spread(hash), (code, hash), |&(_, hash)| spread(hash));
        code
    }
}
