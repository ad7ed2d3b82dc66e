//! The paper's Algorithm 1: the more important a column, the larger its font and its cell.

use super::pack::pack;
use super::{LEGIBLE_PITCH, Shape};
use crate::picture::Rect;

/// The least important column is this much smaller than the most important, as the paper's fonts run from 48 to 8.
const SMALLEST_SHARE: f64 = 1.0 / 6.0;
/// How many rectangles may be packed in the search for leftover room.
const FILLING_EFFORT: usize = 100_000;

pub(super) fn all_fit(shapes: &[Shape], pitch: usize, side: usize) -> bool {
    place(shapes, &vec![pitch; shapes.len()], side).is_some()
}

/// None if the columns do not fit even at a pitch of one pixel.
pub(super) fn cells(shapes: &[Shape], importance: &[f64], side: usize) -> Option<Vec<Rect>> {
    let most = (1..=LEGIBLE_PITCH).rev().find(|&pitch| all_fit(shapes, pitch, side))?;
    // If some columns must be too small to read, they give up a little more for the sake of the important ones.
    let least = if most > 1 && most < LEGIBLE_PITCH && all_fit(shapes, most - 1, side) { most - 1 } else { most };

    // Area follows importance, so pitch follows its root.
    let top = importance.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let shares: Vec<f64> = importance.iter().map(|value| (value / top).sqrt().max(SMALLEST_SHARE)).collect();
    let scaled = |scale: usize| -> Vec<usize> {
        shares.iter().map(|share| ((share * scale as f64).round() as usize).max(least)).collect()
    };
    let (mut fits, mut fails) = (0, 4 * side);
    while fails - fits > 1 {
        let middle = usize::midpoint(fits, fails);
        if place(shapes, &scaled(middle), side).is_some() { fits = middle } else { fails = middle }
    }
    place(shapes, &fill_leftover(shapes, importance, scaled(fits), side), side)
}

/// Grows columns a step at a time while they still fit. None catches up with a more important one.
fn fill_leftover(shapes: &[Shape], importance: &[f64], mut pitches: Vec<usize>, side: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..shapes.len()).collect();
    order.sort_by(|&a, &b| importance[b].total_cmp(&importance[a]));
    let mut tries = FILLING_EFFORT / shapes.len();
    let mut grew = true;
    while std::mem::take(&mut grew) {
        let mut ceiling = usize::MAX;
        for equals in order.chunk_by(|&a, &b| importance[a] == importance[b]) {
            let larger = pitches[equals[0]] + 1 + pitches[equals[0]] / 32;
            if larger < ceiling && tries > 0 {
                tries -= 1;
                let mut trial = pitches.clone();
                equals.iter().for_each(|&column| trial[column] = larger);
                if place(shapes, &trial, side).is_some() {
                    (pitches, grew) = (trial, true);
                }
            }
            ceiling = pitches[equals[0]];
        }
    }
    pitches
}

fn place(shapes: &[Shape], pitches: &[usize], side: usize) -> Option<Vec<Rect>> {
    let sizes: Vec<_> = shapes.iter().zip(pitches).map(|(shape, &pitch)| shape.footprint(pitch)).collect();
    pack(&sizes, side)
}
