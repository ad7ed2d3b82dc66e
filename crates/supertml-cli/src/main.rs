use std::process::ExitCode;

fn main() -> ExitCode {
    supertml_cli::run(std::env::args_os()).into()
}
