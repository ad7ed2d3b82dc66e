//! A network as data: layers in order, each naming its inputs and its parameters.

mod build;

use supertml_kernels::conv::Conv;
use supertml_kernels::{Activation, Dims, Window};

/// A value that flows through the graph: 0 is the picture, and `i + 1` is the output of layer `i`.
pub(crate) type Node = usize;

pub(crate) const PICTURE: Node = 0;
/// The most inputs that one concatenation takes.
pub(crate) const MOST_BRANCHES: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Filter,
    Bias,
    Scale,
    Mean,
    Variance,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    /// timm's name.
    pub name: String,
    /// The shape as the kernels hold it; a vector is `[1, 1, 1, channels]`.
    pub(crate) dims: [usize; 4],
    pub(crate) role: Role,
    /// Whether it belongs to the head, which no publisher's file holds.
    pub(crate) fresh: bool,
}

impl Parameter {
    pub(crate) fn values(&self) -> usize {
        self.dims.iter().product()
    }

    /// The shape in PyTorch's order.
    pub fn shape(&self) -> Vec<usize> {
        let [rows, columns, inputs, outputs] = self.dims;
        if self.role == Role::Filter { vec![outputs, inputs, rows, columns] } else { vec![outputs] }
    }

    pub(crate) fn learned(&self) -> bool {
        !matches!(self.role, Role::Mean | Role::Variance)
    }
}

/// What shifts a convolution's output. The numbers index [`Graph::parameters`].
#[derive(Clone, Copy, Debug)]
pub(crate) enum Shift {
    None,
    Bias(usize),
    Norm { scale: usize, bias: usize, mean: usize, variance: usize },
}

/// A convolution with all that is fused to it: bias or batch norm, then the sum with a second input, then ReLU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unit {
    pub conv: Conv,
    /// `None` for [`Self::fixed_filter`].
    pub filter: Option<usize>,
    pub shift: Shift,
    pub relu: bool,
}

impl Unit {
    /// A filter that learns nothing, and passes on the last pixel under each window.
    pub fn fixed_filter(&self) -> Vec<f32> {
        let mut filter = vec![0.0; (self.conv.window.taps() - 1) * self.conv.outputs];
        filter.resize(filter.len() + self.conv.outputs, 1.0);
        filter
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Unit(Unit),
    MaxPool(Window),
    AveragePool(Window),
    Activate(Activation),
    /// The first input times `gain`, plus the second, then perhaps ReLU.
    Sum {
        gain: f32,
        relu: bool,
    },
    /// The first input times the second, which has one pixel; plus the third, if there is one; then perhaps ReLU.
    Gate {
        relu: bool,
    },
    /// The inputs' channels side by side.
    Concatenate,
}

#[derive(Clone, Debug)]
pub(crate) struct Layer {
    pub inputs: Vec<Node>,
    pub operation: Operation,
}

impl Layer {
    pub fn unit(&self) -> Option<&Unit> {
        if let Operation::Unit(unit) = &self.operation { Some(unit) } else { None }
    }
}

/// How a backbone expects red, green and blue, each from 0 to 1, to be standardised.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Colours {
    pub mean: [f32; 3],
    pub deviation: [f32; 3],
}

#[derive(Clone, Debug)]
pub struct Graph {
    pub(crate) layers: Vec<Layer>,
    parameters: Vec<Parameter>,
    /// Per node, for one image.
    dims: Vec<Dims>,
    pub(crate) colours: Colours,
    /// Channels of the pictures: 1 or 3.
    pub(crate) channels: usize,
    /// What the batch norms add to a variance.
    pub(crate) epsilon: f32,
    in_head: bool,
}

impl Graph {
    pub(crate) fn new(side: usize, channels: usize, colours: Colours) -> Self {
        let dims = vec![Dims::from([1, side, side, 3])];
        Self { layers: Vec::new(), parameters: Vec::new(), dims, colours, channels, epsilon: 1e-5, in_head: false }
    }

    pub fn parameters(&self) -> &[Parameter] {
        &self.parameters
    }

    /// Values that the network gives for one picture.
    pub fn outputs(&self) -> usize {
        self.dims(self.last()).values()
    }

    /// The network up to its last layer, whose outputs are the features that it decides by. It takes the same weights.
    pub fn without_last_layer(&self) -> Self {
        let mut graph = self.clone();
        graph.layers.pop();
        graph
    }

    /// Pictures worth predicting at once: enough to repay a pass over the filters.
    pub fn batch_size(&self) -> usize {
        (32 * 224 * 224 / self.picture().area()).clamp(1, 128)
    }

    /// The shape of one picture.
    pub(crate) fn picture(&self) -> Dims {
        Dims { channels: self.channels, ..self.dims[PICTURE] }
    }

    /// Bytes that one picture keeps alive in a training step: each layer's output, and each batch norm's input.
    pub fn training_bytes(&self) -> usize {
        let copies =
            |layer: &Layer| if let Some(Unit { shift: Shift::Norm { .. }, .. }) = layer.unit() { 2 } else { 1 };
        let values = self.layers.iter().zip(&self.dims[1..]).map(|(layer, dims)| copies(layer) * dims.values());
        size_of::<f32>() * values.sum::<usize>()
    }

    pub(crate) fn dims(&self, node: Node) -> Dims {
        self.dims[node]
    }

    pub(crate) fn last(&self) -> Node {
        self.layers.len()
    }
}
