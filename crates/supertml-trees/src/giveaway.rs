//! Columns that alone nearly give the target away, and so were probably written after it was known.

use supertml_score::Truth;

use crate::Binned;
use crate::binned::MISSING;

const SAMPLE_ROWS: usize = 10_000;
/// With fewer rows than these, in the table or in a class, a perfect guess proves little.
const LEAST_ROWS: usize = 20;
const LEAST_CLASS_ROWS: usize = 5;
/// A giveaway leaves at most this share of the error of a guess made without it.
const CLASS_ERROR_LEFT: f64 = 0.02;
const RANK_ERROR_LEFT: f64 = 0.03;

/// The places of the columns from which the target of a held-out row can be guessed almost without fault.
///
/// Each row of a sample is guessed from the others in its bin. Classes count equally, so a rare one cannot be ignored,
/// and numbers count by rank, so any rising or falling function of the target is caught.
pub fn giveaway(columns: &[Binned], truth: &Truth, seed: u64) -> Vec<usize> {
    let rows = sample(truth, seed);
    if rows.len() < LEAST_ROWS {
        return Vec::new();
    }
    let telling = |gives_away: &dyn Fn(Neighbours) -> bool| {
        (0..columns.len()).filter(|&at| gives_away(Neighbours::of(&columns[at], &rows))).collect()
    };
    match truth.select(&rows) {
        Truth::Classes { codes, classes } => {
            telling(&|seen| class_error_left(&seen, &codes, classes) < CLASS_ERROR_LEFT)
        }
        Truth::Numbers(values) => {
            let ranks = centred_ranks(&values);
            telling(&|seen| rank_error_left(&seen, &ranks) < RANK_ERROR_LEFT)
        }
    }
}

/// Random rows, with an equal allowance for each class that is large enough to judge.
fn sample(truth: &Truth, seed: u64) -> Vec<u32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let rows = 0..truth.len() as u32;
    let Truth::Classes { codes, classes } = truth else {
        return rows.filter(|_| rng.usize(..truth.len()) < SAMPLE_ROWS).collect();
    };
    let sizes = class_sizes(codes, *classes);
    let allowance = (SAMPLE_ROWS / classes.max(&1)).max(10 * LEAST_CLASS_ROWS);
    let size_of = |row: u32| sizes.get(codes[row as usize] as usize).copied().unwrap_or(0);
    rows.filter(|&row| size_of(row) >= LEAST_CLASS_ROWS && rng.usize(..size_of(row)) < allowance).collect()
}

fn class_sizes(codes: &[u32], classes: usize) -> Vec<usize> {
    let mut sizes = vec![0; classes];
    codes.iter().filter(|&&code| (code as usize) < classes).for_each(|&code| sizes[code as usize] += 1);
    sizes
}

/// For each sampled row, its own bin and the bin that it is guessed from.
struct Neighbours(Vec<(usize, usize)>);

impl Neighbours {
    /// A number alone in its bin is guessed from the nearest occupied one. A lone category has nothing to go by.
    fn of(column: &Binned, rows: &[u32]) -> Self {
        let bins = || rows.iter().map(|&row| column.bins[row as usize] as usize);
        let mut counts = [0; 256];
        bins().for_each(|bin| counts[bin] += 1);
        let values = 0..MISSING as usize;
        let source = |bin: usize| {
            if counts[bin] > 1 || !column.ordered || !values.contains(&bin) {
                return bin;
            }
            let occupied = values.clone().filter(|&other| other != bin && counts[other] > 0);
            occupied.min_by_key(|other| other.abs_diff(bin)).unwrap_or(bin)
        };
        Self(bins().map(|bin| (bin, source(bin))).collect())
    }
}

/// The mean share of each class that is guessed wrongly, over that of a blind guess. NaN with only one class.
fn class_error_left(seen: &Neighbours, codes: &[u32], classes: usize) -> f64 {
    let sizes = class_sizes(codes, classes);
    let mut counts = vec![vec![0.0; classes]; 256];
    seen.0.iter().zip(codes).for_each(|(&(bin, _), &code)| counts[bin][code as usize] += 1.0);
    let present: Vec<usize> = (0..classes).filter(|&class| sizes[class] > 0).collect();
    if present.len() < 2 {
        return f64::NAN;
    }
    let mut wrong = 0.0;
    for (&(bin, source), &code) in seen.0.iter().zip(codes) {
        let own = code as usize;
        let support = (counts[source][own] - f64::from(bin == source)) / sizes[own] as f64;
        if present.iter().any(|&class| class != own && counts[source][class] / sizes[class] as f64 >= support) {
            wrong += 1.0 / sizes[own] as f64;
        }
    }
    wrong / (present.len() - 1) as f64
}

/// The squared error of the guessed ranks, over that of the middle rank. NaN for a constant target.
fn rank_error_left(seen: &Neighbours, ranks: &[f64]) -> f64 {
    let mut sums = [(0.0, 0.0); 256];
    for (&(bin, _), rank) in seen.0.iter().zip(ranks) {
        sums[bin] = (sums[bin].0 + rank, sums[bin].1 + 1.0);
    }
    let error = |(&(bin, source), rank): (&(usize, usize), &f64)| {
        let ((sum, count), own) = (sums[source], f64::from(bin == source));
        (rank - (sum - own * rank) / f64::max(count - own, 1.0)).powi(2)
    };
    seen.0.iter().zip(ranks).map(error).sum::<f64>() / ranks.iter().map(|rank| rank * rank).sum::<f64>()
}

/// Ranks with a mean of 0. Equal values share one.
fn centred_ranks(values: &[f64]) -> Vec<f64> {
    let mut sorted = values.to_vec();
    sorted.sort_unstable_by(f64::total_cmp);
    let twice_rank = |value: &f64| sorted.partition_point(|v| v < value) + sorted.partition_point(|v| v <= value);
    values.iter().map(|value| twice_rank(value) as f64 - values.len() as f64).collect()
}
