//! Tables from Python.

use std::sync::Arc;

use arrow_array::{ArrayRef, BooleanArray, Float64Array, Int64Array, StringArray};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyString};
use pyo3_arrow::PyTable;
use supertml::{Data, RecordBatch};

use crate::settings::Parameters;
use crate::watch::raise;

#[pyclass(frozen, module = "supertml._native")]
pub struct Table(pub Data);

#[pymethods]
impl Table {
    /// From anything with the Arrow stream interface, without a copy.
    #[new]
    fn new(table: PyTable, parameters: Parameters) -> PyResult<Self> {
        let (mut batches, schema) = table.into_inner();
        batches.push(RecordBatch::new_empty(schema));
        Self::of(batches, &parameters)
    }

    /// A quicker way for a few rows of plain Python values. `None` if any needs Arrow's own conversion.
    #[staticmethod]
    fn from_rows(names: Vec<String>, rows: Vec<Vec<Bound<PyAny>>>, parameters: Parameters) -> PyResult<Option<Self>> {
        let columns = names.into_iter().enumerate().map(|(column, name)| {
            Some((name, array(&rows.iter().map(|row| row.get(column)).collect::<Option<Vec<_>>>()?)?))
        });
        let batch = columns.collect::<Option<Vec<_>>>().and_then(|columns| RecordBatch::try_from_iter(columns).ok());
        batch.map(|batch| Self::of(vec![batch], &parameters)).transpose()
    }
}

impl Table {
    fn of(batches: Vec<RecordBatch>, parameters: &Parameters) -> PyResult<Self> {
        Ok(Self(
            Data::from_arrow(batches).map_err(|error| raise(error.into()))?.with_options(&parameters.read_options()?),
        ))
    }
}

/// `None` unless the cells are all of one plain type.
fn array(cells: &[&Bound<PyAny>]) -> Option<ArrayRef> {
    fn all<'a, T, A: FromIterator<Option<T>> + arrow_array::Array + 'static>(
        cells: &[&'a Bound<'a, PyAny>],
        read: impl Fn(&'a Bound<'a, PyAny>) -> Option<T>,
    ) -> Option<ArrayRef> {
        Some(Arc::new(cells.iter().map(|&cell| read(cell).map(Some)).collect::<Option<A>>()?))
    }
    // A float32 that Python has widened must be read by its short digits, and only Arrow knows whether it is one.
    let may_be_widened =
        |value: f64| f64::from(value as f32) == value && (value as f32).to_string() != value.to_string();
    all::<_, Float64Array>(cells, |cell| Some(cell.cast::<PyFloat>().ok()?.value()).filter(|&it| !may_be_widened(it)))
        .or_else(|| all::<_, StringArray>(cells, |cell| cell.cast_exact::<PyString>().ok()?.to_str().ok()))
        .or_else(|| all::<_, BooleanArray>(cells, |cell| Some(cell.cast_exact::<PyBool>().ok()?.is_true())))
        .or_else(|| {
            all::<i64, Int64Array>(cells, |cell| cell.extract().ok().filter(|_| !cell.is_instance_of::<PyBool>()))
        })
}
