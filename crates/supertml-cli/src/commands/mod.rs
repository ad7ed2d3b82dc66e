//! The commands. Each has a file with its flags and what it does.

mod completions;
mod evaluate;
mod export;
mod fit;
mod inspect;
mod predict;
mod render;
mod report;

use std::io::{self, Write};

use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Train a model on a table, and save it
    #[command(after_help = "Example:\n  supertml fit penguins.csv --target species -o penguins.stml")]
    Fit(Box<fit::Fit>),
    /// Predict each row of a table
    #[command(after_help = "Example:\n  supertml predict penguins.stml new.csv -o predictions.csv --keep id")]
    Predict(predict::Predict),
    /// Score a model on a labelled table
    #[command(after_help = "Example:\n  supertml evaluate penguins.stml test.csv --json")]
    Evaluate(evaluate::Evaluate),
    /// Write a web page that shows how well a model does, and why it decides
    #[command(after_help = "Example:\n  supertml report penguins.stml test.csv --train penguins.csv -o report.html")]
    Report(report::Report),
    /// Draw each row as a PNG file, in a folder per class
    #[command(after_help = "Example:\n  supertml render penguins.csv --target species -o pictures")]
    Render(render::Render),
    /// Write a model as an ONNX graph
    #[command(after_help = "Example:\n  supertml export penguins.stml -o penguins.onnx")]
    Export(export::Export),
    /// Describe a model, show how a table is read, or list the backbones
    #[command(after_help = "Example:\n  supertml inspect penguins.csv")]
    Inspect(inspect::Inspect),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = "Example:\n  source <(supertml completions bash)")]
    Completions(completions::Completions),
}

pub enum Outcome {
    Done,
    Interrupted,
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Product(#[from] supertml::Error),
    #[error("cannot write standard output: {0}")]
    Printing(#[from] io::Error),
}

/// What a command prints.
type Printed = supertml::Result<String>;

pub fn run(command: Command) -> Result<Outcome, Failure> {
    let mut outcome = Outcome::Done;
    let text = match command {
        Command::Fit(flags) => fit::run(&flags, &mut outcome),
        Command::Predict(flags) => predict::run(&flags),
        Command::Evaluate(flags) => evaluate::run(&flags),
        Command::Report(flags) => report::run(&flags),
        Command::Render(flags) => render::run(&flags),
        Command::Export(flags) => export::run(&flags),
        Command::Inspect(flags) => inspect::run(&flags),
        Command::Completions(flags) => completions::run(&flags),
    }?;
    io::stdout().write_all(text.as_bytes())?;
    io::stdout().flush()?;
    Ok(outcome)
}
