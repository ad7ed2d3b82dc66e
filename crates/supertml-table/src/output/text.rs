//! Rows as CSV, TSV or JSON Lines.

use std::io::{self, Write};
use std::ops::Range;

use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use serde::de::IgnoredAny;

use super::OutputColumn;
use crate::cell::number::is_number;
use crate::error::Fault;
use crate::rows::{Kept, KeptColumn};
use crate::source::arrow;
use crate::source::block::Grid;

const CELLS_PER_PIECE: usize = 16_384;

#[derive(Clone, Copy)]
pub enum TextFormat {
    Delimited(u8),
    JsonLines,
}

/// A column, ready to be written cell by cell.
enum Cells<'a> {
    Kept(&'a KeptColumn, Grid),
    /// The labels are encoded once each.
    Labels(&'a [u32], Vec<Vec<u8>>),
    Numbers(&'a [f64]),
    Integers(&'a [u64]),
    Text(&'a [String]),
}

impl TextFormat {
    /// The rows as pieces to be written in order. Gzip allows each piece to be packed on its own.
    pub fn encode(
        self,
        kept: &Kept,
        columns: &[(String, OutputColumn)],
        rows: usize,
        is_first: bool,
        gzip: bool,
    ) -> io::Result<Vec<Vec<u8>>> {
        let mut table = Vec::new();
        for column in &kept.columns {
            let grid = arrow::texts(&column.array).map_err(|Fault(problem)| io::Error::other(problem))?;
            table.push((self.encoded(&column.name), Cells::Kept(column, grid)));
        }
        table.extend(columns.iter().map(|(name, column)| (self.encoded(name), self.prepare(column))));
        let step = (CELLS_PER_PIECE / table.len().max(1)).max(1);
        let piece = |at: usize| {
            let mut bytes = Vec::with_capacity(CELLS_PER_PIECE * 16);
            if let (TextFormat::Delimited(separator), true) = (self, is_first && at == 0) {
                bytes.extend(table.iter().map(|(name, _)| name.as_slice()).collect::<Vec<_>>().join(&separator));
                bytes.push(b'\n');
            }
            self.write_rows(&mut bytes, &table, at * step..rows.min((at + 1) * step));
            if gzip { pack(&bytes) } else { Ok(bytes) }
        };
        (0..rows.div_ceil(step).max(1)).into_par_iter().map(piece).collect()
    }

    fn prepare<'a>(self, column: &'a OutputColumn) -> Cells<'a> {
        match column {
            OutputColumn::Labels { codes, names } => {
                Cells::Labels(codes, names.iter().map(|name| self.encoded(name)).collect())
            }
            OutputColumn::Numbers(numbers) => Cells::Numbers(numbers),
            OutputColumn::Integers(integers) => Cells::Integers(integers),
            OutputColumn::Text(texts) => Cells::Text(texts),
        }
    }

    fn write_rows(self, bytes: &mut Vec<u8>, table: &[(Vec<u8>, Cells)], rows: Range<usize>) {
        for row in rows {
            let start = bytes.len();
            for (at, (name, cells)) in table.iter().enumerate() {
                match self {
                    TextFormat::Delimited(separator) => bytes.extend((at > 0).then_some(separator)),
                    TextFormat::JsonLines => {
                        bytes.push(if at == 0 { b'{' } else { b',' });
                        bytes.extend_from_slice(name);
                        bytes.push(b':');
                    }
                }
                self.write_cell(bytes, cells, row);
            }
            bytes.extend_from_slice(match self {
                TextFormat::JsonLines => b"}\n",
                // Readers skip an empty line, which would lose the row.
                TextFormat::Delimited(_) if bytes.len() == start => b"\"\"\n",
                TextFormat::Delimited(_) => b"\n",
            });
        }
    }

    fn write_cell(self, bytes: &mut Vec<u8>, cells: &Cells, row: usize) {
        let is_json = matches!(self, TextFormat::JsonLines);
        let empty: &[u8] = if is_json { b"null" } else { b"" };
        match cells {
            Cells::Labels(codes, names) => {
                bytes.extend_from_slice(names.get(codes[row] as usize).map_or(empty, Vec::as_slice))
            }
            Cells::Numbers(numbers) if numbers[row].is_nan() || is_json && numbers[row].is_infinite() => {
                bytes.extend_from_slice(empty)
            }
            Cells::Numbers(numbers) => bytes.extend_from_slice(zmij::Buffer::new().format(numbers[row]).as_bytes()),
            Cells::Integers(integers) => bytes.extend_from_slice(integers[row].to_string().as_bytes()),
            Cells::Text(texts) => self.write_text(bytes, &texts[row]),
            Cells::Kept(column, _) if column.array.is_null(row) => bytes.extend_from_slice(empty),
            Cells::Kept(column, grid) => {
                let (text, is_native) =
                    (grid.cell(row, 0), column.native.get(row).or(grid.native.get(row)) == Some(&true));
                if is_json && is_native && serde_json::from_str::<IgnoredAny>(text).is_ok() {
                    bytes.extend_from_slice(text.as_bytes());
                } else {
                    self.write_text(bytes, text);
                }
            }
        }
    }

    fn encoded(self, text: &str) -> Vec<u8> {
        let mut bytes = Vec::new();
        self.write_text(&mut bytes, text);
        bytes
    }

    fn write_text(self, bytes: &mut Vec<u8>, text: &str) {
        let TextFormat::Delimited(separator) = self else {
            return bytes.extend_from_slice(serde_json::Value::from(text).to_string().as_bytes());
        };
        let guard = if is_formula(text) { "'" } else { "" };
        // Spreadsheets in many countries split at semicolons too, and would find a formula after one.
        let is_special = |byte: u8| byte == separator || matches!(byte, b'"' | b'\n' | b'\r' | b';' | b'\t');
        if text.bytes().any(is_special) || text.starts_with(' ') || text.ends_with(' ') {
            bytes.extend_from_slice(format!("\"{guard}{}\"", text.replace('"', "\"\"")).as_bytes());
        } else {
            bytes.extend_from_slice(guard.as_bytes());
            bytes.extend_from_slice(text.as_bytes());
        }
    }
}

/// Whether a spreadsheet would run the text. Numbers and lone signs are harmless.
fn is_formula(text: &str) -> bool {
    const SIGNS: [char; 4] = ['=', '+', '-', '@'];
    let text = text.trim_start();
    text.starts_with(SIGNS) && !text.trim_start_matches(SIGNS).trim().is_empty() && !is_number(text)
}

fn pack(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes)?;
    encoder.finish()
}
