//! `supertml export`.

use clap::Args;

use super::Printed;

#[derive(Args, Clone)]
pub struct Export {}

pub fn run(_: &Export) -> Printed {
    todo!()
}
