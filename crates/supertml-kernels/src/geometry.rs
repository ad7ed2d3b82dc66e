//! Where a sliding window falls on a batch of images.

use std::ops::Range;

/// The shape of a channels-last batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dims {
    pub images: usize,
    pub height: usize,
    pub width: usize,
    pub channels: usize,
}

impl Dims {
    /// Pixels in one image.
    pub fn area(&self) -> usize {
        self.height * self.width
    }

    pub fn pixels(&self) -> usize {
        self.images * self.area()
    }

    pub fn values(&self) -> usize {
        self.pixels() * self.channels
    }
}

impl From<[usize; 4]> for Dims {
    fn from([images, height, width, channels]: [usize; 4]) -> Self {
        Self { images, height, width, channels }
    }
}

impl From<Dims> for [usize; 4] {
    fn from(dims: Dims) -> Self {
        [dims.images, dims.height, dims.width, dims.channels]
    }
}

/// A sliding window. Pairs are vertical, then horizontal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Window {
    pub size: [usize; 2],
    pub stride: usize,
    pub padding: [usize; 2],
}

impl Window {
    /// A square window of odd size, padded so that a stride of one keeps the image's size.
    pub const fn centred(size: usize, stride: usize) -> Self {
        Self { size: [size; 2], stride, padding: [size / 2; 2] }
    }

    /// Square windows that neither overlap nor leave the image.
    pub const fn tiled(size: usize) -> Self {
        Self { size: [size; 2], stride: size, padding: [0; 2] }
    }

    pub fn taps(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// The number of places that the window takes along an axis of this length.
    pub fn places(&self, axis: usize, length: usize) -> usize {
        assert!(self.padding[axis] < self.size[axis], "every window touches the image");
        let room = (length + 2 * self.padding[axis]).checked_sub(self.size[axis]);
        room.expect("the window fits the padded image") / self.stride + 1
    }

    /// The taps that fall inside the image at one place, and the position of the first of them.
    #[inline(always)]
    pub(crate) fn inside(&self, axis: usize, place: usize, length: usize) -> (Range<usize>, usize) {
        let (start, padding) = (place * self.stride, self.padding[axis]);
        let first = padding.saturating_sub(start);
        let end = (length + padding - start).min(self.size[axis]);
        (first..end, start + first - padding)
    }
}

/// A window over an input, and the output that it gives.
#[derive(Clone, Copy, Debug)]
pub struct Geometry {
    pub window: Window,
    pub input: Dims,
    pub output: Dims,
}

impl Geometry {
    pub fn new(input: Dims, window: Window, channels: usize) -> Self {
        let (height, width) = (window.places(0, input.height), window.places(1, input.width));
        Self { window, input, output: Dims { images: input.images, height, width, channels } }
    }

    /// Values in one image of the input and of the output.
    pub(crate) fn image_values(&self) -> (usize, usize) {
        (self.input.area() * self.input.channels, self.output.area() * self.output.channels)
    }

    /// For one pixel of an output image: each tap inside the input image, with the offset of the pixel under it.
    #[inline(always)]
    pub(crate) fn taps(&self, pixel: usize) -> impl Iterator<Item = (usize, usize)> {
        let Self { window, input, output } = *self;
        let (rows, top) = window.inside(0, pixel / output.width, input.height);
        let (columns, left) = window.inside(1, pixel % output.width, input.width);
        rows.zip(top..).flat_map(move |(row, y)| {
            let places = columns.clone().zip(left..);
            places.map(move |(column, x)| (row * window.size[1] + column, (y * input.width + x) * input.channels))
        })
    }
}
