//! From an estimator's parameters to the core's settings.

use std::collections::HashMap;
use std::fmt::Display;
use std::str::FromStr;
use std::time::Duration;

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use supertml::{DEVICES, MARKS, METHODS, ReadOptions, Settings};

#[derive(FromPyObject)]
pub struct Parameters<'py>(Bound<'py, PyDict>);

impl<'py> Parameters<'py> {
    pub fn settings(&self) -> PyResult<Settings> {
        let limit = self.get::<f64>("time_limit")?.map(|seconds| Duration::try_from_secs_f64(seconds.max(0.0)));
        Ok(Settings {
            target: self.get("target")?,
            method: self.choose("method", METHODS)?,
            task: self.parse("task")?,
            weight: self.get("weight")?,
            group: self.get("group")?,
            time: self.get("time")?,
            metric: self.parse("metric")?,
            positive: self.parse("positive")?,
            threshold: self.get("threshold")?,
            members: self.get("members")?,
            seed: self.get("random_state")?.unwrap_or(0),
            time_limit: limit.and_then(Result::ok),
            backbone: self.get("backbone")?,
            weights: self.get("weights")?,
            stages: self.get("stages")?,
            marks: self.choose("marks", MARKS)?,
            size: self.parse("size")?,
            gauges: self.get("gauges")?.unwrap_or(false),
            epochs: self.get("epochs")?,
            batch_size: self.get("batch_size")?,
            learning_rate: self.get("learning_rate")?,
            validation: self.get("validation")?,
            device: self.choose("device", DEVICES)?,
            ..Settings::default()
        })
    }

    pub fn read_options(&self) -> PyResult<ReadOptions> {
        let types: HashMap<String, String> = self.get("column_types")?.unwrap_or_default();
        let types = types.into_iter().map(|(column, kind)| Ok((column, parsed("column_types", &kind)?)));
        let missing: Vec<Bound<PyAny>> = self.get("missing")?.unwrap_or_default();
        Ok(ReadOptions {
            types: types.collect::<PyResult<_>>()?,
            missing: missing.iter().map(Bound::to_string).collect(),
            decimal: self.parse("decimal")?,
            date_order: self.parse("date_order")?,
            ..ReadOptions::default()
        })
    }

    /// Absent and `None` both mean the default.
    fn get<T: FromPyObjectOwned<'py>>(&self, name: &str) -> PyResult<Option<T>> {
        let Some(value) = self.0.get_item(name)?.filter(|value| !value.is_none()) else { return Ok(None) };
        let refuse =
            |cause: PyErr| PyValueError::new_err(format!("{name} cannot be {value:?}: {}", cause.value(value.py())));
        value.extract().map(Some).map_err(|cause: T::Error| refuse(cause.into()))
    }

    fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> PyResult<Option<T>> {
        self.get::<Bound<PyAny>>(name)?.map(|value| parsed(name, &value.to_string())).transpose()
    }

    pub fn choose<T: Copy + Default>(&self, name: &str, choices: &[(&str, T)]) -> PyResult<T> {
        let Some(given) = self.get::<String>(name)? else { return Ok(T::default()) };
        choices.iter().find(|(word, _)| *word == given).map(|&(_, choice)| choice).ok_or_else(|| {
            let words: Vec<&str> = choices.iter().map(|&(word, _)| word).collect();
            PyValueError::new_err(format!("{name} cannot be {given:?}; choose from {}", words.join(", ")))
        })
    }
}

fn parsed<T: FromStr<Err: Display>>(name: &str, text: &str) -> PyResult<T> {
    text.parse().map_err(|cause| PyValueError::new_err(format!("{name}: {cause}")))
}
