//! Model files that were altered and then given a true checksum, so that the checks behind it are reached.
//! `SUPERTML_FUZZ_ROUNDS=100000` makes a long run.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};
use supertml::{Data, Method, Metric, Model, Settings};

use crate::{settings, table};

/// A safetensors file in pieces.
#[derive(Clone)]
struct Parts {
    header: Value,
    description: Value,
    tensors: Vec<u8>,
}

impl Parts {
    fn of(bytes: &[u8]) -> Self {
        let (length, rest) = bytes.split_first_chunk().unwrap();
        let (header, tensors) = rest.split_at(u64::from_le_bytes(*length) as usize);
        let mut header: Value = serde_json::from_slice(header).unwrap();
        let description = serde_json::from_str(header["__metadata__"]["supertml"].take().as_str().unwrap()).unwrap();
        Self { header, description, tensors: tensors.to_vec() }
    }

    fn sealed(mut self) -> Vec<u8> {
        self.header["__metadata__"] = json!({"supertml": self.description.to_string()});
        let header = self.header.to_string();
        let mut bytes = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), &self.tensors].concat();
        let (body, checksum) = bytes.split_last_chunk_mut().unwrap();
        *checksum = crc32fast::hash(body).to_le_bytes();
        bytes
    }

    /// Returns what it did.
    fn mutate(&mut self, rng: &mut Rng) -> String {
        match rng.u8(..10) {
            0 => {
                let value = [f32::NAN, f32::INFINITY, f32::MAX, -f32::MAX, -1.0, 0.0][rng.usize(..6)];
                let floats = self.tensors.as_chunks_mut().0;
                let start = rng.usize(..floats.len());
                floats[start..].iter_mut().take(1 << rng.u8(..14)).for_each(|float| *float = value.to_le_bytes());
                format!("floats from {start} = {value}")
            }
            1 => mutate_json(&mut self.header, rng),
            _ => mutate_json(&mut self.description, rng),
        }
    }
}

/// Gathers the pointer to every value under its path without indices, so that a long list counts as one place.
fn gather(value: &Value, pointer: String, path: String, places: &mut BTreeMap<String, Vec<String>>) {
    for (key, value) in value.as_object().into_iter().flatten() {
        gather(value, format!("{pointer}/{key}"), format!("{path}/{key}"), places);
    }
    for (index, value) in value.as_array().into_iter().flatten().enumerate() {
        gather(value, format!("{pointer}/{index}"), format!("{path}/*"), places);
    }
    if !pointer.is_empty() {
        places.entry(path).or_default().push(pointer);
    }
}

fn mutate_json(root: &mut Value, rng: &mut Rng) -> String {
    let mut places = BTreeMap::new();
    gather(root, String::new(), String::new(), &mut places);
    let alike = rng.choice(places.values()).unwrap();
    let (pointer, twin) = (rng.choice(alike).unwrap(), root.pointer(rng.choice(alike).unwrap()).unwrap().clone());
    let value = root.pointer_mut(pointer).unwrap();
    match (&mut *value, rng.u8(..8)) {
        (_, 0) => *value = Value::Null,
        (_, 1) => *value = twin,
        (Value::Array(items), 2) => items.clear(),
        (Value::Array(items), 3) => items.reverse(),
        (Value::Array(items), 4 | 5) => items.extend(items.last().cloned()),
        (Value::Array(items), _) => drop(items.pop()),
        (Value::Object(fields), _) => {
            let key = rng.choice(fields.keys().cloned().collect::<Vec<_>>());
            fields.retain(|name, _| Some(name) != key.as_ref());
        }
        (Value::Number(number), _) if number.is_u64() => {
            let was = number.as_u64().unwrap();
            let odd =
                [0, 1, 2, was.wrapping_sub(1), was.wrapping_add(1), 300, 65_536, u32::MAX.into(), 1 << 40, u64::MAX];
            *value = rng.choice(odd).into();
        }
        (Value::Number(_), _) => *value = rng.choice([0.0, -1.0, 0.5, 5e-324, 3e38, 1e308, -1e308]).into(),
        (Value::Bool(flag), _) => *flag = !*flag,
        (Value::String(_), _) => {
            *value =
                rng.choice(["", "x", "sign", "number", "category", "text", "rmse", "F16", "resnet50", "é\0字"]).into();
        }
        (Value::Null, _) => {
            *value = rng.choice([json!(0), json!(3), json!(0.5), json!([1.0, -1.0]), json!(["a", "b"])]).unwrap()
        }
    }
    format!("{pointer} = {:.200}", value.to_string())
}

/// Whether the model loaded. What it then gives may be wrong, or an error.
fn exercise(path: &Path, data: &Data) -> bool {
    let Ok(model) = Model::load(path) else { return false };
    assert!(model.summary()["target"].is_string());
    if let Ok(predictions) = model.predict(data) {
        assert_eq!(predictions.label(0).is_some(), model.classes().is_some());
    }
    drop(model.evaluate(data));
    drop(model.render(data, tempfile::tempdir().unwrap()));
    true
}

fn fuzz(settings: Settings) {
    let rounds: u64 = std::env::var("SUPERTML_FUZZ_ROUNDS").map_or(250, |rounds| rounds.parse().unwrap());
    let (folder, later) = (tempfile::tempdir().unwrap(), table(3));
    let path = folder.path().join("model.stml");
    supertml::fit(&table(30), &settings).unwrap().save(&path).unwrap();
    let original = Parts::of(&std::fs::read(&path).unwrap());
    std::fs::write(&path, original.clone().sealed()).unwrap();
    Model::load(&path).unwrap().evaluate(&later).unwrap();

    let (mut loaded, mut panics) = (0, Vec::new());
    for round in 0..rounds {
        let (mut rng, mut parts) = (Rng::with_seed(round), original.clone());
        let changes: Vec<String> = (0..1 + round % 4 / 3).map(|_| parts.mutate(&mut rng)).collect();
        std::fs::write(&path, parts.sealed()).unwrap();
        match catch_unwind(AssertUnwindSafe(|| exercise(&path, &later))) {
            Ok(did_load) => loaded += u64::from(did_load),
            Err(_) => panics.push(format!("round {round}: {changes:?}")),
        }
    }
    assert!(panics.is_empty(), "{}", panics.join("\n"));
    assert!((rounds / 10..rounds * 9 / 10).contains(&loaded), "{loaded} of {rounds} loaded");
    #[cfg(target_os = "linux")]
    {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.strip_suffix("kB")).unwrap();
        assert!(peak.trim().parse::<u64>().unwrap() < 1 << 20, "memory peaked at {peak} kB");
    }
}

#[test]
fn a_cells_classifier() {
    fuzz(Settings { metric: Some(Metric::F1), baseline: true, ..settings(Method::Cells, "sign") });
}

#[test]
fn a_cells_regressor() {
    fuzz(settings(Method::Cells, "amount"));
}

#[test]
fn an_ef_classifier() {
    fuzz(settings(Method::Ef, "sign"));
}

#[test]
fn a_cut_vf_regressor_with_gauges() {
    fuzz(Settings { gauges: true, stages: Some(2), ..settings(Method::Vf, "amount") });
}
