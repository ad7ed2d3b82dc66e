//! The values of a graph's parameters. Files hold them in PyTorch's order; memory holds them in the kernels'.

use std::path::Path;

use fastrand::Rng;
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};
use supertml_kernels::transpose;

use crate::graph::Role;
use crate::{Backbone, Error, Graph, Parameter, Result, hub};

/// One vector per parameter of a graph, in its order.
#[derive(Clone, Debug, PartialEq)]
pub struct Weights(pub(crate) Vec<Vec<f32>>);

impl Weights {
    pub fn random(graph: &Graph, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self(graph.parameters().iter().map(|parameter| random(parameter, &mut rng)).collect())
    }

    /// A backbone's pretrained weights, from `file` or else the hub, under a random head.
    pub fn pretrained(graph: &Graph, backbone: &Backbone, file: Option<&Path>, seed: u64) -> Result<Self> {
        let path = match file {
            Some(path) => path.to_owned(),
            None if backbone.pretrained() => hub::fetch(backbone)?,
            None => return Ok(Self::random(graph, seed)),
        };
        let blame = |cause: String| Error::WeightsFile { path: path.clone(), cause };
        let bytes = std::fs::read(&path).map_err(|cause| blame(cause.to_string()))?;
        let tensors =
            SafeTensors::deserialize(&bytes).map_err(|cause| blame(format!("not a safetensors file ({cause})")))?;
        let mut rng = Rng::with_seed(seed);
        let values = graph.parameters().iter().map(|parameter| {
            if parameter.fresh { Ok(random(parameter, &mut rng)) } else { read(parameter, &tensors, "") }
        });
        values.collect::<Result<_>>().map(Self).map_err(|cause| blame(format!("{cause}; is it {}?", backbone.name)))
    }

    /// Reads what [`Self::tensors`] gave, each name behind `prefix`.
    pub fn read(graph: &Graph, tensors: &SafeTensors, prefix: &str) -> Result<Self> {
        graph.parameters().par_iter().map(|parameter| read(parameter, tensors, prefix)).collect::<Result<_>>().map(Self)
    }

    pub fn is_finite(&self) -> bool {
        self.0.iter().flatten().all(|value| value.is_finite())
    }

    /// Each parameter with its values in PyTorch's order.
    pub fn tensors<'a>(&self, graph: &'a Graph) -> Vec<(&'a Parameter, Vec<f32>)> {
        let reorder = |(parameter, values): (&'a Parameter, &Vec<f32>)| {
            let [_, _, inputs, outputs] = parameter.dims;
            let mut turned = vec![0.0; values.len()];
            transpose(values, outputs, &mut turned);
            (parameter, transpose_each(&turned, values.len() / outputs, inputs))
        };
        graph.parameters().par_iter().zip(&self.0).map(reorder).collect()
    }
}

/// Transposes each run of `len` values as a matrix of `columns`.
fn transpose_each(values: &[f32], len: usize, columns: usize) -> Vec<f32> {
    let mut out = vec![0.0; values.len()];
    values.chunks(len).zip(out.chunks_mut(len)).for_each(|(matrix, out)| transpose(matrix, columns, out));
    out
}

fn read(parameter: &Parameter, tensors: &SafeTensors, prefix: &str) -> Result<Vec<f32>> {
    let name = format!("{prefix}{}", parameter.name);
    let Ok(tensor) = tensors.tensor(&name) else { return Err(Error::MissingTensor(name)) };
    if tensor.shape() != parameter.shape() {
        return Err(Error::TensorShape { name, found: tensor.shape().to_vec(), needed: parameter.shape() });
    }
    if tensor.dtype() != Dtype::F32 {
        return Err(Error::TensorType { name, found: tensor.dtype().to_string() });
    }
    let mut values: Vec<f32> = tensor.data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect();
    if !values.iter().all(|value| value.is_finite()) {
        return Err(Error::TensorValue(name));
    }
    let [rows, columns, inputs, _] = parameter.dims;
    let depth = rows * columns * inputs;
    transpose(&transpose_each(&values, depth, rows * columns), depth, &mut values);
    Ok(values)
}

/// PyTorch's default for a head; He's larger spread for a backbone that starts from nothing.
fn random(parameter: &Parameter, rng: &mut Rng) -> Vec<f32> {
    match parameter.role {
        Role::Filter => {
            let inputs = (parameter.values() / parameter.dims[3]) as f32;
            let bound = (if parameter.fresh { 1.0 } else { 6.0 } / inputs).sqrt();
            (0..parameter.values()).map(|_| bound * (2.0 * rng.f32() - 1.0)).collect()
        }
        Role::Scale | Role::Variance => vec![1.0; parameter.values()],
        Role::Bias | Role::Mean => vec![0.0; parameter.values()],
    }
}
