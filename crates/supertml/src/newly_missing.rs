//! Counts the values that are missing where training had none missing. The reader counts unseen categories.

use supertml_table::Frame;

use crate::Model;
use crate::wording::{count, quote};

pub(crate) struct NewlyMissing<'a> {
    model: &'a Model,
    /// Per feature.
    counts: Vec<usize>,
}

impl<'a> NewlyMissing<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, counts: vec![0; model.schema.features().len()] }
    }

    pub fn add(&mut self, frame: &Frame) {
        for ((count, values), &had_missing) in
            self.counts.iter_mut().zip(&frame.columns).zip(&self.model.facts.had_missing)
        {
            *count += if had_missing { 0 } else { values.missing() };
        }
    }

    pub fn notices(&self) -> Vec<String> {
        let counts = self.model.schema.features().iter().zip(&self.counts).filter(|&(_, &count)| count > 0);
        let notices = counts.map(|(feature, &cells)| {
            format!("Column {} has {}, and training had none.", quote(&feature.column), count(cells, "missing cell"))
        });
        let mut notices: Vec<String> = notices.collect();
        // The parts of one date would each say the same.
        notices.dedup();
        notices
    }
}
