//! The five linear maps of Winograd's F(4x4, 3x3), at the points 0, ±1, ±2 and infinity (Lavin and Gray, 2015).

use std::array::from_fn;
use std::marker::PhantomData;
use std::mem::MaybeUninit;

use pulp::Simd;

/// A map from `I` values to `O`, applied down the columns and then along the rows of a square.
pub(super) trait Transform<const I: usize, const O: usize> {
    fn line<S: Simd>(simd: S, values: [S::f32s; I]) -> [S::f32s; O];
}

/// `factor * a + b`.
#[inline(always)]
fn scaled_add<S: Simd>(simd: S, factor: f32, a: S::f32s, b: S::f32s) -> S::f32s {
    simd.mul_add_e_f32s(simd.splat_f32s(factor), a, b)
}

#[inline(always)]
fn scaled<S: Simd>(simd: S, factor: f32, a: S::f32s) -> S::f32s {
    simd.mul_f32s(simd.splat_f32s(factor), a)
}

#[inline(always)]
fn sum_and_difference<S: Simd>(simd: S, a: S::f32s, b: S::f32s) -> (S::f32s, S::f32s) {
    (simd.add_f32s(a, b), simd.sub_f32s(a, b))
}

/// Bᵀ: six inputs to the six points.
pub(super) struct SpreadInput;

impl Transform<6, 6> for SpreadInput {
    #[inline(always)]
    fn line<S: Simd>(s: S, [d0, d1, d2, d3, d4, d5]: [S::f32s; 6]) -> [S::f32s; 6] {
        let (p1, p2) = sum_and_difference(s, scaled_add(s, -4.0, d2, d4), scaled_add(s, -4.0, d1, d3));
        let (even, odd) = (s.sub_f32s(d4, d2), s.sub_f32s(d3, d1));
        let p0 = scaled_add(s, 4.0, d0, scaled_add(s, -5.0, d2, d4));
        let p5 = scaled_add(s, 4.0, d1, scaled_add(s, -5.0, d3, d5));
        [p0, p1, p2, scaled_add(s, 2.0, odd, even), scaled_add(s, -2.0, odd, even), p5]
    }
}

/// Aᵀ: the six points to four outputs.
pub(super) struct CollectOutput;

impl Transform<6, 4> for CollectOutput {
    #[inline(always)]
    fn line<S: Simd>(s: S, [p0, p1, p2, p3, p4, p5]: [S::f32s; 6]) -> [S::f32s; 4] {
        let ((near_sum, near), (far_sum, far)) = (sum_and_difference(s, p1, p2), sum_and_difference(s, p3, p4));
        [
            s.add_f32s(p0, s.add_f32s(near_sum, far_sum)),
            scaled_add(s, 2.0, far, near),
            scaled_add(s, 4.0, far_sum, near_sum),
            s.add_f32s(scaled_add(s, 8.0, far, near), p5),
        ]
    }
}

/// A: the gradients of four outputs to the six points.
pub(super) struct SpreadOutput;

impl Transform<4, 6> for SpreadOutput {
    #[inline(always)]
    fn line<S: Simd>(s: S, [y0, y1, y2, y3]: [S::f32s; 4]) -> [S::f32s; 6] {
        let (p1, p2) = sum_and_difference(s, s.add_f32s(y0, y2), s.add_f32s(y1, y3));
        let (even, odd) = (scaled_add(s, 4.0, y2, y0), scaled_add(s, 4.0, y3, y1));
        [y0, p1, p2, scaled_add(s, 2.0, odd, even), scaled_add(s, -2.0, odd, even), y3]
    }
}

/// G: three taps to the six points.
pub(super) struct SpreadFilter;

impl Transform<3, 6> for SpreadFilter {
    #[inline(always)]
    fn line<S: Simd>(s: S, [g0, g1, g2]: [S::f32s; 3]) -> [S::f32s; 6] {
        let (p1, p2) = sum_and_difference(s, scaled(s, -1.0 / 6.0, s.add_f32s(g0, g2)), scaled(s, -1.0 / 6.0, g1));
        let even = scaled_add(s, 1.0 / 24.0, g0, scaled(s, 1.0 / 6.0, g2));
        let (p3, p4) = sum_and_difference(s, even, scaled(s, 1.0 / 12.0, g1));
        [scaled(s, 0.25, g0), p1, p2, p3, p4, g2]
    }
}

/// Gᵀ: the six points to the gradients of three taps.
pub(super) struct CollectFilter;

impl Transform<6, 3> for CollectFilter {
    #[inline(always)]
    fn line<S: Simd>(s: S, [p0, p1, p2, p3, p4, p5]: [S::f32s; 6]) -> [S::f32s; 3] {
        let ((near_sum, near), (far_sum, far)) = (sum_and_difference(s, p1, p2), sum_and_difference(s, p3, p4));
        [
            scaled_add(s, 0.25, p0, scaled_add(s, 1.0 / 24.0, far_sum, scaled(s, -1.0 / 6.0, near_sum))),
            scaled_add(s, 1.0 / 12.0, far, scaled(s, -1.0 / 6.0, near)),
            scaled_add(s, 1.0 / 6.0, s.sub_f32s(far_sum, near_sum), p5),
        ]
    }
}

/// Floats in the widest vector. Runs given to [`square`] are a multiple of this long.
pub(super) const LANES: usize = 16;

/// Squares that are transformed together.
const RUN: usize = 64;

#[repr(align(64))]
struct Run(#[expect(dead_code, reason = "reached through pointers")] [f32; RUN]);

/// Transforms `len` lines at once, in loops of constant length that the compiler unrolls. The contract is that of
/// [`square`].
#[inline(always)]
unsafe fn lines<S: Simd, T: Transform<I, O>, const I: usize, const O: usize>(
    simd: S,
    from: [*const f32; I],
    to: [*mut f32; O],
    len: usize,
) {
    let mut at = 0;
    while at < len {
        let mut line = [simd.splat_f32s(0.0); I];
        for index in 0..I {
            // SAFETY: a whole vector from `at` lies within `len`.
            line[index] = unsafe { from[index].add(at).cast::<S::f32s>().read_unaligned() };
        }
        let line = T::line(simd, line);
        for index in 0..O {
            // SAFETY: as above.
            unsafe { to[index].add(at).cast::<S::f32s>().write_unaligned(line[index]) };
        }
        at += size_of::<S::f32s>() / size_of::<f32>();
    }
}

/// Transforms `len` squares at once: entry (row, column) of square `k` is `from[row][column][k]`.
///
/// # Safety
/// `len` is a multiple of [`LANES`]. Every `from` pointer may be read, and every `to` pointer written, for `len`
/// floats, and no other thread touches the latter.
#[inline(always)]
pub(super) unsafe fn square<T: Transform<I, O>, const I: usize, const O: usize>(
    from: &[[*const f32; I]; I],
    to: &[[*mut f32; O]; O],
    len: usize,
) {
    struct Job<'a, T, const I: usize, const O: usize> {
        from: &'a [[*const f32; I]; I],
        to: &'a [[*mut f32; O]; O],
        len: usize,
        transform: PhantomData<T>,
    }

    impl<T: Transform<I, O>, const I: usize, const O: usize> pulp::WithSimd for Job<'_, T, I, O> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) {
            // Line by line over a run of squares, so that few streams of memory are open at once.
            let mut half = MaybeUninit::<[[Run; I]; O]>::uninit();
            let half = half.as_mut_ptr().cast::<Run>();
            let at = |row: usize, column: usize| half.wrapping_add(row * I + column).cast::<f32>();
            for start in (0..self.len).step_by(RUN) {
                let len = RUN.min(self.len - start);
                for column in 0..I {
                    let from = from_fn(|row| self.from[row][column].wrapping_add(start));
                    // SAFETY: the run lies within the caller's, and `half` has room for it.
                    unsafe { lines::<S, T, I, O>(simd, from, from_fn(|row| at(row, column)), len) };
                }
                for row in 0..O {
                    let to = from_fn(|column| self.to[row][column].wrapping_add(start));
                    // SAFETY: as above, and the loop above wrote what this one reads.
                    unsafe { lines::<S, T, I, O>(simd, from_fn(|column| at(row, column).cast_const()), to, len) };
                }
            }
        }
    }

    pulp::Arch::new().dispatch(Job::<T, I, O> { from, to, len, transform: PhantomData });
}
