//! Small gradient-boosted trees on binned columns. They advise the networks and are never saved.
//!
//! - [`importance`] says how much each column matters.
//! - [`baseline`] says what boosted trees score on a fold.
//! - [`giveaway`] names the columns that alone nearly give the target away.
//!
//! Each runs on the calling thread, and gives the same answer for the same seed. A round grows one tree whose leaves
//! hold a step for every class, so many classes cost little more than two.

mod binned;
mod booster;
mod columns;
mod giveaway;
mod histogram;
mod objective;
mod recipes;
mod split;

pub use binned::Binned;
pub use columns::Columns;
pub use giveaway::giveaway;
pub use recipes::{Importance, baseline, importance};
