//! What was learnt about a training table. It is saved in the model.

use std::sync::OnceLock;

use foldhash::HashSet;
use serde::{Deserialize, Serialize, Serializer};

use crate::cell::date::{self, DatePart};
use crate::cell::number;
use crate::column::scalars::Notation;
use crate::error::{Error, Result};
use crate::frame::Values;
use crate::limits::{MAX_CATEGORIES, MAX_CLASSES, MAX_COLUMNS};
use crate::vocabulary::Vocabulary;
use crate::wording::{quote, shorten};

/// The columns of a training table, their types, and how the file was written.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Schema {
    #[serde(serialize_with = "without_examples")]
    pub(crate) columns: Vec<ColumnSummary>,
    pub(crate) features: Vec<Feature>,
    pub(crate) target: Option<TargetSpec>,
    /// How a regression target is written.
    pub(crate) target_notation: Notation,
    pub(crate) weight: Option<WeightColumn>,
    pub(crate) eval_weight: Option<WeightColumn>,
    pub(crate) had_header: bool,
    pub(crate) missing_tokens: Vec<String>,
    #[serde(skip)]
    pub(crate) classes: OnceLock<Vocabulary>,
}

/// One input of a model.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Feature {
    /// The column's name, or for part of a date a name such as `sold (month)`.
    pub name: String,
    /// The column it comes from.
    pub column: String,
    pub kind: FeatureKind,
    #[serde(default, skip_serializing_if = "Vocabulary::is_empty")]
    pub(crate) categories: Vocabulary,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) notation: Option<Notation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub date_part: Option<DatePart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FeatureKind {
    Number,
    Category,
    Text,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct TargetSpec {
    pub column: String,
    /// The labels as the training file spelt them, in natural order. `None` for regression.
    pub classes: Option<Vec<String>>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct WeightColumn {
    pub column: String,
    pub notation: Notation,
}

/// What was understood of one column of the training table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ColumnSummary {
    pub name: String,
    pub kind: ColumnKind,
    pub missing: usize,
    pub distinct: usize,
    /// Counting stopped at `distinct`, and there may be more values.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub distinct_is_lower_bound: bool,
    /// A few values. They are not saved with the schema, so a model gives away no cells of names or identifiers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub examples: Vec<String>,
    /// Why a column without a role is no feature.
    pub left_out: Option<String>,
}

/// A column's type, or its role if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ColumnKind {
    Number,
    Category,
    Text,
    Date,
    Target,
    Weight,
    EvalWeight,
    Group,
    /// Its cells were not read, so its counts are zero.
    Unread,
}

impl std::fmt::Display for ColumnKind {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.pad(match self {
            Self::Number => "number",
            Self::Category => "category",
            Self::Text => "text",
            Self::Date => "date",
            Self::Target => "target",
            Self::Weight => "weight",
            Self::EvalWeight => "eval weight",
            Self::Group => "group",
            Self::Unread => "unread",
        })
    }
}

impl ColumnSummary {
    pub(crate) fn new(name: &str, kind: ColumnKind) -> ColumnSummary {
        ColumnSummary {
            name: name.to_owned(),
            kind,
            missing: 0,
            distinct: 0,
            distinct_is_lower_bound: false,
            examples: Vec::new(),
            left_out: None,
        }
    }

    /// Whether the column gives at least one feature.
    pub fn is_feature(&self) -> bool {
        use ColumnKind::{Category, Date, Number, Text};
        self.left_out.is_none() && matches!(self.kind, Number | Category | Text | Date)
    }
}

fn without_examples<S: Serializer>(columns: &[ColumnSummary], serializer: S) -> std::result::Result<S::Ok, S::Error> {
    serializer.collect_seq(columns.iter().map(|column| ColumnSummary { examples: Vec::new(), ..column.clone() }))
}

impl Feature {
    pub(crate) fn new(column: &str, kind: FeatureKind) -> Feature {
        Feature {
            name: column.to_owned(),
            column: column.to_owned(),
            kind,
            categories: Vocabulary::default(),
            notation: None,
            date_part: None,
        }
    }

    /// The training categories in natural order. Empty unless the kind is `Category`.
    pub fn categories(&self) -> &[String] {
        &self.categories.names
    }

    /// Whether this is the time, month, weekday or hour of a date.
    pub fn is_date_part(&self) -> bool {
        self.date_part.is_some()
    }

    /// The start of a row's value, as a person would write it. `None` if it is missing.
    pub fn show(&self, values: &Values, row: usize) -> Option<String> {
        match values {
            Values::Numbers(numbers) if numbers[row].is_nan() => None,
            Values::Numbers(days) if self.date_part == Some(DatePart::Time) => Some(date::to_text(days[row])),
            Values::Numbers(numbers) => Some(number::to_text(numbers[row])),
            Values::Categories { codes, names } => names.get(codes[row] as usize).map(|name| shorten(name)),
            Values::Text(texts) => texts[row].as_deref().map(shorten),
        }
    }

    fn is_consistent(&self) -> bool {
        let categories = self.categories().len();
        (self.kind == FeatureKind::Number) == self.notation.is_some()
            && self.notation.as_ref().is_some_and(|notation| notation.dates) == self.date_part.is_some()
            && (self.kind == FeatureKind::Category) == (categories > 0)
            && categories <= MAX_CATEGORIES
    }
}

impl Schema {
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    pub fn target(&self) -> Option<&TargetSpec> {
        self.target.as_ref()
    }

    /// Every column of the training table, in order.
    pub fn columns(&self) -> &[ColumnSummary] {
        &self.columns
    }

    /// The columns of dates that give features.
    pub fn date_columns(&self) -> Vec<&str> {
        let dates = self.columns.iter().filter(|column| column.kind == ColumnKind::Date && column.is_feature());
        dates.map(|column| column.name.as_str()).collect()
    }

    /// The features, grouped by the column they come from.
    pub fn features_by_column(&self) -> impl Iterator<Item = &[Feature]> {
        self.features.chunk_by(|a, b| a.column == b.column && a.is_date_part() && b.is_date_part())
    }

    pub(crate) fn classes(&self) -> Option<&Vocabulary> {
        let names = self.target.as_ref()?.classes.as_ref()?;
        Some(self.classes.get_or_init(|| Vocabulary::new(names.clone())))
    }

    /// Checks a deserialised schema, which can then be used without a panic.
    pub fn check(&self) -> Result<()> {
        let damaged = |problem: String| Err(Error::Schema(problem));
        let names: HashSet<&str> = self.columns.iter().map(|column| column.name.as_str()).collect();
        if self.features.is_empty() || names.len() > MAX_COLUMNS || names.len() < self.columns.len() {
            return damaged("it has no features, too many columns, or two columns with one name".into());
        }
        let weights = self.weight.iter().chain(&self.eval_weight).map(|weight| &weight.column);
        let mut used = self
            .features
            .iter()
            .map(|feature| &feature.column)
            .chain(self.target.iter().map(|target| &target.column))
            .chain(weights);
        if let Some(name) = used.find(|name| !names.contains(name.as_str())) {
            return damaged(format!("it uses the unknown column {}", quote(name)));
        }
        if let Some(feature) =
            self.features.iter().find(|feature| !feature.is_consistent() || feature.categories.has_repeats())
        {
            return damaged(format!("feature {} contradicts its kind", quote(&feature.name)));
        }
        match self.classes() {
            Some(classes) if !(2..=MAX_CLASSES).contains(&classes.names.len()) || classes.has_repeats() => {
                damaged(format!("it does not have from 2 to {MAX_CLASSES} different classes"))
            }
            _ => Ok(()),
        }
    }
}
