//! 3x3 convolution of stride one on 4x4 tiles, in a quarter of the multiplications.
//!
//! Tiles and filters are spread to 36 planes, multiplied plane by plane, and collected again.

use std::array::from_fn;
use std::ops::Range;

use rayon::prelude::*;

use super::transforms::{
    CollectFilter, CollectOutput, LANES, SpreadFilter, SpreadInput, SpreadOutput, Transform, square,
};
use super::{Conv, Finish};
use crate::timer::{Kind, Span};
use crate::{Buffer, Dims, Geometry, Matrix, Window, Write, multiply, simd, transpose};

const TILE: usize = 4;
const POINTS: usize = 36;
/// Tiles, and filter values, that a thread takes at once.
const TILE_PIECE: usize = 16;
const FILTER_PIECE: usize = 4096;

pub(super) fn suits(conv: &Conv, input: Dims) -> bool {
    // Below 3x3 pixels a tile is mostly padding.
    conv.window == Window::centred(3, 1)
        && conv.groups == 1
        && conv.inputs.is_multiple_of(LANES)
        && conv.outputs.is_multiple_of(LANES)
        && input.height.min(input.width) >= 3
}

/// A slice's address, for threads that write disjoint parts of it.
#[derive(Clone, Copy)]
struct Shared(*mut f32);

// SAFETY: each user states why its threads' parts are disjoint.
unsafe impl Sync for Shared {}

impl Shared {
    fn at(&self, offset: usize) -> *mut f32 {
        self.0.wrapping_add(offset)
    }
}

/// Room for 36 planes of `len` values. The gap between planes keeps them out of one another's cache sets.
fn planes(len: usize) -> Buffer {
    Buffer::stale(POINTS * (len.next_multiple_of(2 * LANES) + LANES))
}

fn plane(planes: &[f32], point: usize) -> &[f32] {
    &planes[point * (planes.len() / POINTS)..]
}

/// The addresses of one offset in each of the `N` x `N` planes that make up `len` values.
fn across<const N: usize, P>(len: usize, offset: usize, at: impl Fn(usize) -> P) -> [[P; N]; N] {
    let step = len / (N * N);
    from_fn(|row| from_fn(|column| at((row * N + column) * step + offset)))
}

fn pieces(range: Range<usize>, size: usize) -> impl IndexedParallelIterator<Item = Range<usize>> {
    range.clone().into_par_iter().step_by(size).map(move |start| start..range.end.min(start + size))
}

fn tile_count(dims: Dims) -> usize {
    dims.images * dims.height.div_ceil(TILE) * dims.width.div_ceil(TILE)
}

/// Tiles in a block. Small blocks stay in cache; wide layers need more tiles to repay a pass over their filters.
fn block(geometry: Geometry) -> usize {
    let (tiles, most) = (tile_count(geometry.input), if geometry.input.channels <= 64 { 72 } else { 144 });
    tiles.div_ceil(tiles.div_ceil(most)).next_multiple_of(6)
}

/// The offsets of the `N` x `N` pixels centred on a tile; `None` outside the image.
#[inline(always)]
fn tile_pixels<const N: usize>(dims: Dims, tile: usize) -> [[Option<usize>; N]; N] {
    let (down, over, margin) = (dims.height.div_ceil(TILE), dims.width.div_ceil(TILE), (N - TILE) / 2);
    let (image, top, left) = (tile / (down * over), tile / over % down * TILE, tile % over * TILE);
    from_fn(|row| {
        let y = (top + row).wrapping_sub(margin);
        from_fn(|column| {
            let x = (left + column).wrapping_sub(margin);
            (y < dims.height && x < dims.width).then(|| ((image * dims.height + y) * dims.width + x) * dims.channels)
        })
    })
}

/// Spreads tiles of `values` to planes of one row per tile.
fn spread_tiles<T: Transform<N, 6>, const N: usize>(values: &[f32], dims: Dims, tiles: Range<usize>) -> Buffer {
    assert!(values.len() == dims.values() && tiles.end <= tile_count(dims) && dims.channels.is_multiple_of(LANES));
    let mut spread = planes(tiles.len() * dims.channels);
    let (out, len, zeros) = (Shared(spread.as_mut_ptr()), spread.len(), vec![0.0; dims.channels]);
    pieces(tiles.clone(), TILE_PIECE).for_each(|piece| {
        let _span = Span::new(Kind::Transforms);
        for tile in piece {
            let pixel = |offset: Option<usize>| offset.map_or(zeros.as_ptr(), |at| values.as_ptr().wrapping_add(at));
            let from = tile_pixels::<N>(dims, tile).map(|row| row.map(pixel));
            let to = across(len, (tile - tiles.start) * dims.channels, |offset| out.at(offset));
            // SAFETY: pixels lie within `values`, and each tile has its own row in each plane.
            unsafe { square::<T, N, 6>(&from, &to, dims.channels) };
        }
    });
    spread
}

/// Transforms filters held as `I` x `I` planes of `len` values into `O` x `O` planes.
fn transform_filters<T: Transform<I, O>, const I: usize, const O: usize>(from: &[f32], to: &mut [f32], len: usize) {
    assert!(from.len() / (I * I) >= len && to.len() / (O * O) >= len && len.is_multiple_of(LANES));
    let (out, out_len) = (Shared(to.as_mut_ptr()), to.len());
    pieces(0..len, FILTER_PIECE).for_each(|piece| {
        let _span = Span::new(Kind::Transforms);
        let from = across(from.len(), piece.start, |offset| from.as_ptr().wrapping_add(offset));
        // SAFETY: every plane holds `len` values, and the pieces are disjoint.
        unsafe { square::<T, I, O>(&from, &across(out_len, piece.start, |offset| out.at(offset)), piece.len()) };
    });
}

pub(super) fn spread_filter(weights: &[f32]) -> Buffer {
    let mut spread = planes(weights.len() / 9);
    transform_filters::<SpreadFilter, 3, 6>(weights, &mut spread, weights.len() / 9);
    spread
}

pub(super) fn forward(geometry: Geometry, x: &[f32], filter: &[f32], finish: Finish) -> Buffer {
    let Geometry { input, output, .. } = geometry;
    let mut y = Buffer::stale(output.values());
    let out = Shared(y.as_mut_ptr());
    pieces(0..tile_count(input), block(geometry)).for_each(|tiles| {
        let spread = spread_tiles::<SpreadInput, 6>(x, input, tiles.clone());
        let mut products = planes(tiles.len() * output.channels);
        let step = products.len() / POINTS;
        products.par_chunks_mut(step).enumerate().for_each(|(point, products)| {
            let rows = Matrix::new(plane(&spread, point), tiles.len(), input.channels);
            let filter = Matrix::new(plane(filter, point), input.channels, output.channels);
            multiply(products, output.channels, rows, filter, Write::Replace);
        });
        drop(spread);
        pieces(tiles.clone(), TILE_PIECE).for_each(|piece| {
            let _span = Span::new(Kind::Transforms);
            let mut outside = vec![0.0; output.channels];
            let outside = outside.as_mut_ptr();
            for tile in piece {
                let row = (tile - tiles.start) * output.channels;
                let from = across(products.len(), row, |offset| products.as_ptr().wrapping_add(offset));
                let pixels = tile_pixels::<TILE>(output, tile);
                let to = pixels.map(|row| row.map(|offset| offset.map_or(outside, |at| out.at(at))));
                // SAFETY: the planes hold a row for this tile, and no other tile has these pixels of `y`.
                unsafe { square::<CollectOutput, 6, TILE>(&from, &to, output.channels) };
                simd! {
                    for row in pixels {
                        let Some(start) = row[0] else { break };
                        let len = row.iter().flatten().count() * output.channels;
                        // SAFETY: these are the neighbouring pixels that were just written.
                        finish.apply(unsafe { std::slice::from_raw_parts_mut(out.at(start), len) }, start);
                    }
                }
            }
        });
    });
    y
}

/// A convolution of the output's gradient with the filter turned half a circle and transposed.
pub(super) fn input_gradient(conv: &Conv, input: Dims, dy: &[f32], weights: &[f32]) -> Buffer {
    let len = conv.inputs * conv.outputs;
    let mut turned = Buffer::stale(weights.len());
    turned.par_chunks_mut(len).zip(weights.par_chunks(len).rev()).for_each(|(turned, tap)| {
        let _span = Span::new(Kind::Transforms);
        transpose(tap, conv.outputs, turned);
    });
    let backwards = Geometry::new(conv.geometry(input).output, conv.window, conv.inputs);
    forward(backwards, dy, &spread_filter(&turned), Finish::default())
}

pub(super) fn weight_gradient(conv: &Conv, input: Dims, x: &[f32], dy: &[f32]) -> Buffer {
    /// Tiles summed by one product. All threads share a block here, so it may be larger.
    const RUN: usize = 256;
    let (geometry, len) = (conv.geometry(input), conv.inputs * conv.outputs);
    let count = tile_count(input);
    let block = count.div_ceil(count.div_ceil(RUN));
    let mut sums = planes(len);
    let step = sums.len() / POINTS;
    for (piece, first) in (0..count).step_by(block).enumerate() {
        let tiles = first..count.min(first + block);
        let (inputs, gradients) = rayon::join(
            || spread_tiles::<SpreadInput, 6>(x, input, tiles.clone()),
            || spread_tiles::<SpreadOutput, TILE>(dy, geometry.output, tiles.clone()),
        );
        sums.par_chunks_mut(step).enumerate().for_each(|(point, sums)| {
            let inputs = Matrix::new(plane(&inputs, point), tiles.len(), conv.inputs).transposed();
            let gradients = Matrix::new(plane(&gradients, point), tiles.len(), conv.outputs);
            multiply(sums, conv.outputs, inputs, gradients, Write::for_piece(piece));
        });
    }
    let mut dw = Buffer::stale(9 * len);
    transform_filters::<CollectFilter, 6, 3>(&sums, &mut dw, len);
    dw
}
