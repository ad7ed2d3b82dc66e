//! A network with what PyTorch computed from it, as make_cases.py writes them.

use std::path::{Path, PathBuf};

use safetensors::SafeTensors;
use supertml_nets::Backbone;

pub struct Case {
    pub path: PathBuf,
    bytes: Vec<u8>,
}

impl Case {
    /// The committed cases, or those in the folder that `SUPERTML_CASES` names.
    pub fn all() -> Vec<Self> {
        let folder = std::env::var_os("SUPERTML_CASES").map_or_else(Self::committed, PathBuf::from);
        let cases: Vec<_> = folder.read_dir().unwrap().map(|entry| Self::open(entry.unwrap().path())).collect();
        assert!(!cases.is_empty());
        cases
    }

    pub fn grey() -> Self {
        Self::open(Self::committed().join("grey.safetensors"))
    }

    fn committed() -> PathBuf {
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/nets/cases")
    }

    fn open(path: PathBuf) -> Self {
        Self { bytes: std::fs::read(&path).unwrap(), path }
    }

    pub fn tensors(&self) -> SafeTensors<'_> {
        SafeTensors::deserialize(&self.bytes).unwrap()
    }

    pub fn backbone(&self) -> &'static Backbone {
        let (_, header) = SafeTensors::read_metadata(&self.bytes).unwrap();
        Backbone::named(&header.metadata().as_ref().unwrap()["backbone"]).unwrap()
    }

    pub fn floats(&self, name: &str) -> Vec<f32> {
        self.tensors()
            .tensor(name)
            .unwrap()
            .data()
            .as_chunks()
            .0
            .iter()
            .map(|&bytes| f32::from_le_bytes(bytes))
            .collect()
    }

    /// Pixels, side and channels.
    pub fn pictures(&self, name: &str) -> (Vec<u8>, usize, usize) {
        let tensor = self.tensors().tensor(name).unwrap();
        (tensor.data().to_vec(), tensor.shape()[1], tensor.shape()[3])
    }
}

/// No value is further from its twin than `bound` times the largest.
#[track_caller]
pub fn assert_close(what: &str, ours: &[f32], theirs: &[f32], bound: f32) {
    assert_eq!(ours.len(), theirs.len(), "{what}");
    let largest = theirs.iter().fold(0.0_f32, |largest, value| largest.max(value.abs()));
    let error = ours.iter().zip(theirs).map(|(a, b)| (a - b).abs() / largest).max_by(f32::total_cmp).unwrap();
    println!("{what}: {error:.1e}");
    assert!(error <= bound, "{what}: off by {error:e} of the largest value");
}
