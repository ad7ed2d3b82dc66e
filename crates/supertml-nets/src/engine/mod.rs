//! The operations that a graph needs, each in two forms: our CPU kernels, and Burn's plain operations.
//!
//! Every tensor has four axes. Activations are `[image, row, column, channel]`, filters are
//! `[row, column, input, output]`, and a vector per channel is `[1, 1, 1, channel]`.

mod bridge;
mod fused;
mod memory;
mod plain;
#[cfg(test)]
mod tests;

use burn::tensor::{Device, TensorData};
use supertml_kernels::adam::Step;
use supertml_kernels::conv::Conv;
use supertml_kernels::{Activation, Dims, Window};

use crate::Result;

pub(crate) type Tensor = burn::tensor::Tensor<4>;

/// A batch norm's output, with the mean and variance of its batch.
pub(crate) struct Normed {
    pub output: Tensor,
    pub mean: Tensor,
    pub variance: Tensor,
}

/// A unit with its batch norm folded away: input and residual to output.
pub(crate) type Frozen = Box<dyn Fn(Tensor, Option<Tensor>) -> Tensor + Send + Sync>;

pub(crate) trait Operations: Send + Sync {
    /// `addend` is one image, added to each image of the output.
    fn conv(&self, conv: Conv, x: Tensor, filter: Tensor, addend: Option<Tensor>) -> Tensor;
    /// Normalises by the batch, scales and shifts by `affine`, then adds the residual, then applies ReLU.
    fn norm(&self, x: Tensor, affine: [Tensor; 2], epsilon: f32, residual: Option<Tensor>, relu: bool) -> Normed;
    fn activate(&self, x: Tensor, activation: Activation) -> Tensor;
    /// Multiplies by a gain for each image and channel, then adds the residual, then applies ReLU.
    fn gate(&self, x: Tensor, gains: Tensor, residual: Option<Tensor>, relu: bool) -> Tensor;
    fn concatenate(&self, parts: Vec<Tensor>) -> Tensor;
    fn max_pool(&self, x: Tensor, window: Window) -> Tensor;
    fn average_pool(&self, x: Tensor, window: Window) -> Tensor;
    fn freeze(&self, conv: Conv, input: Dims, filter: Tensor, bias: Tensor, relu: bool) -> Frozen;
    /// Updates a weight and its two moments.
    fn adam(&self, step: Step, state: [Tensor; 3], gradient: Tensor) -> [Tensor; 3];
}

/// Where, and by which code, a network runs.
#[derive(Clone)]
pub struct Engine {
    device: Device,
    pub(crate) operations: &'static dyn Operations,
}

impl Engine {
    pub fn cpu() -> Self {
        Self { device: Device::flex(), operations: &fused::Fused }
    }

    /// Burn's plain operations on the CPU: the slow twin of [`Self::cpu`], and the code that a GPU runs.
    pub fn plain_cpu() -> Self {
        Self { device: Device::flex(), operations: &plain::Plain }
    }

    #[cfg(feature = "gpu")]
    pub fn gpu() -> Result<Self> {
        let device = Device::wgpu_options().init().map_err(|cause| crate::Error::NoGpu(cause.to_string()))?;
        Ok(Self { device, operations: &plain::Plain })
    }

    #[cfg(not(feature = "gpu"))]
    pub fn gpu() -> Result<Self> {
        Err(crate::Error::NoGpuSupport)
    }

    pub(crate) fn tensor(&self, values: Vec<f32>, dims: impl Into<[usize; 4]>) -> Tensor {
        Tensor::from_data(TensorData::new(values, dims.into()), &self.device)
    }
}

pub(crate) fn values(tensor: Tensor) -> Vec<f32> {
    tensor.into_data().try_into_vec().expect("tensors hold f32")
}
