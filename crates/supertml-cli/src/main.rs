//! The `supertml` program: flags in, results to standard output, progress and notices to standard error.

mod commands;
mod flags;
mod print;
mod settings;
mod terminal;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::Parser;

use crate::commands::{Failure, Outcome};

fn main() -> ExitCode {
    let flags = flags::Flags::parse();
    let outcome = supertml::with_threads(flags.threads.map_or(0, usize::from), || commands::run(flags.command));
    match outcome.map_err(Failure::from).flatten() {
        Ok(Outcome::Done) => ExitCode::SUCCESS,
        // As a shell reports a command that Ctrl-C ended.
        Ok(Outcome::Interrupted) => ExitCode::from(terminal::INTERRUPTED),
        Err(Failure::Product(error)) if error.is_broken_pipe() => ExitCode::SUCCESS,
        Err(Failure::Printing(error)) if error.kind() == ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(failure) => {
            let _ = writeln!(std::io::stderr(), "error: {failure}");
            ExitCode::FAILURE
        }
    }
}
