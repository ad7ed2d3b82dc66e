//! Finds the header among a table's first rows: below any titles, above any row of units, or absent.

use foldhash::{HashMap, HashSet};

use crate::cell::missing::is_missing_value;
use crate::cell::{is_value, number};
use crate::error::{Checked, fail};
use crate::names::{Header, name_key, numbered_name};
use crate::options::ReadOptions;
use crate::schema::ColumnSummary;
use crate::wording::{count, list};

pub const SAMPLE_ROWS: usize = 200;

/// A row that is not empty, with trimmed cells.
pub struct Record {
    pub cells: Vec<String>,
    pub line: u32,
    /// The byte offset and line of what follows it.
    pub next: (usize, u32),
}

impl Record {
    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of cells up to the last filled one.
    fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn has_repeats(&self) -> bool {
        self.cells.iter().filter(|cell| !cell.is_empty()).collect::<HashSet<_>>().len() < self.filled()
    }
}

/// What a schema remembers of its training file.
pub struct Memory<'a> {
    pub columns: &'a [ColumnSummary],
    pub target: Option<&'a str>,
    pub had_header: bool,
}

pub struct Layout {
    pub header: Header,
    /// The header as the file has it, to know it if it comes again. Empty if there is none.
    pub header_cells: Vec<String>,
    pub named_width: usize,
    /// How many of the sample's records are not data.
    pub rows_above: usize,
    pub notices: Vec<String>,
}

/// The number of cells that covers most of the sample's cells.
pub fn usual_length(sample: &[Record]) -> usize {
    let mut rows_of_length: HashMap<usize, usize> = HashMap::default();
    sample.iter().for_each(|record| *rows_of_length.entry(record.cells.len()).or_default() += 1);
    // One overlong row must not outweigh a few right ones.
    let weight = |&(length, rows): &(usize, usize)| (rows > 1 && length > 1, rows * length, length);
    rows_of_length.into_iter().max_by_key(weight).map_or(0, |(length, _)| length)
}

impl Layout {
    pub fn find(sample: &[Record], options: &ReadOptions, memory: Option<&Memory>) -> Checked<Layout> {
        if sample.is_empty() {
            fail!("it is empty");
        }
        let usual = usual_length(sample);
        let known = memory.and_then(|memory| find_known_header(sample, memory));
        let first_full = sample.iter().position(|record| record.cells.len() * 2 > usual).unwrap_or(0);
        let top = known.unwrap_or_else(|| find_header(sample, usual));
        let remembers_none = memory.is_some_and(|memory| !memory.had_header) && known.is_none();
        let by_position = options.no_header || !options.names.is_empty() || remembers_none;

        let (first, has_header) = if !by_position {
            if known.is_none() && is_data(&sample[top], &sample[top + 1..]) {
                let (line, cells) = (sample[top].line, list(&sample[top].cells));
                fail!(
                    "it seems to have no header: line {line} holds {cells}. Pass --no-header and give columns by \
                     number, or name them with --names"
                );
            }
            (top, true)
        } else if is_named(&sample[top], &options.names)
            || !options.no_header && is_header(&sample[top], &sample[top + 1..])
        {
            (top, true)
        } else {
            (first_full, false)
        };

        let mut notices = Vec::new();
        if first > 0 {
            notices.push(format!(
                "Skipped {} above the table, which begins at line {}.",
                count(first, "line"),
                sample[first].line
            ));
        }
        let mut rows_above = first + usize::from(has_header);
        if has_header && sample.get(rows_above).is_some_and(|row| is_units(row, &sample[rows_above + 1..])) {
            notices.push(format!(
                "Skipped line {}, which holds units or a second header rather than data.",
                sample[rows_above].line
            ));
            rows_above += 1;
        }
        let mut header_cells = if has_header { sample[first].cells.clone() } else { Vec::new() };
        if has_header && lacks_index_name(&sample[first], &sample[rows_above..]) {
            header_cells.insert(0, String::new());
        }
        let (header, named_width) = if by_position {
            let names = names_by_position(&sample[first..], usual, options, memory)?;
            if has_header && !is_named(&sample[first], &names) {
                notices.push(format!("Line {} is a header; its columns were matched by position.", sample[first].line));
            }
            let named_width = names.iter().rposition(|name| !name.is_empty()).map_or(1, |last| last + 1);
            (Header { absent: true, ..Header::new(&names)? }, named_width)
        } else {
            (
                Header::new(&header_cells)?,
                sample[first].extent().max(1) + header_cells.len() - sample[first].cells.len(),
            )
        };
        header_cells.truncate(named_width);
        Ok(Layout { header, header_cells, named_width, rows_above, notices })
    }
}

/// The first row that has most of the names that a model needs.
fn find_known_header(sample: &[Record], memory: &Memory) -> Option<usize> {
    let needed =
        memory.columns.iter().filter(|column| column.left_out.is_none() && Some(column.name.as_str()) != memory.target);
    let needed: HashSet<String> = needed.map(|column| name_key(&column.name)).collect();
    // Names that are numbers could equally be data, so those must all be there.
    let enough = if needed.iter().any(|name| number::is_number(name)) { needed.len() } else { needed.len() / 2 + 1 };
    sample.iter().take(40).position(|record| {
        record.cells.iter().map(|cell| name_key(cell)).filter(|key| needed.contains(key)).collect::<HashSet<_>>().len()
            >= enough
    })
}

/// The first row that is about as wide and as full as the table, unless it only groups the names below it.
fn find_header(sample: &[Record], usual: usize) -> usize {
    let is_used = |&column: &usize| sample.iter().filter(|record| !record.cell(column).is_empty()).nth(1).is_some();
    let used = (0..usual).filter(is_used).count();
    let is_index_and_one = |record: &Record| used == 2 && record.cell(0).is_empty();
    let is_wide = |record: &Record| record.cells.len() * 2 > usual && record.cells.len() + 1 >= used;
    let is_full = |record: &Record| is_wide(record) && (record.filled() * 2 > used || is_index_and_one(record));
    let mut top = sample.iter().position(is_full).unwrap_or(0);
    // A short header above rows that are too long is still the header, and those rows get the error.
    if top > 0
        && sample[top - 1].filled() > 1
        && sample[top - 1].filled() * 2 >= used
        && is_data(&sample[top], &sample[top + 1..])
    {
        return top - 1;
    }
    while let [row, next, below @ ..] = &sample[top..] {
        let is_worse = row.filled() < next.filled()
            || row.has_repeats()
            || row.cell(0).starts_with('#')
            || row.cells.iter().any(|cell| is_value(cell));
        if !(is_worse && is_full(next) && !next.has_repeats() && has_names_above_values(next, below)) {
            break;
        }
        top += 1;
    }
    top
}

/// Whether nearly all filled cells of a column are numbers or dates.
fn holds_values(rows: &[Record], column: usize) -> bool {
    let filled = rows.iter().map(|row| row.cell(column)).filter(|cell| !is_missing_value(cell)).take(20);
    let (cells, values) =
        filled.fold((0, 0), |(cells, values), cell| (cells + 1, values + usize::from(is_value(cell))));
    cells > 0 && values * 10 >= cells * 9
}

/// The filled cells of `row` that stand above a column of numbers or dates.
fn cells_above_values<'a>(row: &'a Record, below: &[Record]) -> Vec<&'a str> {
    (0..row.cells.len())
        .filter(|&column| holds_values(below, column))
        .map(|column| row.cell(column))
        .filter(|cell| !cell.is_empty())
        .collect()
}

fn is_word(cell: &str) -> bool {
    !is_value(cell) && !is_missing_value(cell) && !cell.starts_with(|c: char| c.is_ascii_digit())
}

fn has_names_above_values(row: &Record, below: &[Record]) -> bool {
    let cells = cells_above_values(row, below);
    cells.iter().filter(|cell| is_word(cell)).count() * 2 > cells.len() && !row.cells.iter().any(|cell| is_value(cell))
}

/// Whether each cell of `row` comes again below it, for the columns of words that repeat at all.
fn recurrences(row: &Record, below: &[Record]) -> Vec<bool> {
    let below: Vec<&Record> = below
        .iter()
        .filter(|other| other.cells.len() < 2 || other.cells != row.cells || !is_distinct_words(row))
        .collect();
    let of_column = |column: usize| {
        let cells: HashSet<&str> = below.iter().map(|other| other.cell(column)).collect();
        let holds_words = cells.iter().filter(|cell| is_word(cell)).count() * 2 > cells.len();
        (holds_words && cells.len() * 2 <= below.len() && !row.cell(column).is_empty())
            .then(|| cells.contains(row.cell(column)))
    };
    (0..row.cells.len()).filter_map(of_column).collect()
}

fn is_distinct_words(row: &Record) -> bool {
    !row.has_repeats() && !row.cells.iter().any(|cell| is_value(cell))
}

/// Whether a row is plainly a header.
fn is_header(row: &Record, below: &[Record]) -> bool {
    let recurs = || recurrences(row, below);
    has_names_above_values(row, below) || is_distinct_words(row) && recurs().len() > 1 && !recurs().contains(&true)
}

/// Whether a row is plainly not a header.
fn is_data(row: &Record, below: &[Record]) -> bool {
    let cells = cells_above_values(row, below);
    if cells.iter().any(|cell| is_word(cell)) {
        return false;
    }
    let recurs = recurrences(row, below);
    if !recurs.is_empty() {
        let recurring = recurs.iter().filter(|&&recurs| recurs).count();
        return recurring * 2 > recurs.len() && recurring + cells.len() > 1;
    }
    // Years, wavelengths and pandas' 0, 1, 2 are names that form a series.
    let values: Vec<f64> =
        cells.iter().filter_map(|cell| number::parse_plain(cell.as_bytes())).map(|(value, _)| value).collect();
    let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
    let is_monotonic = steps().all(|step| step > 0.0) || values.len() > 2 && steps().all(|step| step < 0.0);
    let is_series = is_monotonic && (values.len() > 5 || steps().all(|step| step == values[1] - values[0]));
    !is_series && values.len() * 2 > row.filled()
}

fn is_named(row: &Record, names: &[String]) -> bool {
    !names.is_empty() && names.iter().enumerate().all(|(column, name)| name_key(row.cell(column)) == name_key(name))
}

/// Whether the row below the header describes the columns, as `kg` and `-` do.
fn is_units(row: &Record, below: &[Record]) -> bool {
    let cells = cells_above_values(row, below);
    if cells.is_empty() || row.cells.iter().any(|cell| is_value(cell)) {
        return false;
    }
    let words = cells.iter().filter(|cell| is_word(cell)).count();
    let only_above_values = row.cells.iter().filter(|cell| !matches!(cell.as_str(), "" | "-")).count() == words;
    words > 1 || only_above_values
}

/// R writes no name above its row names, which leaves the header one cell short.
fn lacks_index_name(header: &Record, rows: &[Record]) -> bool {
    let width = header.cells.len() + 1;
    let first_cells: HashSet<&str> = rows.iter().map(|row| row.cell(0)).collect();
    rows.len() > 1
        && rows.iter().all(|row| row.cells.len() == width)
        && rows.iter().any(|row| row.extent() == width)
        && first_cells.len() == rows.len()
        && (!holds_values(rows, 0) || rows[0].cell(0) == "1")
}

/// The names of columns that are known by their place: the user's, the training file's, or numbers.
fn names_by_position(
    rows: &[Record],
    usual: usize,
    options: &ReadOptions,
    memory: Option<&Memory>,
) -> Checked<Vec<String>> {
    // Separators at the ends of rows make any width between these plausible.
    let extent = rows.iter().filter(|row| row.cells.len() == usual).map(Record::extent).max().unwrap_or(usual);
    let fits = |names: &Vec<String>| (extent..=usual).contains(&names.len());
    if !options.names.is_empty() {
        if !fits(&options.names) {
            fail!(
                "--names gives {}, but the table has {}",
                count(options.names.len(), "name"),
                count(extent, "column")
            );
        }
        return Ok(options.names.clone());
    }
    let Some(memory) = memory else {
        return Ok((0..usual)
            .map(|column| if column < extent { numbered_name(column) } else { String::new() })
            .collect());
    };
    let names = |keep: &dyn Fn(&str) -> bool| {
        memory.columns.iter().map(|column| column.name.clone()).filter(|name| keep(name)).collect()
    };
    match [names(&|_| true), names(&|name| Some(name) != memory.target)].into_iter().find(fits) {
        Some(names) => Ok(names),
        None => fail!(
            "it has {} and no header to match them by, but the training file had {}. Give it the same columns in \
             the same order (the target may be left out), or name them with --names",
            count(extent, "column"),
            memory.columns.len()
        ),
    }
}
