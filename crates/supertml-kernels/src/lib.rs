//! Fast CPU convolution and its neighbours, on slices of `f32`.
//!
//! Activations are channels-last (`[image, row, column, channel]`) and filters are
//! `[row, column, input channel, output channel]`. Work is cut into pieces by shape alone and spread over rayon's
//! current pool, so results do not depend on the number of threads. AVX2, AVX-512 and NEON are found at run time.
//!
//! - [`conv`]: convolution and its two gradients, by Winograd tiles, gathered patches or group by group.
//! - [`norm`]: batch normalisation fused with the residual sum and ReLU.
//! - [`pool`]: maximum and average pooling.
//! - [`Activation`] and [`join`]: what stands between the convolutions of a branching network.
//! - [`adam`]: the optimiser's step in one pass.
//! - [`timer`]: opt-in time by kind of operation.

mod activation;
pub mod adam;
mod buffer;
pub mod conv;
mod geometry;
pub mod join;
mod matrix;
pub mod norm;
pub mod pool;
mod simd;
pub mod timer;

pub use activation::Activation;
pub use buffer::{Buffer, prefer_huge_pages};
pub use geometry::{Dims, Geometry, Window};
pub use matrix::{Matrix, Write, multiply, transpose};
pub use simd::vectorised;
