//! What the user says about a table.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::error::Error;
use crate::wording::quote;

/// How to read a file. The default suits any file that is not ambiguous.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The first row is data. Columns are then known by number, from 1, or by `names`.
    pub no_header: bool,
    /// Names for the columns, in order. They replace the header if there is one.
    pub names: Vec<String>,
    /// Cells that mean "missing" in every column, beside the usual spellings.
    pub missing: Vec<String>,
    /// Types that override what the cells suggest.
    pub types: Vec<(String, ColumnType)>,
    /// A workbook's sheet, by name or by number from 1.
    pub sheet: Option<String>,
    pub separator: Option<u8>,
    pub decimal: Option<Decimal>,
    pub date_order: Option<DateOrder>,
    /// A WHATWG label such as `windows-1252`, for text that is not UTF-8 and has no byte-order mark.
    pub encoding: Option<String>,
}

/// The columns with a special part to play in training.
#[derive(Clone, Debug, Default)]
pub struct Roles {
    pub target: Option<String>,
    pub task: Option<Task>,
    pub drop: Vec<String>,
    /// Never a feature.
    pub weight: Option<String>,
    /// Never a feature.
    pub eval_weight: Option<String>,
    /// Never a feature.
    pub group: Option<String>,
    /// Stays a feature unless it is also dropped.
    pub time: Option<String>,
}

/// Declares an enum whose values are words on the command line.
macro_rules! choice {
    ($(#[$doc:meta])* $name:ident, $what:literal, $($variant:ident = $word:literal),+) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum $name { $(#[serde(rename = $word)] $variant),+ }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $word),+ })
            }
        }

        impl FromStr for $name {
            type Err = Error;

            fn from_str(text: &str) -> Result<Self, Error> {
                match text.trim().to_lowercase().as_str() {
                    $($word => Ok(Self::$variant),)+
                    _ => {
                        let choices = [$($word),+].join(", ");
                        Err(Error::Option(format!("{} is not {}; choose from {choices}", quote(text), $what)))
                    }
                }
            }
        }
    };
}

choice!(
    /// What a column holds.
    ColumnType, "a column type", Number = "number", Category = "category", Text = "text", Date = "date"
);
choice!(
    /// The mark before a number's fraction.
    Decimal, "a decimal mark", Point = "point", Comma = "comma"
);
choice!(
    /// Whether 03/04/2021 puts the day or the month first.
    DateOrder, "a date order", Dmy = "dmy", Mdy = "mdy"
);
choice!(
    /// What kind of thing is predicted.
    Task, "a task", Classification = "classification", Regression = "regression"
);
