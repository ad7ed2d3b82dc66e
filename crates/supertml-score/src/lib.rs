//! Everything that judges predictions, whichever method made them.
//!
//! - [`folds`], [`holdout`] and [`latest`] choose the rows to check on.
//! - An [`Objective`] is the loss that networks train on, and a [`Readout`] turns their outputs into [`Scores`].
//! - [`fit_temperature`] and [`softmax`] turn logits into calibrated probabilities.
//! - A [`Decision`] turns probabilities into a class, and [`best_threshold`] tunes it.
//! - A [`Tally`] takes predictions batch by batch and gives every [`Metric`]; [`intervals`] says how sure each is.

mod ams;
mod bootstrap;
mod calibration;
mod confusion;
mod curves;
mod decision;
mod error;
mod metric;
mod objective;
mod ranking;
mod splits;
mod strata;
mod tally;
mod truth;

pub use ams::CHALLENGE_TOTALS;
pub use bootstrap::intervals;
pub use calibration::{fit_temperature, log_loss_at, softmax};
pub use curves::{Forecast, reliability, roc};
pub use decision::{Decision, best_threshold};
pub use error::{Error, Result};
pub use metric::Metric;
pub use objective::{Objective, Readout};
pub use splits::{Fold, folds, holdout, latest};
pub use tally::{Measures, Tally};
pub use truth::{Scores, Truth, constant_prediction, weight_of};
