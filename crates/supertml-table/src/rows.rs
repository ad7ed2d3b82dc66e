//! Typed rows, with all that goes along with their features.

use std::sync::Arc;

use arrow_array::builder::LargeStringBuilder;
use arrow_array::{Array, ArrayRef, UInt32Array};

use crate::error::{Checked, Place, fail};
use crate::frame::{Frame, MISSING, pick};
use crate::source::block::{Block, Content};
use crate::wording::quote;

#[derive(Clone, Debug)]
pub struct Rows {
    pub frame: Frame,
    pub targets: Option<Targets>,
    pub weights: Option<Vec<f64>>,
    pub eval_weights: Option<Vec<f64>>,
    /// Numbered from 0 in order of appearance. A row with no group is a group of its own. In training only.
    pub groups: Option<Vec<u32>>,
    /// The time column's numbers, or its dates as days since 1970. In training only.
    pub times: Option<Vec<f64>>,
    /// Each row's place among the input's data rows, from 0.
    pub positions: Vec<u32>,
    pub kept: Kept,
}

#[derive(Clone, Debug)]
pub enum Targets {
    /// A code past the schema's classes counts on into `unknown`, the labels that training never had.
    /// [`MISSING`] occurs only with [`Labels::IfPresent`](crate::Labels::IfPresent).
    Classes { codes: Vec<u32>, unknown: Vec<String> },
    /// NaN occurs only with [`Labels::IfPresent`](crate::Labels::IfPresent).
    Numbers(Vec<f64>),
}

impl Targets {
    /// The rows that have a label, unless all do.
    pub(crate) fn labelled_rows(&self) -> Option<Vec<u32>> {
        let labelled: Vec<bool> = match self {
            Targets::Classes { codes, .. } => codes.iter().map(|&code| code != MISSING).collect(),
            Targets::Numbers(numbers) => numbers.iter().map(|number| !number.is_nan()).collect(),
        };
        labelled
            .contains(&false)
            .then(|| (0..).zip(labelled).filter_map(|(row, labelled)| labelled.then_some(row)).collect())
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[u32]) -> Targets {
        match self {
            Targets::Classes { codes, unknown } => {
                Targets::Classes { codes: pick(codes, rows), unknown: unknown.clone() }
            }
            Targets::Numbers(numbers) => Targets::Numbers(pick(numbers, rows)),
        }
    }
}

/// Refuses a column with a value that `is_valid` rejects. `rule` completes the sentence.
pub(crate) fn expect_all(
    values: &[f64],
    is_valid: fn(f64) -> bool,
    column: &str,
    rule: &str,
    place: impl Fn(usize) -> Place,
) -> Checked<()> {
    let Some(row) = values.iter().position(|&value| !is_valid(value)) else { return Ok(()) };
    let value = if values[row].is_nan() { "missing".to_owned() } else { values[row].to_string() };
    fail!("{}, column {}: the value is {value}, but {rule}", place(row), quote(column))
}

pub(crate) fn check_weights(weights: &[f64], column: &str, place: impl Fn(usize) -> Place) -> Checked<()> {
    expect_all(
        weights,
        |weight| weight.is_finite() && weight >= 0.0,
        column,
        "a weight must be a finite number, zero or more",
        place,
    )
}

pub(crate) fn check_targets(targets: &[f64], column: &str, place: impl Fn(usize) -> Place) -> Checked<()> {
    expect_all(targets, |target| !target.is_infinite(), column, "a target must be finite", place)
}

/// Input columns that pass unchanged to an [`Output`](crate::Output).
#[derive(Clone, Debug, Default)]
pub struct Kept {
    pub(crate) columns: Vec<KeptColumn>,
}

#[derive(Clone, Debug)]
pub(crate) struct KeptColumn {
    pub name: String,
    /// Of the input's own type if that was Arrow or Parquet, and otherwise strings.
    pub array: ArrayRef,
    /// Which strings stand for numbers or other JSON values. Empty if none do.
    pub native: Vec<bool>,
}

impl Kept {
    /// Each column's name and cells.
    pub fn columns(&self) -> impl Iterator<Item = (&str, &ArrayRef)> {
        self.columns.iter().map(|column| (column.name.as_str(), &column.array))
    }
}

impl KeptColumn {
    /// Gathers a column from blocks, with only the given `rows` if there are any.
    pub fn gather(name: &str, column: usize, blocks: &[Block], rows: Option<&[u32]>) -> Checked<KeptColumn> {
        let (mut arrays, mut strings, mut native) = (Vec::<&dyn Array>::new(), LargeStringBuilder::new(), Vec::new());
        for block in blocks {
            if let Content::Arrow(batch) = &block.content {
                arrays.push(batch.column(column));
                continue;
            }
            let cells = block.cells(column)?;
            cells.texts().for_each(|text| strings.append_option((!text.is_empty()).then_some(text)));
            if cells.any_native() {
                native.extend((0..block.rows()).map(|row| cells.is_native(row)));
            }
        }
        let mut array: ArrayRef =
            if arrays.is_empty() { Arc::new(strings.finish()) } else { arrow_select::concat::concat(&arrays)? };
        if let Some(rows) = rows {
            array = arrow_select::take::take(&array, &UInt32Array::from(rows.to_vec()), None)?;
            native = if native.is_empty() { native } else { pick(&native, rows) };
        }
        Ok(KeptColumn { name: name.to_owned(), array, native })
    }
}
