//! The operations on our CPU kernels.

use burn::backend::flex::FlexTensor;
use rayon::prelude::*;
use supertml_kernels::adam::Step;
use supertml_kernels::conv::{Conv, Filter, Finish, sum_runs};
use supertml_kernels::norm::Norm;
use supertml_kernels::{Dims, Geometry, Window, pool};

use super::bridge::{attach, dims, unwrap, wrap};
use super::memory::lend;
use super::{Frozen, Normed, Operations, Tensor, values};
use crate::graph::NORM_EPSILON;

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

    fn norm(&self, x: Tensor, scale: Tensor, bias: Tensor, residual: Option<Tensor>, relu: bool) -> Normed {
        let added = residual.is_some();
        let residual = residual.unwrap_or_else(|| bias.clone());
        let mut statistics = None;
        let output = attach([x, scale, bias, residual], |[mut x, scale, bias, residual]| {
            let norm = Norm::of_batch(x.storage(), scale.storage(), bias.storage(), NORM_EPSILON, relu);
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
