//! Matches a later table's categories and labels to those of training.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;

use crate::cell::missing::{MissingTokens, is_always_missing, is_missing_value, is_na};
use crate::cell::spelling::{TRUTHS, tidy};
use crate::column::strings::Strings;
use crate::error::{Checked, fail};
use crate::frame::{MISSING, Values};
use crate::limits::MAX_CLASSES;
use crate::names::suggestion;
use crate::rows::Targets;
use crate::schema::{Feature, Schema};
use crate::vocabulary::Vocabulary;
use crate::wording::{count, list, quote, shorten};

/// A training category's code, or [`MISSING`]. `None` for a category that training never had.
fn known_code(text: &str, known: &Vocabulary, missing: &MissingTokens) -> Option<u32> {
    if is_always_missing(text) || missing.has(text) {
        return Some(MISSING);
    }
    known.find(text).or_else(|| is_missing_value(&tidy(text)).then_some(MISSING))
}

/// For readers of a model's columns that can only match cells exactly.
impl Schema {
    /// The likely spellings of a feature's categories, and of a missing one, each with the code that it is read as.
    pub fn spellings(&self, feature: &Feature) -> Vec<(String, u32)> {
        let capitalised = |text: &str| {
            let (first, rest) = text.split_at(text.ceil_char_boundary(1));
            first.to_uppercase() + &rest.to_lowercase()
        };
        let usual = ["", "?", "NA", "N/A", "NaN", "null", "None"].into_iter();
        let usual = usual.chain(TRUTHS.into_iter().flat_map(|(yes, no)| [yes, no]));
        let texts = feature.categories().iter().chain(&self.missing_tokens).map(String::as_str).chain(usual);
        let texts = texts.flat_map(|text| {
            // Codes that have been through a column of numbers lose their zeros, or gain a decimal.
            let numbers = text.parse::<i64>().into_iter().flat_map(|code| [code.to_string(), format!("{code}.0")]);
            [text.to_owned(), text.to_lowercase(), text.to_uppercase(), capitalised(text)].into_iter().chain(numbers)
        });
        let (texts, missing) = (BTreeSet::from_iter(texts), MissingTokens::new(&self.missing_tokens));
        let coded = texts.into_iter().map(|text| Some((known_code(&text, &feature.categories, &missing)?, text)));
        coded.flatten().map(|(code, text)| (text, code)).collect()
    }

    /// The numbers that were declared missing.
    pub fn missing_numbers(&self) -> Vec<f64> {
        MissingTokens::new(&self.missing_tokens).numbers
    }
}

/// The cells of one column whose category training never had.
#[derive(Clone, Default)]
pub struct Unseen {
    cells: usize,
    example: String,
}

impl Unseen {
    pub fn categories(&mut self, strings: Strings, known: &Vocabulary, missing: &MissingTokens) -> Values {
        let mut extra: HashMap<String, u32> = HashMap::default();
        let mut names = known.names.clone();
        let code = |text: &str| {
            known_code(text, known, missing).unwrap_or_else(|| {
                *extra.entry(tidy(text).into_owned()).or_insert_with_key(|name| {
                    Arc::make_mut(&mut names).push(name.clone());
                    names.len() as u32 - 1
                })
            })
        };
        let translation: Vec<u32> = strings.iter().map(code).collect();
        let codes = strings.into_codes(&translation);
        if let Some(first) = names.get(known.names.len()) {
            if self.cells == 0 {
                self.example = shorten(first);
            }
            self.cells += codes.iter().filter(|&&code| code != MISSING && code as usize >= known.names.len()).count();
        }
        Values::Categories { codes, names }
    }

    pub fn notice(&self, column: &str) -> Option<String> {
        (self.cells > 0).then(|| {
            format!(
                "Column {} has {} with a category that training never had, such as {}.",
                quote(column),
                count(self.cells, "cell"),
                quote(&self.example)
            )
        })
    }
}

/// How the labels of a table matched the classes of training.
#[derive(Default)]
pub struct LabelLog {
    known_rows: usize,
    unknown_rows: usize,
    /// Grows from batch to batch, so a code means the same in all.
    unknown: Vec<String>,
    /// For each class that was spelt otherwise, the first such spelling.
    respelt: Vec<(String, u32)>,
}

impl LabelLog {
    pub fn classes(&mut self, strings: Strings, classes: &Vocabulary, missing: &MissingTokens) -> Checked<Targets> {
        let mut translation = Vec::with_capacity(strings.distinct());
        for (text, rows) in strings.counted() {
            translation.push(match classes.find(text) {
                _ if missing.has(text) || is_always_missing(text) => MISSING,
                None if is_na(text) => MISSING,
                Some(code) => self.note_known(text, code, rows, classes),
                None => self.note_unknown(text, rows, classes)?,
            });
        }
        Ok(Targets::Classes { codes: strings.into_codes(&translation), unknown: self.unknown.clone() })
    }

    fn note_known(&mut self, text: &str, code: u32, rows: usize, classes: &Vocabulary) -> u32 {
        self.known_rows += rows;
        if text != classes.names[code as usize] && self.respelt.iter().all(|&(_, other)| other != code) {
            self.respelt.push((text.to_owned(), code));
        }
        code
    }

    fn note_unknown(&mut self, text: &str, rows: usize, classes: &Vocabulary) -> Checked<u32> {
        self.unknown_rows += rows;
        let at = self.unknown.iter().position(|label| label == text).unwrap_or(self.unknown.len());
        if at == MAX_CLASSES {
            fail!(
                "it has more than {MAX_CLASSES} labels that training never had, such as {}",
                list(&self.unknown[..3])
            );
        }
        if at == self.unknown.len() {
            self.unknown.push(text.to_owned());
        }
        Ok((classes.names.len() + at) as u32)
    }

    pub fn expect_some_known(&self, classes: &Vocabulary) -> Checked<()> {
        if self.known_rows == 0 {
            fail!(
                "none of its labels is one that training had: it has {}, and training had {}",
                list(&self.unknown),
                list(&classes.names)
            );
        }
        Ok(())
    }

    pub fn notices(&self, classes: &Vocabulary) -> Vec<String> {
        let mut notices = Vec::new();
        if !self.respelt.is_empty() {
            let pair =
                |(text, code): &(String, u32)| format!("{} as {}", quote(text), quote(&classes.names[*code as usize]));
            let pairs: Vec<String> = self.respelt.iter().take(5).map(pair).collect();
            notices
                .push(format!("Labels are spelt otherwise than in training, and were read so: {}.", pairs.join(", ")));
        }
        if let Some(first) = self.unknown.first() {
            let near = if self.unknown.len() == 1 { suggestion(first, classes.names.iter()) } else { String::new() };
            notices.push(format!(
                "Training never had the label of {}, which will count as mistakes: {}{near}.",
                count(self.unknown_rows, "row"),
                list(&self.unknown)
            ));
        }
        notices
    }
}
