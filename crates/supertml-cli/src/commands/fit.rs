//! `supertml fit`.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use supertml::{DEVICES, Device, Error, METHODS, Method, Metric, Settings, check_outputs};

use super::{Outcome, Printed};
use crate::flags::{Columns, Pictures, Reading};
use crate::print;
use crate::terminal::{Terminal, notify};
use crate::values::{choice, named, seconds};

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
    /// The headline metric; f1, balanced_accuracy and ams also tune the threshold [default: accuracy or rmse]
    #[arg(long, value_name = "NAME")]
    pub metric: Option<Metric>,
    /// What ams rescales each class's weights to [default: the Higgs challenge's totals]
    #[arg(long, value_name = "SIGNAL,BACKGROUND", value_parser = two_numbers, allow_hyphen_values = true)]
    pub ams_totals: Option<[f64; 2]>,
    /// The positive one of two classes [default: the rarer]
    #[arg(long, value_name = "LABEL", allow_hyphen_values = true)]
    pub positive: Option<String>,
    /// Predict the positive class when its probability is at least this
    #[arg(long, value_name = "P", allow_negative_numbers = true)]
    pub threshold: Option<f64>,
    /// Also score boosted trees on the same held-out rows
    #[arg(long)]
    pub baseline: bool,
    /// Networks to average, each holding out one fold [default: 4 to 8 for cells, 1 for ef and vf]
    #[arg(long, value_name = "N")]
    pub members: Option<usize>,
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
#[command(next_help_heading = "Network")]
pub struct Network {
    /// A network by timm's name; `inspect --backbones` lists them [default: resnet18 for ef and vf]
    #[arg(long, value_name = "NAME")]
    pub backbone: Option<String>,
    /// The backbone's weights as a safetensors or .pth file, or none for random ones [default: from the Hugging Face hub]
    #[arg(long, value_name = "FILE")]
    pub weights: Option<PathBuf>,
    /// Keep only the backbone's first stages, under a head that keeps each cell's position
    #[arg(long, value_name = "N")]
    pub stages: Option<usize>,
    /// ef, vf: passes over the rows [default: 10; 15 under 2,000 rows; 30 under 500]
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

fn two_numbers(text: &str) -> Result<[f64; 2], &'static str> {
    let parse = |(first, second): (&str, &str)| Some([first.trim().parse().ok()?, second.trim().parse().ok()?]);
    text.split_once(',').and_then(parse).ok_or("give two numbers with a comma between them")
}

impl Fit {
    /// Beside the model, unless that goes to a device or a pipe.
    fn checkpoint(&self) -> Option<PathBuf> {
        let wanted = self.method != Method::Cells && (self.output.is_file() || !self.output.exists());
        wanted.then(|| self.output.with_added_extension("checkpoint"))
    }

    pub fn settings(&self) -> Settings {
        let Network { backbone, weights, stages, epochs, batch_size, learning_rate, validation, device, resume } =
            self.network.clone();
        Settings {
            method: self.method,
            weight: self.weight.clone(),
            eval_weight: self.eval_weight.clone(),
            group: self.group.clone(),
            time: self.time.clone(),
            metric: self.metric,
            ams_totals: self.ams_totals,
            positive: self.positive.clone(),
            threshold: self.threshold,
            baseline: self.baseline,
            members: self.members,
            time_limit: self.time_limit,
            backbone,
            weights,
            stages,
            epochs,
            batch_size,
            learning_rate,
            validation,
            device,
            checkpoint: self.checkpoint(),
            resume,
            ..self.pictures.settings(&self.columns)
        }
    }
}

pub fn run(flags: &Fit, outcome: &mut Outcome) -> Printed {
    let (start, settings) = (Instant::now(), flags.settings());
    let tables: Vec<&Path> = [Some(&*flags.data), flags.test.as_deref()].into_iter().flatten().collect();
    if tables == ["-", "-"].map(Path::new) {
        return Err(Error::Setting("standard input holds one table; give a file for DATA or for --test".into()));
    }
    check_outputs(&settings, &tables, &flags.output, flags.oof.as_deref())?;
    let data = flags.reading.open(&flags.data)?;
    let test = flags.test.as_ref().map(|path| flags.reading.open(path)).transpose()?;

    let fitted = supertml::fit_with(&data, &settings, &Terminal::new(test.as_ref()))?;
    fitted.save(&flags.output)?;
    let (model, seconds) = (&fitted.model, start.elapsed().as_secs_f64());
    notify(&[format!("Saved {} after {seconds:.1} s.", flags.output.display())]);
    if fitted.interrupted {
        *outcome = Outcome::Interrupted;
        if settings.checkpoint.is_some_and(|path| path.exists()) {
            notify(&["The same command with --resume goes on from the last finished epoch."]);
        }
    }
    if let Some(path) = &flags.oof {
        fitted.write_held_out(path)?;
    }
    let test = test.filter(|_| !fitted.interrupted).map(|test| model.evaluate(&test)).transpose()?;
    test.iter().for_each(|test| notify(&test.notices));

    if flags.json {
        let mut json = model.summary();
        json["model"] = flags.output.to_string_lossy().into();
        json["seconds"] = seconds.into();
        json["validation"] = model.held_out().map(|scores| scores.to_json()).into();
        json["test"] = test.map(|scores| scores.to_json()).into();
        return Ok(print::json(&json));
    }
    let test = test.map(|test| print::evaluation(model, &test, "test row", ""));
    Ok([print::held_out(model), test].into_iter().flatten().collect::<Vec<_>>().join("\n"))
}
