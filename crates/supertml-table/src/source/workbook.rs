//! Excel workbooks. A sheet is held in memory by its filled cells, so a stray cell far away costs nothing.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};
use std::sync::Arc;

use calamine::{DataRef, ExcelDateTime, Reader as _, SheetType, SheetVisible, Xlsx};
use zip::ZipArchive;

use super::arrow::guard;
use super::block::{Grid, Skip, Span};
use super::layout::{Layout, Memory, Record, SAMPLE_ROWS};
use super::reader::{Chunk, Reader};
use super::totals;
use crate::cell::{number, spelling::fold};
use crate::error::{Checked, fail};
use crate::limits::{MAX_SHEET_CELLS, MAX_WORKBOOK_BYTES};
use crate::names::check_width;
use crate::options::ReadOptions;
use crate::wording::{list, quote};

type Workbook = Xlsx<BufReader<File>>;

/// Many, so that most sheets are one block, whose sums can be checked against its last row.
const CELLS_PER_BLOCK: usize = 1 << 18;

struct Cell {
    column: u32,
    span: Span,
    native: bool,
}

struct Row {
    line: u32,
    cells: Vec<Cell>,
    has_totals_formula: bool,
    /// A column whose formula was never calculated.
    unsaved: Option<u32>,
}

#[derive(Default)]
pub struct Sheet {
    store: Grid,
    rows: Vec<Row>,
    /// The first and last columns with a filled cell.
    columns: Option<(u32, u32)>,
}

impl Sheet {
    pub fn load(mut file: File, wanted: Option<&str>) -> Checked<Sheet> {
        guard(|| {
            check_archive(&file)?;
            file.rewind()?;
            let mut workbook = Workbook::new(BufReader::new(file))?;
            let name = choose_sheet(&mut workbook, wanted)?;
            Sheet::read(&mut workbook, &name, usize::MAX)
        })
    }

    fn read(workbook: &mut Workbook, name: &str, most_rows: usize) -> Checked<Sheet> {
        let mut sheet = Sheet::default();
        let mut cells = workbook.worksheet_cells_reader(name)?;
        while sheet.rows.len() < most_rows
            && let Some(cell) = cells.next_cell_with_formula()?
        {
            let (row, column) = cell.pos;
            let (text, native) = to_text(&cell.value);
            let unsaved = cell.formula.is_some() && cell.value == DataRef::Empty;
            if text.trim().is_empty() && !unsaved {
                continue;
            }
            let line = row.saturating_add(1);
            if sheet.rows.last().is_none_or(|last| last.line != line) {
                sheet.rows.push(Row { line, cells: Vec::new(), has_totals_formula: false, unsaved: None });
            }
            let span = sheet.store.store(&text)?;
            // Many cells can share one long string, which the archive holds only once.
            if u64::from(span.end) > MAX_WORKBOOK_BYTES {
                return too_large();
            }
            if let Some(current) = sheet.rows.last_mut() {
                current.cells.push(Cell { column, span, native });
                current.has_totals_formula |=
                    cell.formula.is_some_and(|formula| totals::is_totals_formula(&formula, row, column));
                current.unsaved = current.unsaved.or(unsaved.then_some(column));
            }
            sheet.columns =
                Some(sheet.columns.map_or((column, column), |(first, last)| (first.min(column), last.max(column))));
            check_width(sheet.width())?;
            if sheet.rows.len() * sheet.width() > MAX_SHEET_CELLS {
                fail!(
                    "sheet {} spans more than {MAX_SHEET_CELLS} cells, which is the limit; is there a stray cell \
                     far from the table?",
                    quote(name)
                );
            }
        }
        Ok(sheet)
    }

    fn width(&self) -> usize {
        self.columns.map_or(0, |(first, last)| (last - first) as usize + 1)
    }

    /// A row's filled cells: column from the table's left edge, text, and whether it is stored as a value.
    fn cells<'a>(&'a self, row: &'a Row) -> impl Iterator<Item = (usize, &'a str, bool)> {
        let first = self.columns.map_or(0, |(first, _)| first);
        row.cells
            .iter()
            .map(move |cell| ((cell.column - first) as usize, &self.store.text[cell.span.range()], cell.native))
    }

    pub fn open(&self, options: &ReadOptions, memory: Option<&Memory>) -> Checked<Reader<'_>> {
        let record = |row: &Row| {
            let mut cells = vec![String::new(); self.width()];
            self.cells(row).for_each(|(column, text, _)| cells[column] = text.trim().to_owned());
            Record { cells, line: row.line, next: (0, 0) }
        };
        let sample: Vec<Record> = self.rows.iter().take(SAMPLE_ROWS).map(record).collect();
        let layout = Layout::find(&sample, options, memory)?;
        let width = layout.header.names.len();
        let blocks = self.rows[layout.rows_above..].chunks(CELLS_PER_BLOCK / width);
        let count = blocks.len();
        let chunks = blocks.enumerate().map(move |(at, rows)| {
            let mut grid = self.grid(rows, width)?;
            if at + 1 == count {
                totals::skip_totals_row(&mut grid, count == 1);
            }
            Ok(Chunk::Ready(grid.into()))
        });
        Ok(Reader::new(Arc::new(layout.header), chunks, layout.notices))
    }

    fn grid(&self, rows: &[Row], width: usize) -> Checked<Grid> {
        let mut grid = Grid::new(width);
        for row in rows {
            if row.has_totals_formula {
                grid.skipped.push((Skip::Totals, row.line));
                continue;
            }
            if let Some(column) = row.unsaved {
                fail!(
                    "row {} of the sheet, column {}, has a formula with no saved value. Open the workbook in a \
                     spreadsheet program and save it again",
                    row.line,
                    column + 1
                );
            }
            grid.open_row(row.line);
            for (column, text, native) in self.cells(row) {
                if column >= width {
                    fail!("row {} of the sheet has {} beyond the table's last column", row.line, quote(text));
                }
                grid.set(column, text, native)?;
            }
        }
        Ok(grid)
    }
}

/// Refuses other archives, and measures this one by unpacking it, since the sizes that it declares may be false.
fn check_archive(file: &File) -> Checked<()> {
    let mut archive = ZipArchive::new(BufReader::new(file))?;
    let (mut declared, mut is_workbook) = (0_u64, false);
    for at in 0..archive.len() {
        let part = archive.by_index_raw(at)?;
        declared = declared.saturating_add(part.size());
        is_workbook |= part.name_raw().ends_with(b"workbook.xml");
    }
    if !is_workbook {
        fail!("it is a zip archive but not an xlsx workbook. Unpack it, or save it as xlsx or CSV");
    }
    let (mut unpacked, mut at) = (0, 0);
    while declared.max(unpacked) <= MAX_WORKBOOK_BYTES {
        if at == archive.len() {
            return Ok(());
        }
        unpacked += io::copy(&mut archive.by_index(at)?.take(MAX_WORKBOOK_BYTES + 1 - unpacked), &mut io::sink())?;
        at += 1;
    }
    too_large()
}

fn too_large<T>() -> Checked<T> {
    fail!(
        "it unpacks to more than {} GB, which is the limit for a workbook. Save it as CSV or Parquet",
        MAX_WORKBOOK_BYTES >> 30
    )
}

fn choose_sheet(workbook: &mut Workbook, wanted: Option<&str>) -> Checked<String> {
    let sheets: Vec<_> =
        workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet).cloned().collect();
    let names: Vec<&String> = sheets.iter().map(|sheet| &sheet.name).collect();
    if let Some(wanted) = wanted {
        let by_number = || names.get(wanted.parse::<usize>().ok()?.checked_sub(1)?);
        return match names.iter().find(|name| fold(name) == fold(wanted)).or_else(by_number) {
            Some(name) => Ok(name.to_string()),
            None => fail!("it has no sheet {}; pass --sheet with one of {}", quote(wanted), list(&names)),
        };
    }
    // A sheet of notes has at most one row of several cells.
    let (mut tables, mut filled) = (Vec::new(), Vec::new());
    for sheet in sheets.iter().filter(|sheet| sheet.visible == SheetVisible::Visible) {
        let top = Sheet::read(workbook, &sheet.name, SAMPLE_ROWS)?;
        filled.extend((!top.rows.is_empty()).then_some(&sheet.name));
        tables.extend((top.rows.iter().filter(|row| row.cells.len() > 1).count() > 1).then_some(&sheet.name));
    }
    match (&tables[..], &filled[..]) {
        ([name], _) | ([], [name]) => Ok(name.to_string()),
        (_, []) => fail!("it is empty"),
        _ => fail!("several sheets hold data; pass --sheet with one of {}", list(&filled)),
    }
}

/// A cell as a CSV export would have it, and whether it is a number or a truth value.
fn to_text(value: &DataRef) -> (String, bool) {
    match value {
        DataRef::Int(number) => (number.to_string(), true),
        DataRef::Float(number) => (number::to_text(*number), true),
        DataRef::Bool(truth) => (truth.to_string(), true),
        DataRef::DateTime(span) if span.is_duration() => (number::to_text(span.as_f64()), true),
        DataRef::DateTime(moment) => (date_text(moment), false),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => (text.clone(), false),
        DataRef::SharedString(text) => (text.to_string(), false),
        DataRef::Error(error) => (error.to_string(), false),
        DataRef::Empty => (String::new(), false),
    }
}

fn date_text(moment: &ExcelDateTime) -> String {
    match moment.as_datetime() {
        Some(time) if (0.0..1.0).contains(&moment.as_f64()) => time.time().to_string(),
        Some(date) if moment.as_f64().fract() == 0.0 => date.date().to_string(),
        Some(both) => both.to_string(),
        None => number::to_text(moment.as_f64()),
    }
}
