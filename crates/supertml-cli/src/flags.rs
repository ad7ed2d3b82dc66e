//! The command line.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand};
use supertml::{ColumnType, DateOrder, Decimal, Device, MarkKinds, Method, Metric, Size, Task};

/// Fits a CNN to a table by drawing its rows as pictures.
#[derive(Parser)]
#[command(name = "supertml", version, after_help = "Example:\n  supertml fit penguins.csv --target species")]
pub struct Flags {
    #[command(subcommand)]
    pub command: Command,
    /// Threads to use [default: one per core]
    #[arg(long, global = true, display_order = 100, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Train a model on a table, and save it
    #[command(after_help = "Example:\n  supertml fit penguins.csv --target species -o penguins.stml")]
    Fit(Box<Fit>),
    /// Predict each row of a table
    #[command(after_help = "Example:\n  supertml predict penguins.stml new.csv -o predictions.csv --keep id")]
    Predict(Predict),
    /// Score a model on a labelled table
    #[command(after_help = "Example:\n  supertml evaluate penguins.stml test.csv --json")]
    Evaluate(Evaluate),
    /// Draw each row as a PNG file, in a folder per class
    #[command(after_help = "Example:\n  supertml render penguins.csv --target species -o pictures")]
    Render(Render),
    /// Describe a model, or show how a table is read
    #[command(after_help = "Example:\n  supertml inspect penguins.csv")]
    Inspect(Inspect),
}

#[derive(Args, Clone)]
#[command(mut_arg("target", |target| target.required(true)))]
pub struct Fit {
    /// The training table: CSV, TSV, Parquet, Arrow, JSON Lines or xlsx; - for standard input
    pub data: PathBuf,
    /// Where to save the model
    #[arg(short, long, value_name = "MODEL", default_value = "model.stml", value_parser = named())]
    pub output: PathBuf,
    /// cells is quick; ef and vf are the paper's, and fine-tune a whole CNN
    #[arg(long, default_value = "cells", value_parser = choice(METHODS))]
    pub method: Method,
    /// A table to score once, after fitting
    #[arg(long, value_name = "DATA")]
    pub test: Option<PathBuf>,
    /// Write the held-out rows' predictions to a .csv, .tsv, .parquet or .jsonl file
    #[arg(long, value_name = "FILE", value_parser = named())]
    pub oof: Option<PathBuf>,
    /// The headline metric; f1 and balanced_accuracy also tune the threshold [default: accuracy or rmse]
    #[arg(long, value_name = "NAME")]
    pub metric: Option<Metric>,
    /// The positive one of two classes [default: the rarer]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    pub positive: Option<String>,
    /// Predict the positive class when its probability is at least this
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    pub threshold: Option<f64>,
    /// Also score boosted trees on the same held-out rows
    #[arg(long)]
    pub baseline: bool,
    /// Fit within about this time
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub time_limit: Option<Duration>,
    /// Print the result as JSON
    #[arg(long)]
    pub json: bool,
    #[command(flatten)]
    pub columns: Columns,
    /// A column of row weights, for training and scoring
    #[arg(long, value_name = "COL")]
    pub weight: Option<String>,
    /// A column of row weights, for scoring alone
    #[arg(long, value_name = "COL")]
    pub eval_weight: Option<String>,
    /// Hold out together the rows that share a value of this column
    #[arg(long, value_name = "COL")]
    pub group: Option<String>,
    /// Hold out the latest rows by this column
    #[arg(long, value_name = "COL")]
    pub time: Option<String>,
    #[command(flatten)]
    pub pictures: Pictures,
    #[command(flatten)]
    pub network: Network,
    #[command(flatten)]
    pub reading: Reading,
}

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
}

#[derive(Args, Clone)]
pub struct Evaluate {
    #[command(flatten)]
    pub input: ModelAndData,
    /// Print the result as JSON
    #[arg(long, help_heading = None)]
    pub json: bool,
}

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

#[derive(Args, Clone)]
#[command(next_help_heading = "Pictures")]
pub struct Pictures {
    /// ef, vf: the side in pixels, or auto for the smallest legible one [default: 224]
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

#[derive(Args, Clone)]
#[command(next_help_heading = "Network")]
pub struct Network {
    /// A network by timm's name: resnet18, resnet34 or resnet50 [default: resnet18 for ef and vf]
    #[arg(long, value_name = "NAME")]
    pub backbone: Option<String>,
    /// The backbone's weights as a safetensors file [default: from the Hugging Face hub]
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,
    /// Keep only the backbone's first stages, under a head that keeps each cell's position
    #[arg(long, value_name = "N")]
    pub stages: Option<usize>,
    /// ef, vf: passes over the rows [default: 10, or 15 under 2,000 rows]
    #[arg(long, value_name = "N")]
    pub epochs: Option<usize>,
    /// ef, vf: rows in a step [default: 32, or 16 under 2,000 rows]
    #[arg(long, value_name = "N")]
    pub batch_size: Option<usize>,
    /// ef, vf: the peak rate [default: 0.0005, or 0.001 with --stages]
    #[arg(long, value_name = "RATE", allow_negative_numbers = true)]
    pub learning_rate: Option<f32>,
    /// ef, vf: the share of rows held out, 0 for none [default: 0.1]
    #[arg(long, value_name = "FRACTION", allow_negative_numbers = true)]
    pub validation: Option<f64>,
    /// ef, vf: where to train
    #[arg(long, default_value = "cpu", value_parser = choice(DEVICES))]
    pub device: Device,
    /// ef, vf: go on from the last finished epoch of the same command
    #[arg(long)]
    pub resume: bool,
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

const METHODS: &[(&str, Method)] = &[("cells", Method::Cells), ("ef", Method::Ef), ("vf", Method::Vf)];
const DEVICES: &[(&str, Device)] = &[("cpu", Device::Cpu), ("gpu", Device::Gpu)];
const MARKS: &[(&str, MarkKinds)] =
    &[("both", MarkKinds::Both), ("digits", MarkKinds::Digits), ("gauges", MarkKinds::Gauges)];

fn choice<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let value = |given: String| choices.iter().find(|(name, _)| *name == given).expect("clap checked the name").1;
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name)).map(value)
}

/// A path that is not `-`, for what cannot share standard output with the result.
fn named() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if path.as_os_str() == "-" { Err("this cannot go to standard output; give a name") } else { Ok(path) }
    })
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds above 0")
}

fn size(text: &str) -> Result<Size, &'static str> {
    if text == "auto" {
        Ok(Size::Auto)
    } else {
        text.parse().map(Size::Pixels).map_err(|_| "give a number of pixels, or auto")
    }
}

fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or tab"),
    }
}

fn column_type(text: &str) -> Result<(String, ColumnType), String> {
    let (column, kind) = text.rsplit_once('=').ok_or("give a column and its type, as in zip=category")?;
    Ok((column.to_owned(), kind.parse().map_err(|error| format!("{error}"))?))
}
