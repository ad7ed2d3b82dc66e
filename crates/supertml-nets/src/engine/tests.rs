//! Each kernel, gradients included, against Burn's plain operation.

use fastrand::Rng;
use supertml_kernels::adam::Step;
use supertml_kernels::conv::Conv;
use supertml_kernels::{Activation, Dims, Window};

use super::{Engine, Operations, Tensor, values};

fn noise(dims: [usize; 4], seed: u64) -> Tensor {
    let mut rng = Rng::with_seed(seed);
    Engine::cpu().tensor((0..dims.iter().product()).map(|_| 2.0 * rng.f32() - 1.0).collect(), dims)
}

/// Both engines' results agree to `bound` times the largest value.
fn agree(case: &str, bound: f32, results: impl Fn(&dyn Operations) -> Vec<Tensor>) {
    let [fused, plain] = [Engine::cpu(), Engine::plain_cpu()].map(|engine| results(engine.operations));
    for (index, (fused, plain)) in fused.into_iter().zip(plain).enumerate() {
        assert_eq!(fused.dims(), plain.dims(), "{case}, result {index}");
        let (fused, plain) = (values(fused), values(plain));
        let allowed = bound * plain.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
        let wrong = fused.iter().zip(&plain).find(|(a, b)| !(0.0..=allowed).contains(&(*a - *b).abs()));
        assert_eq!(wrong, None, "{case}, result {index}, allowed {allowed}");
    }
}

/// The output for random inputs of these shapes, and the gradient of each.
fn differentiate(shapes: &[[usize; 4]], operation: impl FnOnce(Vec<Tensor>) -> Tensor) -> Vec<Tensor> {
    let inputs: Vec<_> = (0..).zip(shapes).map(|(seed, &dims)| noise(dims, seed).autodiff().require_grad()).collect();
    let output = operation(inputs.clone());
    let mut gradients = (output.clone() * noise(output.dims(), 99).autodiff()).sum().backward();
    let gradients = inputs.iter().map(|input| input.grad_remove(&mut gradients).unwrap());
    std::iter::once(output.without_autodiff()).chain(gradients).collect()
}

fn check_conv(input: [usize; 4], window: Window, outputs: usize, groups: usize, bound: f32) {
    let conv = Conv { window, inputs: input[3], outputs, groups };
    let output = conv.geometry(input.into()).output;
    let image = Dims { images: 1, ..output }.into();
    agree(&format!("{conv:?} on {input:?}"), bound, |engine| {
        let mut results = differentiate(&[input, conv.filter_shape(), image], |x| {
            engine.conv(conv, x[0].clone(), x[1].clone(), Some(x[2].clone()))
        });
        let frozen =
            engine.freeze(conv, input.into(), noise(conv.filter_shape(), 1), noise([1, 1, 1, outputs], 2), true);
        results.push(frozen(noise(input, 3), Some(noise(output.into(), 4))));
        results
    });
}

#[test]
fn winograd_matches_below_at_and_above_tile_and_block_edges() {
    for (images, height, width) in [(1, 3, 3), (2, 4, 4), (3, 5, 7), (1, 8, 9), (7, 14, 13), (2, 33, 31)] {
        check_conv([images, height, width, 16], Window::centred(3, 1), 48, 1, 1e-4);
    }
    check_conv([2, 7, 7, 256], Window::centred(3, 1), 128, 1, 1e-4);
}

#[test]
fn convolution_matches_for_any_window_stride_and_groups() {
    let mut rng = Rng::with_seed(0);
    for _ in 0..60 {
        let size = [rng.usize(1..=7), rng.usize(1..=7)];
        let (padding, overhang) =
            (size.map(|size| rng.usize(0..=size / 2)), usize::from(size[0].min(size[1]) > 2 && rng.bool()));
        let window = Window { size, stride: rng.usize(1..=3), padding, overhang };
        let groups = rng.usize(1..=3);
        let input = [rng.usize(1..=4), rng.usize(7..=21), rng.usize(7..=21), groups * rng.usize(1..=9)];
        check_conv(input, window, groups * rng.usize(1..=9), groups, 1e-5);
    }
    check_conv([3, 2, 2, 64], Window::centred(3, 1), 32, 1, 1e-5);
    check_conv([2, 41, 41, 1], Window::centred(7, 2), 16, 1, 1e-5);
    check_conv([9, 13, 13, 48], Window::centred(3, 2), 20, 1, 1e-5);
}

#[test]
fn pointwise_matches() {
    for (input, stride, groups) in [([1, 1, 1, 5], 1, 1), ([5, 11, 9, 24], 1, 1), ([5, 11, 9, 24], 1, 2)] {
        check_conv(input, Window::centred(1, stride), 10, groups, 1e-5);
        check_conv(input, Window::centred(1, stride + 1), 10, groups, 1e-5);
    }
}

#[test]
fn groups_match_below_at_and_above_a_vector_and_a_band() {
    check_conv([2, 61, 50, 18], Window::same(5, 2, 50), 18, 18, 1e-5);
    check_conv([5, 20, 70, 128], Window::centred(3, 1), 256, 32, 1e-5);
    check_conv([1, 1, 1, 34], Window::same(2, 2, 1), 17, 17, 1e-5);
    for (size, stride, channels) in [(3, 1, 16), (3, 2, 7), (5, 1, 17), (5, 2, 40), (7, 2, 2)] {
        check_conv([3, 9, 12, channels], Window::centred(size, stride), channels, channels, 1e-5);
    }
}

#[test]
fn batch_norm_matches_with_and_without_residual_and_relu() {
    for dims in [[2, 1, 2, 3], [3, 7, 5, 16], [2, 8, 8, 9], [5, 13, 13, 33]] {
        for (added, relu) in [(false, false), (false, true), (true, false), (true, true)] {
            let vector = [1, 1, 1, dims[3]];
            agree(&format!("{dims:?}, residual {added}, relu {relu}"), 1e-5, |engine| {
                let mut statistics = Vec::new();
                let mut results = differentiate(&[dims, vector, vector, dims][..3 + usize::from(added)], |x| {
                    let normed =
                        engine.norm(x[0].clone() + 2.0, [x[1].clone(), x[2].clone()], 1e-3, x.get(3).cloned(), relu);
                    statistics = vec![normed.mean, normed.variance];
                    normed.output
                });
                results.extend(statistics);
                results
            });
        }
    }
}

#[test]
fn activations_match() {
    for activation in [Activation::Relu, Activation::Sigmoid, Activation::HardSigmoid, Activation::HardSwish] {
        agree(&format!("{activation:?}"), 1e-6, |engine| {
            differentiate(&[[3, 21, 19, 17]], |x| engine.activate(x[0].clone() * 5.0, activation))
        });
    }
}

#[test]
fn gates_and_concatenation_match() {
    for dims @ [images, height, width, channels] in [[1, 1, 1, 1], [3, 5, 7, 16], [2, 31, 29, 37]] {
        for (added, relu) in [(false, false), (false, true), (true, false), (true, true)] {
            agree(&format!("gate on {dims:?}, residual {added}, relu {relu}"), 1e-5, |engine| {
                differentiate(&[dims, [images, 1, 1, channels], dims][..2 + usize::from(added)], |x| {
                    engine.gate(x[0].clone(), x[1].clone(), x.get(2).cloned(), relu)
                })
            });
        }
        let parts = [channels, 3, 20].map(|channels| [images, height, width, channels]);
        agree(&format!("{parts:?}"), 0.0, |engine| differentiate(&parts, |x| engine.concatenate(x)));
    }
}

#[test]
fn pooling_matches() {
    for dims in [[1, 3, 3, 1], [3, 8, 8, 16], [2, 11, 7, 19]] {
        for window in
            [Window::centred(3, 2), Window::centred(3, 1), Window::tiled(2), Window::tiled(3), Window::same(3, 2, 8)]
        {
            agree(&format!("{window:?} on {dims:?}"), 1e-6, |engine| {
                let max = differentiate(&[dims], |x| engine.max_pool(x[0].clone(), window));
                [max, differentiate(&[dims], |x| engine.average_pool(x[0].clone(), window))].concat()
            });
        }
    }
}

#[test]
fn the_optimiser_matches() {
    let dims = [3, 3, 67, 67];
    agree("three steps", 1e-6, |engine| {
        let start = [noise(dims, 0), noise(dims, 1) * 0.0, noise(dims, 2) * 0.0];
        let step = |state, n| engine.adam(Step::new(n, 0.01, 0.1, [0.9, 0.99]), state, noise(dims, n as u64));
        (1..=3).fold(start, step).to_vec()
    });
}
