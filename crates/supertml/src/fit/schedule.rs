//! How long a fine-tune runs, on which batches, and at what rate.

use std::f64::consts::PI;
use std::ops::Range;

use serde::Serialize;
use supertml_nets::Graph;

use crate::error::require;
use crate::{Result, Settings};

/// A batch is cut into parts whose activations take no more than the first, if it can be. Past the second it is refused.
const USUAL_BYTES: usize = 4 << 30;
const MOST_BYTES: usize = 64 << 30;
/// The share of the run over which the rate rises.
const WARM_UP: f64 = 0.2;

#[derive(Serialize)]
pub(super) struct Schedule {
    pub epochs: usize,
    /// Steps in an epoch.
    pub steps: usize,
    pub peak: f32,
    rows: usize,
    /// The most rows that should go through the network at once.
    part: usize,
}

impl Schedule {
    pub fn new(settings: &Settings, graph: &Graph, rows: usize) -> Result<Self> {
        // Small tables get more epochs and smaller batches, to have enough steps.
        let (epochs, batch) = match rows {
            ..500 => (30, 16),
            500..2000 => (15, 16),
            _ => (10, 32),
        };
        let (bytes, batch) = (graph.training_bytes(), settings.batch_size.unwrap_or(batch).max(2));
        require!(2 * bytes <= MOST_BYTES, "two rows would need over {} GB; choose a smaller --size", MOST_BYTES >> 30);
        let peak = settings.learning_rate.unwrap_or(if settings.stages.is_some() { 1e-3 } else { 5e-4 });
        Ok(Self {
            epochs: settings.epochs.unwrap_or(epochs),
            steps: rows.div_ceil(batch).min(rows / 2).max(1),
            peak,
            rows,
            part: (USUAL_BYTES / bytes).max(1),
        })
    }

    /// Batches are as equal as can be, so that no remnant of a row or two upsets the batch norms.
    pub fn batch(&self, step: usize) -> Range<usize> {
        step * self.rows / self.steps..(step + 1) * self.rows / self.steps
    }

    /// The parts of a batch, whose gradients add up to one step. Batch norm needs two rows in each.
    pub fn parts<'a>(&self, batch: &'a [u32]) -> impl Iterator<Item = &'a [u32]> + use<'a> {
        let parts = batch.len().div_ceil(self.part).min(batch.len() / 2).max(1);
        (0..parts).map(move |part| &batch[part * batch.len() / parts..(part + 1) * batch.len() / parts])
    }

    /// The share of the run that is done in the middle of a step.
    pub fn done(&self, epoch: usize, step: usize) -> f64 {
        (epoch as f64 + (step as f64 + 0.5) / self.steps as f64) / self.epochs as f64
    }

    /// One cycle: a straight rise, then half a cosine down to zero.
    pub fn rate(&self, done: f64) -> f32 {
        let fall = (1.0 + (PI * (done - WARM_UP) / (1.0 - WARM_UP)).cos()) / 2.0;
        self.peak * if done < WARM_UP { done / WARM_UP } else { fall } as f32
    }
}

#[cfg(test)]
mod tests {
    use supertml_nets::Architecture;

    use super::*;

    #[test]
    fn a_batch_too_large_for_memory_is_cut_into_parts_of_two_rows_or_more() {
        let batch: Vec<u32> = (0..33).collect();
        for (backbone, side, whole) in
            [("resnet18", 224, true), ("senet154", 224, false), ("nasnetalarge", 1000, false)]
        {
            let graph = Architecture { backbone: backbone.into(), stages: None }.graph(side, 1, 2).unwrap();
            let parts: Vec<_> = Schedule::new(&Settings::default(), &graph, 5000).unwrap().parts(&batch).collect();
            assert_eq!((parts.len() == 1, &parts.concat()), (whole, &batch));
            let most = (USUAL_BYTES / graph.training_bytes()).max(3);
            assert!(parts.iter().all(|part| (2..=most).contains(&part.len())), "{backbone}");
        }
    }
}
