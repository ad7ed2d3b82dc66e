//! Principal components of a column's marks, weighted by how often each mark occurs.

use nalgebra::DMatrix;
use supertml_kernels::Matrix;

/// A component with less than this share of the first one's spread is rounding noise.
const FAINTEST: f32 = 2e-3;
/// The axes come from this many of the most frequent marks at most.
const MOST_MARKS: usize = 512;

#[derive(Default)]
pub(crate) struct Components {
    pub rank: usize,
    /// Marks by rank. Over the rows, each component has mean zero and their squares sum to one.
    pub values: Vec<f32>,
}

/// `whiten` runs from 0, which keeps each component's own spread, to 1, which makes all equally loud.
pub(crate) fn components(mut features: Vec<f32>, counts: &[f32], most: usize, whiten: f32) -> Components {
    let (marks, total) = (counts.len(), counts.iter().sum::<f32>());
    if counts.iter().filter(|&&count| count > 0.0).count() < 2 {
        return Components::default();
    }
    let width = features.len() / marks;
    let mut mean = vec![0.0; width];
    for (row, count) in features.chunks_exact(width).zip(counts) {
        mean.iter_mut().zip(row).for_each(|(mean, value)| *mean += value * count / total);
    }
    features.chunks_exact_mut(width).for_each(|row| row.iter_mut().zip(&mean).for_each(|(value, mean)| *value -= mean));

    let mut frequent: Vec<usize> = (0..marks).collect();
    frequent.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
    frequent.truncate(MOST_MARKS);
    let weighted = frequent.iter().flat_map(|&mark| {
        let share = (counts[mark] / total).sqrt();
        features[mark * width..][..width].iter().map(move |value| value * share)
    });
    let (spreads, mut axes) = axes(&weighted.collect::<Vec<f32>>(), width, most.min(marks - 1));

    let gains: Vec<f32> = spreads.iter().map(|spread| (spread / spreads[0]).max(1e-2).powf(-whiten)).collect();
    let norm = spreads.iter().zip(&gains).map(|(spread, gain)| (spread * gain).powi(2)).sum::<f32>().sqrt();
    for (axis, gain) in axes.chunks_exact_mut(width).zip(&gains) {
        axis.iter_mut().for_each(|value| *value *= gain / norm);
    }
    let rank = spreads.len();
    let axes = Matrix::new(&axes, rank, width).transposed();
    Components { rank, values: Matrix::new(&features, marks, width).times(axes) }
}

/// The largest singular values of a matrix with `width` columns, and its right singular vectors as rows.
fn axes(values: &[f32], width: usize, most: usize) -> (Vec<f32>, Vec<f32>) {
    let rows = values.len() / width;
    let matrix = Matrix::new(values, rows, width);
    // The smaller of the two Gram matrices has the same eigenvalues.
    let (side, short) = if rows < width { (rows, matrix) } else { (width, matrix.transposed()) };
    let gram = short.times(short.transposed());
    let eigen = DMatrix::from_iterator(side, side, gram.into_iter().map(f64::from)).symmetric_eigen();
    let mut order: Vec<(f32, usize)> =
        eigen.eigenvalues.iter().map(|value| value.max(0.0).sqrt() as f32).zip(0..).collect();
    order.sort_by(|a, b| b.0.total_cmp(&a.0));
    let faintest = (order[0].0 * FAINTEST).max(1e-6);
    order.retain(|&(spread, _)| spread > faintest);
    order.truncate(most);

    let mut vectors = Vec::new();
    for &(spread, index) in &order {
        let scale = if rows < width { spread.recip() } else { 1.0 };
        vectors.extend(eigen.eigenvectors.column(index).iter().map(|&value| value as f32 * scale));
    }
    if rows < width {
        vectors = Matrix::new(&vectors, order.len(), rows).times(matrix);
    }
    (order.into_iter().map(|(spread, _)| spread).collect(), vectors)
}
