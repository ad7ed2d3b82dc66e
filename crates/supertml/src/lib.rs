//! Fits a CNN to a table by drawing its rows as pictures.
//!
//! ```
//! use supertml::{Data, Metric, Model, ReadOptions, Settings};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../..")).unwrap();
//! # let folder = tempfile::tempdir().unwrap();
//! # let path = folder.path().join("iris.stml");
//! let data = Data::open("examples/iris.csv", &ReadOptions::default())?;
//! let fitted = supertml::fit(&data, &Settings::new("species"))?;
//! let held_out = fitted.model.held_out().expect("the default method always holds rows out");
//! assert!(held_out.get(Metric::Accuracy) > Some(0.9));
//! fitted.save(&path)?;
//!
//! let model = Model::load(&path)?;
//! let names = ["sepal_length", "sepal_width", "petal_length", "petal_width"];
//! let flower = Data::from_rows(&names, &[vec!["5.0", "3.4", "1.5", "0.2"]])?;
//! assert_eq!(model.predict(&flower)?.label(0), Some("setosa"));
//! # Ok::<(), supertml::Error>(())
//! ```
//!
//! [`Settings`] go into [`fit`], which gives a [`Model`] that predicts, explains, exports and saves. All work runs on
//! rayon's current pool; see [`with_threads`].

mod archive;
mod artist;
mod batches;
mod cnn;
mod error;
mod evaluate;
mod explain;
mod export;
mod fit;
mod inspect;
mod meter;
mod model;
mod model_file;
mod monitor;
mod newly_missing;
mod predict;
mod render;
mod report;
mod settings;

pub use error::{Error, Result};
pub use evaluate::{Evaluation, score_text};
pub use explain::Explanation;
pub use fit::{Fitted, Fitting, Part, check_outputs, check_test, fit, fit_with};
pub use inspect::{Inspection, inspect};
pub use model::Model;
pub use monitor::{Monitor, Progress};
pub use predict::Predictions;
pub use render::{Drawn, Rendered, Renderer, render};
pub use settings::{DEVICES, Device, MARKS, METHODS, Method, Settings};
pub use supertml_cells::MarkKinds;
pub use supertml_nets::{BACKBONES, Backbone, Source};
pub use supertml_picture::{Picture, Size};
pub use supertml_score::{Measures, Metric, Scores};
pub use supertml_table::{
    ColumnSummary, ColumnType, Data, DateOrder, Decimal, ReadOptions, RecordBatch, Schema, Task, refuse_overwrite,
    wording,
};

/// Runs `work` on a pool of this many threads, or of one per core if `threads` is 0.
pub fn with_threads<T: Send>(threads: usize, work: impl FnOnce() -> T + Send) -> Result<T> {
    Ok(rayon::ThreadPoolBuilder::new().num_threads(threads).build()?.install(work))
}
