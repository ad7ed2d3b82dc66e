//! The crate as its users see it.

mod cells;
mod columns;
mod formats;
mod fuzz;
mod later;
mod layout;
mod output;
mod support;
mod targets;
mod workbooks;
