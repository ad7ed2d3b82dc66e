//! One step of AdamW (Loshchilov and Hutter, 2019), in one pass over memory.

use crate::simd;
use crate::timer::{Kind, Span};

/// The constants of one step.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub betas: [f32; 2],
    /// What decay leaves of a weight.
    pub keep: f32,
    /// The rate and epsilon, with the corrections for the moments' start from zero folded in.
    pub rate: f32,
    pub epsilon: f32,
}

impl Step {
    /// `number` counts steps from one.
    pub fn new(number: usize, rate: f32, decay: f32, betas: [f32; 2]) -> Self {
        let [first, second] = betas.map(|beta| 1.0 - beta.powf(number as f32));
        Self { betas, keep: 1.0 - rate * decay, rate: rate * second.sqrt() / first, epsilon: 1e-8 * second.sqrt() }
    }

    pub fn apply(self, weights: &mut [f32], gradients: &[f32], means: &mut [f32], squares: &mut [f32]) {
        let _span = Span::new(Kind::Optimiser);
        simd!(self.update(weights, gradients, means, squares));
    }

    #[inline(always)]
    fn update(self, weights: &mut [f32], gradients: &[f32], means: &mut [f32], squares: &mut [f32]) {
        let [first, second] = self.betas;
        for (((weight, gradient), mean), square) in weights.iter_mut().zip(gradients).zip(means).zip(squares) {
            // The tiny terms keep an idle weight's moments from decaying into denormal numbers, which are slow.
            *mean = first * *mean + (1.0 - first) * gradient + 1e-30;
            *square = second * *square + (1.0 - second) * gradient * gradient + 1e-30;
            *weight = self.keep * *weight - self.rate * *mean / (square.sqrt() + self.epsilon);
        }
    }
}
