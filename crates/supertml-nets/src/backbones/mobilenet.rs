//! MobileNetV3 (Howard and others, 2019): inverted residual blocks around depthwise convolutions.

use supertml_kernels::Activation::{self, HardSigmoid, HardSwish, Relu};
use supertml_kernels::Window;

use super::{Family, STAGES};
use crate::graph::{Graph, Node, PICTURE};

/// A block's window, stride, inner channels, excitation's channels (0 for none), output channels and activation.
type Block = (usize, usize, usize, usize, usize, Activation);

#[derive(Debug)]
pub(super) struct MobileNet {
    /// Each group of blocks, with the stage that it belongs to.
    groups: &'static [(usize, &'static [Block])],
    /// Channels before and after the pooling.
    head: [usize; 2],
}

pub(super) const V3_SMALL: MobileNet = MobileNet {
    groups: &[
        (1, &[(3, 2, 16, 8, 16, Relu)]),
        (2, &[(3, 2, 72, 0, 24, Relu), (3, 1, 88, 0, 24, Relu)]),
        (3, &[(5, 2, 96, 24, 40, HardSwish), (5, 1, 240, 64, 40, HardSwish), (5, 1, 240, 64, 40, HardSwish)]),
        (3, &[(5, 1, 120, 32, 48, HardSwish), (5, 1, 144, 40, 48, HardSwish)]),
        (4, &[(5, 2, 288, 72, 96, HardSwish), (5, 1, 576, 144, 96, HardSwish), (5, 1, 576, 144, 96, HardSwish)]),
    ],
    head: [576, 1024],
};

impl Family for MobileNet {
    fn trunk(&self, graph: &mut Graph, stages: usize) -> Node {
        let stem = graph.normed(PICTURE, ["conv_stem", "bn1"], Window::centred(3, 2), 16);
        let mut x = graph.activate(stem, HardSwish);
        for (group, (_, blocks)) in self.groups.iter().take_while(|(stage, _)| *stage <= stages).enumerate() {
            for (number, &shape) in blocks.iter().enumerate() {
                x = block(graph, x, &format!("blocks.{group}.{number}"), shape);
            }
        }
        if stages < STAGES {
            return x;
        }
        let name = format!("blocks.{}.0", self.groups.len());
        x = graph.normed(x, [&format!("{name}.conv"), &format!("{name}.bn1")], Window::tiled(1), self.head[0]);
        graph.activate(x, HardSwish)
    }

    fn summit(&self, graph: &mut Graph, trunk: Node) -> Node {
        let means = graph.means(trunk);
        let wide = graph.dense(means, "conv_head", self.head[1]);
        graph.activate(wide, HardSwish)
    }
}

fn block(graph: &mut Graph, input: Node, name: &str, shape: Block) -> Node {
    let (size, stride, inner, excitation, outputs, activation) = shape;
    let part = |part: &str| format!("{name}.{part}");
    let activate =
        |graph: &mut Graph, x| if activation == Relu { graph.relu(x) } else { graph.activate(x, activation) };
    let (mut x, mut names) = (input, ["bn1", "conv_pw", "bn2"]);
    if inner != graph.dims(input).channels {
        x = graph.normed(x, [&part("conv_pw"), &part("bn1")], Window::tiled(1), inner);
        (x, names) = (activate(graph, x), ["bn2", "conv_pwl", "bn3"]);
    }
    let [norm, narrow, narrow_norm] = names.map(part);
    x = graph.conv(x, &part("conv_dw"), Window::centred(size, stride), inner, inner);
    graph.norm(x, &norm);
    x = activate(graph, x);
    if excitation > 0 {
        x = graph.excite(x, [&part("se.conv_reduce"), &part("se.conv_expand")], excitation, HardSigmoid);
    }
    x = graph.normed(x, [&narrow, &narrow_norm], Window::tiled(1), outputs);
    if stride == 1 && graph.dims(input).channels == outputs { graph.add(x, input) } else { x }
}
