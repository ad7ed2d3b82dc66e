//! Very Deep PolyNet (Zhang, Li, Loy and Lin, 2017), with the names of the `pretrainedmodels` package.

use supertml_kernels::{Activation, Window};

use super::Family;
use crate::graph::{Graph, Node, PICTURE};

/// A convolution's window and output channels. Each has a batch norm and a ReLU.
type Step = (Window, usize);

const POINT: Window = Window::tiled(1);
const SQUARE: Window = Window::centred(3, 1);
const INNER: Window = Window::inner(3, 1);
const HALVE: Window = Window::inner(3, 2);

const fn strip(rows: usize, columns: usize) -> Window {
    Window { size: [rows, columns], padding: [rows / 2, columns / 2], ..POINT }
}

struct Stage {
    name: &'static str,
    /// The layer that leads into it, whose paths stand beside a pooling.
    reduction: Option<(&'static str, &'static [&'static [Step]])>,
    /// The paths of its Inception block.
    paths: &'static [&'static [Step]],
    modules: usize,
}

const STAGES: [Stage; 3] = [
    Stage {
        name: "stage_a",
        reduction: None,
        paths: &[&[(POINT, 32), (SQUARE, 48), (SQUARE, 64)], &[(POINT, 32), (SQUARE, 32)], &[(POINT, 32)]],
        modules: 10,
    },
    Stage {
        name: "stage_b",
        reduction: Some(("reduction_a", &[&[(POINT, 256), (SQUARE, 256), (HALVE, 384)], &[(HALVE, 384)]])),
        paths: &[&[(POINT, 128), (strip(1, 7), 160), (strip(7, 1), 192)], &[(POINT, 192)]],
        modules: 20,
    },
    Stage {
        name: "stage_c",
        reduction: Some((
            "reduction_b",
            &[
                &[(POINT, 256), (SQUARE, 256), (HALVE, 256)],
                &[(POINT, 256), (HALVE, 256)],
                &[(POINT, 256), (HALVE, 384)],
            ],
        )),
        paths: &[&[(POINT, 192), (strip(1, 3), 224), (strip(3, 1), 256)], &[(POINT, 192)]],
        modules: 10,
    },
];

#[derive(Debug)]
pub(super) struct PolyNet;

impl Family for PolyNet {
    /// The stem counts as the first stage.
    fn trunk(&self, graph: &mut Graph, stages: usize) -> Node {
        // The branches' gain falls evenly from 1 to 0.7 over the 40 modules.
        let (mut x, mut gains) = (stem(graph), (0..).map(|module| 1.0 - 0.3 * module as f32 / 39.0));
        for stage in &STAGES[..stages - 1] {
            if let Some((name, steps)) = stage.reduction {
                let mut parts = paths(graph, x, name, steps);
                parts.push(graph.max_pool(x, HALVE));
                x = graph.concatenate(&parts);
            }
            for (module, gain) in (0..stage.modules).zip(&mut gains) {
                let build = if stage.reduction.is_some() && module % 2 == 0 { poly_three } else { two_way };
                x = build(graph, x, &format!("{}.{module}", stage.name), stage.paths, gain);
                graph.relu(x);
            }
        }
        x
    }

    fn least_side(&self) -> usize {
        75
    }
}

fn stem(graph: &mut Graph) -> Node {
    let halve = |graph: &mut Graph, x, name, outputs| {
        let parts = [graph.max_pool(x, HALVE), path(graph, x, name, &[(HALVE, outputs)])];
        graph.concatenate(&parts)
    };
    let x = path(graph, PICTURE, "stem.conv1", &[(HALVE, 32), (INNER, 32), (SQUARE, 64)]);
    let x = halve(graph, x, "stem.conv1_branch", 96);
    let short = path(graph, x, "stem.conv2_short", &[(POINT, 64), (INNER, 96)]);
    let long = path(graph, x, "stem.conv2_long", &[(POINT, 64), (strip(7, 1), 64), (strip(1, 7), 64), (INNER, 96)]);
    let x = graph.concatenate(&[short, long]);
    halve(graph, x, "stem.conv2_branch", 192)
}

fn unit(graph: &mut Graph, input: Node, name: &str, (window, outputs): Step) -> Node {
    graph.normed(input, [&format!("{name}.conv"), &format!("{name}.bn")], window, outputs)
}

fn path(graph: &mut Graph, input: Node, name: &str, steps: &[Step]) -> Node {
    steps.iter().enumerate().fold(input, |x, (index, &step)| {
        let x = unit(graph, x, &if steps.len() == 1 { name.into() } else { format!("{name}.{index}") }, step);
        graph.relu(x)
    })
}

fn paths(graph: &mut Graph, input: Node, name: &str, steps: &[&[Step]]) -> Vec<Node> {
    steps.iter().enumerate().map(|(index, steps)| path(graph, input, &format!("{name}.path{index}"), steps)).collect()
}

/// x + F(x) + G(x).
fn two_way(graph: &mut Graph, input: Node, name: &str, steps: &[&[Step]], gain: f32) -> Node {
    (0..2).fold(input, |sum, way| {
        let name = format!("{name}.blocks.{way}");
        let parts = paths(graph, input, &name, steps);
        let joined = graph.concatenate(&parts);
        let branch = unit(graph, joined, &format!("{name}.conv2d"), (POINT, graph.dims(input).channels));
        graph.sum(gain, branch, sum)
    })
}

/// x + F(x) + F(F(x)) + F(F(F(x))). The three share the filters of their paths, but not their batch norms.
fn poly_three(graph: &mut Graph, input: Node, name: &str, steps: &[&[Step]], gain: f32) -> Node {
    let (mut branch, mut sum) = (input, input);
    for order in 0..3 {
        let start = if order == 0 { input } else { graph.activate(branch, Activation::Relu) };
        let parts = steps.iter().enumerate().map(|(index, steps)| {
            steps.iter().fold(start, |x, &(window @ Window { size: [rows, columns], .. }, outputs)| {
                let shape = if steps.len() == 1 { String::new() } else { format!("_{rows}x{columns}") };
                let name = format!("{name}.path{index}{shape}");
                let x =
                    graph.normed(x, [&format!("{name}.conv"), &format!("{name}.bn_blocks.{order}")], window, outputs);
                graph.relu(x)
            })
        });
        let parts: Vec<Node> = parts.collect();
        let joined = graph.concatenate(&parts);
        branch = unit(graph, joined, &format!("{name}.conv2d_blocks.{order}"), (POINT, graph.dims(input).channels));
        sum = graph.sum(gain, branch, sum);
    }
    sum
}
