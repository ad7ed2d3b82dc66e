//! Learns a schema from a training table: `scan` reads it, `target` and `features` decide what each column gives.

mod categories;
mod features;
mod guess;
mod identifiers;
mod roles;
mod scan;
mod target;

use std::sync::OnceLock;

use foldhash::HashMap;
use rayon::prelude::*;

use self::categories::spellings;
use self::features::{Outcome, summarise_numbers, summarise_strings};
use self::identifiers::Context;
use self::scan::{Purpose, Scan, Slot};
use self::target::{Target, TargetCells};
use crate::cell::missing::MissingTokens;
use crate::cell::spelling::loosen;
use crate::column::scalars::{Notation, Scalars};
use crate::column::{Column, Filling};
use crate::error::{Checked, Place, Result, fail};
use crate::frame::{Frame, pick};
use crate::names::Hint;
use crate::options::Roles;
use crate::rows::{Kept, Rows, Targets, check_targets, check_weights, expect_all};
use crate::schema::{ColumnKind, ColumnSummary, Schema, WeightColumn};
use crate::source::Data;
use crate::wording::{count, list, quote};

const DROPPED: &str = "it was dropped";

impl Schema {
    /// Reads a whole training table. Returns its schema, its labelled rows, and notices of a sentence each.
    pub fn learn(data: &Data, roles: &Roles) -> Result<(Schema, Rows, Vec<String>)> {
        let missing = MissingTokens::new(&data.options.missing);
        let learn = || Learner::new(Scan::new(data, roles, &missing)?, &missing).finish(&data.options.missing);
        learn().map_err(|fault| data.blame(fault))
    }
}

struct Learner<'a> {
    scan: Scan,
    missing: &'a MissingTokens,
    /// The rows that are learnt from.
    positions: Vec<u32>,
    summaries: Vec<ColumnSummary>,
}

impl<'a> Learner<'a> {
    fn new(scan: Scan, missing: &'a MissingTokens) -> Learner<'a> {
        let unread = |(name, &dropped): (&String, &bool)| {
            let reason = if dropped { DROPPED } else { "it holds lists, records or bytes" };
            Outcome::left_out(ColumnSummary::new(name, ColumnKind::Unread), reason).summary
        };
        let summaries = scan.header.names.iter().zip(&scan.assignment.dropped).map(unread).collect();
        Learner { positions: (0..scan.lines.len() as u32).collect(), scan, missing, summaries }
    }

    fn finish(mut self, missing_tokens: &[String]) -> Checked<(Schema, Rows, Vec<String>)> {
        let target = self.target()?;
        self.check_scalars()?;
        let (weight, weights) = self.weights(Purpose::Weight, ColumnKind::Weight)?.unzip();
        let (eval_weight, eval_weights) = self.weights(Purpose::EvalWeight, ColumnKind::EvalWeight)?.unzip();
        let (groups, times) = (self.groups(), self.times()?);
        let (features, columns): (Vec<_>, Vec<_>) =
            self.features()?.into_iter().flat_map(|outcome| outcome.features).unzip();
        self.report_columns();
        if features.is_empty() {
            let reasons = self.summaries.iter().filter_map(|column| {
                Some(format!("; {} is left out, because {}", quote(&column.name), column.left_out.as_ref()?))
            });
            let hint = if self.summaries.len() == 1 {
                "; it was read as one column, so --separator may be needed"
            } else {
                ""
            };
            fail!("no column is left to learn from{hint}{}", reasons.take(5).collect::<String>());
        }
        let (spec, target_notation, targets) =
            target.map_or_else(Default::default, |target| (Some(target.spec), target.notation, Some(target.values)));
        let schema = Schema {
            columns: self.summaries,
            features,
            target: spec,
            target_notation,
            weight,
            eval_weight,
            had_header: !self.scan.header.absent,
            missing_tokens: missing_tokens.to_vec(),
            classes: OnceLock::new(),
        };
        let frame = Frame { rows: self.positions.len(), columns };
        Ok((
            schema,
            Rows {
                frame,
                targets,
                weights,
                eval_weights,
                groups,
                times,
                positions: self.positions,
                kept: Kept::default(),
            },
            self.scan.notices,
        ))
    }

    fn take(&mut self, purpose: Purpose) -> Option<Column> {
        let at = self.scan.slots.iter().position(|slot| slot.purpose == purpose)?;
        Some(self.scan.slots.remove(at).column)
    }

    fn place(&self, row: usize) -> Place {
        let row = self.positions[row];
        Place { row, line: self.scan.lines[row as usize] }
    }

    /// Learns the target, and takes the rows with no label out of every column.
    fn target(&mut self) -> Checked<Option<Target>> {
        let Some(Column { source, cells: Filling::Strings(labels) }) = self.take(Purpose::Labels) else {
            return Ok(None);
        };
        let numbers = self.take(Purpose::TargetNumbers).and_then(Column::into_scalars);
        let header = self.scan.header.clone();
        let cells = TargetCells {
            name: &header.names[source],
            labels,
            numbers,
            is_categorical: header.hints[source] == Hint::Categorical,
        };
        let mut target = cells.learn(self.scan.assignment.task, self.missing, &self.scan.evidence)?;
        if let Targets::Numbers(numbers) = &target.values {
            check_targets(numbers, &header.names[source], |row| self.place(row))?;
        }
        self.summaries[source] = target.summary.clone();
        self.scan.notices.append(&mut target.notices);
        if let Some(rows) = target.values.labelled_rows() {
            self.scan
                .notices
                .push(format!("Left out {} with no label.", count(self.positions.len() - rows.len(), "row")));
            self.scan.slots.par_iter_mut().for_each(|slot| match &mut slot.column.cells {
                Filling::Scalars(scalars) => scalars.values = pick(&scalars.values, &rows),
                Filling::Strings(strings) => strings.keep_rows(&rows),
            });
            (target.values, self.positions) = (target.values.select(&rows), rows);
        }
        Ok(Some(target))
    }

    /// Refuses a column of numbers or dates with a cell that is neither, or that is ambiguous.
    fn check_scalars(&mut self) -> Checked<()> {
        let Scan { header, slots, evidence, notices, suggests_decimal_comma, .. } = &mut self.scan;
        let mention_points = *suggests_decimal_comma && !evidence.shows_decimal_mark();
        for Slot { purpose, column, .. } in slots {
            let (name, Some(scalars)) = (&header.names[column.source], column.scalars()) else { continue };
            if let Some(spot) = &scalars.tally.first_bad {
                let retype = if *purpose == Purpose::Feature {
                    format!(", or --type {}=category if the column holds codes", quote(name))
                } else {
                    String::new()
                };
                let (noun, value) = (scalars.noun(), quote(&spot.text));
                fail!(
                    "{} is not a {noun}, in a column of {noun}s ({} like it). Correct it, or pass --missing {value} \
                     if it means that there is no value{retype}",
                    spot.in_column(name),
                    count(scalars.tally.bad, "cell")
                );
            }
            scalars.expect_settled(name, evidence)?;
            notices.extend(scalars.convention_notice(name, mention_points));
            if let Some(unit) = &scalars.notation.unit {
                notices.push(format!("Column {} is read as numbers, without their unit {}.", quote(name), quote(unit)));
            }
        }
        Ok(())
    }

    fn weights(&mut self, purpose: Purpose, kind: ColumnKind) -> Checked<Option<(WeightColumn, Vec<f64>)>> {
        let Some(Column { source, cells: Filling::Scalars(scalars) }) = self.take(purpose) else { return Ok(None) };
        let name = self.scan.header.names[source].clone();
        check_weights(&scalars.values, &name, |row| self.place(row))?;
        if scalars.values.iter().all(|&weight| weight == 0.0) {
            fail!("every weight in column {} is zero", quote(&name));
        }
        self.summaries[source] = summarise_numbers(&name, kind, &scalars.values);
        Ok(Some((
            WeightColumn { column: name, notation: scalars.learnt_notation(&self.scan.evidence) },
            scalars.values,
        )))
    }

    fn groups(&mut self) -> Option<Vec<u32>> {
        let Column { source, cells: Filling::Strings(strings) } = self.take(Purpose::Group)? else { return None };
        let spellings = spellings(&strings, self.missing, false);
        self.summaries[source] =
            summarise_strings(&self.scan.header.names[source], ColumnKind::Group, strings.codes.len(), &spellings);
        // Taking two groups for one is harmless, while the reverse would leak, so spellings are matched loosely.
        let mut numbers: HashMap<String, u32> = HashMap::default();
        let mut translation = vec![None; strings.distinct()];
        for spelling in &spellings {
            let next = numbers.len() as u32;
            translation[spelling.code] = Some(*numbers.entry(loosen(spelling.text)).or_insert(next));
        }
        let mut alone = numbers.len() as u32..;
        strings.codes.iter().map(|&code| translation[code as usize].or_else(|| alone.next())).collect()
    }

    fn times(&self) -> Checked<Option<Vec<f64>>> {
        let Some(slot) = self.scan.slots.iter().find(|slot| Some(slot.column.source) == self.scan.assignment.time)
        else {
            return Ok(None);
        };
        let name = &self.scan.header.names[slot.column.source];
        let Filling::Scalars(Scalars { values, .. }) = &slot.column.cells else {
            fail!(
                "the time column {0} holds neither numbers nor dates; --type {0}=date shows the first cell that is \
                 no date",
                quote(name)
            )
        };
        expect_all(values, f64::is_finite, name, "every row needs a time", |row| self.place(row))?;
        Ok(Some(values.clone()))
    }

    fn features(&mut self) -> Checked<Vec<Outcome>> {
        let na_is_a_word = self.writes_missing_as_empty();
        let mut slots = std::mem::take(&mut self.scan.slots);
        let Scan { header, assignment, evidence, notices, .. } = &mut self.scan;
        slots.retain(|slot| !assignment.dropped[slot.column.source] && !assignment.has_role(slot.column.source));
        let is_alone = slots.len() == 1;
        let outcome = |Slot { column: Column { source, cells }, remark, .. }| -> Checked<(usize, Outcome)> {
            let context = Context { name: &header.names[source], hint: header.hints[source], is_first: source == 0 };
            let declared = assignment.types[source];
            let mut outcome = match cells {
                Filling::Scalars(scalars) => {
                    let notation: Notation = scalars.learnt_notation(evidence);
                    features::from_scalars(
                        scalars.values,
                        notation,
                        &context,
                        declared.is_none() && !is_alone && assignment.time != Some(source),
                    )
                }
                Filling::Strings(strings) => {
                    features::from_strings(strings, declared, &context, self.missing, na_is_a_word)?
                }
            };
            if outcome.summary.is_feature() && outcome.summary.kind == ColumnKind::Category {
                outcome.notice = remark.or(outcome.notice);
            }
            Ok((source, outcome))
        };
        let mut outcomes = Vec::new();
        for learnt in slots.into_par_iter().with_max_len(1).map(outcome).collect::<Vec<_>>() {
            let (source, mut outcome) = learnt?;
            self.summaries[source] = outcome.summary.clone();
            notices.extend(outcome.notice.take());
            outcomes.push(outcome);
        }
        Ok(outcomes)
    }

    /// Whether the columns of numbers show that this file's way to say "missing" is an empty cell, and never `NA`.
    fn writes_missing_as_empty(&mut self) -> bool {
        let tallies: Vec<_> =
            self.scan.slots.iter_mut().filter_map(|slot| Some(&slot.column.scalars()?.tally)).collect();
        tallies.iter().any(|tally| tally.has_empty) && !tallies.iter().any(|tally| tally.has_na)
    }

    /// Forgets the columns that only stray separators made, and adds a notice for each reason that others are left out.
    fn report_columns(&mut self) {
        let Scan { header, notices, .. } = &mut self.scan;
        for (name, _) in header.names.iter().zip(&header.hints).filter(|(_, hint)| **hint == Hint::Repeated) {
            let second = quote(&crate::names::repeated_name(name, 2));
            notices.push(format!(
                "The header has {} more than once; the second such column is called {second}.",
                quote(name)
            ));
        }
        let mut hints = header.hints.iter();
        self.summaries.retain(|column| {
            hints.next() != Some(&Hint::Unnamed) || column.distinct > 0 || column.kind == ColumnKind::Unread
        });
        let mut by_reason: Vec<(&str, Vec<&str>)> = Vec::new();
        for column in &self.summaries {
            let Some(reason) = column.left_out.as_deref().filter(|&reason| reason != DROPPED) else { continue };
            match by_reason.iter_mut().find(|(other, _)| *other == reason) {
                Some((_, names)) => names.push(&column.name),
                None => by_reason.push((reason, vec![&column.name])),
            }
        }
        notices.extend(by_reason.into_iter().map(|(reason, names)| match names[..] {
            [name] => format!("Left out column {}, because {reason}.", quote(name)),
            _ => format!("Left out columns {}, each because {reason}.", list(&names)),
        }));
    }
}
