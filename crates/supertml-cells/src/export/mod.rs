//! An ensemble as ONNX nodes: from each feature to its marks, then the look-up tables and the heads.

mod marks;

use supertml_onnx::Attribute::Int;
use supertml_onnx::{Element, Onnx, Value};

use self::marks::Found;
pub use self::marks::Source;
use crate::Cells;
use crate::codebook::AVERAGE;
use crate::embedding::WIDTH;
use crate::head::SMOOTHING;
use crate::model::{Link, MOST_EXPONENT, Tabled};

impl Cells {
    /// From one source per feature to the members' mean outputs.
    pub fn export(&self, onnx: &Onnx, sources: &[Source]) -> Value {
        let found = Found::new(onnx, &self.codebook, sources);
        let outputs: Vec<Value> = self.members.iter().map(|member| member.export(onnx, &found)).collect();
        let outputs = onnx.by("Mul", onnx.mean(&outputs), self.trim.gain);
        self.trim
            .range
            .map_or(outputs, |[least, most]| onnx.op("Clip", &[outputs, onnx.scalar(least), onnx.scalar(most)]))
    }
}

impl Tabled {
    fn export(&self, onnx: &Onnx, found: &Found) -> Value {
        let ((mut values, order), head) = (self.export_embeddings(onnx, found), &self.outline.head);
        for (index, layer) in head.layers().enumerate() {
            let mut weights = self.weights[layer.weights..][..layer.inputs * layer.outputs].to_vec();
            if index == 0 {
                let columns: Vec<&[f32]> = weights.chunks_exact(WIDTH * layer.outputs).collect();
                weights = order.iter().flat_map(|&place| columns[place]).copied().collect();
            } else {
                let root = onnx.op("Sqrt", &[onnx.by("Add", onnx.op("Mul", &[values, values]), SMOOTHING)]);
                let gate = onnx.by("Mul", onnx.by("Add", onnx.op("Div", &[values, root]), 1.0_f32), 0.5_f32);
                values = onnx.op("Mul", &[values, gate]);
            }
            let biases = onnx.vector(&self.biases[layer.biases..][..layer.outputs]);
            values = onnx.op("Gemm", &[values, onnx.constant(&[layer.inputs, layer.outputs], &weights), biases]);
        }
        let Link::Exponential { zero } = self.outline.link else { return values };
        let exponent = onnx.by("Min", onnx.by("Div", values, (-zero).max(1.0)), MOST_EXPONENT);
        // ONNX has no `expm1`, and floats would lose its digits.
        let growth = onnx.by("Sub", onnx.op("Exp", &[onnx.cast(exponent, Element::Double)]), 1.0_f64);
        onnx.by("Mul", onnx.cast(growth, Element::Float), -zero)
    }

    /// A row's embeddings, and the place of each among the member's columns. Free text comes last.
    fn export_embeddings(&self, onnx: &Onnx, found: &Found) -> (Value, Vec<usize>) {
        let columns = &self.outline.columns;
        let (plain, texts): (Vec<usize>, Vec<usize>) =
            (0..columns.len()).partition(|&at| found.words[columns[at]].is_none());
        let table = |places: &[usize]| {
            let vectors: Vec<_> = places.iter().flat_map(|&at| &self.tables[at]).copied().collect();
            onnx.constant(&[vectors.len(), WIDTH], vectors.as_flattened())
        };
        let mut embeddings = Vec::new();
        if let Some(marks) = found.marks.filter(|_| !plain.is_empty()) {
            let places: Vec<i64> = plain.iter().map(|&at| found.places[columns[at]] as i64).collect();
            let starts =
                plain.iter().scan(0, |end, &at| Some(std::mem::replace(end, *end + self.tables[at].len() as i64)));
            let marks = onnx.along_row("Gather", &[marks, onnx.vector(&places)]);
            let marks = onnx.op("Add", &[marks, onnx.vector(&starts.collect::<Vec<_>>())]);
            embeddings.push(onnx.reshape(onnx.op("Gather", &[table(&plain), marks]), &[plain.len() * WIDTH]));
        }
        for (&at, words) in texts.iter().filter_map(|at| Some((at, found.words[columns[*at]]?))) {
            let sum = |values, keep| {
                onnx.op_with("ReduceSum", &[values, onnx.vector(&[1_i64])], vec![("keepdims", Int(keep))])
            };
            // Unknown words and padding have the average mark, whose embedding is zero.
            let known = sum(onnx.cast(onnx.by("Greater", words, i64::from(AVERAGE)), Element::Float), 1);
            let root = onnx.op("Sqrt", &[onnx.by("Max", known, 1.0_f32)]);
            embeddings.push(onnx.op("Div", &[sum(onnx.op("Gather", &[table(&[at]), words]), 0), root]));
        }
        (onnx.along_row("Concat", &embeddings), [plain, texts].concat())
    }
}
