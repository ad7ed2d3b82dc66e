//! `supertml completions`.

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use super::Printed;
use crate::Program;

#[derive(Args, Clone)]
pub struct Completions {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn run(flags: &Completions) -> Printed {
    let mut script = Vec::new();
    clap_complete::generate(flags.shell, &mut Program::command(), "supertml", &mut script);
    Ok(String::from_utf8_lossy(&script).into_owned())
}
