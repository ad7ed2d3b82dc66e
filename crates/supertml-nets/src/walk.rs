//! The one walk over a graph, which training and prediction share.

use supertml_kernels::Dims;
use supertml_kernels::conv::Conv;

use crate::Graph;
use crate::engine::{Engine, Tensor};
use crate::graph::{Operation, Unit};

/// Runs pictures through the graph. `unit` gets a layer's index, its unit, its input and its residual.
pub(crate) fn walk(
    graph: &Graph,
    engine: &Engine,
    pixels: &[u8],
    mut unit: impl FnMut(usize, &Unit, Tensor, Option<Tensor>) -> Tensor,
) -> Tensor {
    let dims = Dims { images: pixels.len() / graph.picture().values(), ..graph.picture() };
    let mut nodes = vec![Some(engine.tensor(pixels.iter().map(|&pixel| pixel.into()).collect(), dims))];
    let mut readers = vec![0; graph.layers.len() + 1];
    graph.layers.iter().flat_map(|layer| &layer.inputs).for_each(|&node| readers[node] += 1);
    for (index, layer) in graph.layers.iter().enumerate() {
        // The last reader takes a value, so that its memory is free as soon as can be.
        let inputs = layer.inputs.iter().filter_map(|&node| {
            readers[node] -= 1;
            if readers[node] == 0 { nodes[node].take() } else { nodes[node].clone() }
        });
        let (mut inputs, operations) = (inputs.collect::<Vec<_>>().into_iter(), engine.operations);
        let mut next = || inputs.next().expect("a layer reads earlier nodes");
        nodes.push(Some(match layer.operation {
            Operation::Unit(description) => unit(index, &description, next(), inputs.next()),
            Operation::MaxPool(window) => operations.max_pool(next(), window),
            Operation::AveragePool(window) => operations.average_pool(next(), window),
            Operation::Activate(activation) => operations.activate(next(), activation),
            Operation::Sum { gain, relu } => {
                let x = next();
                let [images, _, _, channels] = x.dims();
                let gains = engine.tensor(vec![gain; images * channels], [images, 1, 1, channels]);
                operations.gate(x, gains, Some(next()), relu)
            }
            Operation::Gate { relu } => operations.gate(next(), next(), inputs.next(), relu),
            Operation::Concatenate => operations.concatenate(inputs.collect()),
        }));
    }
    nodes.pop().flatten().expect("nothing reads the last node")
}

/// A first convolution that reads raw pixels, grey or coloured, in place of three standardised channels.
pub(crate) struct Stem {
    pub conv: Conv,
    pub filter: Tensor,
    /// What the filter makes of a black picture. It differs at the border, where padding stands for the mean colour.
    pub black: Tensor,
}

impl Stem {
    /// Folds in Burn's own operations, so that gradients reach the three-channel filter.
    pub fn fold(graph: &Graph, engine: &Engine, conv: Conv, filter: Tensor) -> Self {
        let (colours, picture) = (graph.colours, graph.picture());
        let mix = |rows: usize, weight: &dyn Fn(usize, usize) -> f32| {
            let mix = (0..rows * 3).map(|index| weight(index / 3, index % 3) / colours.deviation[index % 3]);
            engine.tensor(mix.collect(), [1, 1, rows, 3]).matmul(filter.clone())
        };
        let feeds = |channel, colour| if picture.channels == 1 || channel == colour { 1.0 / 255.0 } else { 0.0 };
        let ones = engine.tensor(vec![1.0; picture.area()], Dims { channels: 1, ..picture });
        let black = mix(1, &|_, colour| -colours.mean[colour]);
        Self {
            conv: Conv { inputs: picture.channels, ..conv },
            filter: mix(picture.channels, &feeds),
            black: engine.operations.conv(Conv { inputs: 1, ..conv }, ones, black, None),
        }
    }
}
