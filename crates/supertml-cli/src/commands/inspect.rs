//! `supertml inspect`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use supertml::Model;
use supertml::wording::count;

use super::Printed;
use crate::flags::{Columns, Reading};
use crate::print;
use crate::terminal::notify;

#[derive(Args, Clone)]
pub struct Inspect {
    /// A model or a table
    #[arg(value_name = "MODEL|DATA")]
    pub path: PathBuf,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub columns: Columns,
    #[command(flatten)]
    pub reading: Reading,
}

pub fn run(flags: &Inspect) -> Printed {
    if Model::recognises(&flags.path) {
        let model = Model::load(&flags.path)?;
        let mut summary = model.summary();
        if flags.json {
            summary["columns"] = json!(model.schema().columns());
            summary["validation"] = model.held_out().map(|scores| scores.to_json()).into();
            return Ok(print::json(&summary));
        }
        let parts =
            [Some(print::summary(&summary)), Some(print::columns(model.schema().columns())), print::held_out(&model)];
        return Ok(parts.into_iter().flatten().collect::<Vec<_>>().join("\n"));
    }
    let inspection = supertml::inspect(&flags.reading.open(&flags.path)?, &flags.columns.settings())?;
    notify(&inspection.notices);
    let (rows, columns) = (inspection.rows, inspection.schema.columns());
    if flags.json {
        return Ok(print::json(&json!({"rows": rows, "columns": columns})));
    }
    Ok(format!("{}, {}\n\n{}", count(rows, "row"), count(columns.len(), "column"), print::columns(columns)))
}
