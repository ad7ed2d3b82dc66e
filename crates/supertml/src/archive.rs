//! The container of models and checkpoints: safetensors, with a JSON description and a checksum.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use safetensors::tensor::TensorView;
use safetensors::{Dtype, SafeTensors};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use supertml_nets::{Graph, Weights};

use crate::{Error, Result};

/// The newest format version, which is the one written.
const FORMAT: u64 = 2;
/// The only metadata key. With more, their order would vary and so would the bytes.
const KEY: &str = "supertml";
/// Safetensors allows a header of 100 MB, which also lists the tensors.
pub(crate) const MOST_DESCRIPTION_BYTES: usize = 90_000_000;

/// A value, or why a file cannot give it.
pub(crate) type Checked<T> = std::result::Result<T, Box<dyn std::error::Error>>;

pub(crate) struct Tensor<'a> {
    pub name: String,
    pub shape: Vec<usize>,
    pub values: Cow<'a, [f32]>,
}

impl Tensor<'_> {
    /// A network's weights, each name behind `prefix`.
    pub fn of_network(graph: &Graph, weights: &Weights, prefix: &str) -> Vec<Self> {
        let tensors = weights.tensors(graph).into_iter().map(|(parameter, values)| Self {
            name: format!("{prefix}{}", parameter.name),
            shape: parameter.shape(),
            values: values.into(),
        });
        tensors.collect()
    }
}

#[derive(Serialize, Deserialize)]
struct Envelope<T> {
    format: u64,
    content: T,
}

fn describe(content: &impl Serialize) -> String {
    serde_json::to_string(&Envelope { format: FORMAT, content }).expect("descriptions are plain data")
}

/// The room that `content` takes in the header, where it is a string within JSON.
pub(crate) fn description_bytes(content: &impl Serialize) -> usize {
    serde_json::Value::String(describe(content)).to_string().len()
}

pub(crate) fn write(path: &Path, content: &impl Serialize, tensors: &[Tensor]) -> Result<()> {
    let bytes = pack(content, tensors);
    Ok(supertml_table::write_atomically(path, |file| file.write_all(&bytes))?)
}

/// `content` must be within [`MOST_DESCRIPTION_BYTES`].
pub(crate) fn pack(content: &impl Serialize, tensors: &[Tensor]) -> Vec<u8> {
    let views = tensors
        .iter()
        .map(|tensor| (&tensor.name[..], Dtype::F32, &tensor.shape[..], bytemuck::cast_slice(&tensor.values)));
    // Safetensors stores its narrowest type last, so the checksum ends the file.
    let views = views.chain([("checksum", Dtype::U8, &[4][..], &[0; 4][..])]).map(|(name, kind, shape, bytes)| {
        (name, TensorView::new(kind, shape.to_vec(), bytes).expect("a tensor fills its shape"))
    });
    let mut bytes = safetensors::serialize(views, Some(HashMap::from([(KEY.to_owned(), describe(content))])))
        .expect("the header is within its limit");
    let (body, checksum) = bytes.split_last_chunk_mut().expect("the checksum was reserved");
    *checksum = crc32fast::hash(body).to_le_bytes();
    bytes
}

/// Opens a `kind` of file, and has `assemble` make something of its description and tensors, or say why it cannot.
pub(crate) fn read<D: DeserializeOwned, T>(
    path: &Path,
    kind: &'static str,
    assemble: impl FnOnce(D, &SafeTensors) -> Checked<T>,
) -> Result<T> {
    unpack(&load(path).map_err(|source| Error::Io { path: path.into(), source })?, path, kind, assemble)
}

/// [`read`] for bytes that are at hand. Errors call them `path`.
pub(crate) fn unpack<D: DeserializeOwned, T>(
    bytes: &[u8],
    path: &Path,
    kind: &'static str,
    assemble: impl FnOnce(D, &SafeTensors) -> Checked<T>,
) -> Result<T> {
    let damaged = |cause: &dyn std::fmt::Display| Error::Damaged { path: path.into(), kind, cause: cause.to_string() };
    let (_, header) =
        SafeTensors::read_metadata(bytes).map_err(|_| damaged(&"it is cut short or of another format"))?;
    let description = header.metadata().as_ref().and_then(|metadata| metadata.get(KEY));
    let description = description.ok_or_else(|| damaged(&"it has tensors, but no description"))?;
    let Envelope::<&serde_json::value::RawValue> { format, content } =
        serde_json::from_str(description).map_err(|cause| damaged(&cause))?;
    if format > FORMAT {
        return Err(Error::Newer { path: path.into(), found: format, newest: FORMAT });
    }
    if bytes.split_last_chunk().is_none_or(|(body, checksum)| *checksum != crc32fast::hash(body).to_le_bytes()) {
        return Err(damaged(&"its checksum does not match its contents"));
    }
    let content = serde_json::from_str(content.get()).map_err(|cause| damaged(&cause))?;
    let tensors = SafeTensors::deserialize(bytes).map_err(|cause| damaged(&cause))?;
    assemble(content, &tensors).map_err(|cause| damaged(&cause))
}

/// Stops after the first bytes of what is no safetensors file, since a table given by mistake may be huge.
fn load(path: &Path) -> std::io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    (&mut file).take(9).read_to_end(&mut bytes)?;
    if bytes.get(8) == Some(&b'{') {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

pub(crate) fn starts_as_one(path: &Path) -> bool {
    // Reading from a pipe would take the bytes away from its real reader.
    let mut start = [0; 24];
    path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start[8..] == *br#"{"__metadata__":"#
}

/// A tensor's values, if it is there and they are all finite.
pub(crate) fn floats(tensors: &SafeTensors, name: &str) -> Option<Vec<f32>> {
    let tensor = tensors.tensor(name).ok().filter(|tensor| tensor.dtype() == Dtype::F32)?;
    let values: Vec<f32> = bytemuck::pod_collect_to_vec(tensor.data());
    values.iter().all(|value| value.is_finite()).then_some(values)
}
