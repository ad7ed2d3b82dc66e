//! Where a network's branches meet: weighted sums, and channels side by side.

use rayon::prelude::*;

use crate::activation::PIECE;
use crate::simd::{at_least, floor};
use crate::timer::{Kind, Span};
use crate::{Buffer, Dims, simd};

/// `x` times a gain for each image and channel, plus `addend`, and then perhaps ReLU.
pub fn gate(dims: Dims, x: &[f32], gains: &[f32], addend: Option<&[f32]>, relu: bool) -> Buffer {
    let (channels, len, floor) = (dims.channels, dims.area() * dims.channels, floor(relu));
    let (mut y, zeros, piece) = (Buffer::stale(x.len()), vec![0.0; channels], PIECE.next_multiple_of(channels));
    y.par_chunks_mut(len).zip(gains.par_chunks(channels)).enumerate().for_each(|(image, (y, gains))| {
        y.par_chunks_mut(piece).enumerate().for_each(|(index, y)| {
            let _span = Span::new(Kind::Elementwise);
            simd! {
                for (y, at) in y.chunks_exact_mut(channels).zip((image * len + index * piece..).step_by(channels)) {
                    let addend = addend.map_or(&zeros[..], |addend| &addend[at..]);
                    for (y, ((x, gain), addend)) in y.iter_mut().zip(x[at..].iter().zip(gains).zip(addend)) {
                        *y = at_least(x * gain + addend, floor);
                    }
                }
            }
        });
    });
    y
}

/// The gradient of [`gate`]'s gains.
pub fn gain_gradient(dims: Dims, x: &[f32], dy: &[f32]) -> Buffer {
    let (channels, len) = (dims.channels, dims.area() * dims.channels);
    let mut sums = Buffer::zeros(dims.images * channels);
    (sums.par_chunks_mut(channels), x.par_chunks(len), dy.par_chunks(len)).into_par_iter().for_each(|(sums, x, dy)| {
        let _span = Span::new(Kind::Elementwise);
        simd! {
            for (x, dy) in x.chunks_exact(channels).zip(dy.chunks_exact(channels)) {
                sums.iter_mut().zip(x).zip(dy).for_each(|((sum, x), dy)| *sum += x * dy);
            }
        }
    });
    sums
}

/// Lays runs of channels side by side. Each part is a tensor's values, its channels, and the run to take of them.
pub fn splice(pixels: usize, parts: &[(&[f32], usize, std::ops::Range<usize>)]) -> Buffer {
    let channels: usize = parts.iter().map(|(.., run)| run.len()).sum();
    let (mut y, piece) = (Buffer::stale(pixels * channels), PIECE.div_ceil(channels));
    y.par_chunks_mut(piece * channels).enumerate().for_each(|(index, y)| {
        let _span = Span::new(Kind::Elementwise);
        for (pixel, mut y) in (index * piece..).zip(y.chunks_exact_mut(channels)) {
            for (x, step, run) in parts {
                let (head, rest) = y.split_at_mut(run.len());
                head.copy_from_slice(&x[pixel * step..][run.clone()]);
                y = rest;
            }
        }
    });
    y
}
