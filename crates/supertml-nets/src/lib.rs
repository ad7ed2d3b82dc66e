//! CNN backbones as layer graphs, run on Burn.
//!
//! - [`Backbone`]: the registry. Each family's builder describes its networks once, as a [`Graph`].
//! - [`Weights`]: a graph's parameters, from a publisher's file, a saved model or a seed.
//! - [`Trainer`] and [`Predictor`] walk the graph on an [`Engine`]: our CPU kernels, or Burn's plain operations.
//!
//! No Burn type appears in this crate's interface. Pictures go in as bytes, channels last, and outputs come back as
//! slices.

mod backbones;
mod engine;
mod error;
mod export;
mod graph;
mod head;
mod hub;
mod predictor;
mod tensor_file;
mod trainer;
mod walk;
mod weights;

pub use backbones::{Architecture, BACKBONES, Backbone, Source};
pub use engine::Engine;
pub use error::{Error, Result};
pub use graph::{Graph, Parameter};
pub use predictor::Predictor;
pub use trainer::{Moments, Trainer};
pub use weights::Weights;
