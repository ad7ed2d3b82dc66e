//! Temperature scaling: one divisor of all logits, chosen so that the probabilities mean what they say.

use crate::weight_of;

const COLDEST: f64 = 0.25;
const HOTTEST: f64 = 100.0;
const MOST_STEPS: usize = 20;
/// Newton's method squares its error, so after a step this small the answer is good to about 1e-4.
const SMALL_STEP: f64 = 0.01;

pub fn softmax(logits: &[f32], temperature: f64, out: &mut [f64]) {
    let top = f64::from(highest(logits));
    let mut total = 0.0;
    for (share, &logit) in out.iter_mut().zip(logits) {
        let gap = f64::from(logit) - top;
        *share = if gap == 0.0 { 1.0 } else { (gap / temperature).exp() };
        total += *share;
    }
    out.iter_mut().for_each(|share| *share /= total);
}

fn highest(logits: &[f32]) -> f32 {
    logits.iter().copied().fold(f32::NEG_INFINITY, f32::max)
}

/// One row's log loss, with the probability clipped as scikit-learn clips it. An unknown label has probability 0.
pub(crate) fn surprise(probabilities: &[f64], code: u32) -> f64 {
    -probabilities.get(code as usize).unwrap_or(&0.0).clamp(f64::EPSILON, 1.0 - f64::EPSILON).ln()
}

/// The mean log loss of `logits` (rows by classes) at a temperature. NaN if a logit is, or if no row has weight.
pub fn log_loss_at(logits: &[f32], temperature: f64, codes: &[u32], weights: Option<&[f64]>) -> f64 {
    let mut probabilities = vec![0.0; classes(logits, codes)];
    let (mut loss, mut total) = (0.0, 0.0);
    for (logits, code, weight) in rows(logits, codes, weights) {
        softmax(logits, temperature, &mut probabilities);
        loss += weight * surprise(&probabilities, code);
        total += weight;
    }
    loss / total
}

/// The temperature, from 0.25 to 100, with the least log loss on `logits` (rows by classes).
///
/// With s for 1 / temperature, the summed loss carries a penalty of s - ln s. It is least at 1 and weighs about as much
/// as one row, which keeps a few separable rows from being read as certainty.
pub fn fit_temperature(logits: &[f32], codes: &[u32], weights: Option<&[f64]>) -> f64 {
    let known = || rows(logits, codes, weights).filter(|(logits, code, _)| (*code as usize) < logits.len());
    let (sum, squares) = known().fold((0.0, 0.0), |(sum, squares), (.., w)| (sum + w, squares + w * w));
    // Rescaled thus, weights sum to the number of equal rows that hold as much evidence.
    let to_rows = sum / squares;

    let (mut low, mut high, mut sharpness) = (1.0 / HOTTEST, 1.0 / COLDEST, 1.0);
    for _ in 0..MOST_STEPS {
        let (mut slope, mut curvature) = (0.0, 0.0);
        for (logits, code, weight) in known() {
            let (row_slope, row_curvature) = derivatives(logits, code as usize, sharpness as f32);
            slope += weight * f64::from(row_slope);
            curvature += weight * f64::from(row_curvature);
        }
        let slope = slope * to_rows + 1.0 - 1.0 / sharpness;
        let step = slope / (curvature * to_rows + sharpness.powi(-2));
        if !step.is_finite() {
            break;
        }
        // The loss is convex in the sharpness, so the slope's sign brackets the answer.
        *(if slope > 0.0 { &mut high } else { &mut low }) = sharpness;
        let settled = step.abs() < SMALL_STEP * sharpness || high / low < 1.0 + SMALL_STEP;
        sharpness -= step;
        if settled {
            return 1.0 / sharpness.clamp(low, high);
        }
        if sharpness <= low || sharpness >= high {
            sharpness = (low * high).sqrt();
        }
    }
    1.0 / sharpness
}

/// The first two derivatives of one row's loss with respect to the sharpness.
fn derivatives(logits: &[f32], class: usize, sharpness: f32) -> (f32, f32) {
    let top = highest(logits);
    let (mut total, mut first, mut second) = (0.0, 0.0, 0.0);
    for &logit in logits {
        let gap = logit - top;
        let share = (gap * sharpness).exp();
        total += share;
        first += share * gap;
        second += share * gap * gap;
    }
    let mean = first / total;
    (mean - (logits[class] - top), second / total - mean * mean)
}

fn classes(logits: &[f32], codes: &[u32]) -> usize {
    logits.len().checked_div(codes.len()).unwrap_or(0).max(1)
}

fn rows<'a>(
    logits: &'a [f32],
    codes: &'a [u32],
    weights: Option<&'a [f64]>,
) -> impl Iterator<Item = (&'a [f32], u32, f64)> {
    let rows = logits.chunks_exact(classes(logits, codes)).zip(codes).enumerate();
    rows.map(move |(row, (logits, &code))| (logits, code, weight_of(weights, row)))
}
