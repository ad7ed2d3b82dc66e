//! The search for a node's best split.

use crate::binned::Column;
use crate::histogram::{Histogram, Sums};

/// The L2 penalty on a leaf's step, in units of hessian.
pub(crate) const RIDGE: f32 = 1.0;
const LEAST_GAIN: f32 = 1e-5;
/// A category with less hessian than this is absent from the node, up to rounding.
const ABSENT: f32 = 1e-3;

pub(crate) struct Split {
    /// The column's place among those searched.
    pub place: usize,
    pub gain: f32,
    pub goes_left: [bool; 256],
}

/// The best split of `rows`, whose sums are in `histogram`, that leaves each side at least `least_hessian`.
pub(crate) fn best_split<const LANES: usize>(
    histogram: &Histogram<LANES>,
    columns: &[&Column],
    rows: &[u32],
    gradients: &[Sums<LANES>],
    least_hessian: f32,
) -> Option<Split> {
    let total = histogram.bins(0, columns.first()?).iter().fold(Sums::ZERO, |total, &bin| total + bin);
    if total.hessian() < 2.0 * least_hessian {
        return None;
    }
    Node { rows, gradients, total, least_hessian }.search(histogram, columns)
}

struct Node<'a, const LANES: usize> {
    rows: &'a [u32],
    gradients: &'a [Sums<LANES>],
    total: Sums<LANES>,
    least_hessian: f32,
}

impl<const LANES: usize> Node<'_, LANES> {
    fn search(&self, histogram: &Histogram<LANES>, columns: &[&Column]) -> Option<Split> {
        let unsplit = worth(self.total);
        let mut best: Option<Split> = None;
        let mut offer = |place: usize, worth: f32, left_bins: &mut dyn Iterator<Item = usize>| {
            let gain = worth - unsplit;
            if gain > best.as_ref().map_or(LEAST_GAIN, |best| best.gain) {
                let mut goes_left = [false; 256];
                left_bins.for_each(|bin| goes_left[bin] = true);
                best = Some(Split { place, gain, goes_left });
            }
        };
        let (mut order, mut chance_gains) = (Vec::new(), [None; LANES]);
        for (place, column) in columns.iter().enumerate() {
            let bins = histogram.bins(place, column);
            if column.ordered {
                let (values, missing) = (bins[..column.missing].iter().copied(), bins[column.missing]);
                let (worth, cut) = self.best_cut(Sums::ZERO, values.clone());
                offer(place, worth, &mut (0..cut));
                if missing.hessian() > ABSENT {
                    let (worth, cut) = self.best_cut(missing, values);
                    offer(place, worth, &mut (0..cut).chain([column.missing]));
                }
            } else {
                let lane = self.sort_categories(bins, &mut order);
                let (worth, cut) = self.best_cut(Sums::ZERO, order.iter().map(|&(_, bin)| bins[bin]));
                // Sorted by their own noise, many categories would outbid any honest column, so each is charged for.
                let charge = match order.len() {
                    ..=2 => 0.0,
                    count => (count - 2) as f32 * *chance_gains[lane].get_or_insert_with(|| self.chance_gain(lane)),
                };
                offer(place, worth - charge, &mut order[..cut].iter().map(|&(_, bin)| bin));
            }
        }
        best
    }

    /// The worth of the best two leaves, and how many of `bins` join `left` to make them.
    fn best_cut(&self, mut left: Sums<LANES>, bins: impl Iterator<Item = Sums<LANES>>) -> (f32, usize) {
        let mut best = (0.0, 0);
        for (at, bin) in bins.enumerate() {
            left = left + bin;
            let right = self.total - left;
            // Both leaves' worth over one denominator, which spares the divisions unless this cut is the best yet.
            let (left_size, right_size) = (left.hessian() + RIDGE, right.hessian() + RIDGE);
            let numerator = left.squared_gradient() * right_size + right.squared_gradient() * left_size;
            let denominator = left_size * right_size;
            if numerator > best.0 * denominator && left.hessian().min(right.hessian()) >= self.least_hessian {
                best = (numerator / denominator, at + 1);
            }
        }
        best
    }

    /// The most that a category of pure noise adds, on average, to a split sorted by `lane`: the variance of that
    /// lane, and of the others as far as they move with it.
    fn chance_gain(&self, lane: usize) -> f32 {
        let rows = self.rows.iter().map(|&row| self.gradients[row as usize]);
        let products = rows.fold(Sums::ZERO, |sum, row| sum + Sums(row.0.map(|other| other * row.0[lane])));
        products.squared_gradient() / products.0[lane].max(f32::MIN_POSITIVE) / self.total.hessian()
    }

    /// Lists the categories present by their step in the lane where they differ most, and returns that lane.
    fn sort_categories(&self, bins: &[Sums<LANES>], order: &mut Vec<(f32, usize)>) -> usize {
        let mean = self.total.0.map(|gradient| gradient / self.total.hessian());
        let excess = |bin: &Sums<LANES>, lane: usize| bin.0[lane] - mean[lane] * bin.hessian();
        let present = || bins.iter().enumerate().filter(|(_, bin)| bin.hessian() > ABSENT);
        let mut spread = [0.0; LANES];
        for (_, bin) in present() {
            (1..LANES).for_each(|lane| spread[lane] += excess(bin, lane).powi(2) / (bin.hessian() + RIDGE));
        }
        let lane = (1..LANES).max_by(|&a, &b| spread[a].total_cmp(&spread[b])).unwrap_or(1);
        order.clear();
        order.extend(present().map(|(at, bin)| (excess(bin, lane) / (bin.hessian() + RIDGE), at)));
        order.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        lane
    }
}

fn worth<const LANES: usize>(leaf: Sums<LANES>) -> f32 {
    leaf.squared_gradient() / (leaf.hessian() + RIDGE)
}
