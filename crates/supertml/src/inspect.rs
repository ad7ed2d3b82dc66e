//! How a table would be read for fitting.

use crate::{Data, Result, Schema, Settings};

#[derive(Debug)]
pub struct Inspection {
    pub rows: usize,
    pub schema: Schema,
    pub notices: Vec<String>,
}

pub fn inspect(data: &Data, settings: &Settings) -> Result<Inspection> {
    let (schema, rows, notices) = Schema::learn(data, &settings.roles())?;
    Ok(Inspection { rows: rows.frame.rows, schema, notices })
}
