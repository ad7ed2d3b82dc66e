//! The `cells` method: a frozen CNN reads each distinct mark once, and small heads learn from what it saw.
//!
//! 1. A [`Codebook`] gives each cell's value a numbered mark, without looking at labels.
//! 2. A [`Trunk`] reads each mark's picture, and principal components shorten that to the mark's *look*.
//! 3. One member per fold learns to embed each column's looks, and to predict from the embeddings.
//! 4. The embeddings become look-up tables, so [`Cells`] predicts with neither font nor CNN.

mod codebook;
mod embedding;
mod emphasis;
mod ensemble;
mod explain;
mod export;
mod head;
mod looks;
mod marked;
mod material;
mod member;
mod model;
mod principal;
mod recipe;
mod sheet;
mod steps;
mod training;
mod trunk;
mod whitening;

pub use codebook::{Codebook, MarkKinds};
pub use ensemble::{Finished, GoOn, Round};
pub use export::Source;
pub use model::{Blueprint, Cells};
pub use recipe::members;
pub use training::{Job, Scouted, Trained, join, retrace, scout, train};
pub use trunk::{TILE, Trunk};
