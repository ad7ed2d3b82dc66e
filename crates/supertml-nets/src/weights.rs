//! The values of a graph's parameters. Files hold them in PyTorch's order; memory holds them in the kernels'.

use std::path::Path;

use fastrand::Rng;
use rayon::prelude::*;
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};
use supertml_kernels::transpose;

use crate::graph::Role;
use crate::tensor_file::{self, Tensors};
use crate::{Backbone, Error, Graph, Parameter, Result, Source, hub};

/// One vector per parameter of a graph, in its order.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Weights(pub(crate) Vec<Vec<f32>>);

impl Weights {
    pub fn random(graph: &Graph, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self(graph.parameters().iter().map(|parameter| random(parameter, &mut rng)).collect())
    }

    /// A backbone's pretrained weights, from `file` or else the hub, under a random head. The file `none` gives
    /// random ones throughout.
    pub fn pretrained(graph: &Graph, backbone: &Backbone, file: Option<&Path>, seed: u64) -> Result<Self> {
        let path = match file {
            Some(path) if path == Path::new("none") => return Ok(Self::random(graph, seed)),
            Some(path) => path.to_owned(),
            None => match backbone.source {
                Source::Hub | Source::HubOr(_) => hub::fetch(backbone)?,
                Source::Publisher(address) => return Err(Error::NotOnHub { backbone: backbone.name, address }),
                Source::Random => return Ok(Self::random(graph, seed)),
            },
        };
        let blame = |cause: String| Error::WeightsFile { path: path.clone(), cause };
        let values = tensor_file::open(&path, |tensors| {
            let mut rng = Rng::with_seed(seed);
            let values = graph.parameters().iter().map(|parameter| {
                if parameter.fresh { Ok(random(parameter, &mut rng)) } else { read(parameter, tensors, "") }
            });
            values.collect::<Result<_>>()
        });
        values.map_err(blame)?.map(Self).map_err(|cause| blame(format!("{cause}; is it {}?", backbone.name)))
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
        let pairs = graph.parameters().par_iter().zip(&self.0);
        pairs.map(|(parameter, values)| (parameter, in_pytorch_order(values, parameter.dims))).collect()
    }
}

pub(crate) fn in_pytorch_order(values: &[f32], [_, _, inputs, outputs]: [usize; 4]) -> Vec<f32> {
    let mut turned = vec![0.0; values.len()];
    transpose(values, outputs, &mut turned);
    transpose_each(&turned, values.len() / outputs, inputs)
}

/// Transposes each run of `len` values as a matrix of `columns`.
fn transpose_each(values: &[f32], len: usize, columns: usize) -> Vec<f32> {
    let mut out = vec![0.0; values.len()];
    values.chunks(len).zip(out.chunks_mut(len)).for_each(|(matrix, out)| transpose(matrix, columns, out));
    out
}

fn read(parameter: &Parameter, tensors: &dyn Tensors, prefix: &str) -> Result<Vec<f32>> {
    let name = format!("{prefix}{}", parameter.name);
    let (found, mut values) = tensors.floats(&name)?;
    if found != parameter.shape() {
        return Err(Error::TensorShape { name, found, needed: parameter.shape() });
    }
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
