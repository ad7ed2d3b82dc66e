//! A fit, whole or member by member.

use pyo3::prelude::*;
use pyo3::types::PyBytes;
use supertml::{Fitting, Part};

use crate::model::Model;
use crate::settings::Parameters;
use crate::table::Table;
use crate::watch::{Watcher, unwatched};

fn parts(bytes: &[Bound<PyBytes>]) -> Vec<Part> {
    bytes.iter().map(|bytes| Part(bytes.as_bytes().to_vec())).collect()
}

/// Trains the members, unless their `finished` parts are given.
#[pyfunction]
pub fn fit(
    py: Python,
    table: &Table,
    parameters: Parameters,
    label_type: Option<String>,
    finished: Vec<Bound<PyBytes>>,
    watcher: Watcher,
) -> PyResult<Model> {
    let (settings, parts) = (parameters.settings()?, parts(&finished));
    let mut model = watcher
        .run(py, |monitor| match parts.is_empty() {
            true => supertml::fit_with(&table.0, &settings, monitor),
            false => Fitting::new(&table.0, &settings, monitor)?.join(&parts),
        })?
        .model;
    label_type.into_iter().for_each(|label_type| model.set_label_type(label_type));
    Ok(Model(model))
}

/// The classes that a fit would find in a table.
#[pyfunction]
pub fn classes(py: Python, table: &Table, parameters: Parameters) -> PyResult<Option<Vec<String>>> {
    let settings = parameters.settings()?;
    unwatched(py, || Ok(supertml::inspect(&table.0, &settings)?.schema.target().and_then(|it| it.classes.clone())))
}

/// How many members there are, and how many passes each takes.
#[pyfunction]
pub fn plan(py: Python, table: &Table, parameters: Parameters, watcher: Watcher) -> PyResult<(usize, usize)> {
    let settings = parameters.settings()?;
    watcher.run(py, |_| {
        let fitting = Fitting::new(&table.0, &settings, &())?;
        Ok((fitting.members()?, fitting.passes()))
    })
}

#[pyfunction]
pub fn train_member(
    py: Python,
    table: &Table,
    parameters: Parameters,
    member: usize,
    earlier: Vec<Bound<PyBytes>>,
    watcher: Watcher,
) -> PyResult<Vec<u8>> {
    let (settings, earlier) = (parameters.settings()?, parts(&earlier));
    watcher.run(py, |monitor| Ok(Fitting::new(&table.0, &settings, monitor)?.train_member(member, &earlier)?.0))
}
