//! A column of numbers or dates, with a tally of what its cells were like.

use serde::{Deserialize, Serialize};

use crate::cell::Convention::{self, DayFirst, DecimalComma, DecimalPoint, MonthFirst};
use crate::cell::missing::{MissingTokens, is_missing_value, is_na};
use crate::cell::spelling::{fold, truth};
use crate::cell::{Clue, Reading, date, number, quick};
use crate::error::{Checked, Place, Spot};
use crate::options::{DateOrder, Decimal, ReadOptions};
use crate::source::block::{Block, Cells, Span};

/// How a column's numbers or dates are written.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Notation {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dates: bool,
    /// What the training file showed or was said to follow.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub convention: Option<Convention>,
    /// What follows each number, such as `kg`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    /// Training had only 0 and 1, so a later file may say false and true.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub zero_or_one: bool,
    /// Durations are counted in their own unit, not in seconds. Only models of format 1 lack this field, and do so.
    #[serde(default = "yes")]
    pub ticks: bool,
}

fn yes() -> bool {
    true
}

impl Notation {
    pub fn dates() -> Notation {
        Notation { dates: true, ..Notation::default() }
    }

    /// The two conventions that the cells may follow, the more usual first.
    pub fn rivals(&self) -> [Convention; 2] {
        if self.dates { [DayFirst, MonthFirst] } else { [DecimalPoint, DecimalComma] }
    }
}

#[derive(Clone, Default)]
pub struct Tally {
    pub parsed: usize,
    pub bad: usize,
    pub first_bad: Option<Spot>,
    garbled: usize,
    /// For each convention, the cells that prove it.
    pub proofs: [usize; 4],
    pub first_ambiguous: Option<Spot>,
    pub likely_points: usize,
    padded: usize,
    pub serials: usize,
    pub has_empty: bool,
    pub has_na: bool,
}

impl Tally {
    fn count(&mut self, clue: Clue, cells: usize) {
        self.parsed += cells;
        match clue {
            Clue::None | Clue::Ambiguous => {}
            Clue::Proves(convention) => self.proofs[convention as usize] += cells,
            Clue::LikelyPoint => self.likely_points += cells,
            Clue::Padded => self.padded += cells,
            Clue::Serial => self.serials += cells,
        }
    }

    /// Whether the value of some cell depends on the convention.
    pub fn has_doubts(&self) -> bool {
        self.first_ambiguous.is_some() || self.likely_points > 0
    }

    /// Whether at least 95% of the filled cells parse. In a short column, a slip such as `12..5` does not count
    /// against it.
    pub fn mostly_parses(&self) -> bool {
        self.parsed > 0 && (self.bad * 19 <= self.parsed || self.bad == self.garbled && self.bad * 2 <= self.parsed)
    }

    /// Whole numbers with leading zeros are codes.
    pub fn holds_codes(&self) -> bool {
        self.padded > 0 && self.proofs == [0; 4] && !self.has_doubts()
    }

    pub fn fits(&self) -> bool {
        self.mostly_parses() && !self.holds_codes()
    }
}

pub struct Scalars {
    pub notation: Notation,
    /// The convention that the user gave.
    pub flagged: Option<Convention>,
    /// The convention that ambiguous cells are being read by.
    pub assumed: Convention,
    /// The column is known to be of this type, rather than being tried as it.
    pub is_certain: bool,
    /// NaN for a cell that is missing or does not parse.
    pub values: Vec<f64>,
    pub tally: Tally,
}

impl Scalars {
    pub fn new(notation: Notation, options: &ReadOptions, is_certain: bool) -> Scalars {
        let flagged = if notation.dates {
            options.date_order.map(|order| if order == DateOrder::Dmy { DayFirst } else { MonthFirst })
        } else {
            options.decimal.map(|mark| if mark == Decimal::Point { DecimalPoint } else { DecimalComma })
        };
        let assumed = flagged.or(notation.convention).unwrap_or(notation.rivals()[0]);
        Scalars { notation, flagged, assumed, is_certain, values: Vec::new(), tally: Tally::default() }
    }

    /// Forgets what was read.
    pub fn clear(&mut self) {
        (self.values, self.tally) = Default::default();
    }

    /// Hands over the values, and keeps the tally for the rows to come.
    pub fn take_values(&mut self) -> Vec<f64> {
        std::mem::take(&mut self.values)
    }

    pub fn extend(&mut self, block: &Block, column: usize, missing: &MissingTokens) -> Checked<()> {
        if !self.notation.dates
            && let Some(mut numbers) = block.numbers(column, self.notation.ticks)?
        {
            numbers.iter_mut().filter(|number| missing.has_number(**number)).for_each(|number| *number = f64::NAN);
            self.tally.parsed += numbers.iter().filter(|number| !number.is_nan()).count();
            self.values.append(&mut numbers);
            return Ok(());
        }
        let cells = block.cells(column)?;
        let mut values = self.take_values();
        if self.notation.dates {
            values.extend(cells.texts().enumerate().map(|(row, text)| match date::parse_iso(text.as_bytes()) {
                Some(days) if missing.is_empty() => {
                    self.tally.parsed += 1;
                    days
                }
                _ => self.read(text, false, 1, || block.place(row), missing),
            }));
        } else if cells.any_native() {
            let texts = cells.texts().enumerate();
            values.extend(
                texts.map(|(row, text)| self.read(text, cells.is_native(row), 1, || block.place(row), missing)),
            );
        } else {
            self.extend_from_text(&mut values, &cells, block, missing);
        }
        self.values = values;
        Ok(())
    }

    /// Reads the plain numbers all at once, and then any other cells one by one.
    fn extend_from_text(&mut self, values: &mut Vec<f64>, cells: &Cells, block: &Block, missing: &MissingTokens) {
        let (start, is_point) = (values.len(), self.assumed == DecimalPoint);
        let ranges = cells.spans().map(Span::range);
        let mut counts =
            quick::parse_all(cells.all_text().as_bytes(), ranges, if is_point { b'.' } else { b',' }, values);
        let values = &mut values[start..];
        // Only `read` notes where the first ambiguous comma is.
        if counts.ambiguous > 0 && !is_point && self.tally.first_ambiguous.is_none() {
            values.fill(f64::NAN);
            counts = quick::Counts::default();
        }
        self.tally.count(Clue::None, counts.parsed - counts.with_mark);
        self.tally.count(Clue::Proves(self.assumed), counts.with_mark - counts.ambiguous);
        self.tally.count(if is_point { Clue::LikelyPoint } else { Clue::Ambiguous }, counts.ambiguous);
        if counts.parsed == values.len() && missing.is_empty() {
            return;
        }
        for (row, value) in values.iter_mut().enumerate() {
            if value.is_nan() {
                *value = self.read(cells.text(row), false, 1, || block.place(row), missing);
            } else if missing.has_number(*value) {
                *value = f64::NAN;
                self.tally.parsed -= 1;
            }
        }
    }

    /// Reads and tallies a text that `cells` cells hold.
    pub fn read(
        &mut self,
        text: &str,
        is_native: bool,
        cells: usize,
        place: impl Fn() -> Place,
        missing: &MissingTokens,
    ) -> f64 {
        let text = text.trim();
        if text.is_empty() || missing.has(text) {
            self.tally.has_empty |= text.is_empty();
            return f64::NAN;
        }
        match if self.notation.dates { self.date(text) } else { self.number(text, is_native) } {
            Some((value, clue)) => {
                self.tally.count(clue, cells);
                if clue == Clue::Ambiguous {
                    self.tally.first_ambiguous.get_or_insert_with(|| Spot::new(place(), text));
                }
                return value;
            }
            None if is_missing_value(text) => self.tally.has_na |= is_na(text),
            None => {
                self.tally.bad += cells;
                self.tally.garbled += if number::is_garbled(text) { cells } else { 0 };
                self.tally.first_bad.get_or_insert_with(|| Spot::new(place(), text));
            }
        }
        f64::NAN
    }

    fn number(&self, text: &str, is_native: bool) -> Option<Reading> {
        if is_native && let Some((value, _)) = number::parse_plain(text.as_bytes()) {
            return Some((value, Clue::None));
        }
        let bare = self.notation.unit.as_ref().and_then(|unit| text.strip_suffix(unit.as_str())).unwrap_or(text);
        number::parse(bare, self.assumed).or_else(|| {
            let truth = self.notation.zero_or_one.then(|| truth(&fold(text)))??;
            Some((f64::from(u8::from(truth)), Clue::None))
        })
    }

    fn date(&self, text: &str) -> Option<Reading> {
        date::parse(text, self.assumed, self.flagged.is_some()).or_else(|| {
            let (number, _) = self.is_certain.then(|| number::parse(text, DecimalPoint))??;
            date::from_serial(number)
        })
    }

    pub fn noun(&self) -> &'static str {
        if self.notation.dates { "date" } else { "number" }
    }
}
