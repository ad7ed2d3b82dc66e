//! Aligned memory that is reused from one training step to the next.

use std::mem::take;
use std::ops::{Deref, DerefMut};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Floats in a cache line.
const LINE: usize = 16;
/// Smaller allocations are served well enough by the allocator.
const SMALLEST_POOLED: usize = 1 << 14;

static SPARE: Mutex<Vec<Vec<f32>>> = Mutex::new(Vec::new());

fn spare() -> MutexGuard<'static, Vec<Vec<f32>>> {
    SPARE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Asks for huge pages under a vector's whole capacity. They take fewer faults to fill, and less of the TLB to read.
pub fn prefer_huge_pages<T>(vector: &Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    if vector.capacity() * size_of::<T>() >= HUGE_PAGE {
        #[cfg(target_os = "linux")]
        // SAFETY: every page in the range holds part of the vector, and this advice changes no contents. A refusal
        // does no harm.
        unsafe {
            // Whole pages leave the allocator's mapping in one piece, so that it can still grow and join its neighbours.
            let before = vector.as_ptr().addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let start = vector.as_ptr().wrapping_byte_sub(before);
            libc::madvise(start as *mut _, before + vector.capacity() * size_of::<T>(), libc::MADV_HUGEPAGE);
        }
    }
}

/// Without huge pages, Winograd's 36 planes at a time would overflow the TLB.
fn fresh(len: usize) -> Vec<f32> {
    let storage = vec![0.0; len];
    prefer_huge_pages(&storage);
    storage
}

/// Floats that start on a cache line. A large buffer returns to a pool when dropped, because fresh pages from the
/// operating system cost more than most of the kernels that fill them.
#[derive(Debug)]
pub struct Buffer {
    storage: Vec<f32>,
    start: usize,
    len: usize,
}

impl Buffer {
    /// The alignment of every buffer, in bytes.
    pub const ALIGNMENT: usize = LINE * size_of::<f32>();

    /// A buffer that holds whatever its last user left.
    pub fn stale(len: usize) -> Self {
        let needed = len + LINE;
        let storage = Self::reuse(needed).unwrap_or_else(|| fresh(needed));
        let start = storage.as_ptr().align_offset(Self::ALIGNMENT);
        Self { storage, start, len }
    }

    pub fn zeros(len: usize) -> Self {
        let mut buffer = Self::stale(len);
        buffer.fill(0.0);
        buffer
    }

    /// Hands the pooled memory back to the system.
    pub fn release_pool() {
        spare().clear();
    }

    fn reuse(needed: usize) -> Option<Vec<f32>> {
        if needed < SMALLEST_POOLED {
            return None;
        }
        let mut spare = spare();
        // Among equals the latest is taken, as it may still be in cache.
        let fits = spare.iter().enumerate().rev().filter(|(_, old)| (needed..=2 * needed).contains(&old.len()));
        if let Some((index, _)) = fits.min_by_key(|(_, old)| old.len()) {
            return Some(spare.remove(index));
        }
        // The new buffer will serve for a slightly smaller one, so growing requests leave no trail.
        if let Some(index) = spare.iter().position(|old| (needed / 5 * 3..needed).contains(&old.len())) {
            spare.remove(index);
        }
        None
    }
}

impl From<&[f32]> for Buffer {
    fn from(values: &[f32]) -> Self {
        let mut buffer = Self::stale(values.len());
        buffer.copy_from_slice(values);
        buffer
    }
}

impl Clone for Buffer {
    fn clone(&self) -> Self {
        Self::from(&self[..])
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        if self.storage.len() >= SMALLEST_POOLED {
            spare().push(take(&mut self.storage));
        }
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.storage[self.start..][..self.len]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.storage[self.start..][..self.len]
    }
}
