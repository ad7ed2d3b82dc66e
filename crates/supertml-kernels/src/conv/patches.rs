//! Any convolution of one group as matrix products: the input under each window becomes a row, a cache-sized block at a time.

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
    /// Values in a patch.
    depth: usize,
}

impl Patches {
    fn new(conv: &Conv, input: Dims) -> Self {
        Self { geometry: conv.geometry(input), depth: conv.window.taps() * conv.inputs }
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
    fn runs(&self, pixels: Range<usize>, mut run: impl FnMut(usize, usize, usize)) {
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
                    let to = patch + (row * window.size[1] + columns.start) * input.channels;
                    run(to, (y * input.width + left) * input.channels, columns.len() * input.channels);
                }
                pixel += 1;
            }
        }
    }

    /// The patches of some output pixels, a row each.
    fn gather<'a>(&self, x: &'a [f32], pixels: Range<usize>, scratch: &'a mut [f32]) -> &'a [f32] {
        if self.pointwise() {
            return &x[pixels.start * self.depth..];
        }
        let _span = Span::new(Kind::Patches);
        let end = pixels.len() * self.depth;
        let mut filled = 0;
        simd! {
            self.runs(pixels, #[inline(always)] |to, from, len| {
                if filled < to {
                    scratch[filled..to].fill(0.0);
                }
                copy(&mut scratch[to..], &x[from..], len);
                filled = to + len;
            })
        }
        scratch[filled..end].fill(0.0);
        scratch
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
            let rows = Matrix::new(patches.gather(x, first..first + count, scratch), count, patches.depth);
            multiply(y, channels, rows, Matrix::new(weights, patches.depth, channels), Write::Replace);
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
    let project = |out: &mut [f32], first: usize, count: usize| {
        let filter = match &turned {
            Some(turned) => Matrix::new(turned, conv.outputs, depth),
            None => Matrix::new(weights, depth, conv.outputs).transposed(),
        };
        multiply(out, depth, Matrix::new(&dy[first * conv.outputs..], count, conv.outputs), filter, Write::Replace);
    };
    let mut dx = Buffer::stale(input.values());
    if patches.pointwise() {
        dx.par_chunks_mut(block * depth)
            .enumerate()
            .for_each(|(index, dx)| project(dx, index * block, dx.len() / depth));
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
            project(&mut scratch, first + start, pixels.len());
            let _span = Span::new(Kind::Patches);
            simd! {
                patches.runs(pixels, #[inline(always)] |patch, at, len| add_into(&mut dx[at..][..len], &scratch[patch..]))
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
            let values = patches.gather(x, first..first + count, &mut scratch);
            let dy = Matrix::new(&dy[first * conv.outputs..], count, conv.outputs);
            dw.par_chunks_mut(BAND * conv.outputs).enumerate().for_each(|(band, dw)| {
                let rows = Matrix::spaced(&values[band * BAND..], count, dw.len() / conv.outputs, patches.depth);
                multiply(dw, conv.outputs, rows.transposed(), dy, Write::for_piece(piece));
            });
        }
    });
    if copies.len() == len { copies } else { sum_runs(&copies, len) }
}
