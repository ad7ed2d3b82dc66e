//! Any convolution as matrix products: the input under each window becomes a row, a cache-sized block at a time.

use std::ops::Range;

use rayon::prelude::*;

use super::{Conv, Finish, sum_runs};
use crate::simd::add_into;
use crate::timer::{Kind, Span};
use crate::{Buffer, Dims, Geometry, Matrix, Window, Write, multiply, simd, transpose};

/// Output pixels in a block: enough to repay `gemm` for packing the weights.
const BLOCK: usize = 192;
/// Floats that [`copy`] moves at once.
const STRIDE: usize = 8;

/// The patches of one convolution.
struct Patches {
    geometry: Geometry,
    groups: usize,
    /// Input and output channels of a group.
    inputs: usize,
    outputs: usize,
    /// Values in a patch.
    depth: usize,
}

impl Patches {
    fn new(conv: &Conv, input: Dims) -> Self {
        let (inputs, outputs) = (conv.inputs / conv.groups, conv.outputs / conv.groups);
        let depth = conv.window.taps() * inputs;
        Self { geometry: conv.geometry(input), groups: conv.groups, inputs, outputs, depth }
    }

    /// A pointwise convolution's input is its own patch matrix.
    fn pointwise(&self) -> bool {
        self.geometry.window == Window::tiled(1)
    }

    /// Output pixels in a block, halved once if that is what gives a second thread some work.
    fn block(&self) -> usize {
        self.geometry.output.pixels().div_ceil(2).clamp(BLOCK / 4, BLOCK)
    }

    fn scratch(&self, pixels: usize) -> Buffer {
        Buffer::stale(if self.pointwise() { 0 } else { pixels * self.depth + STRIDE })
    }

    /// Calls `run(patch offset, input offset, length)` in rising order for each unbroken run of input in the patches.
    #[inline(always)]
    fn runs(&self, pixels: Range<usize>, group: usize, mut run: impl FnMut(usize, usize, usize)) {
        let Geometry { window, input, output } = self.geometry;
        let mut pixel = pixels.start;
        while pixel < pixels.end {
            let (line, first) = (pixel / output.width, pixel % output.width);
            let (rows, top) = window.inside(0, line % output.height, input.height);
            let top = line / output.height * input.height + top;
            for place in first..output.width.min(first + pixels.end - pixel) {
                let (columns, left) = window.inside(1, place, input.width);
                let patch = (pixel - pixels.start) * self.depth;
                for (row, y) in rows.clone().zip(top..) {
                    let to = patch + (row * window.size[1] + columns.start) * self.inputs;
                    let from = (y * input.width + left) * input.channels + group * self.inputs;
                    if self.groups == 1 {
                        run(to, from, columns.len() * self.inputs);
                    } else {
                        for column in 0..columns.len() {
                            run(to + column * self.inputs, from + column * input.channels, self.inputs);
                        }
                    }
                }
                pixel += 1;
            }
        }
    }

    /// The patches of some output pixels, as a slice and the distance between its rows.
    fn gather<'a>(
        &self,
        x: &'a [f32],
        pixels: Range<usize>,
        group: usize,
        scratch: &'a mut [f32],
    ) -> (&'a [f32], usize) {
        let channels = self.geometry.input.channels;
        if self.pointwise() {
            return (&x[pixels.start * channels + group * self.inputs..], channels);
        }
        let _span = Span::new(Kind::Patches);
        let end = pixels.len() * self.depth;
        let mut filled = 0;
        simd! {
            self.runs(pixels, group, #[inline(always)] |to, from, len| {
                if filled < to {
                    scratch[filled..to].fill(0.0);
                }
                copy(&mut scratch[to..], &x[from..], len);
                filled = to + len;
            })
        }
        scratch[filled..end].fill(0.0);
        (scratch, self.depth)
    }
}

/// Copies `len` values and perhaps a few more: a first layer's runs are too short to repay a call to `memcpy`.
#[inline(always)]
fn copy(to: &mut [f32], from: &[f32], len: usize) {
    if len <= STRIDE && from.len() >= STRIDE {
        to[..STRIDE].copy_from_slice(&from[..STRIDE]);
    } else {
        to[..len].copy_from_slice(&from[..len]);
    }
}

pub(super) fn forward(conv: &Conv, input: Dims, x: &[f32], weights: &[f32], finish: Finish) -> Buffer {
    let patches = Patches::new(conv, input);
    let (block, channels) = (patches.block(), conv.outputs);
    let mut y = Buffer::stale(patches.geometry.output.values());
    y.par_chunks_mut(block * channels).enumerate().for_each_init(
        || patches.scratch(block),
        |scratch, (index, y)| {
            let (first, count) = (index * block, y.len() / channels);
            for group in 0..patches.groups {
                let (values, step) = patches.gather(x, first..first + count, group, scratch);
                let start = group * patches.outputs;
                let filter = Matrix::spaced(&weights[start..], patches.depth, patches.outputs, channels);
                let rows = Matrix::spaced(values, count, patches.depth, step);
                multiply(&mut y[start..], channels, rows, filter, Write::Replace);
            }
            let _span = Span::new(Kind::Patches);
            simd!(finish.apply(y, first * channels));
        },
    );
    y
}

pub(super) fn input_gradient(conv: &Conv, input: Dims, dy: &[f32], weights: &[f32]) -> Buffer {
    let patches = Patches::new(conv, input);
    let (block, area, depth) = (patches.block(), patches.geometry.output.area(), patches.depth);
    // With more than one block to serve, transposing once beats `gemm` doing so for each.
    let turned = (patches.geometry.output.pixels() > 2 * BLOCK).then(|| {
        let _span = Span::new(Kind::Patches);
        let mut turned = Buffer::stale(weights.len());
        transpose(weights, conv.outputs, &mut turned);
        turned
    });
    let project = |out: &mut [f32], step: usize, pixels: Range<usize>, group: usize| {
        let start = group * patches.outputs;
        let filter = match &turned {
            Some(turned) => Matrix::new(&turned[start * depth..], patches.outputs, depth),
            None => Matrix::spaced(&weights[start..], depth, patches.outputs, conv.outputs).transposed(),
        };
        let rows =
            Matrix::spaced(&dy[pixels.start * conv.outputs + start..], pixels.len(), patches.outputs, conv.outputs);
        multiply(out, step, rows, filter, Write::Replace);
    };
    let mut dx = Buffer::stale(input.values());
    if patches.pointwise() {
        dx.par_chunks_mut(block * conv.inputs).enumerate().for_each(|(index, dx)| {
            let pixels = index * block..index * block + dx.len() / conv.inputs;
            for group in 0..patches.groups {
                project(&mut dx[group * patches.inputs..], conv.inputs, pixels.clone(), group);
            }
        });
        return dx;
    }
    // Windows overlap within an image, so a thread takes whole images.
    let (images, image_len) = (block.div_ceil(area), input.area() * conv.inputs);
    dx.par_chunks_mut(images * image_len).enumerate().for_each(|(index, dx)| {
        let (first, count) = (index * images * area, dx.len() / image_len * area);
        let step = count.div_ceil((count / block).max(1));
        let mut scratch = patches.scratch(step);
        dx.fill(0.0);
        for start in (0..count).step_by(step) {
            let pixels = start..count.min(start + step);
            for group in 0..patches.groups {
                project(&mut scratch, depth, first + pixels.start..first + pixels.end, group);
                let _span = Span::new(Kind::Patches);
                simd! {
                    patches.runs(pixels.clone(), group, #[inline(always)] |patch, at, len| {
                        add_into(&mut dx[at..][..len], &scratch[patch..]);
                    })
                }
            }
        }
    });
    dx
}

pub(super) fn weight_gradient(conv: &Conv, input: Dims, x: &[f32], dy: &[f32]) -> Buffer {
    /// Output pixels summed by one product.
    const RUN: usize = 256;
    /// Rows of the gradient that one thread takes.
    const BAND: usize = 384;
    let patches = Patches::new(conv, input);
    let (pixels, len) = (patches.geometry.output.pixels(), patches.depth * conv.outputs);
    // A small gradient is shared out by pixels, into copies that are then summed; a large one by bands of rows.
    let share = pixels.div_ceil(((1 << 20) / len).clamp(1, 16).min(pixels.div_ceil(RUN)));
    let mut copies = Buffer::stale(pixels.div_ceil(share) * len);
    copies.par_chunks_mut(len).enumerate().for_each(|(index, dw)| {
        let (mut scratch, end) = (patches.scratch(RUN.min(share)), pixels.min((index + 1) * share));
        for (piece, first) in (index * share..end).step_by(RUN).enumerate() {
            let count = RUN.min(end - first);
            for group in 0..patches.groups {
                let (values, step) = patches.gather(x, first..first + count, group, &mut scratch);
                let start = group * patches.outputs;
                let dy = Matrix::spaced(&dy[first * conv.outputs + start..], count, patches.outputs, conv.outputs);
                dw.par_chunks_mut(BAND * conv.outputs).enumerate().for_each(|(band, dw)| {
                    let rows = Matrix::spaced(&values[band * BAND..], count, dw.len() / conv.outputs, step);
                    multiply(&mut dw[start..], conv.outputs, rows.transposed(), dy, Write::for_piece(piece));
                });
            }
        }
    });
    if copies.len() == len { copies } else { sum_runs(&copies, len) }
}
