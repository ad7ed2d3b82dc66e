//! A network as ONNX nodes, from the same graph that trains and predicts.

use supertml_kernels::{Activation, Window};
use supertml_onnx::Attribute::{self, Float, Int, Ints};
use supertml_onnx::{Element, Onnx, Value};

use crate::graph::Operation;
use crate::predictor::fold;
use crate::weights::in_pytorch_order;
use crate::{Graph, Weights};

impl Graph {
    /// Adds the input `picture`, as bytes with channels last, and returns the members' mean outputs.
    pub fn export(&self, onnx: &Onnx, members: &[Weights]) -> Value {
        let (picture, colours) = (self.picture(), self.colours);
        let pixels = onnx.input("picture", Element::Byte, &[picture.height, picture.width, picture.channels]);
        let pixels =
            onnx.op_with("Transpose", &[onnx.cast(pixels, Element::Float)], vec![("perm", Ints(vec![0, 3, 1, 2]))]);
        // Broadcasting turns a grey picture into three channels.
        let per_colour = |value: &dyn Fn(usize) -> f32| onnx.constant(&[1, 3, 1, 1], &[0, 1, 2].map(value));
        let scaled = onnx.op("Mul", &[pixels, per_colour(&|at| 1.0 / (255.0 * colours.deviation[at]))]);
        let picture = onnx.op("Sub", &[scaled, per_colour(&|at| colours.mean[at] / colours.deviation[at])]);
        let outputs: Vec<Value> = members.iter().map(|weights| self.export_member(onnx, weights, picture)).collect();
        onnx.reshape(onnx.mean(&outputs), &[self.outputs()])
    }

    fn export_member(&self, onnx: &Onnx, weights: &Weights, picture: Value) -> Value {
        let mut nodes = vec![picture];
        for layer in &self.layers {
            let inputs: Vec<Value> = layer.inputs.iter().map(|&node| nodes[node]).collect();
            let finish = |value: Value, residual: Option<&Value>, relu: bool| {
                let sum = residual.map_or(value, |&residual| onnx.op("Add", &[value, residual]));
                if relu { onnx.op("Relu", &[sum]) } else { sum }
            };
            nodes.push(match layer.operation {
                Operation::Unit(unit) => {
                    let (dims @ [rows, columns, depth, outputs], (filter, bias)) =
                        (unit.conv.filter_shape(), fold(self, weights, &unit));
                    let filter = onnx.constant(&[outputs, depth, rows, columns], &in_pytorch_order(&filter, dims));
                    let mut attributes = sliding(unit.conv.window);
                    attributes.push(("group", Int(unit.conv.groups as i64)));
                    finish(
                        onnx.op_with("Conv", &[inputs[0], filter, onnx.vector(&bias)], attributes),
                        inputs.get(1),
                        unit.relu,
                    )
                }
                Operation::MaxPool(window) => onnx.op_with("MaxPool", &inputs, sliding(window)),
                Operation::AveragePool(window) if window == Window::tiled(self.dims(layer.inputs[0]).height) => {
                    onnx.op("GlobalAveragePool", &inputs)
                }
                Operation::AveragePool(window) => onnx.op_with("AveragePool", &inputs, sliding(window)),
                Operation::Activate(Activation::Relu) => onnx.op("Relu", &inputs),
                Operation::Activate(Activation::Sigmoid) => onnx.op("Sigmoid", &inputs),
                Operation::Activate(Activation::HardSwish) => onnx.op("HardSwish", &inputs),
                Operation::Activate(Activation::HardSigmoid) => {
                    onnx.op_with("HardSigmoid", &inputs, vec![("alpha", Float(1.0 / 6.0))])
                }
                Operation::Sum { gain: 1.0, relu } => finish(inputs[0], inputs.get(1), relu),
                Operation::Sum { gain, relu } => finish(onnx.by("Mul", inputs[0], gain), inputs.get(1), relu),
                Operation::Gate { relu } => finish(onnx.op("Mul", &inputs[..2]), inputs.get(2), relu),
                Operation::Concatenate => onnx.along_row("Concat", &inputs),
            });
        }
        nodes[self.last()]
    }
}

fn sliding(window: Window) -> Vec<(&'static str, Attribute)> {
    let [(top, bottom), (left, right)] = window.margins();
    vec![
        ("kernel_shape", Ints(window.size.to_vec())),
        ("strides", Ints(vec![window.stride; 2])),
        ("pads", Ints(vec![top, left, bottom, right])),
    ]
}
