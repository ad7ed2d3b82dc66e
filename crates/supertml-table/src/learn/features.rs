//! Turns one column that was read into its features, or says why it gives none.

use foldhash::HashSet;

use super::categories::{Categories, Naming, Spelling, spellings};
use super::identifiers::{self, Context};
use crate::cell::date::{self, DatePart};
use crate::cell::missing::MissingTokens;
use crate::cell::number;
use crate::column::scalars::Notation;
use crate::column::strings::Strings;
use crate::error::{Checked, fail};
use crate::frame::Values;
use crate::limits::MAX_CATEGORIES;
use crate::options::ColumnType;
use crate::schema::{ColumnKind, ColumnSummary, Feature, FeatureKind};
use crate::vocabulary::Vocabulary;
use crate::wording::{quote, shorten};

const EXAMPLES: usize = 3;
/// Counting more distinct numbers than this would cost more than reading them.
const COUNTED_NUMBERS: usize = 10_000;

pub struct Outcome {
    pub summary: ColumnSummary,
    pub features: Vec<(Feature, Values)>,
    pub notice: Option<String>,
}

impl Outcome {
    fn of(summary: ColumnSummary, features: Vec<(Feature, Values)>) -> Outcome {
        Outcome { summary, features, notice: None }
    }

    pub fn left_out(summary: ColumnSummary, reason: &str) -> Outcome {
        Outcome::of(ColumnSummary { left_out: Some(reason.to_owned()), ..summary }, Vec::new())
    }

    /// Leaves out an identifier, and says how to keep it.
    fn identifier(summary: ColumnSummary, reason: &str) -> Outcome {
        let reason = format!("{reason} (--type {}={} keeps it)", quote(&summary.name), summary.kind);
        Outcome::left_out(summary, &reason)
    }
}

/// Why a column teaches nothing. One value beside missing cells still tells the two apart.
fn lacks_variety(summary: &ColumnSummary) -> Option<&'static str> {
    match (summary.distinct, summary.missing) {
        (0, _) => Some("it is empty"),
        (1, 0) => Some("it has the same value in every row"),
        _ => None,
    }
}

pub fn summarise_numbers(name: &str, kind: ColumnKind, values: &[f64]) -> ColumnSummary {
    let mut summary = ColumnSummary::new(name, kind);
    let mut seen = HashSet::default();
    // Most values of a column with few were seen lately, which is quicker to check than the set.
    let mut recent = vec![f64::NAN; values.len().next_power_of_two().min(1 << 14)];
    let mut rest = values.iter();
    for &value in &mut rest {
        let bits = value.to_bits();
        // Small whole numbers have no low bits, and so get a slot each.
        let slot =
            (value as i32 as usize ^ ((bits as u32).wrapping_mul(0x9e37_79b9) >> 18) as usize) & (recent.len() - 1);
        if recent[slot] == value {
            continue;
        }
        recent[slot] = value;
        if value.is_nan() {
            summary.missing += 1;
        } else if seen.insert(bits) && seen.len() <= EXAMPLES {
            summary.examples.push(if kind == ColumnKind::Date { date::to_text(value) } else { number::to_text(value) });
        } else if seen.len() == COUNTED_NUMBERS {
            break;
        }
    }
    summary.missing += rest.filter(|value| value.is_nan()).count();
    ColumnSummary { distinct: seen.len(), distinct_is_lower_bound: seen.len() == COUNTED_NUMBERS, ..summary }
}

pub fn summarise_strings(name: &str, kind: ColumnKind, rows: usize, spellings: &[Spelling]) -> ColumnSummary {
    ColumnSummary {
        missing: rows - spellings.iter().map(|spelling| spelling.rows).sum::<usize>(),
        distinct: spellings.len(),
        examples: spellings.iter().take(EXAMPLES).map(|spelling| shorten(spelling.text)).collect(),
        ..ColumnSummary::new(name, kind)
    }
}

pub fn from_scalars(values: Vec<f64>, mut notation: Notation, context: &Context, may_be_identifier: bool) -> Outcome {
    let summary =
        summarise_numbers(context.name, if notation.dates { ColumnKind::Date } else { ColumnKind::Number }, &values);
    if let Some(reason) = lacks_variety(&summary) {
        return Outcome::left_out(summary, reason);
    }
    if notation.dates {
        return Outcome::of(summary, date_features(&values, &notation, context.name));
    }
    let may_be_identifier = may_be_identifier
        && (summary.distinct_is_lower_bound || summary.distinct * 2 > values.len() || context.is_index());
    if let Some(reason) = may_be_identifier.then(|| identifiers::of_numbers(&values, context)).flatten() {
        return Outcome::identifier(summary, reason);
    }
    notation.zero_or_one =
        summary.distinct <= 2 && summary.examples.iter().all(|example| example == "0" || example == "1");
    let feature = Feature { notation: Some(notation), ..Feature::new(context.name, FeatureKind::Number) };
    let notice = identifiers::may_be_dates(&values, context).then(|| {
        format!("Column {0} is read as numbers, but may hold dates; if so, pass --type {0}=date.", quote(context.name))
    });
    Outcome { summary, features: vec![(feature, Values::Numbers(values))], notice }
}

fn date_features(days: &[f64], notation: &Notation, column: &str) -> Vec<(Feature, Values)> {
    let feature = |(part, word): (DatePart, &str)| {
        let values = part.of_all(days);
        let mut filled = values.iter().filter(|value| !value.is_nan());
        let varies = filled.next().is_some_and(|first| filled.any(|value| value != first));
        let feature = Feature {
            name: format!("{column} ({word})"),
            notation: Some(notation.clone()),
            date_part: Some(part),
            ..Feature::new(column, FeatureKind::Number)
        };
        (varies || part == DatePart::Time).then_some((feature, Values::Numbers(values)))
    };
    DatePart::ALL.into_iter().filter_map(feature).collect()
}

pub fn from_strings(
    strings: Strings,
    declared: Option<ColumnType>,
    context: &Context,
    missing: &MissingTokens,
    na_is_a_word: bool,
) -> Checked<Outcome> {
    let (name, rows) = (context.name, strings.codes.len());
    let spellings = spellings(&strings, missing, na_is_a_word);
    let mut summary = summarise_strings(name, ColumnKind::Category, rows, &spellings);
    if let Some(reason) = lacks_variety(&summary) {
        return Ok(Outcome::left_out(summary, reason));
    }
    let filled = rows - summary.missing;
    let is_free_text = || identifiers::is_free_text(filled, spellings.iter().map(|spelling| spelling.text));
    if declared.map_or_else(is_free_text, |declared| declared == ColumnType::Text) {
        summary.kind = ColumnKind::Text;
        return Ok(Outcome::of(summary, vec![(Feature::new(name, FeatureKind::Text), strings.into_text(missing))]));
    }
    // A sparse column of codes, all different, still shows which rows have one.
    let may_be_identifier = declared.is_none() && filled * 2 > rows;
    if let Some(reason) = identifiers::of_strings(filled, spellings.len(), context).filter(|_| may_be_identifier) {
        return Ok(Outcome::identifier(summary, reason));
    }
    if spellings.len() > MAX_CATEGORIES {
        fail!(
            "column {0} has more than {MAX_CATEGORIES} categories, which is the limit. Pass --drop {0} or --type \
             {0}=text",
            quote(name)
        );
    }
    let categories = Categories::new(&strings, &spellings, Naming::Features);
    summary.distinct = categories.names.len();
    if let Some(reason) = lacks_variety(&summary) {
        return Ok(Outcome::left_out(summary, reason));
    }
    let notice = categories.notice(name);
    let feature =
        Feature { categories: Vocabulary::new(categories.names), ..Feature::new(name, FeatureKind::Category) };
    let values = Values::Categories {
        codes: strings.into_codes(&categories.translation),
        names: feature.categories.names.clone(),
    };
    Ok(Outcome { summary, features: vec![(feature, values)], notice })
}
