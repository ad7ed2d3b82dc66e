//! What can go wrong, in words that name the place and the remedy.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use crate::wording::{quote, shorten};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file could not be opened, read or written.
    #[error("cannot {action} {path}: {cause}")]
    Io { action: &'static str, path: String, cause: io::Error },
    /// The table cannot be understood, or does not fit the schema.
    #[error("{table}: {problem}")]
    Table { table: String, problem: String },
    /// An option has a value that cannot be used.
    #[error("{0}")]
    Option(String),
    /// A deserialised schema contradicts itself.
    #[error("the model's description of its table is damaged: {0}")]
    Schema(String),
}

impl Error {
    /// Whether the reader of our output went away, as `head` does.
    pub fn is_broken_pipe(&self) -> bool {
        matches!(self, Error::Io { cause, .. } if cause.kind() == io::ErrorKind::BrokenPipe)
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| Error::Io { action: "read", path: path.display().to_string(), cause }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| Error::Io { action: "write", path: path.display().to_string(), cause }
    }
}

/// A problem with a table, before the table's name is put in front of it.
#[derive(Debug)]
pub(crate) struct Fault(pub String);

pub(crate) type Checked<T> = std::result::Result<T, Fault>;

impl<E: std::error::Error> From<E> for Fault {
    fn from(cause: E) -> Fault {
        Fault(format!("it cannot be read, and may be damaged or cut short ({cause})"))
    }
}

macro_rules! fail {
    ($($message:tt)*) => { return Err($crate::error::Fault(format!($($message)*))) };
}
pub(crate) use fail;

/// Where a row is: its number among the data rows from 0, and its line in the file (0 where there are no lines).
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Place {
    pub row: u32,
    pub line: u32,
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let row = u64::from(self.row) + 1;
        if self.line == 0 { write!(f, "row {row}") } else { write!(f, "line {} (data row {row})", self.line) }
    }
}

/// A cell that a message points to.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    pub place: Place,
    pub text: String,
}

impl Spot {
    pub fn new(place: Place, text: &str) -> Spot {
        Spot { place, text: shorten(text.trim()) }
    }

    /// The opening of a sentence about this cell.
    pub fn in_column(&self, column: &str) -> String {
        format!("{}, column {}: {}", self.place, quote(column), quote(&self.text))
    }
}
