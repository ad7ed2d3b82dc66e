//! Pictures as NumPy arrays.

use numpy::{IntoPyArray, PyArray4, PyArrayMethods, PyReadonlyArray3, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyType;
use supertml::Picture;

use crate::settings::Parameters;
use crate::table::Table;
use crate::watch::{Watcher, raise, tell};

pub type Pictures<'py> = Bound<'py, PyArray4<u8>>;

#[pyclass(frozen, module = "supertml._native")]
pub struct Renderer(supertml::Renderer<'static>);

#[pymethods]
impl Renderer {
    #[new]
    fn new(bytes: &[u8]) -> PyResult<Self> {
        supertml::Renderer::from_bytes(bytes).map(Self).map_err(raise)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> (Bound<'py, PyType>, (Vec<u8>,)) {
        (py.get_type::<Self>(), (self.0.to_bytes(),))
    }

    #[staticmethod]
    fn learn(py: Python, table: &Table, parameters: Parameters, watcher: Watcher) -> PyResult<Self> {
        let settings = parameters.settings()?;
        watcher.run(py, |monitor| {
            let (renderer, notices) = supertml::Renderer::learn(&table.0, &settings)?;
            tell(monitor, &notices);
            Ok(Self(renderer))
        })
    }

    fn draw<'py>(&self, py: Python<'py>, table: &Table, watcher: Watcher) -> PyResult<Pictures<'py>> {
        draw(py, &self.0, table, &watcher)
    }
}

pub fn draw<'py>(
    py: Python<'py>,
    renderer: &supertml::Renderer,
    table: &Table,
    watcher: &Watcher,
) -> PyResult<Pictures<'py>> {
    let drawn =
        watcher.run(py, |monitor| renderer.draw(&table.0, monitor).inspect(|drawn| tell(monitor, &drawn.notices)))?;
    drawn.pixels.into_pyarray(py).reshape(drawn.shape)
}

/// One of the pictures that `draw` gives, as a PNG file.
#[pyfunction]
pub fn png(picture: PyReadonlyArray3<u8>) -> PyResult<Vec<u8>> {
    Ok(Picture { side: picture.shape()[0], channels: picture.shape()[2], pixels: picture.to_vec()? }.to_png())
}
