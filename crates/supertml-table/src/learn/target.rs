//! The target column, and the task that it implies.

use super::categories::{Categories, Naming, spellings};
use super::features::{summarise_numbers, summarise_strings};
use crate::cell::missing::MissingTokens;
use crate::cell::spelling::loosen;
use crate::column::convention::Evidence;
use crate::column::scalars::{Notation, Scalars};
use crate::column::strings::Strings;
use crate::error::{Checked, fail};
use crate::limits::MAX_CLASSES;
use crate::options::Task::{self, Classification, Regression};
use crate::rows::Targets;
use crate::schema::{ColumnKind, ColumnSummary, TargetSpec};
use crate::wording::{list, quote};
use crate::words::words;

/// The target column, read both ways unless the task is known to be classification.
pub struct TargetCells<'a> {
    pub name: &'a str,
    pub labels: Strings,
    pub numbers: Option<Scalars>,
    pub is_categorical: bool,
}

pub struct Target {
    pub spec: TargetSpec,
    pub notation: Notation,
    pub values: Targets,
    pub summary: ColumnSummary,
    pub notices: Vec<String>,
}

impl TargetCells<'_> {
    pub fn learn(self, task: Option<Task>, missing: &MissingTokens, evidence: &Evidence) -> Checked<Target> {
        let name = quote(self.name);
        let (inferred, reason) = task.map_or_else(|| self.infer_task(), |task| Ok((task, String::new())))?;
        let mut target = match self.numbers {
            Some(numbers) if inferred == Regression => regression(self.name, numbers, evidence)?,
            _ => classification(self.name, self.labels, missing)?,
        };
        match &target.summary.examples[..] {
            [] => fail!("the target {name} is empty in every row"),
            [value, ..] if target.summary.distinct == 1 => {
                let kind = if inferred == Regression { "value" } else { "class" };
                fail!(
                    "the target {name} is {} in every labelled row, and one {kind} leaves nothing to learn",
                    quote(value)
                )
            }
            _ => {}
        }
        if task.is_none() {
            let (what, other) = match target.spec.classes.as_ref().map(Vec::len) {
                Some(2) => ("binary classification".to_owned(), Regression),
                Some(classes) => (format!("multiclass classification with {classes} classes"), Regression),
                None => ("regression".to_owned(), Classification),
            };
            let remedy = if reason == HOLDS_WORDS {
                "--task sets it".to_owned()
            } else {
                format!("--task {other} overrides that")
            };
            target.notices.insert(0, format!("The task is {what}, because the target {name} {reason}; {remedy}."));
        }
        Ok(target)
    }

    fn infer_task(&self) -> Checked<(Task, String)> {
        let Some(numbers) = self.numbers.as_ref().filter(|numbers| numbers.tally.mostly_parses()) else {
            return Ok((Classification, HOLDS_WORDS.into()));
        };
        if self.is_categorical || numbers.tally.holds_codes() {
            return Ok((Classification, "holds codes".into()));
        }
        expect_numbers(self.name, numbers)?;
        let summary = summarise_numbers(self.name, ColumnKind::Target, &numbers.values);
        let (rows, distinct) = (numbers.values.len() - summary.missing, summary.distinct);
        let is_whole = numbers.values.iter().all(|value| value.is_nan() || value.fract() == 0.0);
        let is_named_as_class =
            || words(self.name).any(|word| ["class", "label", "category", "type", "species"].contains(&word.as_str()));
        let is_few = distinct * 2 <= rows && (distinct <= 10 || distinct <= MAX_CLASSES && is_named_as_class())
            || distinct <= 20 && distinct * 15 <= rows;
        Ok(match distinct {
            2 => (Classification, "has only two values".into()),
            _ if !is_whole => (Regression, "holds numbers with fractions".into()),
            _ if is_few => (Classification, format!("holds only {distinct} different whole numbers")),
            _ => (
                Regression,
                format!(
                    "holds {}{distinct} different numbers",
                    if summary.distinct_is_lower_bound { "at least " } else { "" }
                ),
            ),
        })
    }
}

const HOLDS_WORDS: &str = "holds words";

fn expect_numbers(name: &str, numbers: &Scalars) -> Checked<()> {
    let Some(spot) = &numbers.tally.first_bad else { return Ok(()) };
    fail!(
        "{} is not a number, which a regression target must be. Correct it, pass --missing {} if it means that \
         there is no label, or pass --task classification",
        spot.in_column(name),
        quote(&spot.text)
    )
}

fn regression(name: &str, numbers: Scalars, evidence: &Evidence) -> Checked<Target> {
    expect_numbers(name, &numbers)?;
    numbers.expect_settled(name, evidence)?;
    Ok(Target {
        spec: TargetSpec { column: name.to_owned(), classes: None },
        notation: numbers.learnt_notation(evidence),
        summary: summarise_numbers(name, ColumnKind::Target, &numbers.values),
        notices: numbers.convention_notice(name, false).into_iter().collect(),
        values: Targets::Numbers(numbers.values),
    })
}

fn classification(name: &str, labels: Strings, missing: &MissingTokens) -> Checked<Target> {
    let spellings = spellings(&labels, missing, false);
    let classes = Categories::new(&labels, &spellings, Naming::Labels);
    let summary = ColumnSummary {
        distinct: classes.names.len(),
        ..summarise_strings(name, ColumnKind::Target, labels.codes.len(), &spellings)
    };
    let examples = list(&summary.examples);
    if labels.is_over_limit() || summary.distinct > MAX_CLASSES {
        fail!(
            "the target {} has more than {MAX_CLASSES} classes, which is the limit. It holds {examples}; is it the \
             right column, or a number for --task regression?",
            quote(name)
        );
    }
    if summary.distinct > 2 && summary.distinct == labels.codes.len() - summary.missing {
        fail!(
            "the target {} has another label in each row ({examples}), so no class can be learnt; is it the right \
             column?",
            quote(name)
        );
    }
    let mut notices: Vec<String> = classes.notice(name).into_iter().collect();
    if let Some([one, other]) = classes.names.array_windows().find(|[one, other]| loosen(one) == loosen(other)) {
        notices.push(format!(
            "The labels {} and {} are written differently, and so are different classes.",
            quote(one),
            quote(other)
        ));
    }
    let values = Targets::Classes { codes: labels.into_codes(&classes.translation), unknown: Vec::new() };
    Ok(Target {
        spec: TargetSpec { column: name.to_owned(), classes: Some(classes.names) },
        notation: Notation::default(),
        values,
        summary,
        notices,
    })
}
