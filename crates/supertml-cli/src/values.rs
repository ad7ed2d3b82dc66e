//! Parsers of the flags' values.

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use supertml::{ColumnType, Size};

pub fn choice<T: Copy + Send + Sync>(choices: &'static [(&'static str, T)]) -> impl TypedValueParser<Value = T> {
    let value = |given: String| choices.iter().find(|(name, _)| *name == given).expect("clap checked the name").1;
    PossibleValuesParser::new(choices.iter().map(|(name, _)| name)).map(value)
}

/// A path that is not `-`, for what cannot share standard output with the result.
pub fn named() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if path.as_os_str() == "-" { Err("this cannot go to standard output; give a name") } else { Ok(path) }
    })
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("give a number of seconds above 0")
}

pub fn size(text: &str) -> Result<Size, &'static str> {
    if text == "auto" {
        Ok(Size::Auto)
    } else {
        text.parse().map(Size::Pixels).map_err(|_| "give a number of pixels, or auto")
    }
}

pub fn separator(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, or tab"),
    }
}

pub fn column_type(text: &str) -> Result<(String, ColumnType), String> {
    let (column, kind) = text.rsplit_once('=').ok_or("give a column and its type, as in zip=category")?;
    Ok((column.to_owned(), kind.parse().map_err(|error| format!("{error}"))?))
}
