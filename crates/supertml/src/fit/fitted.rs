//! What a fit gives back.

use std::path::{Path, PathBuf};

use supertml_table::{Kept, Output, OutputColumn};

use crate::error::require;
use crate::{Error, Model, Result, Scores, refuse_overwrite};

#[derive(Debug)]
pub struct Fitted {
    pub model: Model,
    /// What was inferred, left out or found suspect. A [`Monitor`] has heard these already.
    pub notices: Vec<String>,
    /// Whether the monitor cut the fit short.
    pub interrupted: bool,
    /// The held-out rows in input order: their numbers and folds, counted from 1, and their scores.
    pub(super) held_out: (Vec<u64>, Vec<u64>, Scores),
    pub(super) checkpoints: Vec<PathBuf>,
    /// The files that were read, which nothing may overwrite.
    pub(super) inputs: Vec<PathBuf>,
}

impl Fitted {
    /// Saves the model, then deletes the checkpoints of a fit that ran to its end.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        spare(&self.inputs, path.as_ref())?;
        self.model.save(path)?;
        let mut spent = self.checkpoints.iter().filter(|path| !self.interrupted && path.exists());
        spent.try_for_each(|path| std::fs::remove_file(path).map_err(|source| Error::Io { path: path.clone(), source }))
    }

    /// Writes each held-out row's number, its fold, and what a network that had not trained on it predicted.
    pub fn write_held_out(&self, path: impl AsRef<Path>) -> Result<()> {
        let (rows, folds, scores) = self.held_out.clone();
        require!(!rows.is_empty(), "--oof has nothing to write, as no rows were held out");
        spare(&self.inputs, path.as_ref())?;
        let predictions = self.model.decide(scores);
        let mut columns =
            vec![("row".into(), OutputColumn::Integers(rows)), ("fold".into(), OutputColumn::Integers(folds))];
        columns.extend(predictions.columns());
        let mut output = Output::create(Some(path.as_ref()))?;
        output.write(&Kept::default(), &columns)?;
        Ok(output.finish()?)
    }
}

pub(super) fn spare(inputs: &[PathBuf], output: &Path) -> Result<()> {
    Ok(refuse_overwrite(output, &Vec::from_iter(inputs.iter().map(PathBuf::as_path)))?)
}
