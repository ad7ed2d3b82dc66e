//! Functions of one value, with their slopes.

use rayon::prelude::*;

use crate::simd::at_least;
use crate::timer::{Kind, Span};
use crate::{Buffer, simd};

/// Values that a thread takes at once.
pub(crate) const PIECE: usize = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activation {
    Relu,
    Sigmoid,
    /// A straight line from 0 at -3 to 1 at 3.
    HardSigmoid,
    /// A value times its hard sigmoid.
    HardSwish,
}

#[inline(always)]
fn ramp(x: f32) -> f32 {
    (x * (1.0 / 6.0) + 0.5).clamp(0.0, 1.0)
}

fn sigmoid(x: f32) -> f32 {
    (1.0 + (-x).exp()).recip()
}

/// Replaces each value by a function of it and its input.
fn update(values: &mut [f32], x: &[f32], function: impl Fn(f32, f32) -> f32 + Sync) {
    values.par_chunks_mut(PIECE).zip(x.par_chunks(PIECE)).for_each(|(values, x)| {
        let _span = Span::new(Kind::Elementwise);
        simd! {
            for (value, &x) in values.iter_mut().zip(x) {
                *value = function(*value, x);
            }
        }
    });
}

impl Activation {
    pub fn forward(self, x: &[f32]) -> Buffer {
        let mut y = Buffer::stale(x.len());
        match self {
            Self::Relu => update(&mut y, x, |_, x| at_least(x, 0.0)),
            Self::Sigmoid => update(&mut y, x, |_, x| sigmoid(x)),
            Self::HardSigmoid => update(&mut y, x, |_, x| ramp(x)),
            Self::HardSwish => update(&mut y, x, |_, x| x * ramp(x)),
        }
        y
    }

    /// Turns the output's gradient into the input's. For ReLU the output serves as `x` too.
    pub fn backward(self, x: &[f32], dy: &mut [f32]) {
        match self {
            Self::Relu => update(dy, x, |dy, x| if x > 0.0 { dy } else { 0.0 }),
            Self::Sigmoid => update(dy, x, |dy, x| dy * sigmoid(x) * sigmoid(-x)),
            Self::HardSigmoid => update(dy, x, |dy, x| if x.abs() < 3.0 { dy * (1.0 / 6.0) } else { 0.0 }),
            Self::HardSwish => {
                update(dy, x, |dy, x| dy * (ramp(x) + if x.abs() < 3.0 { x * (1.0 / 6.0) } else { 0.0 }));
            }
        }
    }
}
