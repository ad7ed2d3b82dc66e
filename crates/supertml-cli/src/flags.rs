//! Flags that several commands share.

use std::path::{Path, PathBuf};

use clap::Args;
use supertml::{
    ColumnType, DEVICES, Data, DateOrder, Decimal, Device, Error, MARKS, MarkKinds, Model, ReadOptions, Settings, Size,
    Task,
};

use crate::values::{choice, column_type, separator, size};

#[derive(Args, Clone)]
pub struct ModelAndData {
    /// A model that `fit` saved
    pub model: PathBuf,
    /// A table with the model's columns; - for standard input
    pub data: PathBuf,
    /// Where an ef or vf model runs
    #[arg(long, default_value = "cpu", value_parser = choice(DEVICES))]
    pub device: Device,
    #[command(flatten)]
    pub reading: Reading,
}

impl ModelAndData {
    pub fn open(&self) -> supertml::Result<(Model, Data)> {
        if Model::recognises(&self.data) && !Model::recognises(&self.model) {
            return Err(Error::Setting(format!(
                "{} is a model; give it first, and the table second",
                self.data.display()
            )));
        }
        let mut model = Model::load(&self.model)?;
        model.set_device(self.device)?;
        Ok((model, self.reading.open(&self.data)?))
    }
}

#[derive(Args, Clone)]
pub struct Columns {
    /// The column to predict, by name or, without a header, by number from 1
    #[arg(long, value_name = "COL")]
    pub target: Option<String>,
    /// classification or regression [default: inferred from the target]
    #[arg(long)]
    pub task: Option<Task>,
    /// Columns to leave out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub drop: Vec<String>,
    /// The same seed gives the same result
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    pub seed: u64,
}

impl Columns {
    pub fn settings(&self) -> Settings {
        let Self { target, task, drop, seed } = self.clone();
        Settings { target, task, drop, seed, ..Settings::default() }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Pictures")]
pub struct Pictures {
    /// ef, vf: the side in pixels, or auto for the smallest legible one [default: the backbone's own]
    #[arg(long, value_name = "PX", value_parser = size)]
    pub size: Option<Size>,
    /// ef, vf: draw a gauge with each number
    #[arg(long)]
    pub gauges: bool,
    /// vf: a table of column names and their importance [default: gain in boosted trees]
    #[arg(long, value_name = "FILE")]
    pub importance: Option<PathBuf>,
    /// cells: how numbers are drawn
    #[arg(long, default_value = "both", value_parser = choice(MARKS))]
    pub marks: MarkKinds,
}

impl Pictures {
    pub fn settings(&self, columns: &Columns) -> Settings {
        let Self { size, gauges, importance, marks } = self.clone();
        Settings { size, gauges, importance, marks, ..columns.settings() }
    }
}

#[derive(Args, Clone)]
#[command(next_help_heading = "Reading tables")]
pub struct Reading {
    /// The first line is a row, and columns go by number from 1
    #[arg(long)]
    pub no_header: bool,
    /// Names for the columns of a file without a header
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub names: Vec<String>,
    /// A further spelling of a missing value; may be repeated
    #[arg(long, value_name = "TOKEN", allow_hyphen_values = true)]
    pub missing: Vec<String>,
    /// Read a column as number, category, text or date; may be repeated
    #[arg(long = "type", value_name = "COL=TYPE", value_parser = column_type)]
    pub types: Vec<(String, ColumnType)>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
    /// The character between cells, or tab [default: found in the file]
    #[arg(long, value_name = "CHAR", value_parser = separator)]
    pub separator: Option<u8>,
    /// The decimal mark, where the file leaves it open
    #[arg(long, value_name = "point|comma")]
    pub decimal: Option<Decimal>,
    /// The order of day and month, where the file leaves it open
    #[arg(long, value_name = "dmy|mdy")]
    pub date_order: Option<DateOrder>,
    /// The encoding of text that is not UTF-8, such as windows-1252
    #[arg(long, value_name = "LABEL")]
    pub encoding: Option<String>,
}

impl Reading {
    pub fn open(&self, path: &Path) -> supertml::Result<Data> {
        let Self { no_header, names, missing, types, sheet, separator, decimal, date_order, encoding } = self.clone();
        let options = ReadOptions { no_header, names, missing, types, sheet, separator, decimal, date_order, encoding };
        Ok(Data::open(path, &options)?)
    }
}
