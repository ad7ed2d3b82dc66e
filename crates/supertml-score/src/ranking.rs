//! One class's scores in order, in bounded memory: the ground of AUC and average precision.

/// The weight of the positive and negative rows that have one score, or one bin of scores.
struct Level {
    key: u64,
    positive: f64,
    negative: f64,
}

/// Exact while the distinct scores fill at most half of `capacity`. Beyond that, bins evenly spaced in log odds are
/// doubled in width until they do, and the rows of a bin count as tied.
pub(crate) struct Ranking {
    levels: Vec<Level>,
    capacity: usize,
    dropped_bits: u32,
}

/// An integer that rises with the probability, and whose leading bits tell values apart near 1 as well as near 0.
fn key(probability: f64) -> u64 {
    let probability = probability.clamp(0.0, 1.0).abs();
    if probability >= 0.5 { 2 * 0.5f64.to_bits() - (1.0 - probability).to_bits() } else { probability.to_bits() }
}

impl Ranking {
    pub fn new(capacity: usize) -> Self {
        Self { levels: Vec::new(), capacity, dropped_bits: 0 }
    }

    pub fn add(&mut self, probability: f64, is_positive: bool, weight: f64) {
        if self.levels.len() == self.capacity {
            self.settle();
            while self.levels.len() > self.capacity / 2 {
                self.dropped_bits += 1;
                self.levels.iter_mut().for_each(|level| level.key >>= 1);
                self.merge_ties();
            }
        }
        let (positive, negative) = if is_positive { (weight, 0.0) } else { (0.0, weight) };
        self.levels.push(Level { key: key(probability) >> self.dropped_bits, positive, negative });
    }

    /// Puts the highest score first. The metrics below rely on it.
    pub fn settle(&mut self) {
        self.levels.sort_unstable_by_key(|level| std::cmp::Reverse(level.key));
        self.merge_ties();
    }

    fn merge_ties(&mut self) {
        self.levels.dedup_by(|next, kept| {
            let tied = next.key == kept.key;
            if tied {
                kept.positive += next.positive;
                kept.negative += next.negative;
            }
            tied
        });
    }

    /// NaN without both positive and negative rows.
    pub fn auc(&self) -> f64 {
        let (mut positive, mut negative, mut ordered_pairs) = (0.0, 0.0, 0.0);
        for level in &self.levels {
            ordered_pairs += level.negative * (positive + level.positive / 2.0);
            positive += level.positive;
            negative += level.negative;
        }
        ordered_pairs / (positive * negative)
    }

    /// NaN without positive rows.
    pub fn average_precision(&self) -> f64 {
        let (mut positive, mut all, mut sum) = (0.0, 0.0, 0.0);
        for level in &self.levels {
            positive += level.positive;
            all += level.positive + level.negative;
            sum += level.positive * positive / all;
        }
        sum / positive
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_bound_memory_and_stay_close_to_the_exact_figures() {
        let rows = 1_200_000;
        for (spread, shift) in [(0.01, 0.0), (4.0, -3.0), (12.0, 15.0)] {
            let mut rng = fastrand::Rng::with_seed(1);
            let (mut binned, mut exact) = (Ranking::new(crate::tally::MOST_LEVELS), Ranking::new(rows));
            for _ in 0..rows {
                let signal = rng.f64() + rng.f64() + rng.f64() - 1.5;
                let probability = 1.0 / (1.0 + (-spread * signal - shift).exp());
                let is_positive = signal + rng.f64() > 1.0;
                binned.add(probability, is_positive, 1.0);
                exact.add(probability, is_positive, 1.0);
            }
            binned.settle();
            exact.settle();
            assert!(binned.dropped_bits > 0 && binned.levels.capacity() <= crate::tally::MOST_LEVELS);
            assert!((binned.auc() - exact.auc()).abs() < 1e-6, "spread {spread}");
            assert!((binned.average_precision() - exact.average_precision()).abs() < 1e-5, "spread {spread}");
        }
    }
}
