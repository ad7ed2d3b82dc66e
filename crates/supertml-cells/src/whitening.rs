//! The optimiser of the hidden layers: momentum, whitened so that all directions are learned at one pace.
//!
//! This is Muon (Jordan and others, 2024), but its Newton-Schulz iteration runs on a running Gram matrix every few
//! steps, not on every update. On tables it learns better than Adam, for one more matrix product a step.

use supertml_kernels::{Matrix, Write, multiply, simd};

const MOMENTUM: f32 = 0.95;
/// Steps between additions to the Gram matrix, and between new whitening matrices.
const SAMPLE_EVERY: usize = 4;
const REFRESH_EVERY: usize = 16;
const GRAM_MEMORY: f32 = 0.7;
/// Muon's polynomial, which pushes singular values towards one.
const POLYNOMIAL: [f32; 3] = [3.4445, -4.775, 2.0315];
const ITERATIONS: usize = 3;
/// An update's root mean square as a share of the rate, which is about what Adam's comes to.
const PACE: f32 = 0.18;

pub(crate) struct Whitening {
    rows: usize,
    columns: usize,
    /// Both square, on the weights' shorter side.
    gram: Vec<f32>,
    whitener: Vec<f32>,
    update: Vec<f32>,
}

#[inline(always)]
fn norm(values: &[f32]) -> f32 {
    let (mut sums, (chunks, rest)) = ([0.0; 32], values.as_chunks::<32>());
    for chunk in chunks {
        sums.iter_mut().zip(chunk).for_each(|(sum, value)| *sum += value * value);
    }
    (sums.iter().sum::<f32>() + rest.iter().map(|value| value * value).sum::<f32>()).sqrt() + 1e-15
}

impl Whitening {
    pub fn new(rows: usize, columns: usize) -> Self {
        let square = vec![0.0; rows.min(columns).pow(2)];
        Self { rows, columns, gram: square.clone(), whitener: square, update: vec![0.0; rows * columns] }
    }

    /// Takes step `number`, counted from one. `slopes` is used up.
    pub fn step(
        &mut self,
        number: usize,
        (rate, decay): (f32, f32),
        weights: &mut [f32],
        slopes: &mut [f32],
        means: &mut [f32],
    ) {
        simd! {
            for (mean, slope) in means.iter_mut().zip(slopes.iter_mut()) {
                // The tiny term keeps an idle weight's mean from becoming denormal, which is slow.
                *mean = MOMENTUM * *mean + (1.0 - MOMENTUM) * *slope + 1e-30;
                *slope = MOMENTUM * *mean + (1.0 - MOMENTUM) * *slope;
            }
        }
        let refresh = number.is_power_of_two() || number.is_multiple_of(REFRESH_EVERY);
        if refresh || number.is_multiple_of(SAMPLE_EVERY) {
            self.sample(slopes, if number == 1 { 0.0 } else { GRAM_MEMORY });
        }
        if refresh {
            self.refresh();
        }
        let side = self.side();
        let (slopes, whitener) =
            (Matrix::new(slopes, self.rows, self.columns), Matrix::new(&self.whitener, side, side));
        let (left, right) = if self.rows == side { (whitener, slopes) } else { (slopes, whitener) };
        multiply(&mut self.update, self.columns, left, right, Write::Replace);
        simd! {
            let pace = rate * PACE * (weights.len() as f32).sqrt() / norm(&self.update);
            for (weight, update) in weights.iter_mut().zip(&self.update) {
                *weight = *weight * (1.0 - decay) - pace * update;
            }
        }
    }

    fn side(&self) -> usize {
        self.rows.min(self.columns)
    }

    fn sample(&mut self, slopes: &[f32], memory: f32) {
        let (matrix, side) = (Matrix::new(slopes, self.rows, self.columns), self.side());
        let short = if self.rows == side { matrix } else { matrix.transposed() };
        let gram = short.times(short.transposed());
        let share = (1.0 - memory) / simd!(norm(slopes)).powi(2);
        self.gram.iter_mut().zip(gram).for_each(|(old, new)| *old = memory * *old + share * new);
    }

    /// Makes the whitener a rough inverse square root of the Gram matrix.
    fn refresh(&mut self) {
        let (side, [constant, linear, quadratic]) = (self.side(), POLYNOMIAL);
        let times = |left: &[f32], right: &[f32]| Matrix::new(left, side, side).times(Matrix::new(right, side, side));
        let scale = norm(&self.gram).recip();
        let mut gram: Vec<f32> = self.gram.iter().map(|value| value * scale).collect();
        for iteration in 1..=ITERATIONS {
            let mut factor = times(&gram, &gram);
            factor.iter_mut().zip(&gram).for_each(|(square, gram)| *square = linear * gram + quadratic * *square);
            factor.iter_mut().step_by(side + 1).for_each(|diagonal| *diagonal += constant);
            if iteration < ITERATIONS {
                gram = times(&times(&factor, &gram), &factor);
            }
            self.whitener = if iteration == 1 { factor } else { times(&self.whitener, &factor) };
        }
    }
}
