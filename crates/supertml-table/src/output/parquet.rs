//! Rows as Parquet.

use std::sync::Arc;

use arrow_array::{ArrayRef, Float64Array, Int64Array, RecordBatch, StringArray};
use arrow_schema::{DataType, Schema};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::errors::Result;
use parquet::file::properties::WriterProperties;

use super::OutputColumn;
use crate::rows::Kept;

type Writer = Box<ArrowWriter<Vec<u8>>>;

/// A row group is held in memory until it is this large.
const ROW_GROUP_BYTES: usize = 8 << 20;

/// Adds rows, and returns the bytes of the file that are ready.
pub fn encode(writer: &mut Option<Writer>, kept: &Kept, columns: &[(String, OutputColumn)]) -> Result<Vec<u8>> {
    let mut arrays = Vec::new();
    for (name, array) in kept.columns() {
        // Plain strings suit the most readers.
        let plain = match array.data_type() {
            DataType::LargeUtf8 => &DataType::Utf8,
            other => other,
        };
        arrays.push((name, arrow_cast::cast(array, plain)?, true));
    }
    arrays.extend(columns.iter().map(|(name, column)| (name.as_str(), to_array(column), true)));
    let batch = RecordBatch::try_from_iter_with_nullable(arrays)?;
    let writer = match writer {
        Some(writer) => writer,
        None => writer.insert(start(batch.schema())?),
    };
    writer.write(&batch)?;
    if writer.memory_size() > ROW_GROUP_BYTES {
        writer.flush()?;
    }
    Ok(std::mem::take(writer.inner_mut()))
}

/// The rest of the file.
pub fn finish(writer: Option<Writer>) -> Result<Vec<u8>> {
    writer.map_or_else(|| start(Arc::new(Schema::empty())), Ok)?.into_inner()
}

fn start(schema: Arc<Schema>) -> Result<Writer> {
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY).build();
    ArrowWriter::try_new(Vec::new(), schema, Some(properties)).map(Box::new)
}

fn to_array(column: &OutputColumn) -> ArrayRef {
    match column {
        OutputColumn::Labels { codes, names } => {
            Arc::new(codes.iter().map(|&code| names.get(code as usize)).collect::<StringArray>())
        }
        OutputColumn::Numbers(numbers) => {
            Arc::new(numbers.iter().map(|&number| (!number.is_nan()).then_some(number)).collect::<Float64Array>())
        }
        OutputColumn::Integers(integers) => {
            Arc::new(integers.iter().map(|&integer| i64::try_from(integer).ok()).collect::<Int64Array>())
        }
        OutputColumn::Text(texts) => Arc::new(StringArray::from_iter_values(texts)),
    }
}
