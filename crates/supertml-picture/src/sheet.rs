//! The picture of a `cells` model, which reads each tile alone.

use crate::pen::{Mark, Pen};
use crate::picture::{Picture, Rect};

/// A grid of equal cells, one per feature, each with room for that feature's tiles side by side.
pub struct Sheet {
    /// Width and height, in pixels.
    pub side: usize,
    /// Each with half the gap to its neighbours.
    pub cells: Vec<Rect>,
    tiles: usize,
    tile: usize,
}

impl Sheet {
    /// A cell holds `tiles` tiles of `tile` pixels.
    pub fn new(features: usize, tiles: usize, tile: usize) -> Self {
        let gap = tile.div_ceil(4).max(1);
        let (width, height, count) = (tiles * tile + gap, tile + gap, features.max(1));
        let side_for = |across: usize| (across * width).max(count.div_ceil(across) * height);
        let across = (1..=count).min_by_key(|&across| side_for(across)).unwrap_or(1);
        let side = side_for(across);
        let cells = (0..features).map(|index| Rect::square(side).slot(index, across, count.div_ceil(across)));
        Self { side, cells: cells.collect(), tiles, tile }
    }

    /// An RGB picture of each feature's marks.
    pub fn draw(&self, pen: &mut Pen, marks: &[Vec<Mark>]) -> Picture {
        let (mut picture, tile) = (Picture::black(self.side, 3), self.tile);
        for (cell, marks) in self.cells.iter().zip(marks) {
            let cell = cell.centre(self.tiles * tile, tile);
            for (place, &mark) in marks.iter().take(self.tiles).enumerate() {
                pen.draw(&mut picture, Rect { x: cell.x + place * tile, width: tile, ..cell }, mark);
            }
        }
        picture
    }
}
