//! Reads a training table straight into typed columns. Types are guessed from the first block, and a column is read
//! again only if its guess proves wrong.

use std::sync::Arc;

use rayon::prelude::*;

use super::guess::Guesser;
use super::roles::Assignment;
use crate::cell::missing::MissingTokens;
use crate::column::convention::Evidence;
use crate::column::scalars::{Notation, Scalars};
use crate::column::strings::Strings;
use crate::column::{Column, Filling, fill, fill_from, reserve};
use crate::error::{Checked, fail};
use crate::limits::MAX_CLASSES;
use crate::names::{Header, Hint};
use crate::options::{ColumnType, Roles, Task};
use crate::source::Data;
use crate::source::block::Block;

/// What a column is read for. The target is read as labels and as numbers, until the task is known.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Feature,
    Labels,
    TargetNumbers,
    Weight,
    EvalWeight,
    Group,
}

pub struct Slot {
    pub purpose: Purpose,
    pub column: Column,
    /// Why a column that looks like numbers or dates is not read as such.
    pub remark: Option<String>,
    may_retype: bool,
    is_unread: bool,
}

pub struct Scan {
    pub header: Arc<Header>,
    pub assignment: Assignment,
    pub slots: Vec<Slot>,
    /// Each row's line in the file, or 0.
    pub lines: Vec<u32>,
    pub evidence: Evidence,
    pub suggests_decimal_comma: bool,
    pub notices: Vec<String>,
}

impl Scan {
    pub fn new(data: &Data, roles: &Roles, missing: &MissingTokens) -> Checked<Scan> {
        let mut reader = data.reader(None)?;
        let header = reader.header.clone();
        let assignment = Assignment::new(&header, roles, &data.options)?;
        let Some(first) = reader.next_block()? else { return Err(reader.lacks_rows()) };
        let guesser = Guesser { options: &data.options, missing };
        let mut slots = plan(&header, &assignment, &first, &guesser)?;
        let (mut columns, mut lines) = (take_unread(&mut slots), Vec::new());
        let rows = data.guess_rows(&first);
        columns.iter_mut().for_each(|column| column.reserve(rows));
        reserve(&mut lines, rows);
        let mut note_lines = |block: &Block| lines.extend((0..block.rows()).map(|row| block.place(row).line));
        note_lines(&first);
        fill(&mut columns, &first, missing)?;
        fill_from(&mut reader, usize::MAX, &mut columns, missing, note_lines)?;
        let (suggests_decimal_comma, notices) = (reader.suggests_decimal_comma, reader.notices());
        drop(reader);

        loop {
            slots.par_iter_mut().filter(|slot| slot.may_retype).for_each(|slot| slot.review(&header, &guesser));
            let evidence = Evidence::of(slots.iter_mut().filter_map(|slot| Some(&slot.column.scalars()?.tally)));
            for slot in &mut slots {
                if let Some(scalars) = slot.column.scalars()
                    && !slot.is_unread
                    && scalars.settle(&evidence)
                {
                    scalars.clear();
                    slot.is_unread = true;
                }
            }
            if !slots.iter().any(|slot| slot.is_unread) {
                return Ok(Scan { header, assignment, slots, lines, evidence, suggests_decimal_comma, notices });
            }
            let mut reader = data.reader(None)?;
            if reader.header.names == header.names {
                fill_from(&mut reader, usize::MAX, &mut take_unread(&mut slots), missing, |_| ())?;
            }
            if reader.rows != lines.len() {
                fail!("it changed while it was being read");
            }
        }
    }
}

impl Slot {
    fn new(purpose: Purpose, source: usize, cells: Filling) -> Slot {
        Slot { purpose, column: Column { source, cells }, remark: None, may_retype: false, is_unread: true }
    }

    /// Sets the column up to be read again if all its cells together show another type than its first ones.
    fn review(&mut self, header: &Header, guesser: &Guesser) {
        let name = &header.names[self.column.source];
        let better = match &self.column.cells {
            Filling::Scalars(scalars) if scalars.tally.fits() => None,
            Filling::Scalars(_) => Some(Filling::Strings(Strings::default())),
            Filling::Strings(strings) => {
                let (scalars, remark) = guesser.review(strings, name);
                (self.remark, self.may_retype) = (remark, false);
                scalars.map(Filling::Scalars)
            }
        };
        if let Some(cells) = better {
            (self.column.cells, self.is_unread) = (cells, true);
        } else {
            self.may_retype = false;
        }
    }
}

fn plan(header: &Header, assignment: &Assignment, sample: &Block, guesser: &Guesser) -> Checked<Vec<Slot>> {
    let known = |notation: Notation| Filling::Scalars(Scalars::new(notation, guesser.options, true));
    let strings = || Filling::Strings(Strings::default());
    let is_read = |&source: &usize| {
        let is_wanted = !assignment.dropped[source] && !assignment.has_role(source);
        assignment.time == Some(source)
            || is_wanted && (header.hints[source] != Hint::Nested || assignment.types[source].is_some())
    };
    let feature = |source: usize| {
        let cells = match assignment.types[source] {
            Some(ColumnType::Number) => known(Notation::default()),
            Some(ColumnType::Date) => known(Notation::dates()),
            Some(ColumnType::Category | ColumnType::Text) => strings(),
            None if header.hints[source] == Hint::Categorical => strings(),
            None => {
                let cells = guesser.guess(sample, source)?.map_or_else(strings, Filling::Scalars);
                return Ok(Slot { may_retype: true, ..Slot::new(Purpose::Feature, source, cells) });
            }
        };
        Ok(Slot::new(Purpose::Feature, source, cells))
    };
    let mut slots: Vec<Slot> = (0..header.names.len()).filter(is_read).map(feature).collect::<Checked<_>>()?;
    if let Some(target) = assignment.target {
        // Several spellings may turn out to be one class.
        slots.push(Slot::new(Purpose::Labels, target, Filling::Strings(Strings::with_limit(4 * MAX_CLASSES))));
        let may_be_numbers = match assignment.task {
            Some(task) => task == Task::Regression,
            None => !guesser.holds_only_words(sample, target)?,
        };
        if may_be_numbers {
            slots.push(Slot::new(Purpose::TargetNumbers, target, known(Notation::default())));
        }
    }
    slots.extend(assignment.weight.map(|source| Slot::new(Purpose::Weight, source, known(Notation::default()))));
    slots.extend(
        assignment.eval_weight.map(|source| Slot::new(Purpose::EvalWeight, source, known(Notation::default()))),
    );
    slots.extend(assignment.group.map(|source| Slot::new(Purpose::Group, source, strings())));
    Ok(slots)
}

/// The columns to fill, which then count as read.
fn take_unread(slots: &mut [Slot]) -> Vec<&mut Column> {
    slots.iter_mut().filter_map(|slot| std::mem::take(&mut slot.is_unread).then_some(&mut slot.column)).collect()
}
