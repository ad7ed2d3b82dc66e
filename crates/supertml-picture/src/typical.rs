//! A few made-up rows that stand for the training table. They hold no row of it, and none of its text.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use supertml_table::{Frame, MISSING, Values};

use crate::sample::sorted_sample;
use crate::style::Style;

const ROWS: usize = 4;
/// Quantiles come from this many values at most.
const SAMPLE: usize = 1 << 12;

/// Per feature, a number or a category's code. `None` is missing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct TypicalRow(Vec<Option<f64>>);

/// Each column has the middle of each quarter of its values once.
pub(crate) fn typical_rows(frame: &Frame) -> Vec<TypicalRow> {
    let mut rows = vec![TypicalRow(Vec::new()); ROWS];
    for (column, values) in frame.columns.iter().enumerate() {
        let sorted = match values {
            Values::Numbers(numbers) => sorted_sample(numbers, SAMPLE),
            Values::Categories { codes, .. } => {
                let known = codes.iter().filter(|&&code| code != MISSING);
                sorted_sample(&known.map(|&code| f64::from(code)).collect::<Vec<_>>(), SAMPLE)
            }
            Values::Text(_) => Vec::new(),
        };
        // Missing values count as the highest.
        let length = sorted.len() * frame.rows / (frame.rows - values.missing()).max(1);
        for (row, TypicalRow(cells)) in rows.iter_mut().enumerate() {
            // Columns take their quarters in different orders, so that no row is low or high throughout.
            let quarter = row ^ (column % ROWS);
            cells.push(sorted.get((2 * quarter + 1) * length / (2 * ROWS)).copied());
        }
    }
    rows
}

impl TypicalRow {
    /// A frame of this one row. Free text is blank.
    pub(crate) fn frame(&self, styles: &[Style]) -> Frame {
        let columns = styles.iter().zip(&self.0).map(|(style, &value)| match style {
            Style::Number { .. } => Values::Numbers(vec![value.unwrap_or(f64::NAN)]),
            Style::Category { spellings } => {
                let code = value.map(|code| code as u32).filter(|&code| (code as usize) < spellings.len());
                Values::Categories { codes: vec![code.unwrap_or(MISSING)], names: Arc::default() }
            }
            Style::Text { .. } => Values::Text(vec![Some("".into())]),
        });
        Frame { rows: 1, columns: columns.collect() }
    }
}
