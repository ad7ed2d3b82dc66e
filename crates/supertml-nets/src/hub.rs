//! Pretrained weights from the Hugging Face hub, through its usual cache.

use std::io::IsTerminal;
use std::path::PathBuf;

use hf_hub::api::sync::ApiBuilder;

use crate::{Backbone, Error, Result};

pub(crate) fn fetch(backbone: &Backbone) -> Result<PathBuf> {
    let mut builder = ApiBuilder::from_env().with_progress(std::io::stderr().is_terminal());
    if let Ok(token) = std::env::var("HF_TOKEN") {
        builder = builder.with_token(Some(token));
    }
    builder
        .build()
        .and_then(|hub| hub.model(format!("timm/{}", backbone.name)).get("model.safetensors"))
        .map_err(|cause| Error::Download { backbone: backbone.name, cause: cause.to_string() })
}
