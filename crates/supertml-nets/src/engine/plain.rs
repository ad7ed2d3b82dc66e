//! The operations as Burn has them, for any device.

use burn::tensor::activation;
use burn::tensor::module::{avg_pool2d, batch_norm_train, conv2d, max_pool2d};
use burn::tensor::ops::{AvgPoolOptions, ConvOptions, MaxPoolOptions};
use supertml_kernels::adam::Step;
use supertml_kernels::conv::Conv;
use supertml_kernels::{Activation, Dims, Window};

use super::{Frozen, Normed, Operations, Tensor};

pub(super) struct Plain;

/// Applies an operation that wants channels ahead of rows and columns.
fn channels_first(x: Tensor, operation: impl FnOnce(Tensor) -> Tensor) -> Tensor {
    operation(x.permute([0, 3, 1, 2])).permute([0, 2, 3, 1])
}

fn finish(y: Tensor, addend: Option<Tensor>, relu: bool) -> Tensor {
    let y = addend.into_iter().fold(y, |y, addend| y + addend);
    if relu { activation::relu(y) } else { y }
}

impl Operations for Plain {
    fn conv(&self, conv: Conv, x: Tensor, filter: Tensor, addend: Option<Tensor>) -> Tensor {
        let options =
            ConvOptions::new_with_padding([conv.window.stride; 2], conv.window.margins(), [1, 1], conv.groups);
        finish(channels_first(x, |x| conv2d(x, filter.permute([3, 2, 0, 1]), None, options)), addend, false)
    }

    fn norm(
        &self,
        x: Tensor,
        [scale, bias]: [Tensor; 2],
        epsilon: f32,
        residual: Option<Tensor>,
        relu: bool,
    ) -> Normed {
        let (dims, channels) = (x.dims(), scale.dims()[3]);
        let pixels = x.reshape([dims[0] * dims[1] * dims[2], channels]);
        let normed = batch_norm_train(pixels, scale.reshape([channels]), bias.reshape([channels]), epsilon.into());
        let [mean, variance] =
            [normed.mean, normed.variance].map(|vector| vector.without_autodiff().reshape([1, 1, 1, channels]));
        Normed { output: finish(normed.output.reshape(dims), residual, relu), mean, variance }
    }

    fn activate(&self, x: Tensor, activation: Activation) -> Tensor {
        match activation {
            Activation::Relu => activation::relu(x),
            Activation::Sigmoid => activation::sigmoid(x),
            Activation::HardSigmoid => activation::hard_sigmoid(x, 1.0 / 6.0, 0.5),
            Activation::HardSwish => activation::hard_swish(x),
        }
    }

    fn gate(&self, x: Tensor, gains: Tensor, residual: Option<Tensor>, relu: bool) -> Tensor {
        finish(x * gains, residual, relu)
    }

    fn concatenate(&self, parts: Vec<Tensor>) -> Tensor {
        Tensor::cat(parts, 3)
    }

    fn max_pool(&self, x: Tensor, window: Window) -> Tensor {
        let options =
            MaxPoolOptions::new(window.size).with_stride([window.stride; 2]).with_padding_pairs(window.margins());
        channels_first(x, |x| max_pool2d(x, options))
    }

    fn average_pool(&self, x: Tensor, window: Window) -> Tensor {
        let options =
            AvgPoolOptions::new(window.size).with_stride([window.stride; 2]).with_padding_pairs(window.margins());
        channels_first(x, |x| avg_pool2d(x, options.with_count_include_pad(false)))
    }

    fn freeze(&self, conv: Conv, _: Dims, filter: Tensor, bias: Tensor, relu: bool) -> Frozen {
        Box::new(move |x, addend| finish(Self.conv(conv, x, filter.clone(), Some(bias.clone())), addend, relu))
    }

    fn adam(&self, step: Step, [weight, mean, square]: [Tensor; 3], gradient: Tensor) -> [Tensor; 3] {
        let [first, second] = step.betas;
        let mean = mean * first + gradient.clone() * (1.0 - first);
        let square = square * second + gradient.square() * (1.0 - second);
        [weight * step.keep - mean.clone() * step.rate / (square.clone().sqrt() + step.epsilon), mean, square]
    }
}
