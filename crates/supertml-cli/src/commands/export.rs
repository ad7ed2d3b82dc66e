//! `supertml export`.

use std::path::PathBuf;

use clap::Args;
use supertml::{Model, refuse_overwrite};

use super::Printed;
use crate::values::named;

#[derive(Args, Clone)]
pub struct Export {
    /// A model that `fit` saved
    pub model: PathBuf,
    /// The graph to write [default: the model's name, with .onnx]
    #[arg(short, long, value_name = "MODEL.onnx", value_parser = named())]
    pub output: Option<PathBuf>,
}

pub fn run(Export { model, output }: &Export) -> Printed {
    let output = output.clone().unwrap_or_else(|| model.with_extension("onnx"));
    refuse_overwrite(&output, &[model])?;
    Model::load(model)?.export(&output)?;
    Ok(format!("Wrote {}.\n", output.display()))
}
