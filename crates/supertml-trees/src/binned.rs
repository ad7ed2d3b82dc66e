//! Columns cut into at most 255 bins.

use std::cmp::Reverse;

use foldhash::HashMap;

pub(crate) const MISSING: u8 = 255;
const BINS: usize = MISSING as usize;
const QUANTILE_SAMPLE: usize = 50_000;

/// One column as the trees see it.
#[derive(Clone, Debug, PartialEq)]
pub struct Binned {
    /// Each row's bin. 255 means missing.
    pub bins: Vec<u8>,
    /// Whether a higher bin is a larger value. If not, the bins are categories.
    pub ordered: bool,
    /// The largest value of each bin, for a column of numbers.
    pub(crate) tops: Vec<f64>,
}

impl Binned {
    /// Bins of about equally many rows. NaN is missing.
    pub fn numbers(values: &[f64]) -> Self {
        let mut sample = values[..values.len().min(QUANTILE_SAMPLE)].to_vec();
        if values.len() > QUANTILE_SAMPLE {
            let mut rng = fastrand::Rng::with_seed(0);
            sample.fill_with(|| values[rng.usize(..values.len())]);
        }
        sample.retain(|value| !value.is_nan());
        sample.sort_unstable_by(f64::total_cmp);
        let (levels, counts): (Vec<f64>, Vec<usize>) = sample.chunk_by(f64::eq).map(|run| (run[0], run.len())).unzip();

        let mut tops = [f64::INFINITY; BINS];
        for (&level, bin) in levels.iter().zip(merge_evenly(&counts, BINS)) {
            tops[bin as usize] = level;
        }
        let bin = |value: &f64| match value.is_nan() {
            true => MISSING,
            false => tops[..BINS - 1].partition_point(|top| top < value) as u8,
        };
        Self { bins: values.iter().map(bin).collect(), ordered: true, tops: tops.to_vec() }
    }

    /// A bin for each of the 254 commonest categories that recur, and one for all others. `u32::MAX` is missing.
    pub fn categories(codes: &[u32]) -> Self {
        let mut counts = HashMap::<u32, usize>::default();
        codes.iter().filter(|&&code| code != u32::MAX).for_each(|&code| *counts.entry(code).or_default() += 1);
        let mut common: Vec<(u32, usize)> = counts.into_iter().filter(|&(_, count)| count > 1).collect();
        common.sort_unstable_by_key(|&(code, count)| (Reverse(count), code));
        common.truncate(BINS - 1);

        let shared = common.len() as u8;
        let mut own: HashMap<u32, u8> = common.iter().map(|&(code, _)| code).zip(0..MISSING).collect();
        own.insert(u32::MAX, MISSING);
        Self {
            bins: codes.iter().map(|code| own.get(code).copied().unwrap_or(shared)).collect(),
            ordered: false,
            tops: Vec::new(),
        }
    }
}

/// Some rows of a column, with the bins numbered afresh: values below `missing`, and missing values at it.
pub(crate) struct Column {
    pub bins: Vec<u8>,
    pub missing: usize,
    pub ordered: bool,
    pub tops: Vec<f64>,
}

impl Column {
    /// An ordered column keeps at most `most_bins` bins, since the search for a split takes time for each.
    pub fn of(binned: &Binned, rows: &[u32], most_bins: usize) -> Self {
        let mut bins: Vec<u8> = rows.iter().map(|&row| binned.bins[row as usize]).collect();
        let mut counts = [0; BINS + 1];
        bins.iter().for_each(|&bin| counts[bin as usize] += 1);
        let mut renamed = merge_evenly(&counts[..BINS], if binned.ordered { most_bins } else { BINS });
        let missing = renamed[BINS - 1] + 1;
        renamed.push(missing);
        bins.iter_mut().for_each(|bin| *bin = renamed[*bin as usize]);
        let mut tops = vec![f64::INFINITY; if binned.tops.is_empty() { 0 } else { missing.into() }];
        for ((&top, &bin), _) in binned.tops.iter().zip(&renamed).zip(counts).filter(|&(_, count)| count > 0) {
            tops[bin as usize] = top;
        }
        Self { bins, missing: missing as usize, ordered: binned.ordered, tops }
    }

    pub fn varies(&self) -> bool {
        self.bins.iter().any(|&bin| bin != self.bins[0])
    }
}

/// The bin of each level, given the levels' row counts in order. A level that would fill a bin alone gets its own, and
/// the others share the remaining bins evenly, so a column that is mostly zero keeps its detail elsewhere.
fn merge_evenly(counts: &[usize], most_bins: usize) -> Vec<u8> {
    let total: usize = counts.iter().sum();
    let is_large = |count: usize| count * most_bins > total;
    let mut large_left = counts.iter().filter(|&&count| is_large(count)).count();
    let mut small_rows_left: usize = counts.iter().filter(|&&count| !is_large(count)).sum();
    let mut levels_left = counts.iter().filter(|&&count| count > 0).count();

    let (mut bin, mut filled, mut after_large) = (0, 0, false);
    let mut place = |count: usize| {
        if count > 0 {
            let unopened = most_bins - 1 - bin;
            let is_full = filled * unopened.saturating_sub(large_left) >= small_rows_left;
            if filled > 0 && unopened > 0 && (is_full || after_large || is_large(count) || levels_left <= unopened) {
                (bin, filled) = (bin + 1, 0);
            }
            filled += count;
            levels_left -= 1;
            after_large = is_large(count);
            if after_large { large_left -= 1 } else { small_rows_left -= count }
        }
        bin as u8
    };
    counts.iter().map(|&count| place(count)).collect()
}
