//! `supertml predict`.

use std::path::PathBuf;

use clap::Args;
use supertml::refuse_overwrite;

use super::Printed;
use crate::flags::ModelAndData;
use crate::terminal::{follow, notify};

#[derive(Args, Clone)]
pub struct Predict {
    #[command(flatten)]
    pub input: ModelAndData,
    /// A .csv, .tsv, .parquet or .jsonl file [default: CSV on standard output]
    #[arg(short, long, value_name = "OUT", help_heading = None)]
    pub output: Option<PathBuf>,
    /// Columns of DATA to copy to the output
    #[arg(long, value_name = "A,B", value_delimiter = ',', help_heading = None)]
    pub keep: Vec<String>,
    /// Add each column's contribution; with base_value they add up to the probability or the predicted number
    #[arg(long, help_heading = None)]
    pub explain: bool,
}

pub fn run(flags: &Predict) -> Printed {
    let output = flags.output.as_deref().filter(|&path| path != "-");
    if let Some(output) = output {
        refuse_overwrite(output, &[&flags.input.model, &flags.input.data])?;
    }
    let (model, data) = flags.input.open()?;
    notify(&match flags.explain {
        true => follow(|monitor| model.explain_to(&data, output, &flags.keep, monitor))?,
        false => model.predict_to(&data, output, &flags.keep)?,
    });
    Ok(String::new())
}
