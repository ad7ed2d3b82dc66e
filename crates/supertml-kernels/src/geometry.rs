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
    /// Further padding below and to the right.
    pub overhang: usize,
}

impl Window {
    /// A square window of odd size, padded so that a stride of one keeps the image's size.
    pub const fn centred(size: usize, stride: usize) -> Self {
        Self { size: [size; 2], stride, padding: [size / 2; 2], overhang: 0 }
    }

    /// A square window that stays inside the image.
    pub const fn inner(size: usize, stride: usize) -> Self {
        Self { size: [size; 2], stride, padding: [0; 2], overhang: 0 }
    }

    /// TensorFlow's "same" padding of a square image: just enough for a place at every stride, and more after than before.
    pub const fn same(size: usize, stride: usize, side: usize) -> Self {
        let total = ((side - 1) / stride * stride + size).saturating_sub(side);
        Self { size: [size; 2], stride, padding: [total / 2; 2], overhang: total % 2 }
    }

    /// Square windows that neither overlap nor leave the image.
    pub const fn tiled(size: usize) -> Self {
        Self::inner(size, size)
    }

    /// The padding before and after each axis.
    pub fn margins(&self) -> [(usize, usize); 2] {
        self.padding.map(|padding| (padding, padding + self.overhang))
    }

    pub fn taps(&self) -> usize {
        self.size[0] * self.size[1]
    }

    /// The number of places that the window takes along an axis of this length.
    pub fn places(&self, axis: usize, length: usize) -> usize {
        let (before, after) = self.margins()[axis];
        assert!(after < self.size[axis], "every window touches the image");
        let room = (before + length + after).checked_sub(self.size[axis]);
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
