//! The marks of each column, and which of them a value gets.

use std::cmp::Reverse;

use foldhash::{HashMap, HashMapExt};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use supertml_picture::{Gauge, Mark, NumberFormat, distinct_spellings};
use supertml_table::{Feature, FeatureKind, Frame, MISSING, Values, words};

use crate::steps::Steps;

/// A mark's number within its column.
pub(crate) type MarkId = u16;

/// Stands for whatever training did not see often enough to draw. Its look is the column's average.
pub(crate) const AVERAGE: MarkId = 0;
/// The mark of a missing value, in a column that had some.
pub(crate) const ABSENT: MarkId = 1;
/// The first mark of a value.
pub(crate) const FIRST: usize = 2;

const LEVELS: usize = 256;
const MOST_DIGITS: usize = 256;
const MOST_WORDS: usize = 1 << 14;
/// Recurring numbers and words are looked for in this many rows at most.
const SAMPLE: usize = 1 << 18;

/// How numbers are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MarkKinds {
    #[default]
    Both,
    Digits,
    Gauges,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Marks {
    /// One mark per level of the gauge, then one per recurring value, which shows its digits beside its gauge.
    Number { gauge: Option<Gauge>, recurring: Vec<f64>, format: NumberFormat },
    /// One mark per recurring category. `codes` rise, and `spellings` are what is drawn for them.
    Category { codes: Vec<u32>, spellings: Vec<String> },
    /// One mark per recurring word, in sorted order.
    Text { words: Vec<String> },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Column {
    pub marks: Marks,
    pub had_missing: bool,
    /// The first member's step gauge, kept only to be shown.
    #[serde(default, skip_serializing_if = "Steps::is_empty")]
    pub shown_steps: Steps,
}

/// What a mark shows: a gauge, something written, both or neither.
#[derive(Default)]
pub(crate) struct Parts {
    pub level: Option<usize>,
    pub text: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Codebook {
    pub(crate) columns: Vec<Column>,
}

/// The most frequent of the items seen at least `fewest` times, in their own order.
fn recurring<T: Ord + Clone>(counts: impl IntoIterator<Item = (T, usize)>, fewest: usize, most: usize) -> Vec<T> {
    let counts = counts.into_iter().filter(|&(_, count)| count >= fewest);
    let mut ranked: Vec<_> = counts.map(|(item, count)| (Reverse(count), item)).collect();
    ranked.sort_unstable();
    let mut items: Vec<T> = ranked.into_iter().take(most).map(|(_, item)| item).collect();
    items.sort_unstable();
    items
}

fn count<T: std::hash::Hash + Eq>(items: impl Iterator<Item = T>) -> HashMap<T, usize> {
    let mut counts = HashMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    counts
}

fn sample<T>(values: &[T]) -> impl Iterator<Item = &T> {
    values.iter().step_by(values.len().div_ceil(SAMPLE).max(1))
}

impl Column {
    fn learn(values: &Values, kinds: MarkKinds) -> Self {
        let marks = match values {
            Values::Numbers(values) => {
                // Adding zero makes one value of the two zeros.
                let counts =
                    count(sample(values).filter(|value| value.is_finite()).map(|value| (value + 0.0).to_bits()));
                let most = if kinds == MarkKinds::Gauges { 0 } else { MOST_DIGITS };
                let mut recurring: Vec<f64> = recurring(counts, 3, most).into_iter().map(f64::from_bits).collect();
                recurring.sort_by(f64::total_cmp);
                let gauge = (kinds != MarkKinds::Digits).then(|| Gauge::learn(values, LEVELS));
                Marks::Number { gauge, format: NumberFormat::learn(&recurring), recurring }
            }
            Values::Categories { codes, names } => {
                let codes = recurring(count(codes.iter().copied().filter(|&code| code != MISSING)), 2, MOST_WORDS);
                let names: Vec<String> = codes.iter().map(|&code| names[code as usize].clone()).collect();
                Marks::Category { codes, spellings: distinct_spellings(&names) }
            }
            Values::Text(texts) => {
                let counts = count(sample(texts).flatten().flat_map(|text| words(text)));
                Marks::Text { words: recurring(counts, 2, MOST_WORDS) }
            }
        };
        Self { marks, had_missing: values.missing() > 0, shown_steps: Steps::default() }
    }

    pub fn levels(&self) -> usize {
        if let Marks::Number { gauge: Some(gauge), .. } = &self.marks { gauge.levels() } else { 0 }
    }

    /// How many marks there are, the average and the missing one included.
    pub fn len(&self) -> usize {
        FIRST
            + match &self.marks {
                Marks::Number { recurring, .. } => self.levels() + recurring.len(),
                Marks::Category { codes, .. } => codes.len(),
                Marks::Text { words } => words.len(),
            }
    }

    pub fn is_text(&self) -> bool {
        matches!(self.marks, Marks::Text { .. })
    }

    /// Calls `found` with each mark of a cell. Only free text has more or fewer than one.
    #[inline]
    pub fn find(&self, values: &Values, row: usize, mut found: impl FnMut(MarkId)) {
        let absent = if self.had_missing { ABSENT } else { AVERAGE };
        let id = |index: Option<usize>| index.map_or(AVERAGE, |index| (FIRST + index) as MarkId);
        match (&self.marks, values) {
            (_, Values::Numbers(values)) if values[row].is_nan() => found(absent),
            (_, Values::Categories { codes, .. }) if codes[row] == MISSING => found(absent),
            (Marks::Number { gauge, recurring, .. }, Values::Numbers(values)) => {
                let (value, place) = (values[row], recurring.partition_point(|&known| known < values[row]));
                let digits = (recurring.get(place) == Some(&value)).then(|| self.levels() + place);
                found(id(digits.or_else(|| gauge.as_ref().map(|gauge| gauge.level(value)))));
            }
            (Marks::Category { codes: known, .. }, Values::Categories { codes, .. }) => {
                found(id(known.binary_search(&codes[row]).ok()));
            }
            (Marks::Text { words: known }, Values::Text(texts)) => match &texts[row] {
                Some(text) => {
                    words(text).filter_map(|word| known.binary_search(&word).ok()).for_each(|at| found(id(Some(at))))
                }
                None => found(absent),
            },
            _ => unreachable!("a frame's columns have its schema's kinds"),
        }
    }

    pub fn parts(&self, mark: usize) -> Parts {
        let Some(index) = mark.checked_sub(FIRST) else { return Parts::default() };
        match &self.marks {
            Marks::Number { .. } if index < self.levels() => Parts { level: Some(index), text: None },
            Marks::Number { gauge, recurring, format } => {
                let value = recurring[index - self.levels()];
                Parts { level: gauge.as_ref().map(|gauge| gauge.level(value)), text: Some(format.text(value)) }
            }
            Marks::Category { spellings: texts, .. } | Marks::Text { words: texts } => {
                Parts { level: None, text: Some(texts[index].clone()) }
            }
        }
    }

    /// The number that a mark with a gauge stands for.
    pub fn value(&self, mark: usize) -> Option<f64> {
        let (Marks::Number { gauge: Some(gauge), recurring, .. }, Some(index)) = (&self.marks, mark.checked_sub(FIRST))
        else {
            return None;
        };
        Some(index.checked_sub(gauge.levels()).map_or_else(|| gauge.value(index), |index| recurring[index]))
    }

    pub fn gauge(&self, level: usize) -> Option<Mark<'static>> {
        let Marks::Number { gauge, .. } = &self.marks else { return None };
        gauge.as_ref().map(|gauge| Mark::Gauge(gauge.reading(level)))
    }

    pub fn written<'a>(&self, text: &'a str) -> Mark<'a> {
        if matches!(self.marks, Marks::Number { .. }) { Mark::Digits(text) } else { Mark::Word(text) }
    }

    fn suits(&self, feature: &Feature) -> bool {
        match (&self.marks, feature.kind) {
            (Marks::Number { gauge, format, .. }, FeatureKind::Number) => {
                gauge.as_ref().is_none_or(Gauge::is_sound) && format.is_sound()
            }
            (Marks::Category { codes, spellings }, FeatureKind::Category) => codes.len() == spellings.len(),
            (Marks::Text { .. }, FeatureKind::Text) => true,
            _ => false,
        }
    }
}

impl Codebook {
    pub fn learn(frame: &Frame, kinds: MarkKinds) -> Self {
        Self::learn_some(frame, kinds, |_| true)
    }

    /// A column that is not `wanted` gets no marks.
    pub(crate) fn learn_some(frame: &Frame, kinds: MarkKinds, wanted: impl Fn(usize) -> bool + Sync) -> Self {
        let columns = frame.columns.par_iter().enumerate().map(|(at, values)| {
            if wanted(at) {
                Column::learn(values, kinds)
            } else {
                Column::learn(&values.select(&[]), MarkKinds::Digits)
            }
        });
        Self { columns: columns.collect() }
    }

    /// Whether a deserialised codebook is safe to use on these features.
    pub(crate) fn suits(&self, features: &[Feature]) -> bool {
        let fits = |(column, feature): (&Column, _)| column.suits(feature) && column.len() <= MarkId::MAX.into();
        self.columns.len() == features.len() && self.columns.iter().zip(features).all(fits)
    }
}
