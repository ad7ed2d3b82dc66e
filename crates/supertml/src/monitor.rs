//! How a caller follows long work, and stops it.

use crate::{Result, Schema};

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    /// The share of the longest possible run that is done. Early stopping may end it sooner.
    pub done: f64,
    /// The recent loss: on training batches for `ef` and `vf`, on held-out rows for `cells`. NaN until there is one.
    pub loss: f64,
}

pub trait Monitor: Sync {
    /// Something that the user should know, as soon as it is known.
    fn notice(&self, _notice: &str) {}

    /// Asked once the table is read, before anything trains. An error ends the fit.
    fn approve(&self, _schema: &Schema) -> Result<()> {
        Ok(())
    }

    fn progress(&self, _progress: Progress) {}

    /// Asked often. Once it is true, a fit ends soon with the best model so far, and other work with an error.
    fn interrupted(&self) -> bool {
        false
    }
}

/// Follows nothing.
impl Monitor for () {}
