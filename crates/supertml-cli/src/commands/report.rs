//! `supertml report`.

use clap::Args;

use super::Printed;

#[derive(Args, Clone)]
pub struct Report {}

pub fn run(_: &Report) -> Printed {
    todo!()
}
