//! Where each column's cell lies: equal cells (EF), or cells that follow importance (VF).
//!
//! Size is measured as *pitch*: the width of one digit, in pixels. A digit's line is twice as high.

mod equal;
mod pack;
mod variant;

use crate::picture::Rect;
use crate::{LARGEST_SIDE, SIDE_STEP};

/// The smallest pitch that can be read.
pub(crate) const LEGIBLE_PITCH: usize = 5;

/// The room that a column's values take.
#[derive(Clone, Copy)]
pub(crate) enum Shape {
    /// A line of digits, with or without a gauge below it.
    Line { digits: usize, gauge: bool },
    /// A square that can be read from this side upwards.
    Square { legible: usize },
}

impl Shape {
    /// Width and height, with the gap to the next cell.
    fn footprint(self, pitch: usize) -> (usize, usize) {
        match self {
            Self::Line { digits, gauge } => (digits * pitch + pitch.div_ceil(2), if gauge { 4 } else { 2 } * pitch),
            Self::Square { legible } => {
                // Once it can be read, a square gains area about as fast as a number of four digits.
                let side = (legible * pitch.min(LEGIBLE_PITCH)).div_ceil(LEGIBLE_PITCH)
                    + 3 * pitch.saturating_sub(LEGIBLE_PITCH);
                (side, side)
            }
        }
    }

    fn fits(self, pitch: usize, cell: Rect) -> bool {
        let (width, height) = self.footprint(pitch);
        width <= cell.width && height <= cell.height
    }

    /// The largest pitch that fits the cell, or else 1.
    pub(crate) fn pitch_in(self, cell: Rect) -> usize {
        (2..).take_while(|&pitch| self.fits(pitch, cell)).last().unwrap_or(1)
    }
}

/// The columns to lay out.
pub(crate) struct Layout<'a> {
    pub shapes: &'a [Shape],
    /// One finite, non-negative number per shape for VF; none for EF.
    pub importance: Option<&'a [f64]>,
}

impl Layout<'_> {
    /// A cell for each column, unless there are more columns than pixels.
    pub(crate) fn cells(&self, side: usize) -> Option<Vec<Rect>> {
        // Where not even the smallest text fits, there is no room to share out by importance.
        let variant = self.importance.and_then(|importance| variant::cells(self.shapes, importance, side));
        variant.or_else(|| equal::cells(self.shapes, side))
    }

    pub(crate) fn is_legible(&self, side: usize) -> bool {
        if self.importance.is_some() {
            return variant::all_fit(self.shapes, LEGIBLE_PITCH, side);
        }
        equal::cell(self.shapes, side).is_some_and(|cell| self.shapes.iter().all(|s| s.fits(LEGIBLE_PITCH, cell)))
    }

    /// The first round size above `side` at which every column can be read.
    pub(crate) fn legible_above(&self, side: usize) -> Option<usize> {
        ((side + 1).next_multiple_of(SIDE_STEP)..=LARGEST_SIDE).step_by(SIDE_STEP).find(|&side| self.is_legible(side))
    }
}
