//! Batch normalisation in training, fused with the residual sum and the ReLU that follow it.
//!
//! Results differ from the plain operations by at most 1e-5 of the largest value.

use rayon::prelude::*;

use crate::simd::{at_least, floor};
use crate::timer::{Kind, Span};
use crate::{Buffer, simd};

/// Pixels summed in `f32` before their sums move to `f64`.
const PIECE: usize = 128;

/// A batch's statistics, and the map `scale * x + shift` that they give.
#[derive(Clone, Debug)]
pub struct Norm {
    pub mean: Vec<f32>,
    /// The mean squared distance from the mean.
    pub variance: Vec<f32>,
    inverse_deviation: Vec<f32>,
    scale: Vec<f32>,
    shift: Vec<f32>,
    relu: bool,
}

/// Totals two sums per channel over pieces, in a fixed order.
fn totals<P: Send>(
    pieces: impl IndexedParallelIterator<Item = P>,
    channels: usize,
    add: impl Fn(P, &mut [f32], &mut [f32]) + Sync,
) -> (Vec<f64>, Vec<f64>) {
    let mut parts = Buffer::zeros(pieces.len() * 2 * channels);
    pieces.zip(parts.par_chunks_mut(2 * channels)).for_each(|(piece, sums)| {
        let _span = Span::new(Kind::Norm);
        let (first, second) = sums.split_at_mut(channels);
        add(piece, first, second);
    });
    let mut first = vec![0.0; 2 * channels];
    for part in parts.chunks_exact(2 * channels) {
        first.iter_mut().zip(part).for_each(|(total, &sum)| *total += f64::from(sum));
    }
    let second = first.split_off(channels);
    (first, second)
}

/// Adds a pixel's distances from `origin`, and their squares. Slices as arguments tell the compiler that none overlap.
#[inline(always)]
fn add_moments(sums: &mut [f32], squares: &mut [f32], x: &[f32], origin: &[f32]) {
    for (((sum, square), x), origin) in sums.iter_mut().zip(squares).zip(x).zip(origin) {
        *sum += x - origin;
        *square += (x - origin) * (x - origin);
    }
}

impl Norm {
    pub fn of_batch(x: &[f32], weight: &[f32], bias: &[f32], epsilon: f32, relu: bool) -> Self {
        let (channels, count) = (weight.len(), (x.len() / weight.len()) as f64);
        // Distances from the mean of a few pixels keep the sum of squares from cancelling.
        let sample: Vec<&[f32]> = x.chunks_exact(channels).step_by(count as usize / 17 + 1).collect();
        let origin: Vec<f32> =
            (0..channels).map(|c| sample.iter().map(|pixel| pixel[c]).sum::<f32>() / sample.len() as f32).collect();
        let (sums, squares) = totals(x.par_chunks(PIECE * channels), channels, |x, sums, squares| {
            simd! {
                for x in x.chunks_exact(channels) {
                    add_moments(sums, squares, x, &origin);
                }
            }
        });
        let per_channel = |value: &dyn Fn(usize) -> f32| (0..channels).map(value).collect::<Vec<f32>>();
        let mean = per_channel(&|c| origin[c] + (sums[c] / count) as f32);
        let variance = per_channel(&|c| at_least((squares[c] / count - (sums[c] / count).powi(2)) as f32, 0.0));
        let inverse_deviation = per_channel(&|c| (variance[c] + epsilon).sqrt().recip());
        let scale = per_channel(&|c| weight[c] * inverse_deviation[c]);
        let shift = per_channel(&|c| bias[c] - mean[c] * scale[c]);
        Self { mean, variance, inverse_deviation, scale, shift, relu }
    }

    pub fn forward(&self, x: &[f32], residual: Option<&[f32]>) -> Buffer {
        let (channels, floor) = (self.scale.len(), floor(self.relu));
        let (mut y, zeros) = (Buffer::stale(x.len()), vec![0.0; channels]);
        y.par_chunks_mut(PIECE * channels).enumerate().for_each(|(piece, y)| {
            let _span = Span::new(Kind::Norm);
            simd! {
                for (y, at) in y.chunks_exact_mut(channels).zip((piece * PIECE * channels..).step_by(channels)) {
                    let residual = residual.map_or(&zeros[..], |residual| &residual[at..]);
                    let inputs = x[at..].iter().zip(residual).zip(&self.scale).zip(&self.shift);
                    for (y, (((x, residual), scale), shift)) in y.iter_mut().zip(inputs) {
                        *y = at_least(x * scale + shift + residual, floor);
                    }
                }
            }
        });
        y
    }

    /// Turns `dy` into the residual's gradient and `x` into its own, and returns those of the weight and the bias.
    /// The output `y` is needed only if a residual was added; otherwise `x` tells where the ReLU was open.
    pub fn backward(&self, x: &mut [f32], y: Option<&[f32]>, dy: &mut [f32]) -> (Vec<f32>, Vec<f32>) {
        let (channels, count) = (self.scale.len(), (x.len() / self.scale.len()) as f64);
        let (piece, floor) = (PIECE * channels, floor(self.relu));
        let (ones, zeros) = (vec![1.0; channels], vec![0.0; channels]);
        let (gate, scale, shift) = y.map_or((&*x, &self.scale, &self.shift), |y| (y, &ones, &zeros));
        let pieces = dy.par_chunks_mut(piece).zip(x.par_chunks(piece)).zip(gate.par_chunks(piece));
        let (sums, moments) = totals(pieces, channels, |((dy, x), gate), sums, moments| {
            simd! {
                let pixels = dy.chunks_exact_mut(channels).zip(x.chunks_exact(channels));
                for ((dy, x), gate) in pixels.zip(gate.chunks_exact(channels)) {
                    for (((dy, gate), scale), shift) in dy.iter_mut().zip(gate).zip(scale).zip(shift) {
                        *dy = if gate * scale + shift > floor { *dy } else { 0.0 };
                    }
                    add_gradients(sums, moments, dy, x, &self.mean);
                }
            }
        });
        let weight: Vec<f32> = moments.iter().zip(&self.inverse_deviation).map(|(&m, s)| m as f32 * s).collect();
        let level: Vec<f32> = sums.iter().map(|sum| (sum / count) as f32).collect();
        let slope: Vec<f32> = weight.iter().zip(&self.inverse_deviation).map(|(w, s)| w * s / count as f32).collect();
        x.par_chunks_mut(piece).zip(dy.par_chunks(piece)).for_each(|(x, dy)| {
            let _span = Span::new(Kind::Norm);
            simd! {
                for (x, dy) in x.chunks_exact_mut(channels).zip(dy.chunks_exact(channels)) {
                    let terms = dy.iter().zip(&self.mean).zip(&self.scale).zip(&level).zip(&slope);
                    for (x, ((((dy, mean), scale), level), slope)) in x.iter_mut().zip(terms) {
                        *x = scale * (dy - level - (*x - mean) * slope);
                    }
                }
            }
        });
        (weight, sums.iter().map(|&sum| sum as f32).collect())
    }
}

#[inline(always)]
fn add_gradients(sums: &mut [f32], moments: &mut [f32], dy: &[f32], x: &[f32], mean: &[f32]) {
    for ((((sum, moment), dy), x), mean) in sums.iter_mut().zip(moments).zip(dy).zip(x).zip(mean) {
        *sum += dy;
        *moment += dy * (x - mean);
    }
}
