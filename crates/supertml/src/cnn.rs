//! The network of an `ef` or `vf` model, and the pictures that it reads.

use std::sync::OnceLock;

use supertml_nets::{Architecture, Engine, Graph, Predictor, Weights};
use supertml_picture::Design;
use supertml_table::Frame;

pub(crate) struct Cnn {
    pub design: Design,
    pub architecture: Architecture,
    pub graph: Graph,
    pub weights: Weights,
    pub engine: Engine,
    /// Made on first use, as `inspect` and `render` do not need it.
    pub predictor: OnceLock<Predictor>,
}

impl Cnn {
    pub fn outputs(&self, frame: &Frame) -> Vec<f32> {
        let predictor = self.predictor.get_or_init(|| Predictor::new(&self.graph, &self.weights, &self.engine));
        let rows: Vec<u32> = (0..frame.rows as u32).collect();
        batches(predictor, &self.design, frame, &rows).flatten().collect()
    }
}

/// The outputs for `rows`, a batch at a time.
pub(crate) fn batches(
    predictor: &Predictor,
    design: &Design,
    frame: &Frame,
    rows: &[u32],
) -> impl Iterator<Item = Vec<f32>> {
    rows.chunks(predictor.batch_size()).map(|rows| predictor.outputs(&design.draw_rows(frame, rows)))
}
