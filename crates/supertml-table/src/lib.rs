//! Reads tables as people really have them, types their columns and writes predictions.

mod frame;
mod words;

pub use frame::{Frame, MISSING, Values};
pub use words::words;
