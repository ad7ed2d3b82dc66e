//! Parquet, Arrow IPC, and record batches in memory.

use std::fs::File;
use std::io::{BufReader, Read};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::{Float32Type, Float64Type, Int64Type};
use arrow_array::{Array, ArrayRef, RecordBatch, RecordBatchReader};
use arrow_cast::cast;
use arrow_cast::display::{ArrayFormatter, FormatOptions};
use arrow_ipc::reader::{FileReader, StreamReader};
use arrow_schema::{DataType, Schema, TimeUnit};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;

use super::block::{Content, Grid};
use super::reader::{Chunk, Reader, rows_per_block};
use crate::error::{Checked, fail};
use crate::names::{Header, Hint};
use crate::options::ReadOptions;
use crate::wording::count;

pub fn open_parquet(file: File, options: &ReadOptions) -> Checked<Reader<'static>> {
    guard(|| {
        let builder = ParquetRecordBatchReaderBuilder::try_new(file)?;
        let rows = rows_per_block(builder.schema().fields().len());
        open(builder.with_batch_size(rows).build()?, options)
    })
}

pub fn open_ipc_file(file: File, options: &ReadOptions) -> Checked<Reader<'static>> {
    guard(|| open(FileReader::try_new(BufReader::new(file), None)?, options))
}

pub fn open_ipc_stream(input: Box<dyn Read + Send>, options: &ReadOptions) -> Checked<Reader<'static>> {
    guard(|| open(StreamReader::try_new(BufReader::new(input), None)?, options))
}

/// Decoders of binary formats panic on some damaged files.
pub fn guard<T>(decode: impl FnOnce() -> Checked<T>) -> Checked<T> {
    catch_unwind(AssertUnwindSafe(decode)).unwrap_or_else(|_| fail!("it is damaged and cannot be read"))
}

fn open(mut batches: impl RecordBatchReader + Send + 'static, options: &ReadOptions) -> Checked<Reader<'static>> {
    let header = header(&batches.schema(), &options.names)?;
    let batches = std::iter::from_fn(move || guard(|| Ok(batches.next().transpose()?)).transpose());
    let chunks = batches.flat_map(|batch| match batch {
        Ok(batch) => slices(&batch).map(|content| Ok(Chunk::Ready(content))).collect(),
        Err(fault) => vec![Err(fault)],
    });
    Ok(Reader::new(Arc::new(header), chunks, Vec::new()))
}

pub fn slices(batch: &RecordBatch) -> impl Iterator<Item = Content> {
    let (rows, step) = (batch.num_rows(), rows_per_block(batch.num_columns()));
    (0..rows).step_by(step).map(move |start| Content::Arrow(batch.slice(start, step.min(rows - start))))
}

/// The header of an Arrow table, with `names` in place of its own if there are any.
pub fn header(schema: &Schema, names: &[String]) -> Checked<Header> {
    let own: Vec<&String> = schema.fields().iter().map(|field| field.name()).collect();
    if !names.is_empty() && names.len() != own.len() {
        fail!("--names gives {}, but the table has {}", count(names.len(), "name"), count(own.len(), "column"));
    }
    let mut header = if names.is_empty() { Header::new(&own)? } else { Header::new(names)? };
    for (hint, field) in header.hints.iter_mut().zip(schema.fields()).filter(|(hint, _)| **hint == Hint::None) {
        *hint = match field.data_type() {
            DataType::Dictionary(..) => Hint::Categorical,
            kind if kind.is_nested() || matches!(kind, DataType::FixedSizeBinary(_)) => Hint::Nested,
            _ => Hint::None,
        };
    }
    Ok(header)
}

/// The values of a numeric array, as they would be read from a CSV file of it. Durations are in seconds, or else
/// in `ticks` of their own unit.
pub fn numbers(array: &ArrayRef, ticks: bool) -> Checked<Option<Vec<f64>>> {
    // Adding zero turns -0 into 0.
    let plain = |value: Option<f64>| value.map_or(f64::NAN, |value| value + 0.0);
    Ok(match array.data_type() {
        DataType::Float16 | DataType::Float32 => {
            // 5.1 as an f32 widens to 5.0999999, which would be drawn differently.
            let widen = |value: f32| fast_float2::parse(zmij::Buffer::new().format(value)).ok();
            let narrow = cast(array, &DataType::Float32)?;
            Some(narrow.as_primitive::<Float32Type>().iter().map(|value| plain(value.and_then(widen))).collect())
        }
        DataType::Duration(unit) if !ticks => {
            let per_second = match unit {
                TimeUnit::Second => 1,
                TimeUnit::Millisecond => 1_000,
                TimeUnit::Microsecond => 1_000_000,
                TimeUnit::Nanosecond => 1_000_000_000,
            };
            // By way of nanoseconds, so that every unit rounds alike.
            let seconds = |ticks: i64| (i128::from(ticks) * (1_000_000_000 / per_second)) as f64 / 1e9;
            Some(
                cast(array, &DataType::Int64)?
                    .as_primitive::<Int64Type>()
                    .iter()
                    .map(|it| plain(it.map(seconds)))
                    .collect(),
            )
        }
        kind if kind.is_integer() || kind.is_floating() => {
            Some(cast(array, &DataType::Float64)?.as_primitive::<Float64Type>().iter().map(plain).collect())
        }
        _ => None,
    })
}

/// Any array as one column of text, with nulls empty and time zones turned to UTC.
pub fn texts(array: &ArrayRef) -> Checked<Grid> {
    let array = match array.data_type() {
        DataType::Timestamp(unit, Some(_)) => &cast(array, &DataType::Timestamp(*unit, Some("+00:00".into())))?,
        DataType::Duration(_) => &cast(array, &DataType::Int64)?,
        DataType::Binary | DataType::LargeBinary | DataType::BinaryView => &cast(array, &DataType::LargeUtf8)?,
        _ => array,
    };
    let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
    let (mut grid, mut cell) = (Grid::new(1), String::new());
    for row in 0..array.len() {
        cell.clear();
        formatter.value(row).write(&mut cell)?;
        grid.push(&cell)?;
    }
    if array.data_type().is_numeric() || array.data_type() == &DataType::Boolean {
        grid.native = vec![true; array.len()];
    }
    Ok(grid)
}
