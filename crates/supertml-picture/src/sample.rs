//! Looks at a long column of numbers cheaply, and the same way every time. Only finite values count.

use foldhash::HashSet;

/// The distinct values in rising order, unless there are more than `most`.
pub(crate) fn few_distinct(values: &[f64], most: usize) -> Option<Vec<f64>> {
    let mut seen = HashSet::default();
    for value in finite(values) {
        if seen.insert(value.to_bits()) && seen.len() > most {
            return None;
        }
    }
    Some(sorted(seen.into_iter().map(f64::from_bits).collect()))
}

/// All the values, or about `most` of them, in rising order.
pub(crate) fn sorted_sample(values: &[f64], most: usize) -> Vec<f64> {
    let stride = finite(values).count().div_ceil(most).max(1);
    // The place within each stride is scrambled, lest a column that repeats in step hide some of its values.
    let mut rest = finite(values);
    let mut passed = 0;
    let picks = (0u64..).map_while(|run| {
        let place = ((run.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) * stride as u64) >> 32;
        let skip = passed + place as usize;
        passed = stride - 1 - place as usize;
        rest.nth(skip)
    });
    sorted(picks.collect())
}

/// Adding zero turns -0 into 0.
fn finite(values: &[f64]) -> impl Iterator<Item = f64> {
    values.iter().filter(|value| value.is_finite()).map(|value| value + 0.0)
}

fn sorted(mut values: Vec<f64>) -> Vec<f64> {
    values.sort_unstable_by(f64::total_cmp);
    values
}
