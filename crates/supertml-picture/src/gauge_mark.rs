//! How a gauge looks: green brightness is the rank, and the length of a blue bar is the place on a linear scale.

use crate::gauge::Reading;
use crate::picture::{Picture, Rect};

/// Fills `area` of an RGB picture.
pub(crate) fn draw(picture: &mut Picture, area: Rect, reading: Reading) {
    let byte = |share: f32| (share.clamp(0.0, 1.0) * 255.0 + 0.5) as u8;
    let length = reading.fill * area.width as f32;
    let line: Vec<[u8; 3]> = (0..area.width).map(|x| [0, byte(reading.rank), byte(length - x as f32)]).collect();
    for row in picture.rows_mut(area) {
        row.copy_from_slice(line.as_flattened());
    }
}
