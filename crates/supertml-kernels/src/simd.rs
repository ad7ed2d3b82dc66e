//! Compiles plain loops for the widest vectors that the CPU has.

/// Evaluates a block that is compiled once per instruction set. Functions that it calls gain from this only when
/// they are marked `#[inline(always)]`.
#[macro_export]
macro_rules! simd {
    ($($body:tt)*) => {
        $crate::vectorised(#[inline(always)] || { $($body)* })
    };
}

/// The function behind [`simd!`].
#[inline(always)]
pub fn vectorised<T>(work: impl FnOnce() -> T) -> T {
    pulp::Arch::new().dispatch(work)
}

#[inline(always)]
pub(crate) fn add_into(sums: &mut [f32], values: &[f32]) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value;
    }
}

/// ReLU that lets NaN through, so that a diverging run is noticed.
#[inline(always)]
pub(crate) fn at_least(value: f32, floor: f32) -> f32 {
    if value < floor { floor } else { value }
}

/// The floor that makes [`at_least`] a ReLU, or nothing at all.
pub(crate) fn floor(relu: bool) -> f32 {
    if relu { 0.0 } else { f32::NEG_INFINITY }
}
