//! Column names, and finding a column by one.

use std::cell::OnceCell;

use foldhash::HashMap;

use crate::cell::spelling::{fold, tidy};
use crate::error::{Checked, fail};
use crate::limits::MAX_COLUMNS;
use crate::wording::{list, quote};

/// What a file itself says about a column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Hint {
    None,
    /// Its header cell is empty, or is what pandas writes for an index.
    Unnamed,
    /// Its name is also that of a later column.
    Repeated,
    /// Its Arrow type is a dictionary.
    Categorical,
    /// Its Arrow type holds lists, records or bytes.
    Nested,
}

/// The columns of a table. Names are distinct and not empty.
#[derive(Clone, Debug)]
pub(crate) struct Header {
    pub names: Vec<String>,
    pub hints: Vec<Hint>,
    /// The file has no header of its own.
    pub absent: bool,
}

pub(crate) fn numbered_name(column: usize) -> String {
    format!("column {}", column + 1)
}

pub(crate) fn repeated_name(name: &str, occurrence: usize) -> String {
    format!("{name} ({occurrence})")
}

pub(crate) fn check_width(columns: usize) -> Checked<()> {
    if columns > MAX_COLUMNS {
        fail!("it has more than {MAX_COLUMNS} columns, which is the limit");
    }
    Ok(())
}

impl Header {
    pub fn new<S: AsRef<str>>(cells: &[S]) -> Checked<Header> {
        check_width(cells.len())?;
        let mut header = Header { names: Vec::with_capacity(cells.len()), hints: Vec::new(), absent: false };
        // For each name, its first column and how often it has occurred.
        let mut seen: HashMap<String, (usize, usize)> = HashMap::with_capacity_and_hasher(cells.len(), <_>::default());
        for (column, cell) in cells.iter().enumerate() {
            let cell = cell.as_ref().trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let unnamed = cell.is_empty() || cell.starts_with("Unnamed: ") || cell.starts_with("__index_level_");
            let mut name = if cell.is_empty() { numbered_name(column) } else { cell.to_owned() };
            while let Some((first, occurrences)) = seen.get_mut(&name) {
                *occurrences += 1;
                header.hints[*first] = Hint::Repeated;
                name = repeated_name(&name, *occurrences);
            }
            seen.insert(name.clone(), (column, 1));
            header.names.push(name);
            header.hints.push(if unnamed { Hint::Unnamed } else { Hint::None });
        }
        Ok(header)
    }
}

/// A name's letters and digits, so that `PassengerId`, `passenger_id` and `Passenger Id` agree.
pub(crate) fn name_key(name: &str) -> String {
    let key: String = fold(name).chars().filter(|c| !matches!(c, ' ' | '_' | '-' | '.')).collect();
    if key.is_empty() { name.to_owned() } else { key }
}

/// Finds columns by their exact names, or else by names that differ only in case and punctuation.
pub(crate) struct Finder<'a> {
    names: &'a [String],
    exact: HashMap<&'a str, usize>,
    loose: OnceCell<HashMap<String, Vec<usize>>>,
}

impl<'a> Finder<'a> {
    pub fn new(names: &'a [String]) -> Finder<'a> {
        Finder { names, exact: names.iter().map(String::as_str).zip(0..).collect(), loose: OnceCell::new() }
    }

    /// `is_taken` rules out a column as a loose match, because its name means something else.
    pub fn find(&self, name: &str, is_taken: impl Fn(&str) -> bool) -> Checked<Option<usize>> {
        if let Some(&column) = self.exact.get(name) {
            return Ok(Some(column));
        }
        let loose = self.loose.get_or_init(|| {
            let mut loose: HashMap<String, Vec<usize>> = HashMap::default();
            self.names.iter().zip(0..).for_each(|(name, column)| loose.entry(name_key(name)).or_default().push(column));
            loose
        });
        let mut found = loose.get(&name_key(name)).cloned().unwrap_or_default();
        found.retain(|&column| !is_taken(&self.names[column]));
        if found.iter().any(|&column| fold(&self.names[column]) == fold(name)) {
            found.retain(|&column| fold(&self.names[column]) == fold(name));
        }
        if found.len() > 1 {
            let names: Vec<_> = found.iter().map(|&column| &self.names[column]).collect();
            fail!("column {} could be any of {}; rename one", quote(name), list(&names));
        }
        Ok(found.first().copied())
    }

    /// Finds the column that the user gave to `flag`, by name or, in a table without a header, by number.
    pub fn find_for_flag(&self, name: &str, flag: &str, by_number: bool) -> Checked<usize> {
        let number =
            name.trim().parse::<usize>().ok().filter(|number| by_number && (1..=self.names.len()).contains(number));
        match self.find(name, |_| false)?.or(number.map(|number| number - 1)) {
            Some(column) => Ok(column),
            None if by_number => {
                fail!(
                    "{flag} names {}, but there is no such column; give a number from 1 to {}{}",
                    quote(name),
                    self.names.len(),
                    self.suggest(name)
                )
            }
            None => fail!(
                "{flag} names {}, but there is no such column{}. The columns are {}",
                quote(name),
                self.suggest(name),
                list(self.names)
            ),
        }
    }

    fn suggest(&self, name: &str) -> String {
        suggestion(name, self.names.iter())
    }
}

/// ` (did you mean "x"?)` for the candidate nearest to `name`, or nothing if none is near.
pub(crate) fn suggestion<'a>(name: &str, candidates: impl Iterator<Item = &'a String>) -> String {
    let short = |text: &str| tidy(text).to_lowercase().chars().take(64).collect::<String>();
    let wanted = short(name);
    let nearest = candidates
        .map(|other| (strsim::jaro_winkler(&wanted, &short(other)), other))
        .max_by(|a, b| a.0.total_cmp(&b.0));
    nearest
        .filter(|(likeness, _)| *likeness > 0.75)
        .map_or_else(String::new, |(_, near)| format!(" (did you mean {}?)", quote(near)))
}
