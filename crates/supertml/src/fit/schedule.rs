//! How long a fine-tune runs, on which batches, and at what rate.

use std::f64::consts::PI;
use std::ops::Range;

use serde::Serialize;
use supertml_nets::Graph;

use crate::error::require;
use crate::{Result, Settings};

/// Tables under this many rows get more epochs and smaller batches, to have enough steps.
const SMALL: usize = 2000;
/// The default batch shrinks to keep its activations within this; a chosen one is refused past the limit.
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
}

impl Schedule {
    pub fn new(settings: &Settings, graph: &Graph, rows: usize, notify: &dyn Fn(String)) -> Result<Self> {
        if settings.batch_size == Some(1) {
            notify("Batches hold 2 rows, not 1, since batch norm learns nothing from rows that come alone.".into());
        }
        let (epochs, batch) = if rows < SMALL { (15, 16) } else { (10, 32) };
        let bytes = graph.training_bytes();
        let batch = settings.batch_size.unwrap_or(batch.min(USUAL_BYTES / bytes)).max(2).min(rows);
        let most = MOST_BYTES / bytes;
        require!(
            batch <= most,
            "--batch-size {batch} would need over {} GB at this --size; use {most} or less",
            MOST_BYTES >> 30
        );
        let peak = settings.learning_rate.unwrap_or(if settings.stages.is_some() { 1e-3 } else { 5e-4 });
        Ok(Self {
            epochs: settings.epochs.unwrap_or(epochs),
            steps: rows.div_ceil(batch).min(rows / 2).max(1),
            peak,
            rows,
        })
    }

    /// Batches are as equal as can be, so that no remnant of a row or two upsets the batch norms.
    pub fn batch(&self, step: usize) -> Range<usize> {
        step * self.rows / self.steps..(step + 1) * self.rows / self.steps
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
