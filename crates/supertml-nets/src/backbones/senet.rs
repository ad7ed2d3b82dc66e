//! SE-ResNet and SENet-154 (Hu, Shen and Sun, 2018): bottleneck blocks that end in squeeze and excitation.

use supertml_kernels::{Activation, Window};

use super::Family;
use crate::graph::{Graph, Node, PICTURE};

const REDUCTION: usize = 16;

#[derive(Debug)]
pub(super) struct SeNet {
    pub blocks: [usize; 4],
    /// SENet-154's changes: three small convolutions in the stem, wider blocks of 64 groups, and 3x3 shortcuts.
    pub wide: bool,
    /// The authors' own form, which timm calls legacy. Its names, its pooling and a narrow block's stride differ.
    pub caffe: bool,
}

impl Family for SeNet {
    fn trunk(&self, graph: &mut Graph, stages: usize) -> Node {
        let mut x = self.stem(graph);
        for stage in 0..stages {
            for block in 0..self.blocks[stage] {
                let stride = if stage > 0 && block == 0 { 2 } else { 1 };
                x = self.block(graph, x, &format!("layer{}.{block}", stage + 1), 256 << stage, stride);
            }
        }
        x
    }
}

impl SeNet {
    fn stem(&self, graph: &mut Graph) -> Node {
        let convs: &[_] = if self.wide { &[(3, 2, 64), (3, 1, 64), (3, 1, 128)] } else { &[(7, 2, 64)] };
        let names: &[_] = match (self.caffe, self.wide) {
            (true, _) => {
                &[["layer0.conv1", "layer0.bn1"], ["layer0.conv2", "layer0.bn2"], ["layer0.conv3", "layer0.bn3"]]
            }
            (false, true) => &[["conv1.0", "conv1.1"], ["conv1.3", "conv1.4"], ["conv1.6", "bn1"]],
            (false, false) => &[["conv1", "bn1"]],
        };
        let mut x = PICTURE;
        for (&(size, stride, outputs), &names) in convs.iter().zip(names) {
            x = graph.normed(x, names, Window::centred(size, stride), outputs);
            graph.relu(x);
        }
        // Caffe pads nothing, but lets the last window hang over the edge.
        graph
            .max_pool(x, if self.caffe { Window { overhang: 1, ..Window::inner(3, 2) } } else { Window::centred(3, 2) })
    }

    fn block(&self, graph: &mut Graph, input: Node, name: &str, outputs: usize, stride: usize) -> Node {
        let shortcut = if graph.dims(input).channels == outputs {
            input
        } else {
            let names = [&format!("{name}.downsample.0")[..], &format!("{name}.downsample.1")];
            graph.normed(input, names, Window::centred(if self.wide && stride > 1 { 3 } else { 1 }, stride), outputs)
        };
        let (first, second, groups) =
            if self.wide { (outputs / 2, outputs, 64) } else { (outputs / 4, outputs / 4, 1) };
        let (early, late) = if self.caffe && !self.wide { (stride, 1) } else { (1, stride) };
        let mut x = input;
        for (number, size, stride, outputs, groups) in
            [(1, 1, early, first, 1), (2, 3, late, second, groups), (3, 1, 1, outputs, 1)]
        {
            x = graph.conv(x, &format!("{name}.conv{number}"), Window::centred(size, stride), outputs, groups);
            graph.norm(x, &format!("{name}.bn{number}"));
            if number < 3 {
                graph.relu(x);
            }
        }
        let gate = format!("{name}.{}", if self.caffe { "se_module" } else { "se" });
        x = graph.excite(x, [&format!("{gate}.fc1"), &format!("{gate}.fc2")], outputs / REDUCTION, Activation::Sigmoid);
        graph.add(x, shortcut);
        graph.relu(x)
    }
}
