//! Convolution in groups, down to one channel each.
//!
//! A group's matrices are too small for `gemm`, so sixteen groups go side by side in the lanes of a vector.

use std::ops::Range;

use rayon::prelude::*;

use super::{Conv, Finish, sum_runs};
use crate::timer::{Kind, Span};
use crate::{Buffer, Dims, Geometry, Window, simd};

const LANES: usize = 16;
/// Neighbouring output pixels whose sums stay in registers.
const RUN: usize = 4;
/// Vectors of input that a band of rows should stay within, to stay in cache.
const BAND: usize = 2048;

type Lanes = [f32; LANES];

#[inline(always)]
fn add_product(sum: &mut Lanes, left: &Lanes, right: &Lanes) {
    for lane in 0..LANES {
        sum[lane] += left[lane] * right[lane];
    }
}

/// Some rows of sixteen groups of an image, a plane per channel of a group, with zeros around and between the pixels.
struct Canvas {
    values: Buffer,
    area: usize,
    width: usize,
    source: Dims,
    /// Channels in a group.
    planes: usize,
    padding: [usize; 2],
    spacing: usize,
}

impl Canvas {
    /// Room for all that `window` covers at so many rows and columns of places.
    fn new(source: Dims, groups: usize, window: Window, spacing: usize, [rows, columns]: [usize; 2]) -> Self {
        let width = (columns.next_multiple_of(RUN) - 1) * window.stride + window.size[1];
        let (area, planes) = (((rows - 1) * window.stride + window.size[0]) * width, source.channels / groups);
        let values = Buffer::stale(planes * area * LANES);
        Self { values, area, width, source, planes, padding: window.padding, spacing }
    }

    /// Takes the groups of `block`, from row `top` of the padded image down.
    #[inline(always)]
    fn paint(&mut self, image: &[f32], block: usize, top: usize) {
        let Self { area, width, source, planes, padding, spacing, .. } = *self;
        let channels = block * LANES * planes..source.channels.min((block + 1) * LANES * planes);
        self.values.fill(0.0);
        let vectors: &mut [Lanes] = self.values.as_chunks_mut().0;
        for y in top.saturating_sub(padding[0]).div_ceil(spacing)..source.height {
            let start = (y * spacing + padding[0] - top) * width;
            if start >= area {
                break;
            }
            for x in 0..source.width.min((width - padding[1]).div_ceil(spacing)) {
                let pixel = &image[(y * source.width + x) * source.channels..][channels.clone()];
                let at = start + x * spacing + padding[1];
                match <&Lanes>::try_from(pixel) {
                    Ok(whole) if planes == 1 => vectors[at] = *whole,
                    _ => {
                        for plane in 0..planes {
                            let values = pixel[plane..].iter().step_by(planes);
                            vectors[plane * area + at].iter_mut().zip(values).for_each(|(lane, value)| *lane = *value);
                        }
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn line(&self, plane: usize, row: usize) -> &[Lanes] {
        &self.values.as_chunks().0[plane * self.area + row * self.width..][..self.width]
    }
}

/// Output rows in a band.
fn band(Geometry { window, input, output }: Geometry, groups: usize) -> usize {
    let most = (BAND / (output.width * window.stride.pow(2) * input.channels / groups)).max(8);
    output.height.div_ceil(output.height.div_ceil(most))
}

/// Calls `pair` with each weight's place in a filter, and its place in `[block, output, input, tap, lane]` order.
/// `backwards` swaps outputs with inputs and turns the taps half a circle.
fn each_weight(conv: &Conv, backwards: bool, mut pair: impl FnMut(usize, usize)) {
    let (taps, inputs, outputs) = (conv.window.taps(), conv.inputs / conv.groups, conv.outputs / conv.groups);
    for tap in 0..taps {
        for input in 0..inputs {
            for output in 0..outputs {
                let vector = match backwards {
                    false => (output * inputs + input) * taps + tap,
                    true => (input * outputs + output) * taps + taps - 1 - tap,
                };
                for group in 0..conv.groups {
                    let packed = (group / LANES * outputs * inputs * taps + vector) * LANES + group % LANES;
                    pair((tap * inputs + input) * conv.outputs + group * outputs + output, packed);
                }
            }
        }
    }
}

fn packed_len(conv: &Conv) -> usize {
    conv.filter_shape().iter().product::<usize>() / conv.groups * conv.groups.next_multiple_of(LANES)
}

pub(super) fn pack(conv: &Conv, weights: &[f32], backwards: bool) -> Buffer {
    let _span = Span::new(Kind::Grouped);
    let mut packed = Buffer::zeros(packed_len(conv));
    each_weight(conv, backwards, |plain, at| packed[at] = weights[plain]);
    packed
}

/// Convolves an input whose pixels stand `spacing` apart.
pub(super) fn convolve(
    geometry: Geometry,
    (groups, spacing): (usize, usize),
    x: &[f32],
    packed: &[f32],
    finish: Finish,
) -> Buffer {
    let Geometry { window, input, output } = geometry;
    let ((x_len, y_len), rows) = (geometry.image_values(), band(geometry, groups));
    let (line, outputs) = (output.width * output.channels, output.channels / groups);
    let filters: Vec<&[Lanes]> = packed.as_chunks().0.chunks(window.taps() * input.channels / groups).collect();
    let mut y = Buffer::stale(output.values());
    y.par_chunks_mut(y_len).zip(x.par_chunks(x_len)).enumerate().for_each(|(image, (y, x))| {
        y.par_chunks_mut(rows * line).enumerate().for_each(|(band, y)| {
            let _span = Span::new(Kind::Grouped);
            let mut canvas = Canvas::new(input, groups, window, spacing, [rows, output.width]);
            simd! {
                for (block, filters) in filters.chunks(outputs).enumerate() {
                    canvas.paint(x, block, band * rows * window.stride);
                    let channels = block * LANES * outputs..output.channels.min((block + 1) * LANES * outputs);
                    for (row, y) in y.chunks_exact_mut(line).enumerate() {
                        for (run, y) in y.chunks_mut(RUN * output.channels).enumerate() {
                            for (plane, filter) in filters.iter().enumerate() {
                                let sums = sums_at(&canvas, window, filter, [row, run * RUN]);
                                for (pixel, sums) in y.chunks_exact_mut(output.channels).zip(&sums) {
                                    put(&mut pixel[channels.clone()], sums, plane, outputs);
                                }
                            }
                        }
                    }
                }
                finish.apply(y, image * y_len + band * rows * line);
            }
        });
    });
    y
}

#[inline(always)]
fn sums_at(canvas: &Canvas, window: Window, filter: &[Lanes], [row, column]: [usize; 2]) -> [Lanes; RUN] {
    let (mut sums, [height, width]) = ([[0.0; LANES]; RUN], window.size);
    for plane in 0..canvas.planes {
        for down in 0..height {
            let line = canvas.line(plane, row * window.stride + down);
            let taps = &filter[(plane * height + down) * width..][..width];
            let under: [&[Lanes]; RUN] =
                std::array::from_fn(|pixel| &line[(column + pixel) * window.stride..][..width]);
            for (tap, weight) in taps.iter().enumerate() {
                for pixel in 0..RUN {
                    add_product(&mut sums[pixel], &under[pixel][tap], weight);
                }
            }
        }
    }
    sums
}

/// Writes one channel of each of a block's groups.
#[inline(always)]
fn put(channels: &mut [f32], sums: &Lanes, plane: usize, planes: usize) {
    match <&mut Lanes>::try_from(&mut *channels) {
        Ok(whole) if planes == 1 => *whole = *sums,
        _ => channels[plane..].iter_mut().step_by(planes).zip(sums).for_each(|(value, sum)| *value = *sum),
    }
}

/// A convolution of the output's gradient, spaced out by the stride, with the filter turned backwards.
pub(super) fn input_gradient(conv: &Conv, input: Dims, dy: &[f32], weights: &[f32]) -> Buffer {
    let Window { size, stride, padding, .. } = conv.window;
    let window = Window { stride: 1, padding: [0, 1].map(|axis| size[axis] - 1 - padding[axis]), ..conv.window };
    let backwards = Geometry { window, input: conv.geometry(input).output, output: input };
    convolve(backwards, (conv.groups, stride), dy, &pack(conv, weights, true), Finish::default())
}

pub(super) fn weight_gradient(conv: &Conv, input: Dims, x: &[f32], dy: &[f32]) -> Buffer {
    /// Images are shared out among this many copies of the gradient, which are then summed.
    const COPIES: usize = 4;
    let geometry = conv.geometry(input);
    let Geometry { window, output, .. } = geometry;
    let ((x_len, y_len), rows) = (geometry.image_values(), band(geometry, conv.groups));
    let (len, blocks, share) = (packed_len(conv), conv.groups.div_ceil(LANES), input.images.div_ceil(COPIES));
    let mut copies = Buffer::stale(input.images.div_ceil(share) * len);
    copies.par_chunks_mut(len / blocks).enumerate().for_each(|(task, dw)| {
        let _span = Span::new(Kind::Grouped);
        let (first, block) = (task / blocks * share, task % blocks);
        let mut inputs = Canvas::new(input, conv.groups, window, 1, [rows, output.width]);
        let mut gradients = Canvas::new(output, conv.groups, Window::tiled(1), 1, [rows, output.width]);
        dw.fill(0.0);
        simd! {
            for image in first..input.images.min(first + share) {
                for top in (0..output.height).step_by(rows) {
                    inputs.paint(&x[image * x_len..], block, top * window.stride);
                    gradients.paint(&dy[image * y_len..], block, top);
                    correlate(dw.as_chunks_mut().0, &inputs, &gradients, window, 0..rows.min(output.height - top));
                }
            }
        }
    });
    let (sums, mut dw) = (sum_runs(&copies, len), Buffer::stale(conv.filter_shape().iter().product()));
    each_weight(conv, false, |plain, packed| dw[plain] = sums[packed]);
    dw
}

/// Adds to each weight of a block the sum, over a band, of its input times its output's gradient.
#[inline(always)]
fn correlate(dw: &mut [Lanes], inputs: &Canvas, gradients: &Canvas, window: Window, rows: Range<usize>) {
    for (index, taps) in dw.chunks_exact_mut(window.size[1]).enumerate() {
        let (pair, down) = (index / window.size[0], index % window.size[0]);
        let (output, input) = (pair / inputs.planes, pair % inputs.planes);
        for (tap, dw) in taps.iter_mut().enumerate() {
            let mut sums = [[0.0; LANES]; RUN];
            for row in rows.clone() {
                let line = &inputs.line(input, row * window.stride + down)[tap..];
                for (run, dy) in gradients.line(output, row).as_chunks::<RUN>().0.iter().enumerate() {
                    for pixel in 0..RUN {
                        add_product(&mut sums[pixel], &line[(run * RUN + pixel) * window.stride], &dy[pixel]);
                    }
                }
            }
            sums.iter().for_each(|sum| add_product(dw, sum, &[1.0; LANES]));
        }
    }
}
