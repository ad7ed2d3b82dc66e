//! Nudges the numbers of each training batch. A CNN would otherwise learn rows by their last digits.

use fastrand::Rng;
use supertml_table::{Frame, Values};

/// A value that this many training rows share may mean something of its own, and stays as it is.
const RECURRING: usize = 8;
/// A column of no more values than this holds flags or levels, and stays as it is.
const FEW_VALUES: usize = 10;

pub(super) struct Jitter {
    /// Per column: the training rows' finite numbers, in rising order. Empty if the column is to stay as it is.
    sorted: Vec<Vec<f64>>,
}

impl Jitter {
    pub fn new(frame: &Frame, rows: &[u32]) -> Self {
        let sorted = frame.columns.iter().map(|values| {
            let Values::Numbers(values) = values else { return Vec::new() };
            let mut values: Vec<f64> = rows.iter().map(|&row| values[row as usize]).filter(|v| v.is_finite()).collect();
            values.sort_unstable_by(f64::total_cmp);
            let runs = || values.chunk_by(f64::eq).map(<[f64]>::len);
            // Where nearly all rows have one value, a nudge would give it to the others too.
            let is_sparse = values.len() - runs().max().unwrap_or(0) < 4 * values.len().isqrt();
            if is_sparse || runs().count() <= FEW_VALUES { Vec::new() } else { values }
        });
        Self { sorted: sorted.collect() }
    }

    /// Moves each number by about the root of the column's length in ranks, which is as far as another sample would.
    pub fn apply(&self, batch: &mut Frame, rng: &mut Rng) {
        for (values, sorted) in batch.columns.iter_mut().zip(&self.sorted).filter(|(_, sorted)| !sorted.is_empty()) {
            let Values::Numbers(values) = values else { continue };
            for value in values.iter_mut().filter(|value| value.is_finite()) {
                let (first, end) = (sorted.partition_point(|v| v < value), sorted.partition_point(|v| v <= value));
                if end - first < RECURRING {
                    // The difference of two even draws, scaled to a deviation of one.
                    let noise = (rng.f64() - rng.f64()) * 6.0_f64.sqrt();
                    let rank = (first + end - 1) as f64 / 2.0 + noise * (sorted.len() as f64).sqrt();
                    *value = at_rank(sorted, rank);
                }
            }
        }
    }
}

/// A rank past either end is mirrored there.
fn at_rank(sorted: &[f64], rank: f64) -> f64 {
    let last = (sorted.len() - 1) as f64;
    let rank = (last - (last - rank.abs()).abs()).max(0.0);
    sorted[rank.floor() as usize] * (1.0 - rank.fract()) + sorted[rank.ceil() as usize] * rank.fract()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rare_flags_rare_levels_and_sparse_columns_stay() {
        let columns: [fn(u32) -> u32; 3] =
            [|row| u32::from(row < 7), |row| if row < 7 { 2 } else { row % 2 }, |row| row * u32::from(row < 90)];
        let columns = columns.map(|value| Vec::from_iter((0..10_000).map(|row| f64::from(value(row)))));
        let mut frame = Frame { rows: 10_000, columns: columns.clone().map(Values::Numbers).into() };
        Jitter::new(&frame, &Vec::from_iter(0..10_000)).apply(&mut frame, &mut Rng::with_seed(0));
        assert!(
            frame
                .columns
                .iter()
                .zip(columns)
                .all(|pair| matches!(pair, (Values::Numbers(moved), old) if *moved == old))
        );
    }

    #[test]
    fn only_rare_finite_values_move_and_by_the_root_of_the_rows() {
        let fixed = [vec![-5.0; RECURRING], vec![f64::NAN, f64::INFINITY]].concat();
        let frame =
            Frame { rows: 2510, columns: vec![Values::Numbers((0..2500).map(f64::from).chain(fixed).collect())] };
        let mut batch = frame.clone();
        Jitter::new(&frame, &Vec::from_iter(0..2510)).apply(&mut batch, &mut Rng::with_seed(0));
        let Values::Numbers(moved) = &batch.columns[0] else { unreachable!() };
        let deviation = ((200..2300).map(|at| (moved[at] - at as f64).powi(2)).sum::<f64>() / 2100.0).sqrt();
        assert!((47.0..53.0).contains(&deviation), "{deviation}");
        assert!(moved[..2500].iter().all(|value| (-5.0..=2499.0).contains(value)));
        assert!(moved[2500..2508] == [-5.0; 8] && moved[2508].is_nan() && moved[2509].is_infinite());
    }
}
