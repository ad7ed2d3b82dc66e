//! Named tensors in the files that publishers ship: safetensors, and PyTorch's own, which is parsed and never run.

use std::path::Path;

use bytemuck::pod_collect_to_vec;
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use pytorch_reader::PytorchReader;
use safetensors::SafeTensors;

use crate::{Error, Result};

pub(crate) trait Tensors: Sync {
    /// A tensor's shape and values.
    fn floats(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>)>;
}

/// Opens a file by its extension, and lends its tensors to `read`. The error is the cause alone.
pub(crate) fn open<T>(path: &Path, read: impl FnOnce(&dyn Tensors) -> T) -> std::result::Result<T, String> {
    if path.extension().is_some_and(|extension| ["pth", "pt", "bin"].iter().any(|e| extension.eq_ignore_ascii_case(e)))
    {
        return Ok(read(&PytorchReader::new(path).map_err(|cause| cause.to_string())?));
    }
    let bytes = std::fs::read(path).map_err(|cause| cause.to_string())?;
    let blame = |cause| format!("not a safetensors file ({cause}); the name of a PyTorch file must end in .pth");
    Ok(read(&SafeTensors::deserialize(&bytes).map_err(blame)?))
}

impl Tensors for SafeTensors<'_> {
    fn floats(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>)> {
        let tensor = self.tensor(name).map_err(|_| Error::MissingTensor(name.into()))?;
        Ok((tensor.shape().to_vec(), decode(name, tensor.dtype().to_string(), tensor.data())?))
    }
}

impl Tensors for PytorchReader {
    fn floats(&self, name: &str) -> Result<(Vec<usize>, Vec<f32>)> {
        let tensor = self.get(name).ok_or_else(|| Error::MissingTensor(name.into()))?;
        let bytes = tensor.read().map_err(|cause| Error::TensorBytes { name: name.into(), cause })?;
        Ok((tensor.shape().to_vec(), decode(name, format!("{:?}", tensor.dtype()), &bytes)?))
    }
}

/// Both formats give their types the same names.
fn decode(name: &str, kind: String, bytes: &[u8]) -> Result<Vec<f32>> {
    match &kind[..] {
        "F32" => Ok(pod_collect_to_vec(bytes)),
        "F16" => Ok(pod_collect_to_vec::<u8, f16>(bytes).to_f32_vec()),
        "BF16" => Ok(pod_collect_to_vec::<u8, bf16>(bytes).to_f32_vec()),
        _ => Err(Error::TensorType { name: name.into(), found: kind }),
    }
}
