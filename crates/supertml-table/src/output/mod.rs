//! Writes predictions as they are made.

pub(crate) mod files;
mod parquet;
mod text;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use ::parquet::arrow::ArrowWriter;

use self::files::AtomicFile;
use self::text::TextFormat;
use crate::error::{Error, Result};
use crate::rows::Kept;
use crate::wording::quote;

/// A column to write.
#[derive(Clone, Debug)]
pub enum OutputColumn<'a> {
    /// A code that is not one of `names` is written as empty.
    Labels {
        codes: &'a [u32],
        names: &'a [String],
    },
    /// NaN is written as empty.
    Numbers(Vec<f64>),
    Integers(Vec<u64>),
    Text(Vec<String>),
}

impl OutputColumn<'_> {
    fn rows(&self) -> usize {
        match self {
            OutputColumn::Labels { codes, .. } => codes.len(),
            OutputColumn::Numbers(numbers) => numbers.len(),
            OutputColumn::Integers(integers) => integers.len(),
            OutputColumn::Text(texts) => texts.len(),
        }
    }
}

/// A table being written. A file appears under its name only in [`Output::finish`].
pub struct Output {
    path: PathBuf,
    /// `None` for standard output.
    file: Option<AtomicFile>,
    format: Format,
    /// The column names, once the first rows are written.
    names: Option<Vec<String>>,
}

enum Format {
    Text {
        format: TextFormat,
        gzip: bool,
    },
    /// The writer is made from the first rows. What it has finished is moved from its buffer to the file.
    Parquet(Option<Box<ArrowWriter<Vec<u8>>>>),
}

impl Format {
    fn of(path: &Path) -> Result<Format> {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let (name, gzip) = name.strip_suffix(".gz").map_or((name.as_str(), false), |name| (name, true));
        let format = match name.rsplit_once('.').map_or("", |(_, extension)| extension) {
            "parquet" | "pq" if !gzip => return Ok(Format::Parquet(None)),
            "jsonl" | "ndjson" => TextFormat::JsonLines,
            "tsv" | "tab" => TextFormat::Delimited(b'\t'),
            "parquet" | "pq" | "json" | "xlsx" | "xls" | "ods" | "arrow" | "feather" | "ipc" | "zip" | "stml" => {
                return Err(Error::Option(format!(
                    "cannot write {}: choose a name that ends in .csv, .tsv, .parquet or .jsonl",
                    path.display()
                )));
            }
            _ => TextFormat::Delimited(b','),
        };
        Ok(Format::Text { format, gzip })
    }
}

impl Output {
    /// Starts CSV, TSV, Parquet or JSON Lines, by the extension. With no path, or `-`, it is CSV on standard output.
    pub fn create(path: Option<&Path>) -> Result<Output> {
        let path = path.filter(|path| *path != Path::new("-"));
        let format = Format::of(path.unwrap_or(Path::new("")))?;
        let file = path.map(|path| AtomicFile::create(path).map_err(Error::writing(path))).transpose()?;
        Ok(Output { path: path.unwrap_or(Path::new("standard output")).to_owned(), file, format, names: None })
    }

    /// Appends rows: the kept columns, then `columns`. Every call must have the same columns.
    pub fn write(&mut self, kept: &Kept, columns: &[(String, OutputColumn)]) -> Result<()> {
        let is_first = self.names.is_none();
        let rows = self.check(kept, columns)?;
        let pieces = match &mut self.format {
            Format::Text { format, gzip } => format.encode(kept, columns, rows, is_first, *gzip),
            Format::Parquet(writer) => {
                parquet::encode(writer, kept, columns).map(|bytes| vec![bytes]).map_err(io::Error::other)
            }
        };
        pieces
            .and_then(|pieces| pieces.iter().try_for_each(|piece| self.send(piece)))
            .map_err(Error::writing(&self.path))
    }

    pub fn finish(mut self) -> Result<()> {
        let mut finish = || {
            if let Format::Parquet(writer) = &mut self.format {
                let rest = parquet::finish(writer.take()).map_err(io::Error::other)?;
                self.send(&rest)?;
            }
            self.file.take().map_or_else(|| io::stdout().flush(), AtomicFile::commit)
        };
        finish().map_err(Error::writing(&self.path))
    }

    fn send(&mut self, bytes: &[u8]) -> io::Result<()> {
        match &mut self.file {
            Some(file) => file.write_all(bytes),
            None => io::stdout().write_all(bytes),
        }
    }

    /// Returns the number of rows.
    fn check(&mut self, kept: &Kept, columns: &[(String, OutputColumn)]) -> Result<usize> {
        if let Some((name, _)) = kept.columns().find(|(name, _)| columns.iter().any(|(other, _)| other == name)) {
            return Err(Error::Option(format!(
                "--keep names {}, but the output has a column of its own by that name",
                quote(name)
            )));
        }
        let kept = kept.columns().map(|(name, array)| (name.to_owned(), array.len()));
        let (names, lengths): (Vec<_>, Vec<_>) =
            kept.chain(columns.iter().map(|(name, column)| (name.clone(), column.rows()))).unzip();
        let rows = lengths.first().copied().unwrap_or(0);
        if lengths.iter().any(|&length| length != rows) || *self.names.get_or_insert_with(|| names.clone()) != names {
            return Err(Error::Option("the columns to write differ in length, or from those written before".into()));
        }
        Ok(rows)
    }
}
