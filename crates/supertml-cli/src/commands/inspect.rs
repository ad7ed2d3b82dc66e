//! `supertml inspect`.

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use supertml::wording::count;
use supertml::{BACKBONES, Backbone, Model, Source};

use super::Printed;
use crate::flags::{Columns, Reading};
use crate::print;
use crate::terminal::notify;

#[derive(Args, Clone)]
pub struct Inspect {
    /// A model or a table
    #[arg(value_name = "MODEL|DATA", required_unless_present = "backbones")]
    pub path: Option<PathBuf>,
    /// List the networks that --backbone takes
    #[arg(long, conflicts_with = "path")]
    pub backbones: bool,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub columns: Columns,
    #[command(flatten)]
    pub reading: Reading,
}

fn backbones(json: bool) -> String {
    let weights = |backbone: &Backbone| match backbone.source {
        Source::Hub | Source::HubOr(_) => "Hugging Face hub".into(),
        Source::Publisher(address) => format!("--weights, from {address}"),
        Source::Random => "none; it starts at random".into(),
    };
    if json {
        let describe = |it: &Backbone| json!({"name": it.name, "size": it.side, "parameters": it.parameters(), "weights": weights(it)});
        return print::json(&BACKBONES.iter().map(describe).collect());
    }
    let line = |it: &Backbone| {
        vec![it.name.into(), it.side.to_string(), format!("{:.2} M", it.parameters() as f64 / 1e6), weights(it)]
    };
    let header = ["backbone", "size", "parameters", "weights"].map(String::from).to_vec();
    print::table(&Vec::from_iter([header].into_iter().chain(BACKBONES.iter().map(line))), |at| (1..=2).contains(&at))
}

pub fn run(flags: &Inspect) -> Printed {
    let Some(path) = &flags.path else { return Ok(backbones(flags.json)) };
    if Model::recognises(path) {
        let model = Model::load(path)?;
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
    let inspection = supertml::inspect(&flags.reading.open(path)?, &flags.columns.settings())?;
    notify(&inspection.notices);
    let (rows, columns) = (inspection.rows, inspection.schema.columns());
    if flags.json {
        return Ok(print::json(&json!({"rows": rows, "columns": columns})));
    }
    Ok(format!("{}, {}\n\n{}", count(rows, "row"), count(columns.len(), "column"), print::columns(columns)))
}
