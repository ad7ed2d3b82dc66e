//! How a gauge looks. Red brightness is the place on a linear scale, and green brightness the rank. Two blue bars say
//! the same by their lengths: the place above, the rank below.
//!
//! Brightness gives a network the trend, and the bars' ends let it find thresholds.

use crate::gauge::Reading;
use crate::picture::{Picture, Rect};

/// Fills `area` of an RGB picture.
pub(crate) fn draw(picture: &mut Picture, area: Rect, Reading { rank, fill }: Reading) {
    let byte = |share: f32| (share.clamp(0.0, 1.0) * 255.0 + 0.5) as u8;
    let [upper, lower] = [fill, rank].map(|share| {
        let length = share * area.width as f32;
        (0..area.width).flat_map(|x| [byte(fill), byte(rank), byte(length - x as f32)]).collect::<Vec<u8>>()
    });
    for (y, row) in picture.rows_mut(area).enumerate() {
        row.copy_from_slice(if y < area.height / 2 { &upper } else { &lower });
    }
}
