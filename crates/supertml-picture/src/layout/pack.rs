//! Packs rectangles into a square, each at the highest free place, along a skyline.

use std::cmp::Reverse;

use crate::picture::Rect;

/// From a width and a height, the key by which the greatest is packed first.
type Priority = fn(usize, usize) -> (usize, usize);

/// A stretch of the skyline: from `x` to the next stretch, everything from `y` downwards is free.
#[derive(Clone, Copy)]
struct Stretch {
    x: usize,
    y: usize,
}

/// A place for each (width, height), in the order given, if one of a few orders of packing finds room for all.
pub(super) fn pack(sizes: &[(usize, usize)], side: usize) -> Option<Vec<Rect>> {
    if sizes.iter().map(|(width, height)| width * height).sum::<usize>() > side * side {
        return None;
    }
    let priorities: [Priority; 3] = [|w, h| (w * h, h), |w, h| (h, w), |w, h| (w, h)];
    priorities.into_iter().find_map(|priority| {
        let mut order: Vec<usize> = (0..sizes.len()).collect();
        order.sort_by_key(|&index| Reverse(priority(sizes[index].0, sizes[index].1)));
        let mut skyline = vec![Stretch { x: 0, y: 0 }];
        let mut cells = vec![Rect::default(); sizes.len()];
        for index in order {
            cells[index] = highest_place(&skyline, sizes[index], side)?;
            occupy(&mut skyline, cells[index], side);
        }
        Some(cells)
    })
}

fn highest_place(skyline: &[Stretch], (width, height): (usize, usize), side: usize) -> Option<Rect> {
    let starts = skyline.iter().enumerate().take_while(|(_, start)| start.x + width <= side);
    let places = starts.map(|(first, start)| {
        let covered = skyline[first..].iter().take_while(|stretch| stretch.x < start.x + width);
        Rect { x: start.x, y: covered.fold(0, |y, stretch| y.max(stretch.y)), width, height }
    });
    places.min_by_key(|place| place.y).filter(|place| place.y + height <= side)
}

fn occupy(skyline: &mut Vec<Stretch>, cell: Rect, side: usize) {
    let right = cell.x + cell.width;
    let first = skyline.partition_point(|stretch| stretch.x < cell.x);
    let end = skyline.partition_point(|stretch| stretch.x <= right);
    let beyond = (right < side).then(|| Stretch { x: right, y: skyline[end - 1].y });
    skyline.splice(first..end, [Stretch { x: cell.x, y: cell.y + cell.height }].into_iter().chain(beyond));
    skyline.dedup_by_key(|stretch| stretch.y);
}
