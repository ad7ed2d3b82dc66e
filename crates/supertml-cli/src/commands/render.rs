//! `supertml render`.

use std::path::PathBuf;

use clap::Args;
use supertml::wording::count;
use supertml::{METHODS, Method, Model, Settings};

use super::Printed;
use crate::flags::{Columns, Pictures, Reading};
use crate::terminal::notify;
use crate::values::{choice, named};

#[derive(Args, Clone)]
pub struct Render {
    /// The table; - for standard input
    pub data: PathBuf,
    /// A new or empty folder
    #[arg(short, long, value_name = "DIR", value_parser = named())]
    pub output: PathBuf,
    /// Draw the pictures that this model reads
    #[arg(long, conflicts_with_all = ["method", "Columns", "Pictures"])]
    pub model: Option<PathBuf>,
    /// Whose pictures to draw
    #[arg(long, default_value = "ef", value_parser = choice(METHODS))]
    pub method: Method,
    #[command(flatten)]
    pub columns: Columns,
    #[command(flatten)]
    pub pictures: Pictures,
    #[command(flatten)]
    pub reading: Reading,
}

impl Render {
    pub fn settings(&self) -> Settings {
        Settings { method: self.method, ..self.pictures.settings(&self.columns) }
    }
}

pub fn run(flags: &Render) -> Printed {
    let data = flags.reading.open(&flags.data)?;
    let rendered = match &flags.model {
        Some(model) => Model::load(model)?.render(&data, &flags.output)?,
        None => supertml::render(&data, &flags.settings(), &flags.output)?,
    };
    notify(&rendered.notices);
    Ok(format!("Wrote {} and index.csv to {}.\n", count(rendered.pictures, "picture"), flags.output.display()))
}
