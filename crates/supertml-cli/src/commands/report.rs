//! `supertml report`.

use std::path::PathBuf;

use clap::Args;
use supertml::{Error, refuse_overwrite};

use super::Printed;
use crate::flags::ModelAndData;
use crate::terminal::{follow, notify};
use crate::values::named;

#[derive(Args, Clone)]
pub struct Report {
    #[command(flatten)]
    pub input: ModelAndData,
    /// The page to write
    #[arg(short, long, value_name = "REPORT.html", default_value = "report.html", help_heading = None)]
    #[arg(value_parser = named())]
    pub output: PathBuf,
    /// The training table, whose nearest rows are set beside each mistake
    #[arg(long, value_name = "DATA", help_heading = None)]
    pub train: Option<PathBuf>,
}

pub fn run(Report { input, output, train }: &Report) -> Printed {
    if input.data.as_os_str() == "-" && train.as_ref() == Some(&input.data) {
        return Err(Error::Setting("DATA and --train cannot both be standard input".into()));
    }
    let inputs = [input.model.as_path(), &input.data].into_iter().chain(train.as_deref());
    refuse_overwrite(output, &Vec::from_iter(inputs))?;
    let (model, data) = input.open()?;
    let train = train.as_ref().map(|path| input.reading.open(path)).transpose()?;
    notify(&follow(|monitor| model.report(&data, train.as_ref(), output, monitor))?);
    Ok(format!("Wrote {}.\n", output.display()))
}
