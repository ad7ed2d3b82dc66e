//! The picture of a `cells` model, which reads each tile alone.

use crate::pen::{Mark, Pen};
use crate::picture::{Picture, Rect};

/// An RGB picture with a grid of equal cells, one per feature, each holding that feature's tiles side by side.
///
/// The grid depends only on the number of features and on the longest list of marks. To keep it the same for every
/// row, pad one list with `Mark::Digits("")`, which is blank.
pub fn contact_sheet(pen: &mut Pen, cells: &[Vec<Mark>], tile: usize) -> Picture {
    let gap = tile.div_ceil(4).max(1);
    let (width, height) = (cells.iter().map(Vec::len).fold(1, usize::max) * tile + gap, tile + gap);
    let count = cells.len().max(1);
    let side_for = |across: usize| (across * width).max(count.div_ceil(across) * height);
    let across = (1..=count).min_by_key(|&across| side_for(across)).unwrap_or(1);

    let mut picture = Picture::black(side_for(across), 3);
    for (index, marks) in cells.iter().enumerate() {
        let cell = Rect::square(picture.side).slot(index, across, count.div_ceil(across)).centre(width - gap, tile);
        for (place, &mark) in marks.iter().enumerate() {
            pen.draw(&mut picture, Rect { x: cell.x + place * tile, width: tile, ..cell }, mark);
        }
    }
    picture
}
