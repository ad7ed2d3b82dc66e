//! The approximate median significance, by which the Higgs Boson Machine Learning Challenge was scored.

use crate::truth::Moments;

/// The summed weight of signal and of background in each of the challenge's sets.
pub const CHALLENGE_TOTALS: [f64; 2] = [691.988608, 410_999.847322];
const REGULARISATION: f64 = 10.0;
/// The curve is smoothed over this many of its points on either side.
const REACH: usize = 32;
/// Log odds past this count as certainty.
const SUREST: f64 = 30.0;

/// The AMS of a selection that holds these shares of the signal's and the background's weight.
///
/// Taking shares of fixed totals keeps the score from growing with the number of rows scored.
pub(crate) fn ams(shares: [f64; 2], totals: [f64; 2]) -> f64 {
    let (signal, background) = (shares[0] * totals[0], shares[1] * totals[1] + REGULARISATION);
    // Rounding may leave a tiny negative number, and `abs` keeps NaN where `max` would not.
    (2.0 * ((signal + background) * (signal / background).ln_1p() - signal)).abs().sqrt()
}

/// The threshold at the peak of the smoothed curve of AMS over log odds. The raw curve's peak is mostly luck, as a few
/// heavy background rows decide it.
///
/// `rows` hold a probability, whether the row is signal, and a weight, with the likeliest first. `sums` are the
/// weights of all signal and all background among them.
pub(crate) fn best_cut(rows: &[(f64, bool, f64)], sums: [f64; 2], totals: [f64; 2]) -> f64 {
    let odds: Vec<f64> = rows.iter().map(|&(share, ..)| (share / (1.0 - share)).ln().clamp(-SUREST, SUREST)).collect();
    let (highest, lowest) = (odds[0], odds[odds.len() - 1]);
    let mut signal = Moments::default();
    rows.iter().zip(&odds).filter(|(row, _)| row.1).for_each(|(_, &odds)| signal.add(odds, 1.0));
    // As for a density, the window follows the signal's spread and narrows with the fifth root of its rows.
    let reach = (signal.squared_deviations / signal.weight).sqrt() * signal.weight.powf(-0.2);
    // The floor bounds the number of points.
    let reach = reach.max((highest - lowest + 1.0) / 1000.0);
    let cut = |point: usize| highest + reach * (1.0 - point as f64 / REACH as f64);

    // A cut that no background row passes here would still let some through later, so half a typical row is added.
    let unseen = rows.iter().filter(|row| !row.1).map(|row| (row.2 / sums[1]).powi(2)).sum::<f64>() / 2.0;

    // The curve runs on past the last row, so that selecting every row is among the choices.
    let points = (0..).take_while(|&point| cut(point) > lowest - 2.5 * reach);
    let (mut waiting, mut selected) = (rows.iter().zip(&odds).peekable(), [0.0; 2]);
    let curve = points.map(|point| {
        while let Some((&(_, is_signal, weight), _)) = waiting.next_if(|(_, odds)| **odds >= cut(point)) {
            selected[usize::from(!is_signal)] += weight;
        }
        ams([selected[0] / sums[0], selected[1] / sums[1] + unseen], totals)
    });
    let smoothed: Vec<f64> =
        curve.collect::<Vec<_>>().windows(2 * REACH + 1).map(|window| window.iter().sum()).collect();
    let peak = smoothed.iter().copied().fold(0.0, f64::max);
    // A gap between the classes gives a flat top, whose middle is safest.
    let first = smoothed.iter().position(|&height| height == peak).unwrap_or(0);
    let flat = smoothed[first..].iter().take_while(|&&height| height == peak).count();
    1.0 / (1.0 + (-cut(REACH + first + flat / 2)).exp())
}
