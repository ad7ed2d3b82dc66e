//! What one cell means: a number, a date, a spelling of a word, or nothing.

pub mod date;
pub mod missing;
pub mod number;
pub mod quick;
pub mod spelling;

use serde::{Deserialize, Serialize};

/// A habit of writing that decides how an ambiguous cell is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Convention {
    DecimalPoint,
    DecimalComma,
    DayFirst,
    MonthFirst,
}

/// What a parsed cell tells about its column.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Clue {
    None,
    /// It can be read under this convention only.
    Proves(Convention),
    /// Its value depends on the convention, as with `1,234` and `03/04/2021`.
    Ambiguous,
    /// Like `1.234`, it has a decimal point unless something says otherwise.
    LikelyPoint,
    /// Like `00501`, it is written as a code.
    Padded,
    /// It is a date written as a count of days or seconds.
    Serial,
}

pub type Reading = (f64, Clue);

/// Whether a cell is a number or a date under any convention.
pub fn is_value(text: &str) -> bool {
    number::is_number(text) || date::parse(text, Convention::DayFirst, false).is_some()
}
