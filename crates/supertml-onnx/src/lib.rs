//! Writes ONNX graphs. It knows nothing of networks: their crates add the nodes.

mod proto;

use std::cell::{Cell, RefCell};
use std::collections::HashSet;

use prost::Message;

/// Old enough for most edge runtimes. Only splitting free text needs a later one.
const OPSET: i64 = 17;
const OPSET_FOR_TEXT: i64 = 20;
const ML: &str = "ai.onnx.ml";

/// The type of a tensor's values, by ONNX's number for it.
#[derive(Clone, Copy)]
pub enum Element {
    Float = 1,
    Byte = 2,
    Integer = 7,
    Text = 8,
    Double = 11,
}

pub trait Number: bytemuck::Pod {
    const ELEMENT: Element;
}

impl Number for f32 {
    const ELEMENT: Element = Element::Float;
}

impl Number for f64 {
    const ELEMENT: Element = Element::Double;
}

impl Number for i64 {
    const ELEMENT: Element = Element::Integer;
}

pub enum Attribute {
    Float(f32),
    Int(i64),
    Ints(Vec<usize>),
    Strings(Vec<String>),
}

/// A tensor that flows through a graph.
#[derive(Clone, Copy)]
pub struct Value(usize);

/// A graph being built. Its methods take `&self`, so that calls can nest as the formulas do.
#[derive(Default)]
pub struct Onnx {
    graph: RefCell<proto::Graph>,
    names: RefCell<(Vec<String>, HashSet<String>)>,
    splits_text: Cell<bool>,
}

impl Onnx {
    /// An input whose first axis is the batch. A name that is taken gets underscores after it, here and for outputs.
    pub fn input(&self, name: &str, element: Element, row: &[usize]) -> Value {
        let value = self.fresh(name.into());
        self.graph.borrow_mut().input.push(batched(self.name(value), element, row));
        value
    }

    pub fn output(&self, name: &str, value: Value, element: Element, row: &[usize]) {
        let named = self.fresh(name.into());
        self.push("Identity", &[value], &[named], Vec::new());
        self.graph.borrow_mut().output.push(batched(self.name(named), element, row));
    }

    pub fn constant<T: Number>(&self, shape: &[usize], values: &[T]) -> Value {
        let raw_data = bytemuck::cast_slice(values).to_vec();
        self.initialise(shape, proto::Tensor { data_type: T::ELEMENT as i32, raw_data, ..Default::default() })
    }

    pub fn vector<T: Number>(&self, values: &[T]) -> Value {
        self.constant(&[values.len()], values)
    }

    pub fn scalar<T: Number>(&self, value: T) -> Value {
        self.constant(&[], &[value])
    }

    pub fn strings(&self, values: &[String]) -> Value {
        let (data_type, string_data) = (Element::Text as i32, values.to_vec());
        self.initialise(&[values.len()], proto::Tensor { data_type, string_data, ..Default::default() })
    }

    pub fn op(&self, operator: &str, inputs: &[Value]) -> Value {
        self.op_with(operator, inputs, Vec::new())
    }

    pub fn op_with(&self, operator: &str, inputs: &[Value], attributes: Vec<(&str, Attribute)>) -> Value {
        let output = self.numbered(operator);
        self.push(operator, inputs, &[output], attributes);
        output
    }

    /// An operator whose second input is one number.
    pub fn by<T: Number>(&self, operator: &str, input: Value, number: T) -> Value {
        self.op(operator, &[input, self.scalar(number)])
    }

    /// An operator that works along the axis after the batch.
    pub fn along_row(&self, operator: &str, inputs: &[Value]) -> Value {
        self.op_with(operator, inputs, vec![("axis", Attribute::Int(1))])
    }

    pub fn cast(&self, input: Value, element: Element) -> Value {
        self.op_with("Cast", &[input], vec![("to", Attribute::Int(element as i64))])
    }

    /// Gives each row of the batch a shape.
    pub fn reshape(&self, input: Value, row: &[usize]) -> Value {
        let shape: Vec<i64> = [-1].into_iter().chain(row.iter().map(|&length| length as i64)).collect();
        self.op("Reshape", &[input, self.vector(&shape)])
    }

    pub fn mean(&self, inputs: &[Value]) -> Value {
        match inputs {
            &[only] => only,
            _ => self.by("Div", self.op("Sum", inputs), inputs.len() as f32),
        }
    }

    /// Each string's number among `pairs`, which must not be empty, or else 0.
    pub fn encode(&self, strings: Value, pairs: impl Iterator<Item = (String, usize)>) -> Value {
        let (keys, numbers) = pairs.unzip();
        let attributes = vec![
            ("keys_strings", Attribute::Strings(keys)),
            ("values_int64s", Attribute::Ints(numbers)),
            ("default_int64", Attribute::Int(0)),
        ];
        self.op_with("LabelEncoder", &[strings], attributes)
    }

    /// Cuts strings at white space, and pads the shorter rows with empty strings.
    pub fn split(&self, strings: Value) -> Value {
        let outputs = ["words", "counts"].map(|name| self.numbered(name));
        self.splits_text.set(true);
        self.push("StringSplit", &[strings], &outputs, Vec::new());
        outputs[0]
    }

    /// The file's bytes, or `None` if they would pass protobuf's limit of 2 GB.
    pub fn finish(self, metadata: Vec<(&str, String)>) -> Option<Vec<u8>> {
        let graph = proto::Graph { name: "supertml".into(), ..self.graph.into_inner() };
        let version = if self.splits_text.get() { OPSET_FOR_TEXT } else { OPSET };
        let mut opset_import = vec![proto::OperatorSet { domain: String::new(), version }];
        if graph.node.iter().any(|node| node.domain == ML) {
            opset_import.push(proto::OperatorSet { domain: ML.into(), version: 2 });
        }
        let model = proto::Model {
            ir_version: if self.splits_text.get() { 9 } else { 8 },
            producer_name: "supertml".into(),
            producer_version: env!("CARGO_PKG_VERSION").into(),
            graph,
            opset_import,
            metadata_props: metadata.into_iter().map(|(key, value)| proto::Entry { key: key.into(), value }).collect(),
        };
        i32::try_from(model.encoded_len()).is_ok().then(|| model.encode_to_vec())
    }

    fn name(&self, value: Value) -> String {
        self.names.borrow().0[value.0].clone()
    }

    fn fresh(&self, mut name: String) -> Value {
        let (names, taken) = &mut *self.names.borrow_mut();
        while !taken.insert(name.clone()) {
            name.push('_');
        }
        names.push(name);
        Value(names.len() - 1)
    }

    fn numbered(&self, kind: &str) -> Value {
        let number = self.names.borrow().0.len();
        self.fresh(format!("/{kind}_{number}"))
    }

    fn initialise(&self, shape: &[usize], tensor: proto::Tensor) -> Value {
        let (value, dims) = (self.numbered("constant"), shape.iter().map(|&length| length as i64).collect());
        self.graph.borrow_mut().initializer.push(proto::Tensor { name: self.name(value), dims, ..tensor });
        value
    }

    fn push(&self, operator: &str, inputs: &[Value], outputs: &[Value], attributes: Vec<(&str, Attribute)>) {
        let names = |values: &[Value]| values.iter().map(|&value| self.name(value)).collect();
        let attributes = attributes.into_iter().map(|(name, attribute)| {
            let named = proto::Attribute { name: name.into(), ..Default::default() };
            match attribute {
                Attribute::Float(float) => proto::Attribute { kind: 1, float: Some(float), ..named },
                Attribute::Int(int) => proto::Attribute { kind: 2, int: Some(int), ..named },
                Attribute::Ints(ints) => {
                    proto::Attribute { kind: 7, ints: ints.into_iter().map(|int| int as i64).collect(), ..named }
                }
                Attribute::Strings(strings) => proto::Attribute { kind: 8, strings, ..named },
            }
        });
        self.graph.borrow_mut().node.push(proto::Node {
            input: names(inputs),
            output: names(outputs),
            name: self.name(outputs[0]),
            op_type: operator.into(),
            attribute: attributes.collect(),
            domain: if operator == "LabelEncoder" { ML } else { "" }.into(),
        });
    }
}

fn batched(name: String, element: Element, row: &[usize]) -> proto::ValueInfo {
    let batch = proto::Dimension { value: None, param: Some("batch".into()) };
    let row = row.iter().map(|&length| proto::Dimension { value: Some(length as i64), param: None });
    let shape = proto::Shape { dim: [batch].into_iter().chain(row).collect() };
    proto::ValueInfo { name, kind: proto::Type { tensor_type: proto::TensorType { elem_type: element as i32, shape } } }
}
