//! NASNet-A (Zoph, Vasudevan, Shlens and Le, 2018) and PNASNet-5 (Liu and others, 2018).
//!
//! Both stack cells that read the two cells before them. A cell is five sums, each of two operations.

use supertml_kernels::Activation::Relu;
use supertml_kernels::Window;

use self::Filter::{Average, Identity, Max, Separable};
use self::State::{Last, Older, Sum};
use super::Family;
use crate::graph::{Graph, Node, PICTURE};

/// What an operation reads: the last cell, the one before it, or one of this cell's sums.
#[derive(Clone, Copy, Debug, PartialEq)]
enum State {
    Last,
    Older,
    Sum(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Filter {
    Separable(usize),
    Max,
    Average,
    Identity,
}

#[derive(Debug)]
struct Cell {
    sums: [[(Filter, State); 2]; 5],
    outputs: &'static [State],
}

const A_NORMAL: Cell = Cell {
    sums: [
        [(Separable(5), Last), (Separable(3), Older)],
        [(Separable(5), Older), (Separable(3), Older)],
        [(Average, Last), (Identity, Older)],
        [(Average, Older), (Average, Older)],
        [(Separable(3), Last), (Identity, Last)],
    ],
    outputs: &[Older, Sum(0), Sum(1), Sum(2), Sum(3), Sum(4)],
};

const A_REDUCTION: Cell = Cell {
    sums: [
        [(Separable(5), Last), (Separable(7), Older)],
        [(Max, Last), (Separable(7), Older)],
        [(Average, Last), (Separable(5), Older)],
        [(Identity, Sum(1)), (Average, Sum(0))],
        [(Separable(3), Sum(0)), (Max, Last)],
    ],
    outputs: &[Sum(1), Sum(2), Sum(3), Sum(4)],
};

const PROGRESSIVE: Cell = Cell {
    sums: [
        [(Separable(5), Older), (Max, Older)],
        [(Separable(7), Last), (Max, Last)],
        [(Separable(5), Last), (Separable(3), Last)],
        [(Separable(3), Sum(2)), (Max, Last)],
        [(Separable(3), Older), (Identity, Last)],
    ],
    outputs: &[Sum(0), Sum(1), Sum(2), Sum(3), Sum(4)],
};

#[derive(Debug)]
pub(super) struct NasNet {
    normal: Cell,
    reduction: Cell,
    /// Normal cells in each stage after the stem.
    cells: [usize; 3],
    /// Channels of a sum in the first of those stages.
    width: usize,
    /// PNASNet numbers all its cells in one run, and each reads the two before it. NASNet's first cell of a stage looks
    /// one cell further back.
    progressive: bool,
}

pub(super) const NASNET_A_LARGE: NasNet =
    NasNet { normal: A_NORMAL, reduction: A_REDUCTION, cells: [6, 6, 6], width: 168, progressive: false };
pub(super) const PNASNET_5_LARGE: NasNet =
    NasNet { normal: PROGRESSIVE, reduction: PROGRESSIVE, cells: [4, 3, 3], width: 216, progressive: true };

impl Family for NasNet {
    fn trunk(&self, graph: &mut Graph, stages: usize) -> Node {
        graph.epsilon = 1e-3;
        let names = if self.progressive { ["conv_0.conv", "conv_0.bn"] } else { ["conv0.conv", "conv0.bn"] };
        let stem = graph.normed(PICTURE, names, Window::inner(3, 2), 96);
        let (mut older, mut last) = (stem, self.cell(graph, [stem, stem], "cell_stem_0", self.width / 4, 2));
        let mut names = (0..).map(|number| format!("cell_{number}"));
        for stage in 0..stages - 1 {
            let width = self.width << stage;
            let (name, reduced) = match stage {
                0 => ("cell_stem_1".into(), width / 2),
                _ if self.progressive => (names.next().expect("numbers never end"), width),
                _ => (format!("reduction_cell_{}", stage - 1), width),
            };
            let reduction = self.cell(graph, [older, last], &name, reduced, 2);
            (older, last) = (if self.progressive || stage == 0 { last } else { older }, reduction);
            for name in names.by_ref().take(self.cells[stage]) {
                (older, last) = (last, self.cell(graph, [older, last], &name, width, 1));
            }
        }
        graph.activate(last, Relu)
    }
}

impl NasNet {
    fn cell(&self, graph: &mut Graph, [older, last]: [Node; 2], name: &str, width: usize, stride: usize) -> Node {
        let older = if older == last {
            older
        } else if graph.dims(older).height == graph.dims(last).height {
            project(graph, older, &format!("{name}.conv_prev_1x1"), width, 1)
        } else {
            halve(graph, older, &if self.progressive { format!("{name}.conv_prev_1x1") } else { name.into() }, width)
        };
        let last = project(graph, last, &format!("{name}.conv_1x1"), width, 1);
        let read = |state, sums: &[Node]| match state {
            Older => older,
            Last => last,
            Sum(index) => sums[index],
        };
        let (cell, mut sums) = (if stride == 1 { &self.normal } else { &self.reduction }, Vec::new());
        for (index, &[left, right]) in cell.sums.iter().enumerate() {
            let mut apply = |(filter, state), side: &str| {
                let (name, stride) =
                    (format!("{name}.comb_iter_{index}_{side}"), if let Sum(_) = state { 1 } else { stride });
                operate(graph, read(state, &sums), &name, filter, width, stride)
            };
            // A separable convolution goes last, so that the sum can be fused to it.
            let mut sides = [(left, "left"), (right, "right")];
            sides.sort_by_key(|((filter, _), _)| matches!(filter, Separable(_)));
            let first = apply(sides[0].0, sides[0].1);
            let second = if left == right { first } else { apply(sides[1].0, sides[1].1) };
            sums.push(if let Separable(_) = sides[1].0.0 {
                graph.add(second, first)
            } else {
                graph.sum(1.0, first, second)
            });
        }
        graph.concatenate(&cell.outputs.iter().map(|&state| read(state, &sums)).collect::<Vec<_>>())
    }
}

fn operate(graph: &mut Graph, input: Node, name: &str, filter: Filter, width: usize, stride: usize) -> Node {
    let window = |graph: &Graph, x, size, stride| Window::same(size, stride, graph.dims(x).height);
    match filter {
        Identity if stride == 1 => input,
        Identity => project(graph, input, name, width, stride),
        Average => graph.average_pool(input, window(graph, input, 3, stride)),
        Max if graph.dims(input).channels == width => graph.max_pool(input, window(graph, input, 3, stride)),
        Max => {
            let pooled = graph.max_pool(input, window(graph, input, 3, stride));
            graph.normed(pooled, [&format!("{name}.conv"), &format!("{name}.bn")], Window::tiled(1), width)
        }
        Separable(size) => [(1, stride), (2, 1)].into_iter().fold(input, |x, (pass, stride)| {
            let x = if pass == 1 { graph.activate(x, Relu) } else { graph.relu(x) };
            let (part, channels) = (format!("{name}.separable_{pass}"), graph.dims(x).channels);
            let x =
                graph.conv(x, &format!("{part}.depthwise_conv2d"), window(graph, x, size, stride), channels, channels);
            let names = [&format!("{part}.pointwise_conv2d")[..], &format!("{name}.bn_sep_{pass}")];
            graph.normed(x, names, Window::tiled(1), width)
        }),
    }
}

fn project(graph: &mut Graph, input: Node, name: &str, width: usize, stride: usize) -> Node {
    let x = graph.activate(input, Relu);
    graph.normed(x, [&format!("{name}.conv"), &format!("{name}.bn")], Window::inner(1, stride), width)
}

/// Halves the side. Half the channels come from the even pixels, and half from the odd ones.
fn halve(graph: &mut Graph, input: Node, name: &str, width: usize) -> Node {
    let x = graph.activate(input, Relu);
    let even = graph.conv(x, &format!("{name}.path_1.conv"), Window::inner(1, 2), width / 2, 1);
    let odd = graph.sample(x, Window { overhang: 1, ..Window::tiled(2) });
    let odd = graph.conv(odd, &format!("{name}.path_2.conv"), Window::tiled(1), width / 2, 1);
    let both = graph.concatenate(&[even, odd]);
    let both = graph.sample(both, Window::tiled(1));
    graph.norm(both, &format!("{name}.final_path_bn"))
}
