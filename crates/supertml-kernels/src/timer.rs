//! Opt-in time by kind of operation, summed over threads.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::time::{Duration, Instant};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Products,
    Transforms,
    Patches,
    Grouped,
    Norm,
    Elementwise,
    Pooling,
    Optimiser,
}

const NAMES: [&str; 8] = [
    "matrix products",
    "Winograd transforms",
    "patches",
    "grouped",
    "batch norm",
    "elementwise",
    "pooling",
    "optimiser",
];

static RUNNING: AtomicBool = AtomicBool::new(false);
static NANOSECONDS: [AtomicU64; NAMES.len()] = [const { AtomicU64::new(0) }; NAMES.len()];
static OPERATIONS: AtomicU64 = AtomicU64::new(0);

/// What the kernels did between [`start`] and [`stop`].
#[derive(Debug)]
pub struct Profile {
    pub times: Vec<(&'static str, Duration)>,
    /// Floating-point operations in matrix products.
    pub operations: u64,
}

pub fn start() {
    RUNNING.store(true, Relaxed);
}

pub fn stop() -> Profile {
    RUNNING.store(false, Relaxed);
    let times = NANOSECONDS.iter().map(|total| Duration::from_nanos(total.swap(0, Relaxed)));
    Profile { times: NAMES.into_iter().zip(times).collect(), operations: OPERATIONS.swap(0, Relaxed) }
}

/// Adds its lifetime to a kind's total.
pub(crate) struct Span(Kind, Option<Instant>);

impl Span {
    pub(crate) fn new(kind: Kind) -> Self {
        Self(kind, RUNNING.load(Relaxed).then(Instant::now))
    }

    pub(crate) fn count(&self, operations: usize) {
        if self.1.is_some() {
            OPERATIONS.fetch_add(operations as u64, Relaxed);
        }
    }
}

impl Drop for Span {
    fn drop(&mut self) {
        if let Some(start) = self.1 {
            NANOSECONDS[self.0 as usize].fetch_add(start.elapsed().as_nanos() as u64, Relaxed);
        }
    }
}
