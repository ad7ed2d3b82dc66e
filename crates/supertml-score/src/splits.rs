//! Ways to divide rows into those to fit on and those to check on.

use std::cmp::Reverse;

use crate::strata::{Bunch, Bunches, Strata};
use crate::{Error, Result, Truth};

/// Row numbers in ascending order. Neither side is empty, and every row is on exactly one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fold {
    pub fit: Vec<u32>,
    pub check: Vec<u32>,
}

impl Fold {
    fn checking(rows: usize, is_checked: impl Fn(usize) -> bool) -> Self {
        let (check, fit) = (0..rows as u32).partition(|&row| is_checked(row as usize));
        Self { fit, check }
    }
}

/// Folds that check every row once, stratified by class or by target quantile.
///
/// A group stays within one fold. With fewer than `count` rows or groups there are fewer folds.
pub fn folds(truth: &Truth, count: usize, groups: Option<&[u32]>, seed: u64) -> Result<Vec<Fold>> {
    if count < 2 {
        return Err(Error::TooFewFolds(count));
    }
    let (strata, mut bunches) = divisible(truth, groups, seed)?;
    let count = count.min(bunches.list.len());
    // Large groups go first, so that small ones can even the folds out.
    bunches.list.sort_by_key(|bunch| (Reverse(bunch.len), bunch.first_stratum));
    let places = match groups {
        Some(_) => least_crowded_folds(&bunches, &strata, count),
        None => (0..count as u32).cycle().take(truth.len()).collect(),
    };
    let mut fold_of_row = vec![0; truth.len()];
    for (&bunch, fold) in bunches.list.iter().zip(places) {
        bunches.rows(bunch).for_each(|row| fold_of_row[row] = fold);
    }
    Ok((0..count as u32).map(|fold| Fold::checking(truth.len(), |row| fold_of_row[row] == fold)).collect())
}

/// Puts each bunch in turn into the fold that so far has the least share of its strata.
fn least_crowded_folds(bunches: &Bunches, strata: &Strata, count: usize) -> Vec<u32> {
    let mut shares = vec![vec![0.0; strata.sizes.len()]; count];
    let mut sizes = vec![0; count];
    let place = |&bunch: &Bunch| {
        let own: Vec<usize> = bunches.strata(bunch, strata).collect();
        let crowding = |fold: usize| own.iter().map(|&stratum| shares[fold][stratum]).sum::<f64>();
        // Sums that are not negative order as their bits do. An empty fold always wins, so none stays empty.
        let fold = (0..count).min_by_key(|&fold| (crowding(fold).to_bits(), sizes[fold])).unwrap_or(0);
        own.iter().for_each(|&stratum| shares[fold][stratum] += 1.0 / strata.sizes[stratum] as f64);
        sizes[fold] += bunch.len;
        fold as u32
    };
    bunches.list.iter().map(place).collect()
}

/// One stratified split that checks about `fraction` of the rows, and leaves every class a row to fit on.
pub fn holdout(truth: &Truth, fraction: f64, groups: Option<&[u32]>, seed: u64) -> Result<Fold> {
    check_fraction(fraction)?;
    let (strata, bunches) = divisible(truth, groups, seed)?;
    let mut held = Held {
        strata: &strata,
        bunches: &bunches,
        fraction,
        keep_every_stratum: !truth.is_regression(),
        by_stratum: vec![0; strata.sizes.len()],
        by_row: vec![false; truth.len()],
        total: 0,
    };
    let wanted = fraction * truth.len() as f64;
    let passed_over: Vec<Bunch> = bunches.list.iter().copied().filter(|&bunch| !held.take(bunch, 0.0)).collect();
    // Many small strata may each round down to nothing, so the total is made up without regard to balance.
    for &bunch in &passed_over {
        if held.total as f64 + f64::from(bunch.len) / 2.0 < wanted {
            held.take(bunch, f64::INFINITY);
        }
    }
    if held.total == 0 {
        let mut smallest_first = passed_over;
        smallest_first.sort_by_key(|bunch| bunch.len);
        if !smallest_first.into_iter().any(|bunch| held.take(bunch, f64::INFINITY)) {
            return Err(Error::NothingToSpare(if groups.is_some() { "group" } else { "row" }));
        }
    }
    Ok(Fold::checking(truth.len(), |row| held.by_row[row]))
}

/// The rows held out so far.
struct Held<'a> {
    strata: &'a Strata,
    bunches: &'a Bunches,
    fraction: f64,
    keep_every_stratum: bool,
    by_stratum: Vec<usize>,
    by_row: Vec<bool>,
    total: usize,
}

impl Held<'_> {
    /// Holds a bunch out if training can spare it and the distance from the strata's quotas grows by under `slack`.
    fn take(&mut self, bunch: Bunch, slack: f64) -> bool {
        let mut spare = self.total + (bunch.len as usize) < self.by_row.len();
        let mut growth = 0.0;
        for stratum in self.bunches.strata(bunch, self.strata) {
            let (held, size) = (&mut self.by_stratum[stratum], self.strata.sizes[stratum]);
            growth += (2.0 * (*held as f64 - self.fraction * size as f64) + 1.0) / size as f64;
            *held += 1;
            spare &= *held < size || !self.keep_every_stratum;
        }
        let taken = spare && growth < slack;
        if taken {
            self.bunches.rows(bunch).for_each(|row| self.by_row[row] = true);
            self.total += bunch.len as usize;
        } else {
            self.bunches.strata(bunch, self.strata).for_each(|stratum| self.by_stratum[stratum] -= 1);
        }
        taken
    }
}

/// Checks on about `fraction` of the dated rows, the latest. Equal times stay together, and NaN goes to `fit`.
pub fn latest(times: &[f64], fraction: f64) -> Result<Fold> {
    check_fraction(fraction)?;
    let mut known: Vec<f64> = times.iter().copied().filter(|time| !time.is_nan()).collect();
    known.sort_unstable_by(f64::total_cmp);
    let wanted = (1.0 - fraction) * known.len() as f64;
    let first_checked = (1..known.len())
        .filter(|&at| known[at - 1] < known[at])
        .min_by(|&a, &b| (a as f64 - wanted).abs().total_cmp(&(b as f64 - wanted).abs()))
        .ok_or(Error::OneTime)?;
    Ok(Fold::checking(times.len(), |row| times[row] >= known[first_checked]))
}

fn divisible(truth: &Truth, groups: Option<&[u32]>, seed: u64) -> Result<(Strata, Bunches)> {
    if truth.len() < 2 {
        return Err(Error::TooFewRows(truth.len()));
    }
    let strata = Strata::of(truth);
    let bunches = Bunches::shuffled(&strata, groups, seed);
    if bunches.list.len() < 2 { Err(Error::OneGroup) } else { Ok((strata, bunches)) }
}

fn check_fraction(fraction: f64) -> Result<()> {
    if fraction > 0.0 && fraction < 1.0 { Ok(()) } else { Err(Error::Fraction(fraction)) }
}
