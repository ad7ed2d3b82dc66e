//! The layers that a backbone's builder may add. Each call returns the node of its output.

use supertml_kernels::conv::Conv;
use supertml_kernels::{Activation, Dims, Geometry, Window};

use super::{Graph, Layer, MOST_BRANCHES, Node, Operation, Parameter, Role, Shift, Unit};

impl Graph {
    /// Parameters added from here on are not looked for in pretrained weights.
    pub(crate) fn start_head(&mut self) {
        self.in_head = true;
    }

    /// A bare convolution, named as in timm. Two of one name share their filter.
    pub(crate) fn conv(&mut self, input: Node, name: &str, window: Window, outputs: usize, groups: usize) -> Node {
        let conv = Conv { window, inputs: self.dims[input].channels, outputs, groups };
        let name = format!("{name}.weight");
        let shared = self.parameters.iter().rposition(|parameter| parameter.name == name);
        let filter = shared.unwrap_or_else(|| self.parameter(name, conv.filter_shape(), Role::Filter));
        self.unit(input, conv, Some(filter))
    }

    /// The last pixel under each window.
    pub(crate) fn sample(&mut self, input: Node, window: Window) -> Node {
        let channels = self.dims[input].channels;
        self.unit(input, Conv { window, inputs: channels, outputs: channels, groups: channels }, None)
    }

    /// Follows the bare convolution that gave `node` with a batch norm.
    pub(crate) fn norm(&mut self, node: Node, name: &str) -> Node {
        let dims = [1, 1, 1, self.dims[node].channels];
        let mut vector = |suffix: &str, role| self.parameter(format!("{name}.{suffix}"), dims, role);
        let (scale, bias) = (vector("weight", Role::Scale), vector("bias", Role::Bias));
        let (mean, variance) = (vector("running_mean", Role::Mean), vector("running_var", Role::Variance));
        self.shift(node, Shift::Norm { scale, bias, mean, variance })
    }

    /// A convolution of one group, and its batch norm.
    pub(crate) fn normed(&mut self, input: Node, [conv, norm]: [&str; 2], window: Window, outputs: usize) -> Node {
        let node = self.conv(input, conv, window, outputs, 1);
        self.norm(node, norm)
    }

    /// A fully connected layer, as a convolution that covers its whole input.
    pub(crate) fn dense(&mut self, input: Node, name: &str, outputs: usize) -> Node {
        let node = self.conv(input, name, Window::tiled(self.dims[input].height), outputs, 1);
        let bias = self.parameter(format!("{name}.bias"), [1, 1, 1, outputs], Role::Bias);
        self.shift(node, Shift::Bias(bias))
    }

    /// Ends the unit, sum or gate that gave `node` with a ReLU. All who read the node see that.
    pub(crate) fn relu(&mut self, node: Node) -> Node {
        match &mut self.layers[node - 1].operation {
            Operation::Unit(Unit { relu, shift: Shift::Bias(_) | Shift::Norm { .. }, .. })
            | Operation::Sum { relu, .. }
            | Operation::Gate { relu } => *relu = true,
            other => panic!("{other:?} takes no ReLU"),
        }
        node
    }

    /// Adds an earlier node to the unit or gate that gave `node`, ahead of its ReLU.
    pub(crate) fn add(&mut self, node: Node, residual: Node) -> Node {
        assert!(residual < node && self.dims[residual] == self.dims[node]);
        let Layer { inputs, operation } = &mut self.layers[node - 1];
        assert!(matches!(
            (operation, inputs.len()),
            (Operation::Unit(Unit { shift: Shift::Bias(_) | Shift::Norm { .. }, .. }), 1) | (Operation::Gate { .. }, 2)
        ));
        inputs.push(residual);
        node
    }

    /// A layer of its own, which leaves `input` as it is. All who ask for the same share it.
    pub(crate) fn activate(&mut self, input: Node, activation: Activation) -> Node {
        let same = |layer: &Layer| {
            layer.inputs == [input] && matches!(layer.operation, Operation::Activate(other) if other == activation)
        };
        match self.layers.iter().rposition(same) {
            Some(index) => index + 1,
            None => self.push(vec![input], Operation::Activate(activation), self.dims[input]),
        }
    }

    /// `gain * left + right`.
    pub(crate) fn sum(&mut self, gain: f32, left: Node, right: Node) -> Node {
        assert_eq!(self.dims[left], self.dims[right]);
        self.push(vec![left, right], Operation::Sum { gain, relu: false }, self.dims[left])
    }

    /// Squeeze and excitation (Hu, Shen and Sun, 2018): the channels' means decide how loud each channel is.
    pub(crate) fn excite(&mut self, input: Node, [narrow, widen]: [&str; 2], width: usize, gate: Activation) -> Node {
        let means = self.means(input);
        let hidden = self.dense(means, narrow, width);
        self.relu(hidden);
        let gains = self.dense(hidden, widen, self.dims[input].channels);
        let gains = self.activate(gains, gate);
        self.push(vec![input, gains], Operation::Gate { relu: false }, self.dims[input])
    }

    pub(crate) fn concatenate(&mut self, parts: &[Node]) -> Node {
        let first = self.dims[parts[0]];
        assert!(parts.len() <= MOST_BRANCHES && parts.iter().all(|&part| self.dims[part].area() == first.area()));
        let channels = parts.iter().map(|&part| self.dims[part].channels).sum();
        self.push(parts.to_vec(), Operation::Concatenate, Dims { channels, ..first })
    }

    pub(crate) fn max_pool(&mut self, input: Node, window: Window) -> Node {
        self.slide(input, Operation::MaxPool(window), window, self.dims[input].channels)
    }

    pub(crate) fn average_pool(&mut self, input: Node, window: Window) -> Node {
        self.slide(input, Operation::AveragePool(window), window, self.dims[input].channels)
    }

    /// The mean of each channel over the picture.
    pub(crate) fn means(&mut self, input: Node) -> Node {
        self.average_pool(input, Window::tiled(self.dims[input].height))
    }

    fn parameter(&mut self, name: String, dims: [usize; 4], role: Role) -> usize {
        self.parameters.push(Parameter { name, dims, role, fresh: self.in_head });
        self.parameters.len() - 1
    }

    fn unit(&mut self, input: Node, conv: Conv, filter: Option<usize>) -> Node {
        let unit = Unit { conv, filter, shift: Shift::None, relu: false };
        self.slide(input, Operation::Unit(unit), conv.window, conv.outputs)
    }

    fn shift(&mut self, node: Node, shift: Shift) -> Node {
        let Operation::Unit(unit) = &mut self.layers[node - 1].operation else { panic!("only a unit can be shifted") };
        unit.shift = shift;
        node
    }

    fn slide(&mut self, input: Node, operation: Operation, window: Window, channels: usize) -> Node {
        self.push(vec![input], operation, Geometry::new(self.dims[input], window, channels).output)
    }

    fn push(&mut self, inputs: Vec<Node>, operation: Operation, dims: Dims) -> Node {
        self.dims.push(dims);
        self.layers.push(Layer { inputs, operation });
        self.last()
    }
}
