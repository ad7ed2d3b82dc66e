//! Convolution and its gradients.
//!
//! Against a plain convolution, results differ by at most 1e-4 of the largest value on Winograd tiles, and by 1e-5
//! elsewhere.

mod grouped;
mod patches;
mod transforms;
mod winograd;

use rayon::prelude::*;

use crate::simd::{add_into, at_least, floor};
use crate::{Buffer, Dims, Geometry, Window, simd};

/// The shape of a convolution, whatever its input's size.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conv {
    pub window: Window,
    pub inputs: usize,
    pub outputs: usize,
    pub groups: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Algorithm {
    Winograd,
    Grouped,
    Patches,
}

impl Conv {
    /// Rows, columns, input channels of a group, output channels.
    pub fn filter_shape(&self) -> [usize; 4] {
        [self.window.size[0], self.window.size[1], self.inputs / self.groups, self.outputs]
    }

    pub fn geometry(&self, input: Dims) -> Geometry {
        assert_eq!(input.channels, self.inputs);
        Geometry::new(input, self.window, self.outputs)
    }

    /// The batch's size plays no part, so that a row takes the same path alone as in company.
    fn algorithm(&self, input: Dims) -> Algorithm {
        if winograd::suits(self, input) {
            Algorithm::Winograd
        } else if self.groups > 1 {
            Algorithm::Grouped
        } else {
            Algorithm::Patches
        }
    }

    /// Convolves with weights that are used once. See [`Filter`] for weights that last.
    pub fn forward(&self, x: &[f32], input: Dims, weights: &[f32], finish: Finish) -> Buffer {
        match self.algorithm(input) {
            Algorithm::Patches => patches::forward(self, input, x, weights, finish),
            _ => Filter::new(*self, input, weights).forward(x, input.images, finish),
        }
    }

    /// The gradient of the input, given that of the output.
    pub fn input_gradient(&self, dy: &[f32], input: Dims, weights: &[f32]) -> Buffer {
        match self.algorithm(input) {
            Algorithm::Winograd => winograd::input_gradient(self, input, dy, weights),
            Algorithm::Grouped => grouped::input_gradient(self, input, dy, weights),
            Algorithm::Patches => patches::input_gradient(self, input, dy, weights),
        }
    }

    /// The gradient of the weights, given that of the output.
    pub fn weight_gradient(&self, x: &[f32], input: Dims, dy: &[f32]) -> Buffer {
        match self.algorithm(input) {
            Algorithm::Winograd => winograd::weight_gradient(self, input, x, dy),
            Algorithm::Grouped => grouped::weight_gradient(self, input, x, dy),
            Algorithm::Patches => patches::weight_gradient(self, input, x, dy),
        }
    }
}

/// Weights laid out once for many batches of images of one size.
#[derive(Debug)]
pub struct Filter {
    conv: Conv,
    input: Dims,
    weights: Buffer,
}

impl Filter {
    pub fn new(conv: Conv, input: Dims, weights: &[f32]) -> Self {
        let weights = match conv.algorithm(input) {
            Algorithm::Winograd => winograd::spread_filter(weights),
            Algorithm::Grouped => grouped::pack(&conv, weights, false),
            Algorithm::Patches => weights.into(),
        };
        Self { conv, input, weights }
    }

    pub fn forward(&self, x: &[f32], images: usize, finish: Finish) -> Buffer {
        let input = Dims { images, ..self.input };
        let Self { conv, weights, .. } = self;
        match conv.algorithm(input) {
            Algorithm::Winograd => winograd::forward(conv.geometry(input), x, weights, finish),
            Algorithm::Grouped => grouped::convolve(conv.geometry(input), (conv.groups, 1), x, weights, finish),
            Algorithm::Patches => patches::forward(conv, input, x, weights, finish),
        }
    }
}

/// What is done to a convolution's output while it is still in cache.
#[derive(Clone, Copy, Debug, Default)]
pub struct Finish<'a> {
    /// One value per channel.
    pub bias: Option<&'a [f32]>,
    /// The size of the whole output, or of one image of it, to be added to each.
    pub addend: Option<&'a [f32]>,
    pub relu: bool,
}

impl Finish<'_> {
    /// Finishes whole pixels that start `offset` values into the output.
    #[inline(always)]
    fn apply(&self, pixels: &mut [f32], offset: usize) {
        if let Some(addend) = self.addend {
            let rest = &addend[if offset < addend.len() { offset } else { offset % addend.len() }..];
            let (head, tail) = pixels.split_at_mut(rest.len().min(pixels.len()));
            add_into(head, rest);
            for image in tail.chunks_mut(addend.len()) {
                add_into(image, addend);
            }
        }
        let floor = floor(self.relu);
        if let Some(bias) = self.bias {
            for pixel in pixels.chunks_exact_mut(bias.len()) {
                for (value, bias) in pixel.iter_mut().zip(bias) {
                    *value = at_least(*value + bias, floor);
                }
            }
        } else if self.relu {
            for value in pixels {
                *value = at_least(*value, floor);
            }
        }
    }
}

/// Sums the consecutive runs of `len` values: the gradient of an addend that every image shares.
pub fn sum_runs(values: &[f32], len: usize) -> Buffer {
    const PIECE: usize = 4096;
    let mut sums = Buffer::stale(len);
    sums.par_chunks_mut(PIECE).enumerate().for_each(|(index, sums)| {
        sums.fill(0.0);
        simd! {
            for run in values.chunks_exact(len) {
                add_into(sums, &run[index * PIECE..]);
            }
        }
    });
    sums
}
