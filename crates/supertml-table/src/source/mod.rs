//! Every format, turned into a header and blocks of cells.

pub(crate) mod arrow;
pub(crate) mod block;
mod delimited;
mod input;
mod json;
pub(crate) mod layout;
pub(crate) mod reader;
mod records;
mod regular;
mod stream;
mod totals;
mod workbook;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use arrow_array::RecordBatch;
use encoding_rs::Encoding;
use flate2::read::MultiGzDecoder;

use self::block::{Block, Content, Grid};
use self::input::{Input, Stream, peek};
use self::layout::Memory;
use self::reader::{Chunk, Reader, rows_per_block};
use self::stream::TextStream;
use self::workbook::Sheet;
use crate::error::{Checked, Error, Fault, Result, fail};
use crate::names::Header;
use crate::options::ReadOptions;
use crate::wording::{count, quote};

/// A table that is not yet typed: a file, standard input, or rows in memory.
///
/// Opening reads nothing, so that a [`Schema`](crate::Schema) can read the table as it read its training file.
pub struct Data {
    origin: Origin,
    pub(crate) options: ReadOptions,
}

enum Origin {
    File(Box<TableFile>),
    Memory { header: Arc<Header>, contents: Vec<Content> },
}

const IN_MEMORY: &str = "the table";

impl Data {
    /// Opens a file of any supported format, which is told from its content. `-` is standard input.
    pub fn open(path: impl AsRef<Path>, options: &ReadOptions) -> Result<Data> {
        let path = path.as_ref();
        let encoding = options.encoding.as_deref().map(|label| {
            Encoding::for_label_no_replacement(label.replace("latin-", "latin").as_bytes()).ok_or_else(|| {
                Error::Option(format!(
                    "--encoding {} is not known; try windows-1252, shift_jis, gbk or utf-16le",
                    quote(label)
                ))
            })
        });
        if options.separator.is_some_and(|byte| !byte.is_ascii() || matches!(byte, b'"' | b'\n' | b'\r')) {
            return Err(Error::Option("--separator must be one ASCII character, and not a quote or a line end".into()));
        }
        let input = Input::open(path).map_err(Error::reading(path))?;
        let file = TableFile {
            path: path.to_owned(),
            input,
            encoding: encoding.transpose()?,
            sheet: OnceLock::new(),
            keys: OnceLock::new(),
        };
        Ok(Data { origin: Origin::File(Box::new(file)), options: options.clone() })
    }

    /// Takes record batches, which must all have the same columns.
    pub fn from_arrow(batches: Vec<RecordBatch>) -> Result<Data> {
        Data::in_memory(|| {
            let Some(schema) = batches.first().map(RecordBatch::schema) else { fail!("it has no record batches") };
            let names = |batch: &RecordBatch| {
                batch.schema_ref().fields().iter().map(|field| field.name().clone()).collect::<Vec<_>>()
            };
            if let Some(at) = batches.iter().skip(1).position(|batch| names(batch) != names(&batches[0])) {
                fail!("record batch {} does not have the same columns as the first", at + 2);
            }
            Ok((arrow::header(&schema, &[])?, batches.iter().flat_map(arrow::slices).collect()))
        })
    }

    /// Takes rows of text, whose cells are read as those of a CSV file are.
    pub fn from_rows<S: AsRef<str>>(names: &[S], rows: &[Vec<S>]) -> Result<Data> {
        Data::in_memory(|| {
            if let Some(at) = rows.iter().position(|row| row.len() != names.len()) {
                fail!(
                    "row {} has {}, but there are {}",
                    at + 1,
                    count(rows[at].len(), "cell"),
                    count(names.len(), "column")
                );
            }
            let content = |rows: &[Vec<S>]| {
                let mut grid = Grid::new(names.len());
                grid.spans.reserve(rows.len() * names.len());
                rows.iter().flatten().try_for_each(|cell| grid.push(cell.as_ref())).map(|()| grid.into())
            };
            Ok((Header::new(names)?, rows.chunks(rows_per_block(names.len())).map(content).collect::<Checked<_>>()?))
        })
    }

    fn in_memory(build: impl FnOnce() -> Checked<(Header, Vec<Content>)>) -> Result<Data> {
        let (header, contents) = build().map_err(|Fault(problem)| Error::Table { table: IN_MEMORY.into(), problem })?;
        Ok(Data { origin: Origin::Memory { header: Arc::new(header), contents }, options: ReadOptions::default() })
    }

    /// Gives a table in memory the options that concern cells: `missing`, `types`, `decimal` and `date_order`.
    pub fn with_options(self, options: &ReadOptions) -> Data {
        Data { options: options.clone(), ..self }
    }

    /// The file that the table is in, unless it is in memory or on standard input.
    pub fn path(&self) -> Option<&Path> {
        match &self.origin {
            Origin::File(file) if file.path != Path::new("-") => Some(&file.path),
            _ => None,
        }
    }

    /// A little over the rows of a file of text, judged by its length and its first block. Otherwise zero.
    pub(crate) fn guess_rows(&self, first: &Block) -> usize {
        let (Some(Ok(file)), Content::Text(grid)) = (self.path().map(Path::metadata), &first.content) else { return 0 };
        (1.05 * file.len() as f64 * first.rows() as f64 / (grid.text.len().max(grid.spans.len())) as f64) as usize
    }

    pub(crate) fn is_in_memory(&self) -> bool {
        matches!(self.origin, Origin::Memory { .. })
    }

    /// Puts the table's name to a problem with it.
    pub(crate) fn blame(&self, Fault(problem): Fault) -> Error {
        let unnamed = if self.is_in_memory() { IN_MEMORY } else { "standard input" };
        Error::Table { table: self.path().map_or(unnamed.into(), |path| path.display().to_string()), problem }
    }

    /// Starts a pass: the only one if a schema has a `memory` of its training file, or else one of several.
    pub(crate) fn reader(&self, memory: Option<&Memory>) -> Checked<Reader<'_>> {
        match &self.origin {
            Origin::File(file) => file.reader(&self.options, memory),
            Origin::Memory { header, contents } => Ok(Reader::new(
                header.clone(),
                contents.iter().map(|content| Ok(Chunk::Ready(content.clone()))),
                Vec::new(),
            )),
        }
    }
}

struct TableFile {
    path: PathBuf,
    input: Input,
    encoding: Option<&'static Encoding>,
    // Both are costly to find, and are kept from one pass to the next.
    sheet: OnceLock<Sheet>,
    keys: OnceLock<json::Keys>,
}

impl TableFile {
    fn reader(&self, options: &ReadOptions, memory: Option<&Memory>) -> Checked<Reader<'_>> {
        let (start, stream, is_gzipped) = self.unpacked(memory.is_none())?;
        let seekable = |mut stream: Stream| {
            if is_gzipped {
                return input::save(&mut stream);
            }
            self.input.put_back(stream);
            self.input.file()
        };
        match &start[..] {
            [b'P', b'A', b'R', b'1', 0..9 | 14..32, ..] => arrow::open_parquet(seekable(stream)?, options),
            b"ARROW1\0\0" => arrow::open_ipc_file(seekable(stream)?, options),
            [0xff, 0xff, 0xff, 0xff, ..] => arrow::open_ipc_stream(stream, options),
            [b'P', b'K', 3, 4, ..] => {
                cached(&self.sheet, || Sheet::load(seekable(stream)?, options.sheet.as_deref()))?.open(options, memory)
            }
            [0xd0, 0xcf, 0x11, 0xe0, ..] => {
                fail!("it is an old (xls) or password-protected workbook. Save it as xlsx or CSV")
            }
            [0x28, 0xb5, 0x2f, 0xfd, ..]
            | [0xfd, b'7', b'z', b'X', b'Z', ..]
            | [b'B', b'Z', b'h', _, b'1', b'A', b'Y', ..] => {
                fail!("it is compressed with something other than gzip. Unpack it first, or pipe it in")
            }
            _ => self.text_reader(TextStream::new(stream, self.encoding), options, memory),
        }
    }

    fn text_reader(&self, mut text: TextStream, options: &ReadOptions, memory: Option<&Memory>) -> Checked<Reader<'_>> {
        if !json::is_json(text.head()?) {
            return delimited::open(text, options, memory);
        }
        if memory.is_some() {
            return json::open(text, None, memory);
        }
        let keys = cached(&self.keys, || json::Keys::of_stream(text))?;
        json::open(TextStream::new(self.unpacked(true)?.1, self.encoding), Some(keys.clone()), None)
    }

    /// The first bytes and the whole stream, out of their gzip wrapping, and whether they had one.
    fn unpacked(&self, will_reread: bool) -> Checked<(Vec<u8>, Stream, bool)> {
        let (start, stream) = peek(self.input.stream(will_reread)?)?;
        if !start.starts_with(&[0x1f, 0x8b]) {
            return Ok((start, stream, false));
        }
        peek(Box::new(MultiGzDecoder::new(stream))).map(|(start, stream)| (start, stream, true))
    }
}

fn cached<T>(cache: &OnceLock<T>, find: impl FnOnce() -> Checked<T>) -> Checked<&T> {
    match cache.get() {
        Some(value) => Ok(value),
        None => find().map(|value| cache.get_or_init(|| value)),
    }
}
