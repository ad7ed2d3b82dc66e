//! Decides how `1,234` and `03/04/2021` are read.

use super::scalars::{Notation, Scalars, Tally};
use crate::cell::Convention::{self, DayFirst, DecimalComma, DecimalPoint, MonthFirst};
use crate::error::{Checked, fail};
use crate::wording::quote;

/// For each convention, how many cells of a table prove it.
#[derive(Default)]
pub struct Evidence([usize; 4]);

impl Evidence {
    pub fn of<'a>(tallies: impl Iterator<Item = &'a Tally>) -> Evidence {
        let mut evidence = Evidence::default();
        for tally in tallies.filter(|tally| tally.mostly_parses()) {
            evidence.0.iter_mut().zip(tally.proofs).for_each(|(total, cells)| *total += cells);
        }
        evidence
    }

    pub fn shows_decimal_mark(&self) -> bool {
        proven(self.0, [DecimalPoint, DecimalComma]).is_some()
    }
}

/// The convention that all but a few slips of the hand agree on.
fn proven(proofs: [usize; 4], [first, second]: [Convention; 2]) -> Option<Convention> {
    let outweighs = |one: Convention, other: Convention| proofs[one as usize] > 19 * proofs[other as usize];
    outweighs(first, second).then_some(first).or(outweighs(second, first).then_some(second))
}

fn flag(convention: Convention) -> &'static str {
    match convention {
        DecimalPoint => "--decimal point",
        DecimalComma => "--decimal comma",
        DayFirst => "--date-order dmy",
        MonthFirst => "--date-order mdy",
    }
}

fn meaning(convention: Convention) -> &'static str {
    match convention {
        DecimalPoint => "commas separate thousands",
        DecimalComma => "the comma is the decimal mark",
        DayFirst => "the day comes first",
        MonthFirst => "the month comes first",
    }
}

impl Scalars {
    fn own_convention(&self) -> Option<Convention> {
        proven(self.tally.proofs, self.notation.rivals())
    }

    /// The column's own cells decide, then the user's flag, then the other columns, then the training file.
    pub fn convention(&self, table: &Evidence) -> Option<Convention> {
        self.own_convention().or(self.flagged).or(proven(table.0, self.notation.rivals())).or(self.notation.convention)
    }

    /// The notation for a schema to remember.
    pub fn learnt_notation(&self, table: &Evidence) -> Notation {
        Notation { convention: self.convention(table), ..self.notation.clone() }
    }

    /// Adopts the right convention, and says whether that changes a cell that was read.
    pub fn settle(&mut self, table: &Evidence) -> bool {
        let settled = self.convention(table).unwrap_or(self.notation.rivals()[0]);
        std::mem::replace(&mut self.assumed, settled) != settled && self.tally.has_doubts()
    }

    /// Refuses a column that has an ambiguous cell and nothing to settle it.
    pub fn expect_settled(&self, column: &str, table: &Evidence) -> Checked<()> {
        let (Some(spot), None) = (&self.tally.first_ambiguous, self.convention(table)) else { return Ok(()) };
        let [one, other] =
            self.notation.rivals().map(|convention| format!("{} if {}", flag(convention), meaning(convention)));
        fail!(
            "{} is an ambiguous {}, and the other cells do not settle it. Pass {one}, or {other}",
            spot.in_column(column),
            self.noun()
        )
    }

    /// The error for a stream that shows its convention only after ambiguous cells were passed on.
    pub fn changed_too_late<T>(&self, column: &str) -> Checked<T> {
        fail!(
            "later rows of column {} show that {}, but its first rows were read otherwise. Pass {}",
            quote(column),
            meaning(self.assumed),
            flag(self.assumed)
        )
    }

    /// Says how ambiguous cells were read, if neither their own column nor the user decided it.
    pub fn convention_notice(&self, column: &str, mention_points: bool) -> Option<String> {
        let is_notable = self.tally.first_ambiguous.is_some()
            || self.tally.has_doubts() && (mention_points || self.assumed == DecimalComma);
        let other = self.notation.rivals().into_iter().find(|&convention| convention != self.assumed)?;
        (is_notable && self.own_convention().or(self.flagged).is_none()).then(|| {
            format!(
                "Column {} can be read two ways, and was read as by {}; pass {} if {}.",
                quote(column),
                flag(self.assumed),
                flag(other),
                meaning(other)
            )
        })
    }
}
