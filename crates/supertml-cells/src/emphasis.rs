//! The paper's VF idea for `cells`: a column starts the louder, the more boosted trees gain from it.

use supertml_table::{Frame, Values};
use supertml_trees::Importance;

const POWER: f32 = 0.3;
/// Added to each gain, as a share of the mean one, so that a column that the trees passed over can still be learned.
const FLOOR: f32 = 1e-3;
/// Past this many columns, only those with some gain are read.
const ALWAYS_READ: usize = 64;
const MOST_READ: usize = 256;

/// The columns that a member with this many rows reads, each with its loudness. The mean square of these is one.
pub(crate) fn emphasis(frame: &Frame, importance: &[Importance], rows: usize) -> Vec<(usize, f32)> {
    let gains: Vec<f64> = importance.iter().map(|column| column.gain).collect();
    let mean = gains.iter().sum::<f64>() / gains.len() as f64;
    let loudness = |gain: f64| if mean > 0.0 { ((gain / mean) as f32 + FLOOR).powf(POWER) } else { 1.0 };
    let mut columns: Vec<(usize, f32)> = gains.iter().map(|&gain| loudness(gain)).enumerate().collect();
    columns.sort_by(|a, b| b.1.total_cmp(&a.1));
    let useful = gains.iter().filter(|&&gain| gain > 0.0).count();
    // Few rows cannot support many columns.
    let rest = columns.split_off(useful.clamp(ALWAYS_READ, MOST_READ).min(3 * rows.isqrt() + 8).min(columns.len()));
    // The trees see only a text's commonest words, and so cannot rule it out.
    columns.extend(rest.into_iter().filter(|&(column, _)| matches!(frame.columns[column], Values::Text(_))));
    columns.sort_by_key(|&(column, _)| column);
    let spread = (columns.iter().map(|(_, loudness)| loudness * loudness).sum::<f32>() / columns.len() as f32).sqrt();
    columns.into_iter().map(|(column, loudness)| (column, loudness / spread)).collect()
}
