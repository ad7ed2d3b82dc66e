//! Works on items in parallel, while they pass through each shared stage one at a time and in order.
//! The result is that of a plain loop, whatever the number of threads.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::{Checked, Fault, fail};

/// Items are fetched one at a time, so more threads than this would only wait.
const MOST_THREADS: usize = 16;

/// A state that every item must visit. Each stage has cache lines of its own.
#[repr(align(128))]
pub struct Stage<T> {
    next_item: AtomicUsize,
    state: Mutex<T>,
}

impl<T> Stage<T> {
    pub fn new(state: T) -> Stage<T> {
        Stage { next_item: AtomicUsize::new(0), state: Mutex::new(state) }
    }
}

/// An item's place in the order.
pub struct Turn<'a> {
    item: usize,
    first_failed: &'a AtomicUsize,
    has_passed: bool,
}

impl Turn<'_> {
    /// Does `work` once all earlier items have been through the stage.
    pub fn at<T, R>(&self, stage: &Stage<T>, work: impl FnOnce(&mut T) -> Checked<R>) -> Checked<R> {
        // A wait lasts microseconds, which is less than it takes to wake a sleeping thread.
        while stage.next_item.load(Acquire) != self.item {
            if self.first_failed.load(Relaxed) < self.item {
                fail!("an earlier part of it cannot be read");
            }
            std::thread::yield_now();
        }
        let result = work(&mut lock(&stage.state))?;
        stage.next_item.store(self.item + 1, Release);
        Ok(result)
    }
}

/// After an error or a panic, later items stop waiting.
impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if !self.has_passed {
            self.first_failed.fetch_min(self.item, Relaxed);
        }
    }
}

/// Calls `work` on each item, and returns the error of the first that fails. `work` must not use rayon, or a thread
/// could take on a later item and wait for itself.
pub fn run<I: Iterator + Send>(items: I, work: impl Fn(I::Item, &Turn) -> Checked<()> + Sync) -> Checked<()> {
    let (items, first_failed) = (Mutex::new(items.enumerate()), AtomicUsize::new(usize::MAX));
    let faults: Mutex<Vec<(usize, Fault)>> = Mutex::default();
    let work_through = |on_item: &dyn Fn(usize)| {
        while first_failed.load(Relaxed) == usize::MAX {
            let Some((item, value)) = items.lock().ok().and_then(|mut items| items.next()) else { break };
            let mut turn = Turn { item, first_failed: &first_failed, has_passed: false };
            on_item(item);
            match work(value, &turn) {
                Ok(()) => turn.has_passed = true,
                Err(fault) => lock(&faults).push((item, fault)),
            }
        }
    };
    rayon::in_place_scope(|scope| {
        // A single item wakes no other thread.
        work_through(&|item| {
            if item == 1 {
                (1..rayon::current_num_threads().min(MOST_THREADS))
                    .for_each(|_| scope.spawn(|_| work_through(&|_| ())));
            }
        });
    });
    let first = lock(&faults).drain(..).min_by_key(|(item, _)| *item);
    first.map_or(Ok(()), |(_, fault)| Err(fault))
}

pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn stages_see_items_in_order_up_to_the_first_error() {
        let stages = [(); 3].map(|()| Stage::new(Vec::new()));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
        let work = |item: usize, turn: &Turn| {
            if item > 100 {
                fail!("early in a later item");
            }
            std::thread::sleep(std::time::Duration::from_micros(item as u64 % 3 * 50));
            for stage in &stages {
                turn.at(stage, |seen| {
                    seen.push(item);
                    Ok(())
                })?;
            }
            if item == 100 {
                fail!("late in the first item");
            }
            Ok(())
        };
        assert_eq!(pool.install(|| run(0.., work)).unwrap_err().0, "late in the first item");
        stages.iter().for_each(|stage| assert_eq!(*lock(&stage.state), Vec::from_iter(0..=100)));
    }
}
