//! What a split balances (strata) and what it may not separate (bunches).

use crate::Truth;

const ROWS_PER_QUANTILE: usize = 10;
const MOST_QUANTILES: usize = 64;
const QUANTILE_SAMPLE: usize = 50_000;

/// Each row's class, or the quantile that its target falls in.
pub(crate) struct Strata {
    pub of_row: Vec<u32>,
    pub sizes: Vec<usize>,
}

impl Strata {
    pub fn of(truth: &Truth) -> Self {
        let of_row: Vec<u32> = match truth {
            Truth::Classes { codes, classes } => codes.iter().map(|&code| code.min(*classes as u32)).collect(),
            Truth::Numbers(values) => quantiles(values),
        };
        let mut sizes = vec![0; of_row.iter().max().map_or(0, |&last| last as usize + 1)];
        of_row.iter().for_each(|&stratum| sizes[stratum as usize] += 1);
        Self { of_row, sizes }
    }
}

fn quantiles(values: &[f64]) -> Vec<u32> {
    let mut sample: Vec<f64> = values.iter().copied().step_by(values.len() / QUANTILE_SAMPLE + 1).collect();
    sample.sort_unstable_by(f64::total_cmp);
    let count = (values.len() / ROWS_PER_QUANTILE).clamp(1, MOST_QUANTILES);
    let edges: Vec<f64> = (1..count).map(|i| sample[i * sample.len() / count - 1]).collect();
    values.iter().map(|value| edges.partition_point(|edge| edge < value) as u32).collect()
}

/// Rows that stay together: a group, or one row where there are no groups.
#[derive(Clone, Copy)]
pub(crate) struct Bunch {
    start: u32,
    pub len: u32,
    pub first_stratum: u32,
}

/// All bunches of a table, in random order.
pub(crate) struct Bunches {
    pub list: Vec<Bunch>,
    rows_by_group: Vec<u32>,
}

impl Bunches {
    pub fn shuffled(strata: &Strata, groups: Option<&[u32]>, seed: u64) -> Self {
        let mut rows_by_group: Vec<u32> = (0..strata.of_row.len() as u32).collect();
        if let Some(groups) = groups {
            assert_eq!(groups.len(), rows_by_group.len(), "one group is needed for each row");
            let mut pairs: Vec<(u32, u32)> = groups.iter().copied().zip(0..).collect();
            pairs.sort_unstable();
            rows_by_group = pairs.into_iter().map(|(_, row)| row).collect();
        }
        let together = |a: &u32, b: &u32| groups.is_some_and(|groups| groups[*a as usize] == groups[*b as usize]);
        let mut list = Vec::new();
        let mut start = 0;
        for rows in rows_by_group.chunk_by(together) {
            list.push(Bunch { start, len: rows.len() as u32, first_stratum: strata.of_row[rows[0] as usize] });
            start += rows.len() as u32;
        }
        fastrand::Rng::with_seed(seed).shuffle(&mut list);
        Self { list, rows_by_group }
    }

    pub fn rows(&self, bunch: Bunch) -> impl Iterator<Item = usize> {
        self.rows_by_group[bunch.start as usize..][..bunch.len as usize].iter().map(|&row| row as usize)
    }

    /// The stratum of each row of a bunch. A lone row needs no look-up, which on a large table would miss the cache.
    pub fn strata<'a>(&'a self, bunch: Bunch, strata: &'a Strata) -> impl Iterator<Item = usize> + 'a {
        let others = self.rows(bunch).skip(1).map(|row| strata.of_row[row] as usize);
        std::iter::once(bunch.first_stratum as usize).chain(others)
    }
}
