//! A member's dense layers, with both passes written on matrix products.

use fastrand::Rng;
use serde::{Deserialize, Serialize};
use supertml_kernels::{Buffer, Matrix, Write, multiply, simd};

/// The widths of the input, of each hidden layer and of the output.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Head {
    pub widths: Vec<usize>,
}

/// One layer's place among the head's weights and biases.
#[derive(Clone, Copy)]
pub(crate) struct Layer {
    pub inputs: usize,
    pub outputs: usize,
    pub weights: usize,
    pub biases: usize,
}

/// Room for a batch's values at every layer.
pub(crate) struct Activations {
    /// The input, then each layer's output. The backward pass leaves gradients in their place.
    pub values: Vec<Buffer>,
    /// Per hidden layer: the derivative of its activation and dropout.
    gains: Vec<Buffer>,
}

/// Dropout masks, cut at random places from one long pattern.
pub(crate) struct Dropout {
    pattern: Vec<f32>,
    rng: Rng,
}

impl Dropout {
    const PLACES: usize = 2048;

    pub fn new(share: f32, head: &Head, mut rng: Rng) -> Self {
        let len = Self::PLACES + head.widths[1..].iter().max().unwrap_or(&0);
        Self { pattern: (0..len).map(|_| if rng.f32() < share { 0.0 } else { 1.0 / (1.0 - share) }).collect(), rng }
    }

    #[inline(always)]
    fn mask(&mut self) -> &[f32] {
        &self.pattern[self.rng.usize(..Self::PLACES)..]
    }
}

/// How far [`activate`] rounds the corner of a ReLU.
pub(crate) const SMOOTHING: f32 = 0.1;

/// A smooth ReLU and its derivative. Saved models depend on it.
#[inline(always)]
fn activate(x: f32) -> (f32, f32) {
    let root = (x * x + SMOOTHING).sqrt().recip();
    let sign = x * root;
    (0.5 * x * (1.0 + sign), 0.5 * (1.0 + sign * (2.0 - sign * sign)))
}

#[inline(always)]
fn activate_row(values: &mut [f32], gains: &mut [f32], biases: &[f32], mask: &[f32]) {
    for (((value, gain), bias), mask) in values.iter_mut().zip(gains).zip(biases).zip(mask) {
        let (output, slope) = activate(*value + bias);
        (*value, *gain) = (output * mask, slope * mask);
    }
}

impl Head {
    pub fn layers(&self) -> impl Iterator<Item = Layer> {
        self.widths.windows(2).scan((0, 0), |(weights, biases), widths| {
            let layer = Layer { inputs: widths[0], outputs: widths[1], weights: *weights, biases: *biases };
            *weights += layer.inputs * layer.outputs;
            *biases += layer.outputs;
            Some(layer)
        })
    }

    /// Starting weights and biases.
    pub fn initial(&self, rng: &mut Rng) -> (Vec<f32>, Vec<f32>) {
        let (mut weights, mut biases) = (Vec::new(), Vec::new());
        for layer in self.layers() {
            let mut random = |_| (2.0 * rng.f32() - 1.0) / (layer.inputs as f32).sqrt();
            weights.extend((0..layer.inputs * layer.outputs).map(&mut random));
            biases.extend((0..layer.outputs).map(random));
        }
        (weights, biases)
    }

    pub fn activations(&self, rows: usize, training: bool) -> Activations {
        let room = |widths: &[usize]| widths.iter().map(|width| Buffer::stale(rows * width)).collect();
        let hidden = &self.widths[1..self.widths.len() - 1];
        Activations { values: room(&self.widths), gains: room(if training { hidden } else { &[] }) }
    }

    /// From the first of `room.values` to the last, which is returned. Dropout also records what `backward` needs.
    pub fn forward<'a>(
        &self,
        (weights, biases): (&[f32], &[f32]),
        room: &'a mut Activations,
        rows: usize,
        mut dropout: Option<&mut Dropout>,
    ) -> &'a mut [f32] {
        for (index, layer) in self.layers().enumerate() {
            let [input, output] = room.values.get_disjoint_mut([index, index + 1]).expect("room for every layer");
            let matrix = Matrix::new(&weights[layer.weights..], layer.inputs, layer.outputs);
            multiply(output, layer.outputs, Matrix::new(input, rows, layer.inputs), matrix, Write::Replace);
            let biases = &biases[layer.biases..][..layer.outputs];
            let outputs = output.chunks_exact_mut(layer.outputs).take(rows);
            simd! {
                if index + 2 == self.widths.len() {
                    outputs.for_each(|row| row.iter_mut().zip(biases).for_each(|(value, bias)| *value += bias));
                } else if let Some(dropout) = &mut dropout {
                    for (row, gains) in outputs.zip(room.gains[index].chunks_exact_mut(layer.outputs)) {
                        activate_row(row, gains, biases, dropout.mask());
                    }
                } else {
                    for row in outputs {
                        for (value, bias) in row.iter_mut().zip(biases) {
                            *value = activate(*value + bias).0;
                        }
                    }
                }
            }
        }
        let last = self.widths.len() - 1;
        &mut room.values[last][..rows * self.widths[last]]
    }

    /// From a gradient in the last of `room.values` to one in the first, and to those of the weights and biases.
    pub fn backward(
        &self,
        weights: &[f32],
        room: &mut Activations,
        rows: usize,
        (weight_slopes, bias_slopes): (&mut [f32], &mut [f32]),
    ) {
        for (index, layer) in self.layers().enumerate().collect::<Vec<_>>().into_iter().rev() {
            let [input, output] = room.values.get_disjoint_mut([index, index + 1]).expect("room for every layer");
            let (output, sums) =
                (&mut output[..rows * layer.outputs], &mut bias_slopes[layer.biases..][..layer.outputs]);
            sums.fill(0.0);
            simd! {
                if let Some(gains) = room.gains.get(index) {
                    for (slope, gain) in output.iter_mut().zip(gains.iter()) {
                        *slope *= gain;
                    }
                }
                for row in output.chunks_exact(layer.outputs) {
                    for (sum, slope) in sums.iter_mut().zip(row) {
                        *sum += slope;
                    }
                }
            }
            let slopes = Matrix::new(output, rows, layer.outputs);
            let inputs = Matrix::new(input, rows, layer.inputs).transposed();
            multiply(&mut weight_slopes[layer.weights..], layer.outputs, inputs, slopes, Write::Replace);
            let matrix = Matrix::new(&weights[layer.weights..], layer.inputs, layer.outputs).transposed();
            multiply(input, layer.inputs, slopes, matrix, Write::Replace);
        }
    }
}
