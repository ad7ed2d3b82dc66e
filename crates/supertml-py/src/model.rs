//! A fitted model.

use std::path::PathBuf;

use numpy::{IntoPyArray, PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyType;
use supertml::{DEVICES, Explanation, Predictions, Scores};

use crate::renderer::{Pictures, draw};
use crate::settings::Parameters;
use crate::table::Table;
use crate::watch::{Watcher, raise, tell, unwatched};

type Vector<'py, T> = Bound<'py, PyArray1<T>>;
type Matrix<'py> = Bound<'py, PyArray2<f64>>;
type Explained<'py> = (Vec<String>, Matrix<'py>, Vector<'py, f64>, Vector<'py, f64>, Vector<'py, u32>);

#[pyclass(frozen, module = "supertml._native")]
pub struct Model(pub supertml::Model);

fn matrix(py: Python<'_>, values: Vec<f64>, width: usize) -> PyResult<Matrix<'_>> {
    let rows = values.len() / width;
    values.into_pyarray(py).reshape([rows, width])
}

#[pymethods]
impl Model {
    #[new]
    fn new(py: Python, bytes: &[u8]) -> PyResult<Self> {
        unwatched(py, || supertml::Model::from_bytes(bytes)).map(Self)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyType>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>(), (unwatched(py, || Ok(self.0.to_bytes()))?,)))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf, parameters: Parameters) -> PyResult<Self> {
        let mut model = unwatched(py, || supertml::Model::load(path))?;
        model.set_device(parameters.choose("device", DEVICES)?).map_err(raise)?;
        Ok(Self(model))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        unwatched(py, || self.0.save(path))
    }

    fn export(&self, py: Python, path: PathBuf) -> PyResult<()> {
        unwatched(py, || self.0.export(path))
    }

    /// As JSON: what `inspect --json` says, and what the estimators need beside.
    fn describe(&self) -> String {
        let mut summary = self.0.summary();
        summary["validation"] = self.0.held_out().map(|scores| scores.to_json()).into();
        summary["inputs"] = self.0.inputs().collect();
        summary["importances"] = self.0.importances().map(|shares| Vec::from_iter(shares.iter().map(|it| it.1))).into();
        summary["label_type"] = self.0.label_type().into();
        summary.to_string()
    }

    /// The scores, and each row's class as its place among the model's.
    fn predict<'py>(
        &self,
        py: Python<'py>,
        table: &Table,
        watcher: Watcher,
    ) -> PyResult<(Matrix<'py>, Vector<'py, u32>)> {
        let Predictions { scores: Scores { width, values }, classes, .. } = watcher
            .run(py, |monitor| self.0.predict_with(&table.0, monitor).inspect(|it| tell(monitor, &it.notices)))?;
        Ok((matrix(py, values, width)?, classes.into_pyarray(py)))
    }

    fn explain<'py>(&self, py: Python<'py>, table: &Table, watcher: Watcher) -> PyResult<Explained<'py>> {
        let Explanation { columns, classes, scores, base, contributions, .. } =
            watcher.run(py, |monitor| self.0.explain(&table.0, monitor).inspect(|it| tell(monitor, &it.notices)))?;
        let contributions = matrix(py, contributions, columns.len())?;
        Ok((columns, contributions, base.into_pyarray(py), scores.into_pyarray(py), classes.into_pyarray(py)))
    }

    fn report(
        &self,
        py: Python,
        table: &Table,
        train: Option<&Table>,
        path: PathBuf,
        watcher: Watcher,
    ) -> PyResult<()> {
        watcher.run(py, |monitor| {
            self.0.report(&table.0, train.map(|train| &train.0), path, monitor).map(|notices| tell(monitor, &notices))
        })
    }

    fn draw<'py>(&self, py: Python<'py>, table: &Table, watcher: Watcher) -> PyResult<Pictures<'py>> {
        draw(py, &self.0.renderer(), table, &watcher)
    }
}
