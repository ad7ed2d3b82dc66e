//! The operations on our CPU kernels.

use burn::backend::flex::FlexTensor;
use rayon::prelude::*;
use supertml_kernels::adam::Step;
use supertml_kernels::conv::{Conv, Filter, Finish, sum_runs};
use supertml_kernels::norm::Norm;
use supertml_kernels::{Activation, Dims, Geometry, Window, join, pool};

use super::bridge::{attach, dims, unwrap, wrap};
use super::memory::lend;
use super::{Frozen, Normed, Operations, Tensor, values};
use crate::graph::MOST_BRANCHES;

pub(super) struct Fused;

fn vector(values: &[f32]) -> FlexTensor {
    lend(values.into(), [1, 1, 1, values.len()])
}

impl Operations for Fused {
    fn conv(&self, conv: Conv, x: Tensor, filter: Tensor, addend: Option<Tensor>) -> Tensor {
        // An absent input is stood in for by another, and given no gradient.
        let added = addend.is_some();
        let addend = addend.unwrap_or_else(|| filter.clone());
        attach([x, filter, addend], |[x, filter, addend]| {
            let Geometry { input, output, .. } = conv.geometry(dims(&x));
            let finish = Finish { addend: added.then(|| addend.storage()), ..Finish::default() };
            let y = conv.forward(x.storage(), input, filter.storage(), finish);
            (lend(y, output), move |dy: FlexTensor, [wants_x, wants_filter, _]: [bool; 3]| {
                let (dy, image) = (dy.storage(), Dims { images: 1, ..output });
                let dw = wants_filter.then(|| lend(conv.weight_gradient(x.storage(), input, dy), conv.filter_shape()));
                drop(x);
                let dx = wants_x.then(|| lend(conv.input_gradient(dy, input, filter.storage()), input));
                [dx, dw, added.then(|| lend(sum_runs(dy, image.values()), image))]
            })
        })
    }

    fn norm(
        &self,
        x: Tensor,
        [scale, bias]: [Tensor; 2],
        epsilon: f32,
        residual: Option<Tensor>,
        relu: bool,
    ) -> Normed {
        let added = residual.is_some();
        let residual = residual.unwrap_or_else(|| bias.clone());
        let mut statistics = None;
        let output = attach([x, scale, bias, residual], |[mut x, scale, bias, residual]| {
            let norm = Norm::of_batch(x.storage(), scale.storage(), bias.storage(), epsilon, relu);
            statistics = Some([vector(&norm.mean), vector(&norm.variance)].map(wrap));
            let y = lend(norm.forward(x.storage(), added.then(|| residual.storage())), dims(&x));
            let gate = added.then(|| y.clone());
            (y, move |mut dy: FlexTensor, _| {
                let (scale, bias) =
                    norm.backward(x.storage_mut(), gate.as_ref().map(|y| y.storage()), dy.storage_mut());
                [Some(x), Some(vector(&scale)), Some(vector(&bias)), added.then_some(dy)]
            })
        });
        let [mean, variance] = statistics.expect("the kernel ran");
        Normed { output, mean, variance }
    }

    fn activate(&self, x: Tensor, activation: Activation) -> Tensor {
        attach([x], |[x]| {
            let y = lend(activation.forward(x.storage()), dims(&x));
            // The next layer keeps the output anyway.
            let kept = if activation == Activation::Relu { y.clone() } else { x };
            (y, move |mut dy: FlexTensor, _| {
                activation.backward(kept.storage(), dy.storage_mut());
                [Some(dy)]
            })
        })
    }

    fn gate(&self, x: Tensor, gains: Tensor, residual: Option<Tensor>, relu: bool) -> Tensor {
        let (added, learned) = (residual.is_some(), gains.device().is_autodiff());
        let residual = residual.unwrap_or_else(|| gains.clone());
        attach([x, gains, residual], |[x, gains, residual]| {
            let shape = dims(&x);
            let y = join::gate(shape, x.storage(), gains.storage(), added.then(|| residual.storage()), relu);
            let y = lend(y, shape);
            let (x, opened) = (learned.then_some(x), relu.then(|| y.clone()));
            (y, move |mut dy: FlexTensor, _| {
                if let Some(y) = opened {
                    Activation::Relu.backward(y.storage(), dy.storage_mut());
                }
                let dgains = x.map(|x| lend(join::gain_gradient(shape, x.storage(), dy.storage()), dims(&gains)));
                let dx = lend(join::gate(shape, dy.storage(), gains.storage(), None, false), shape);
                [Some(dx), dgains, added.then_some(dy)]
            })
        })
    }

    fn concatenate(&self, parts: Vec<Tensor>) -> Tensor {
        let (count, shape) = (parts.len(), Dims::from(parts[0].dims()));
        let widths: Vec<usize> = parts.iter().map(|part| part.dims()[3]).collect();
        let channels = widths.iter().sum();
        attach::<MOST_BRANCHES, _>(std::array::from_fn(|index| parts[index % count].clone()), |parts| {
            let runs = parts.iter().zip(&widths).map(|(part, &width)| (part.storage(), width, 0..width));
            let y = lend(join::splice(shape.pixels(), &runs.collect::<Vec<_>>()), Dims { channels, ..shape });
            (y, move |dy: FlexTensor, _| {
                std::array::from_fn(|index| {
                    let (width, start) = (*widths.get(index)?, widths[..index].iter().sum());
                    let part = join::splice(shape.pixels(), &[(dy.storage(), channels, start..start + width)]);
                    Some(lend(part, Dims { channels: width, ..shape }))
                })
            })
        })
    }

    fn max_pool(&self, x: Tensor, window: Window) -> Tensor {
        let training = x.device().is_autodiff();
        attach([x], |[x]| {
            let geometry = Geometry::new(dims(&x), window, dims(&x).channels);
            let (y, winners) = pool::max(geometry, x.storage(), training);
            (lend(y, geometry.output), move |dy: FlexTensor, _| {
                [Some(lend(pool::max_gradient(geometry, dy.storage(), &winners), geometry.input))]
            })
        })
    }

    fn average_pool(&self, x: Tensor, window: Window) -> Tensor {
        attach([x], |[x]| {
            let geometry = Geometry::new(dims(&x), window, dims(&x).channels);
            (lend(pool::average(geometry, x.storage()), geometry.output), move |dy: FlexTensor, _| {
                [Some(lend(pool::average_gradient(geometry, dy.storage()), geometry.input))]
            })
        })
    }

    fn freeze(&self, conv: Conv, input: Dims, filter: Tensor, bias: Tensor, relu: bool) -> Frozen {
        let (filter, bias) = (Filter::new(conv, input, unwrap(filter).storage()), values(bias));
        Box::new(move |x, addend| {
            let (x, addend) = (unwrap(x), addend.map(unwrap));
            let finish = Finish { bias: Some(&bias), addend: addend.as_ref().map(|addend| addend.storage()), relu };
            wrap(lend(filter.forward(x.storage(), dims(&x).images, finish), conv.geometry(dims(&x)).output))
        })
    }

    fn adam(&self, step: Step, state: [Tensor; 3], gradient: Tensor) -> [Tensor; 3] {
        const PIECE: usize = 1 << 15;
        let (mut state, gradient) = (state.map(unwrap), unwrap(gradient));
        let [weights, means, squares] = state.each_mut().map(|tensor| tensor.storage_mut().par_chunks_mut(PIECE));
        (weights, gradient.storage().par_chunks(PIECE), means, squares)
            .into_par_iter()
            .for_each(|(weights, gradients, means, squares)| step.apply(weights, gradients, means, squares));
        state.map(wrap)
    }
}
