//! `supertml evaluate`.

use clap::Args;

use super::Printed;
use crate::flags::ModelAndData;
use crate::print;
use crate::terminal::notify;

#[derive(Args, Clone)]
pub struct Evaluate {
    #[command(flatten)]
    pub input: ModelAndData,
    /// Print the result as JSON
    #[arg(long, help_heading = None)]
    pub json: bool,
}

pub fn run(flags: &Evaluate) -> Printed {
    let (model, data) = flags.input.open()?;
    let evaluation = model.evaluate(&data)?;
    notify(&evaluation.notices);
    if flags.json {
        let mut json = evaluation.to_json();
        model.classes().into_iter().for_each(|classes| json["classes"] = classes.into());
        return Ok(print::json(&json));
    }
    Ok(print::evaluation(&model, &evaluation, "row", ""))
}
