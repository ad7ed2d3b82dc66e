//! The layout of `ef` and `vf` pictures, and the importance that `vf` follows.

use std::path::Path;

use supertml_nets::BACKBONES;
use supertml_picture::{Design, DesignOptions};
use supertml_table::Frame;

use crate::wording::{count, quote};
use crate::{Data, Error, Method, ReadOptions, Result, Schema, Settings, Size};
use supertml_trees::Importance;

/// `gains` is asked only if the method needs importance and no file gives it.
pub(crate) fn design(
    settings: &Settings,
    schema: &Schema,
    frame: &Frame,
    gains: impl FnOnce() -> Vec<Importance>,
    mut notify: impl FnMut(String),
) -> Result<Design> {
    let importance = match (settings.method, &settings.importance) {
        (Method::Vf, Some(path)) => Some(read_importance(path, schema, &mut notify)?),
        (Method::Vf, None) => Some(gains().iter().map(|feature| feature.gain).collect()),
        _ => None,
    };
    let backbone = settings.backbone()?.unwrap_or(&BACKBONES[0]);
    let learn = |size| {
        Design::learn(frame, &DesignOptions { size, gauges: settings.gauges, importance: importance.as_deref() })
    };
    let design = match learn(settings.size.unwrap_or(Size::Pixels(backbone.side))) {
        Ok(small) if settings.size == Some(Size::Auto) && small.side() < backbone.least_side() => {
            learn(Size::Pixels(backbone.least_side()))
        }
        design => design,
    };
    let design = design.map_err(|error| match error {
        supertml_picture::Error::TooManyCategories { feature, .. } => {
            Error::Setting(format!("column {}: {error}", quote(&schema.features()[feature].column)))
        }
        error => error.into(),
    })?;
    if let Some(notice) = design.legibility_notice() {
        notify(format!("The pictures are crowded: {notice}."));
    }
    Ok(design)
}

fn read_importance(path: &Path, schema: &Schema, mut notify: impl FnMut(String)) -> Result<Vec<f64>> {
    // A first line that is a column and a number is no header.
    let table = Data::open(path, &ReadOptions { no_header: true, ..ReadOptions::default() })?;
    let importance = match schema.number_per_feature(&table) {
        Ok(importance) => importance,
        Err(_) => schema.number_per_feature(&table.with_options(&ReadOptions::default()))?,
    };
    let unvalued = schema.features().iter().zip(&importance).filter(|&(_, &value)| value == 0.0);
    let mut columns: Vec<&str> = unvalued.map(|(feature, _)| &feature.column[..]).collect();
    columns.dedup();
    if let Some(first) = columns.first() {
        notify(format!(
            "{} gives no importance to {}, such as {}. Such a column gets the smallest cell.",
            path.display(),
            count(columns.len(), "column"),
            quote(first)
        ));
    }
    Ok(importance)
}
