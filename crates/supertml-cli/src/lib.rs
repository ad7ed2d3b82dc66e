//! The `supertml` program: flags in, results to standard output, progress and notices to standard error.
//!
//! It is a library so that the Python package can offer the same command.

mod commands;
mod flags;
mod print;
mod terminal;
mod values;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};

use clap::Parser;

use crate::commands::{Command, Failure, Outcome};

/// Fits a CNN to a table by drawing its rows as pictures.
#[derive(Parser)]
#[command(name = "supertml", version, after_help = "Example:\n  supertml fit penguins.csv --target species")]
struct Program {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one per core]
    #[arg(long, global = true, display_order = 100, value_name = "N")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

/// Runs a command line, whose first word is the program's name, and returns the exit code.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let Program { command, threads } = Program::parse_from(arguments);
    let outcome = supertml::with_threads(threads.map_or(0, usize::from), || commands::run(command));
    match outcome.map_err(Failure::from).flatten() {
        Ok(Outcome::Done) => 0,
        // As a shell reports a command that Ctrl-C ended.
        Ok(Outcome::Interrupted) => terminal::INTERRUPTED,
        Err(Failure::Product(error)) if error.is_broken_pipe() => 0,
        Err(Failure::Printing(error)) if error.kind() == ErrorKind::BrokenPipe => 0,
        Err(failure) => {
            let _ = writeln!(std::io::stderr(), "error: {failure}");
            1
        }
    }
}
