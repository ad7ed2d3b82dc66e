//! The frozen CNN that reads marks.

use fastrand::Rng;
use supertml_kernels::conv::{Conv, Finish};
use supertml_kernels::{Dims, Window};

/// The side of a mark's picture, in pixels.
pub const TILE: usize = 32;

type Reader<'a> = Box<dyn Fn(&[u8]) -> Vec<f32> + Sync + 'a>;

/// Turns RGB tiles, one after another, into equally long rows of features.
pub struct Trunk<'a>(Reader<'a>);

impl<'a> Trunk<'a> {
    pub fn new(read: impl Fn(&[u8]) -> Vec<f32> + Sync + 'a) -> Self {
        Self(Box::new(read))
    }

    /// Two convolutions with seeded random weights. The second covers the whole tile, so position counts.
    pub fn random() -> Self {
        let first = Conv { window: Window::tiled(4), inputs: 3, outputs: 16, groups: 1 };
        let second = Conv { window: Window::tiled(TILE / 4), inputs: first.outputs, outputs: 64, groups: 1 };
        let mut rng = Rng::with_seed(0);
        let [first_filter, second_filter] = [first, second].map(|conv| {
            let count = conv.filter_shape().iter().product::<usize>();
            let bound = (6.0 * conv.outputs as f32 / count as f32).sqrt();
            (0..count).map(|_| bound * (2.0 * rng.f32() - 1.0)).collect::<Vec<f32>>()
        });
        Self::new(move |pixels| {
            let x: Vec<f32> = pixels.iter().map(|&pixel| f32::from(pixel) * (1.0 / 255.0) - 0.5).collect();
            let input = Dims::from([pixels.len() / (3 * TILE * TILE), TILE, TILE, 3]);
            let relu = Finish { relu: true, ..Finish::default() };
            let x = first.forward(&x, input, &first_filter, relu);
            second.forward(&x, first.geometry(input).output, &second_filter, relu).to_vec()
        })
    }

    /// No CNN: the pixels themselves.
    pub fn pixels() -> Self {
        Self::new(|pixels| pixels.iter().map(|&pixel| f32::from(pixel) / 255.0).collect())
    }

    pub(crate) fn read(&self, pixels: &[u8]) -> Vec<f32> {
        self.0(pixels)
    }
}
