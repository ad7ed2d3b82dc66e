//! The network of an `ef` or `vf` model, and the pictures that it reads.

use std::sync::OnceLock;

use supertml_nets::{Architecture, Engine, Graph, Predictor, Weights};
use supertml_picture::Design;
use supertml_table::Frame;

pub(crate) struct Cnn {
    pub design: Design,
    pub architecture: Architecture,
    pub graph: Graph,
    /// One or more networks, whose outputs are averaged.
    pub members: Vec<Weights>,
    pub engine: Engine,
    /// Made on first use, as `inspect` and `render` do not need it.
    pub predictors: OnceLock<Vec<Predictor>>,
}

impl Cnn {
    pub fn outputs(&self, frame: &Frame) -> Vec<f32> {
        let predictors = self.predictors.get_or_init(|| {
            self.members.iter().map(|weights| Predictor::new(&self.graph, weights, &self.engine)).collect()
        });
        let rows: Vec<u32> = (0..frame.rows as u32).collect();
        let mut means = vec![0.0; frame.rows * self.graph.outputs()];
        for predictor in predictors {
            let outputs = batches(predictor, &self.design, frame, &rows).flatten();
            means.iter_mut().zip(outputs).for_each(|(mean, output)| *mean += output / predictors.len() as f32);
        }
        means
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
