//! Curves that show how well probabilities rank rows, and whether they mean what they say.

/// A probability, whether the thing then happened, and a weight above zero.
pub type Forecast = (f64, bool, f64);

/// The false and the true positive rate at each distinct threshold. Empty unless both outcomes occur.
pub fn roc(mut rows: Vec<Forecast>) -> Vec<(f64, f64)> {
    rows.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let (mut sums, mut points) = ([0.0; 2], vec![[0.0; 2]]);
    for tied in rows.chunk_by(|a, b| a.0 == b.0) {
        tied.iter().for_each(|&(_, happened, weight)| sums[usize::from(happened)] += weight);
        points.push(sums);
    }
    points.retain(|_| !sums.contains(&0.0));
    points.into_iter().map(|[wrong, right]| (wrong / sums[0], right / sums[1])).collect()
}

/// The mean probability and the share that happened, in groups of equally many rows with like probabilities.
pub fn reliability(mut rows: Vec<Forecast>) -> Vec<(f64, f64)> {
    // A stable sort, lest tied rows be grouped by their outcome.
    rows.sort_by(|a, b| a.0.total_cmp(&b.0));
    let groups = (rows.len() / 20).clamp(2, 20).min(rows.len());
    let points = (0..groups).map(|group| {
        let rows = &rows[group * rows.len() / groups..(group + 1) * rows.len() / groups];
        let sum = |of: fn(&Forecast) -> f64| rows.iter().map(|row| of(row) * row.2).sum::<f64>();
        (sum(|row| row.0) / sum(|_| 1.0), sum(|row| row.1.into()) / sum(|_| 1.0))
    });
    points.collect()
}
