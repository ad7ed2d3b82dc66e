//! A square of pixels, and rectangles within it.

use serde::{Deserialize, Serialize};

/// A square picture, white on black.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Picture {
    /// Width and height, in pixels.
    pub side: usize,
    /// 1 for grey, 3 for RGB.
    pub channels: usize,
    /// Row by row, channels last.
    pub pixels: Vec<u8>,
}

impl Picture {
    pub(crate) fn black(side: usize, channels: usize) -> Self {
        Self { side, channels, pixels: vec![0; side * side * channels] }
    }

    /// The picture as a PNG file.
    ///
    /// # Panics
    /// If the picture is empty, or its fields disagree.
    pub fn to_png(&self) -> Vec<u8> {
        let mut file = Vec::new();
        let mut encoder = png::Encoder::new(&mut file, self.side as u32, self.side as u32);
        encoder.set_color(if self.channels == 1 { png::ColorType::Grayscale } else { png::ColorType::Rgb });
        encoder.set_compression(png::Compression::Fastest);
        let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(&self.pixels));
        written.expect("a picture has side * side * channels bytes");
        file
    }

    /// Replaces `area` with the same area of a picture of the same size.
    pub fn copy_from(&mut self, source: &Picture, area: Rect) {
        let lines = source.pixels.chunks_exact(source.side * source.channels).skip(area.y);
        for (row, line) in self.rows_mut(area).zip(lines) {
            row.copy_from_slice(&line[area.x * source.channels..][..area.width * source.channels]);
        }
    }

    /// The picture at no more than `side` pixels, each the mean of a square of this one's.
    pub fn shrunk_to(self, side: usize) -> Self {
        let (step, channels) = (self.side.div_ceil(side), self.channels);
        let side = self.side.div_ceil(step);
        let mut sums = vec![0; side * side * channels];
        for (y, line) in self.pixels.chunks_exact(self.side * channels).enumerate() {
            let sums = sums[y / step * side * channels..].chunks_exact_mut(channels);
            for (sums, run) in sums.zip(line.chunks(step * channels)) {
                for pixel in run.chunks_exact(channels) {
                    sums.iter_mut().zip(pixel).for_each(|(sum, &value)| *sum += usize::from(value));
                }
            }
        }
        Self { side, channels, pixels: sums.into_iter().map(|sum| (sum / (step * step)) as u8).collect() }
    }

    /// The bytes of each row of `area`, from the top.
    pub(crate) fn rows_mut(&mut self, area: Rect) -> impl Iterator<Item = &mut [u8]> {
        let span = area.x * self.channels..(area.x + area.width) * self.channels;
        let stride = self.side * self.channels;
        let rows = &mut self.pixels[area.y * stride..(area.y + area.height) * stride];
        rows.chunks_exact_mut(stride.max(1)).map(move |row| &mut row[span.clone()])
    }

    /// Replaces `area` with grey values, given row by row.
    pub(crate) fn put_grey(&mut self, area: Rect, grey: &[u8]) {
        let channels = self.channels;
        for (row, source) in self.rows_mut(area).zip(grey.chunks_exact(area.width.max(1))) {
            if channels == 1 {
                row.copy_from_slice(source);
            } else {
                row.as_chunks_mut().0.iter_mut().zip(source).for_each(|(pixel, &value)| *pixel = [value; 3]);
            }
        }
    }
}

/// A rectangle of pixels; `x` and `y` are its top left corner.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rect {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

impl Rect {
    pub(crate) fn square(side: usize) -> Self {
        Self { x: 0, y: 0, width: side, height: side }
    }

    /// The middle of this rectangle, no larger than `width` by `height`.
    pub(crate) fn centre(self, width: usize, height: usize) -> Self {
        let (width, height) = (width.min(self.width), height.min(self.height));
        Self { x: self.x + (self.width - width) / 2, y: self.y + (self.height - height) / 2, width, height }
    }

    /// The largest square inside, less a margin that parts it from its neighbours.
    pub(crate) fn inner_square(self) -> Self {
        let side = self.width.min(self.height);
        let inner = if side < 6 { side } else { side - side.div_ceil(12) };
        self.centre(inner, inner)
    }

    /// Slot `index`, counted row by row, of equal slots that are spread evenly over this rectangle.
    pub(crate) fn slot(self, index: usize, across: usize, down: usize) -> Self {
        let (width, height) = (self.width / across, self.height / down);
        let start = |place: usize, count: usize, length: usize| {
            place * (length / count) + (2 * place + 1) * (length % count) / (2 * count)
        };
        let x = self.x + start(index % across, across, self.width);
        Self { x, y: self.y + start(index / across, down, self.height), width, height }
    }
}

/// The side of the smallest square grid that holds `count` things, and at least 1.
pub(crate) fn grid_side(count: usize) -> usize {
    count.saturating_sub(1).isqrt() + 1
}
