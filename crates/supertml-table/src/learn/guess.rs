//! Whether a column holds numbers, dates or words.

use crate::cell::missing::{MissingTokens, is_missing_value};
use crate::column::convention::Evidence;
use crate::column::scalars::{Notation, Scalars};
use crate::column::strings::Strings;
use crate::error::{Checked, Place};
use crate::options::ReadOptions;
use crate::source::block::Block;
use crate::wording::quote;

pub struct Guesser<'a> {
    pub options: &'a ReadOptions,
    pub missing: &'a MissingTokens,
}

impl Guesser<'_> {
    /// An empty column of numbers or dates, if that is what the sample's cells are.
    pub fn guess(&self, sample: &Block, column: usize) -> Checked<Option<Scalars>> {
        for notation in [Notation::default(), Notation::dates()] {
            let mut trial = Scalars::new(notation, self.options, false);
            trial.extend(sample, column, self.missing)?;
            if trial.tally.fits() {
                return Ok(Some(reset(trial)));
            }
        }
        Ok(None)
    }

    /// Whether the sample has many words in a column, and no number.
    pub fn holds_only_words(&self, sample: &Block, column: usize) -> Checked<bool> {
        let mut trial = Scalars::new(Notation::default(), self.options, false);
        trial.extend(sample, column, self.missing)?;
        Ok(trial.tally.parsed == 0 && trial.tally.bad >= 100)
    }

    /// An empty column of numbers or dates if the strings are such after all, or else a remark if they nearly are.
    pub fn review(&self, strings: &Strings, name: &str) -> (Option<Scalars>, Option<String>) {
        let with_unit =
            shared_unit(strings).map(|unit| Notation { unit: Some(unit.to_owned()), ..Notation::default() });
        let mut remark = None;
        for notation in [Notation::default(), Notation::dates()].into_iter().chain(with_unit) {
            let trial = self.try_as(notation, strings);
            if trial.tally.fits() {
                return (Some(reset(trial)), None);
            }
            remark = remark.or_else(|| near_miss(&trial, name));
        }
        (None, remark)
    }

    fn try_as(&self, notation: Notation, strings: &Strings) -> Scalars {
        let mut trial = Scalars::new(notation, self.options, false);
        for (text, cells) in strings.counted() {
            trial.read(text, false, cells, Place::default, self.missing);
            // With no cell parsed and one in twenty bad, neither the type nor a remark is likely.
            if trial.tally.bad * if trial.tally.parsed == 0 { 19 } else { 2 } > strings.codes.len().max(1_000) {
                break;
            }
        }
        trial
    }
}

/// Keeps the convention that the trial showed, which spares a second reading.
fn reset(mut trial: Scalars) -> Scalars {
    trial.settle(&Evidence::default());
    trial.clear();
    trial
}

/// The letters that end every cell, as in `12 kg` or `36 months`.
fn shared_unit(strings: &Strings) -> Option<&str> {
    let mut filled = strings.iter().filter(|text| !is_missing_value(text));
    let first = filled.next()?;
    let unit = first[first.rfind(|c: char| c.is_ascii_digit())? + 1..].trim_start();
    (unit.chars().any(char::is_alphabetic) && strings.distinct() >= 4 && filled.all(|text| text.ends_with(unit)))
        .then_some(unit)
}

fn near_miss(trial: &Scalars, name: &str) -> Option<String> {
    let (tally, noun) = (&trial.tally, trial.noun());
    let name = quote(name);
    if tally.mostly_parses() {
        return Some(format!(
            "Column {name} is read as categories, because its numbers have leading zeros; --type {name}=number \
             overrides that."
        ));
    }
    let example = quote(&tally.first_bad.as_ref().filter(|_| tally.parsed > tally.bad)?.text);
    let percent = 100 * tally.parsed / (tally.parsed + tally.bad);
    Some(format!(
        "Column {name} is read as categories, because only {percent}% of its cells are {noun}s and {example} is \
         not; if such cells mean that there is no value, pass --missing {example}."
    ))
}
