//! The module `supertml._native`: the core's types, with the GIL released. `python/supertml` gives them their faces.

mod fitting;
mod model;
mod renderer;
mod settings;
mod table;
mod watch;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;

    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        fitting::{classes, fit, plan, train_member},
        model::Model,
        renderer::{Renderer, png},
        table::Table,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `supertml` program, and returns its exit code.
    #[pyfunction]
    fn main(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| supertml_cli::run(arguments))
    }
}
