//! Maximum and average pooling. Padding takes no part in either.

use rayon::prelude::*;

use crate::timer::{Kind, Span};
use crate::{Buffer, Geometry, simd};

/// The largest value under each window and, if `winners` are wanted for the gradient, the tap that held it.
pub fn max(geometry: Geometry, x: &[f32], winners: bool) -> (Buffer, Vec<u8>) {
    assert!(geometry.window.taps() <= 256);
    let ((x_len, y_len), channels) = (geometry.image_values(), geometry.input.channels);
    let mut y = Buffer::stale(geometry.output.values());
    let mut taps = vec![0; if winners { y.len() } else { geometry.input.images }];
    let share = taps.len() / geometry.input.images;
    y.par_chunks_mut(y_len).zip(taps.par_chunks_mut(share)).zip(x.par_chunks(x_len)).for_each(|((y, taps), x)| {
        let _span = Span::new(Kind::Pooling);
        // As wide as a float, so that both are chosen by one vector mask.
        let mut leaders = vec![0_u32; channels];
        simd! {
            for (pixel, y) in y.chunks_exact_mut(channels).enumerate() {
                y.fill(f32::NEG_INFINITY);
                for (tap, under) in geometry.taps(pixel) {
                    challenge(y, &mut leaders, &x[under..], tap as u32);
                }
                if winners {
                    taps[pixel * channels..].iter_mut().zip(&leaders).for_each(|(tap, &leader)| *tap = leader as u8);
                }
            }
        }
    });
    (y, taps)
}

#[inline(always)]
fn challenge(best: &mut [f32], leaders: &mut [u32], x: &[f32], tap: u32) {
    for ((best, leader), &x) in best.iter_mut().zip(leaders).zip(x) {
        let wins = 0_u32.wrapping_sub(u32::from(x > *best));
        *leader = (tap & wins) | (*leader & !wins);
        *best = f32::from_bits((x.to_bits() & wins) | (best.to_bits() & !wins));
    }
}

/// Gives each image a zeroed run of `len` values, and calls `visit` with it, the image and each output pixel.
#[inline(always)]
fn each_window(geometry: Geometry, len: usize, visit: impl Fn(&mut [f32], usize, usize) + Sync) -> Buffer {
    let mut out = Buffer::stale(geometry.input.images * len);
    out.par_chunks_mut(len).enumerate().for_each(|(image, out)| {
        let _span = Span::new(Kind::Pooling);
        out.fill(0.0);
        simd! {
            for pixel in 0..geometry.output.area() {
                visit(out, image, pixel);
            }
        }
    });
    out
}

pub fn max_gradient(geometry: Geometry, dy: &[f32], winners: &[u8]) -> Buffer {
    let ((x_len, y_len), channels) = (geometry.image_values(), geometry.input.channels);
    each_window(
        geometry,
        x_len,
        #[inline(always)]
        |dx, image, pixel| {
            let at = image * y_len + pixel * channels;
            for (tap, under) in geometry.taps(pixel) {
                for ((dx, dy), &winner) in dx[under..][..channels].iter_mut().zip(&dy[at..]).zip(&winners[at..]) {
                    *dx +=
                        f32::from_bits(dy.to_bits() & 0_u32.wrapping_sub(u32::from(u32::from(winner) == tap as u32)));
                }
            }
        },
    )
}

#[inline(always)]
fn add_share(sums: &mut [f32], values: &[f32], share: f32) {
    for (sum, value) in sums.iter_mut().zip(values) {
        *sum += value * share;
    }
}

pub fn average(geometry: Geometry, x: &[f32]) -> Buffer {
    let ((x_len, y_len), channels) = (geometry.image_values(), geometry.input.channels);
    each_window(
        geometry,
        y_len,
        #[inline(always)]
        |y, image, pixel| {
            let share = (geometry.taps(pixel).count() as f32).recip();
            for (_, under) in geometry.taps(pixel) {
                add_share(&mut y[pixel * channels..][..channels], &x[image * x_len + under..], share);
            }
        },
    )
}

pub fn average_gradient(geometry: Geometry, dy: &[f32]) -> Buffer {
    let ((x_len, y_len), channels) = (geometry.image_values(), geometry.input.channels);
    each_window(
        geometry,
        x_len,
        #[inline(always)]
        |dx, image, pixel| {
            let share = (geometry.taps(pixel).count() as f32).recip();
            for (_, under) in geometry.taps(pixel) {
                add_share(&mut dx[under..][..channels], &dy[image * y_len + pixel * channels..], share);
            }
        },
    )
}
