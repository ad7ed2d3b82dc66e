//! The paper's Algorithm 2: a grid of equal cells, spread over the whole picture.

use super::{LEGIBLE_PITCH, Shape};
use crate::picture::Rect;

/// The cells, row by row in the columns' order.
pub(super) fn cells(shapes: &[Shape], side: usize) -> Option<Vec<Rect>> {
    let (across, down) = grid(shapes, side)?;
    Some((0..shapes.len()).map(|index| Rect::square(side).slot(index, across, down)).collect())
}

/// The first cell, which is the size of every other.
pub(super) fn cell(shapes: &[Shape], side: usize) -> Option<Rect> {
    grid(shapes, side).map(|(across, down)| Rect::square(side).slot(0, across, down))
}

/// The grid that allows the largest font, and among those the largest cells.
fn grid(shapes: &[Shape], side: usize) -> Option<(usize, usize)> {
    let footprints = shapes.iter().map(|shape| shape.footprint(LEGIBLE_PITCH));
    let (widest, tallest) = footprints.fold((1, 1), |most, next| (next.0.max(most.0), next.1.max(most.1)));
    (1..=shapes.len().min(side))
        .map(|across| (across, shapes.len().div_ceil(across)))
        .filter(|&(_, down)| down <= side)
        .max_by_key(|&(across, down)| {
            let (width, height) = (side / across, side / down);
            ((width * tallest).min(height * widest), width * height)
        })
}
