//! Finds before the training what would otherwise go wrong after it.

use std::io::ErrorKind;
use std::path::Path;

use supertml_table::{Labels, Output, Wanted, write_atomically};

use crate::error::require;
use crate::{Data, Result, Schema, Settings, refuse_overwrite};

/// Refuses paths for a model and its held-out predictions that cannot be written, or that would overwrite one of
/// `tables`, a file that the settings name, or each other.
pub fn check_outputs(settings: &Settings, tables: &[&Path], model: &Path, held_out: Option<&Path>) -> Result<()> {
    settings.check()?;
    require!(
        held_out.is_none() || settings.validation != Some(0.0),
        "--oof needs held-out rows, and --validation is 0"
    );
    let mut taken: Vec<&Path> = tables.iter().copied().chain(settings.input_files()).collect();
    let checkpoints = settings.checkpoints();
    for output in [model].into_iter().chain(held_out).chain(checkpoints.iter().map(|path| &**path)) {
        refuse_overwrite(output, &taken)?;
        taken.push(output);
        // A pipe's reader would take a trial for the end.
        if output.exists() && !output.is_file() {
            continue;
        }
        if Some(output) == held_out { drop(Output::create(held_out)?) } else { try_writing(output)? }
    }
    Ok(())
}

/// Starts to write a file and gives up, which leaves nothing behind.
fn try_writing(path: &Path) -> Result<()> {
    let mut started = false;
    let trial = write_atomically(path, |_| {
        started = true;
        Err(ErrorKind::Interrupted.into())
    });
    if started { Ok(()) } else { Ok(trial?) }
}

/// Refuses a table whose columns or first megabytes a model of this schema could not be scored on.
/// A pipe can be read only once, so it passes unread.
pub fn check_test(schema: &Schema, test: &Data) -> Result<()> {
    if test.path().is_some_and(Path::is_file) {
        let batches = schema.read(test, &Wanted { labels: Labels::Required, ..Wanted::default() })?;
        // For a short table, the second step is the check of the whole.
        batches.take(2).try_for_each(|rows| rows.map(drop))?;
    }
    Ok(())
}
