//! Convolution in which each channel has a filter of its own.

use rayon::prelude::*;

use super::{Finish, sum_runs};
use crate::timer::{Kind, Span};
use crate::{Buffer, Geometry, simd};

#[inline(always)]
fn add_products(sums: &mut [f32], left: &[f32], right: &[f32]) {
    for ((sum, left), right) in sums.iter_mut().zip(left).zip(right) {
        *sum += left * right;
    }
}

/// Runs `step` for every tap of every output pixel, giving each image a zeroed run of `len` values to add to.
/// `step` gets that run, then the image, the output pixel's offset, the tap's offset and the input pixel's offset.
#[inline(always)]
fn accumulate(geometry: Geometry, len: usize, step: impl Fn(&mut [f32], [usize; 4]) + Sync) -> Buffer {
    let channels = geometry.input.channels;
    let mut out = Buffer::stale(geometry.input.images * len);
    out.par_chunks_mut(len).enumerate().for_each(|(image, out)| {
        let _span = Span::new(Kind::Depthwise);
        out.fill(0.0);
        simd! {
            for pixel in 0..geometry.output.area() {
                for (tap, under) in geometry.taps(pixel) {
                    step(out, [image, pixel * channels, tap * channels, under]);
                }
            }
        }
    });
    out
}

pub(super) fn forward(geometry: Geometry, x: &[f32], weights: &[f32], finish: Finish) -> Buffer {
    let ((x_len, y_len), channels) = (geometry.image_values(), geometry.input.channels);
    let mut y = accumulate(geometry, y_len, |y, [image, pixel, tap, under]| {
        add_products(&mut y[pixel..][..channels], &x[image * x_len + under..], &weights[tap..]);
    });
    y.par_chunks_mut(y_len).enumerate().for_each(|(image, y)| simd!(finish.apply(y, image * y_len)));
    y
}

pub(super) fn input_gradient(geometry: Geometry, dy: &[f32], weights: &[f32]) -> Buffer {
    let ((x_len, y_len), channels) = (geometry.image_values(), geometry.input.channels);
    accumulate(geometry, x_len, |dx, [image, pixel, tap, under]| {
        add_products(&mut dx[under..][..channels], &dy[image * y_len + pixel..], &weights[tap..]);
    })
}

pub(super) fn weight_gradient(geometry: Geometry, x: &[f32], dy: &[f32]) -> Buffer {
    let ((x_len, y_len), channels) = (geometry.image_values(), geometry.input.channels);
    let len = geometry.window.taps() * channels;
    let per_image = accumulate(geometry, len, |dw, [image, pixel, tap, under]| {
        add_products(&mut dw[tap..][..channels], &x[image * x_len + under..], &dy[image * y_len + pixel..]);
    });
    sum_runs(&per_image, len)
}
