//! A frame as the trees read it.

use std::cmp::Reverse;

use foldhash::HashMap;
use rayon::prelude::*;
use supertml_score::{Fold, Scores, Truth};
use supertml_table::{Frame, Values, words};

use crate::{Binned, Importance};

/// Free text becomes a yes-or-no column for each of this many common words.
const WORDS: usize = 64;
/// The common words are found in this many rows at most.
const SAMPLE: usize = 20_000;

pub struct Columns {
    binned: Vec<Binned>,
    /// The feature that each binned column comes from.
    owners: Vec<usize>,
    features: usize,
}

impl Columns {
    pub fn of(frame: &Frame) -> Self {
        let binned = frame.columns.par_iter().enumerate().flat_map_iter(|(feature, values)| {
            let binned = match values {
                Values::Numbers(values) => vec![Binned::numbers(values)],
                Values::Categories { codes, .. } => vec![Binned::categories(codes)],
                Values::Text(texts) => common_words(texts),
            };
            binned.into_iter().map(move |binned| (binned, feature))
        });
        let (binned, owners) = binned.unzip();
        Self { binned, owners, features: frame.columns.len() }
    }

    /// What the trees gain from each feature, in `rows` alone.
    pub fn importance(&self, truth: &Truth, weights: Option<&[f64]>, rows: &[u32], seed: u64) -> Vec<Importance> {
        let mut features = vec![Importance::default(); self.features];
        for (column, &owner) in
            crate::importance(&self.binned, truth, weights, rows, seed).into_iter().zip(&self.owners)
        {
            features[owner] = Importance { gain: features[owner].gain + column.gain, ..column };
        }
        features
    }

    /// What trees that learn from a fold's `fit` rows predict for its `check` rows.
    pub fn baseline(&self, truth: &Truth, weights: Option<&[f64]>, fold: &Fold, seed: u64) -> Scores {
        crate::baseline(&self.binned, truth, weights, fold, seed)
    }

    /// The features that alone nearly give the target away.
    pub fn giveaways(&self, truth: &Truth, seed: u64) -> Vec<usize> {
        let mut features: Vec<usize> =
            crate::giveaway(&self.binned, truth, seed).iter().map(|&at| self.owners[at]).collect();
        features.dedup();
        features
    }
}

fn common_words(texts: &[Option<Box<str>>]) -> Vec<Binned> {
    let mut counts = HashMap::<String, usize>::default();
    for text in texts.iter().step_by(texts.len() / SAMPLE + 1).flatten() {
        words(text).for_each(|word| *counts.entry(word).or_default() += 1);
    }
    let mut ranked: Vec<_> = counts.into_iter().map(|(word, count)| (Reverse(count), word)).collect();
    ranked.sort_unstable();
    let places: HashMap<String, usize> = ranked.into_iter().map(|(_, word)| word).zip(0..WORDS).collect();
    let mut columns = vec![Binned { bins: vec![0; texts.len()], ordered: true, tops: Vec::new() }; places.len()];
    for (row, text) in texts.iter().enumerate() {
        let found = text.iter().flat_map(|text| words(text)).filter_map(|word| places.get(&word));
        found.for_each(|&place| columns[place].bins[row] = 1);
    }
    columns
}
