//! A network as data: layers in order, each naming its inputs and its parameters.

use supertml_kernels::conv::Conv;
use supertml_kernels::{Dims, Geometry, Window};

/// A value that flows through the graph: 0 is the picture, and `i + 1` is the output of layer `i`.
pub(crate) type Node = usize;

pub(crate) const PICTURE: Node = 0;
pub(crate) const NORM_EPSILON: f32 = 1e-5;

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
    Bias(usize),
    Norm { scale: usize, bias: usize, mean: usize, variance: usize },
}

/// A convolution with all that is fused to it: bias or batch norm, then a residual sum, then ReLU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Unit {
    pub conv: Conv,
    pub filter: usize,
    pub shift: Shift,
    pub residual: Option<Node>,
    pub relu: bool,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Operation {
    Unit(Unit),
    MaxPool(Window),
    AveragePool(Window),
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Layer {
    pub input: Node,
    pub operation: Operation,
}

impl Layer {
    pub fn unit(&self) -> Option<&Unit> {
        if let Operation::Unit(unit) = &self.operation { Some(unit) } else { None }
    }

    pub fn reads(&self) -> impl Iterator<Item = Node> {
        std::iter::once(self.input).chain(self.unit().and_then(|unit| unit.residual))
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
    in_head: bool,
}

impl Graph {
    pub(crate) fn new(side: usize, channels: usize, colours: Colours) -> Self {
        let dims = vec![Dims::from([1, side, side, 3])];
        Self { layers: Vec::new(), parameters: Vec::new(), dims, colours, channels, in_head: false }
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

    /// The shape of one picture.
    pub(crate) fn picture(&self) -> Dims {
        Dims { channels: self.channels, ..self.dims[PICTURE] }
    }

    /// Bytes that one picture keeps alive in a training step: each unit's output before and after its batch norm.
    pub fn training_bytes(&self) -> usize {
        2 * size_of::<f32>() * self.dims.iter().map(Dims::values).sum::<usize>()
    }

    pub(crate) fn dims(&self, node: Node) -> Dims {
        self.dims[node]
    }

    pub(crate) fn last(&self) -> Node {
        self.layers.len()
    }

    /// Parameters added from here on are not looked for in pretrained weights.
    pub(crate) fn start_head(&mut self) {
        self.in_head = true;
    }

    /// A convolution and its batch norm, named as in timm.
    pub(crate) fn normed(&mut self, input: Node, [conv, norm]: [&str; 2], window: Window, outputs: usize) -> Node {
        let mut vector = |suffix: &str, role| self.parameter(format!("{norm}.{suffix}"), [1, 1, 1, outputs], role);
        let shift = Shift::Norm {
            scale: vector("weight", Role::Scale),
            bias: vector("bias", Role::Bias),
            mean: vector("running_mean", Role::Mean),
            variance: vector("running_var", Role::Variance),
        };
        self.unit(input, conv, window, outputs, shift)
    }

    /// A fully connected layer, as a convolution that covers its whole input.
    pub(crate) fn dense(&mut self, input: Node, name: &str, outputs: usize) -> Node {
        let shift = Shift::Bias(self.parameter(format!("{name}.bias"), [1, 1, 1, outputs], Role::Bias));
        self.unit(input, name, Window::tiled(self.dims[input].height), outputs, shift)
    }

    /// Ends the unit that gave `node` with a ReLU.
    pub(crate) fn relu(&mut self, node: Node) -> Node {
        self.unit_mut(node).relu = true;
        node
    }

    /// Adds an earlier node to the unit that gave `node`, ahead of its ReLU.
    pub(crate) fn add(&mut self, node: Node, residual: Node) -> Node {
        assert!(residual < node && self.dims[residual] == self.dims[node]);
        self.unit_mut(node).residual = Some(residual);
        node
    }

    pub(crate) fn max_pool(&mut self, input: Node, window: Window) -> Node {
        self.push(input, Operation::MaxPool(window), window, self.dims[input].channels)
    }

    pub(crate) fn average_pool(&mut self, input: Node, window: Window) -> Node {
        self.push(input, Operation::AveragePool(window), window, self.dims[input].channels)
    }

    fn parameter(&mut self, name: String, dims: [usize; 4], role: Role) -> usize {
        self.parameters.push(Parameter { name, dims, role, fresh: self.in_head });
        self.parameters.len() - 1
    }

    fn unit(&mut self, input: Node, name: &str, window: Window, outputs: usize, shift: Shift) -> Node {
        let conv = Conv { window, inputs: self.dims[input].channels, outputs, groups: 1 };
        let filter = self.parameter(format!("{name}.weight"), conv.filter_shape(), Role::Filter);
        self.push(input, Operation::Unit(Unit { conv, filter, shift, residual: None, relu: false }), window, outputs)
    }

    fn unit_mut(&mut self, node: Node) -> &mut Unit {
        let Operation::Unit(unit) = &mut self.layers[node - 1].operation else { panic!("only a unit can be extended") };
        unit
    }

    fn push(&mut self, input: Node, operation: Operation, window: Window, channels: usize) -> Node {
        self.dims.push(Geometry::new(self.dims[input], window, channels).output);
        self.layers.push(Layer { input, operation });
        self.last()
    }
}
