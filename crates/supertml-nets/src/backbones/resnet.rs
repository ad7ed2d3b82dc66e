//! ResNet (He, Zhang, Ren and Sun, 2016), with a bottleneck's stride on its 3x3 convolution as in torchvision.

use supertml_kernels::Window;

use super::Family;
use crate::graph::{Graph, Node, PICTURE};

#[derive(Debug)]
pub(super) struct ResNet {
    pub blocks: [usize; 4],
    pub widths: [usize; 4],
    pub bottleneck: bool,
}

impl ResNet {
    pub(super) const fn standard(blocks: [usize; 4], bottleneck: bool) -> Self {
        Self { blocks, widths: [64, 128, 256, 512], bottleneck }
    }

    fn block(&self, graph: &mut Graph, input: Node, name: &str, width: usize, stride: usize) -> Node {
        // Size, stride and output channels of each convolution.
        let convs: &[_] = if self.bottleneck {
            &[(1, 1, width), (3, stride, width), (1, 1, 4 * width)]
        } else {
            &[(3, stride, width), (3, 1, width)]
        };
        let outputs = convs[convs.len() - 1].2;
        let shortcut = if stride == 1 && graph.dims(input).channels == outputs {
            input
        } else {
            let names = [&format!("{name}.downsample.0")[..], &format!("{name}.downsample.1")];
            graph.normed(input, names, Window::centred(1, stride), outputs)
        };
        let mut x = input;
        for (number, &(size, stride, outputs)) in (1..).zip(convs) {
            let names = [&format!("{name}.conv{number}")[..], &format!("{name}.bn{number}")];
            x = graph.normed(x, names, Window::centred(size, stride), outputs);
            graph.relu(x);
        }
        graph.add(x, shortcut)
    }
}

impl Family for ResNet {
    fn trunk(&self, graph: &mut Graph, stages: usize) -> Node {
        let stem = graph.normed(PICTURE, ["conv1", "bn1"], Window::centred(7, 2), self.widths[0]);
        graph.relu(stem);
        let mut x = graph.max_pool(stem, Window::centred(3, 2));
        for stage in 0..stages {
            for block in 0..self.blocks[stage] {
                let stride = if stage > 0 && block == 0 { 2 } else { 1 };
                x = self.block(graph, x, &format!("layer{}.{block}", stage + 1), self.widths[stage], stride);
            }
        }
        x
    }
}
