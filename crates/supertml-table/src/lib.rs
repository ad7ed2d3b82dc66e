//! Reads tables as people really have them, types their columns and writes predictions.
//!
//! [`Data`] is a table of any format. [`Schema::learn`] types a training table, and [`Schema::read`] fits a later one
//! to the result, batch by batch. [`Output`] writes rows.
//!
//! ```
//! use supertml_table::{Data, Roles, Schema, Values, Wanted};
//!
//! let rows = [vec!["$1,200.50", "yes"], vec!["n/a", "no"], vec!["$80", "no"]];
//! let roles = Roles { target: Some("sold".into()), ..Roles::default() };
//! let (schema, _rows, _notices) = Schema::learn(&Data::from_rows(&["price", "sold"], &rows)?, &roles)?;
//!
//! let later = Data::from_rows(&["Price"], &[vec!["1,500"]])?;
//! for batch in schema.read(&later, &Wanted::default())? {
//!     assert!(matches!(&batch?.frame.columns[0], Values::Numbers(prices) if prices[..] == [1500.0]));
//! }
//! # Ok::<(), supertml_table::Error>(())
//! ```
//!
//! Inside, `source` cuts each format into blocks of cells, `cell` says what one cell means, `column` gathers cells
//! into columns, and `learn` and `read` are the two ways through them.

mod cell;
mod column;
mod error;
mod frame;
mod learn;
pub mod limits;
mod names;
mod options;
mod output;
mod per_feature;
mod read;
mod relay;
mod rows;
mod schema;
mod source;
mod vectors;
mod vocabulary;
pub mod wording;
mod words;

pub use arrow_array::RecordBatch;
pub use cell::date::DatePart;
pub use error::{Error, Result};
pub use frame::{Frame, MISSING, Values};
pub use options::{ColumnType, DateOrder, Decimal, ReadOptions, Roles, Task};
pub use output::files::{refuse_overwrite, write_atomically};
pub use output::{Output, OutputColumn};
pub use read::{Batches, Labels, Wanted};
pub use rows::{Kept, Rows, Targets};
pub use schema::{ColumnKind, ColumnSummary, Feature, FeatureKind, Schema, TargetSpec};
pub use source::Data;
pub use words::words;
