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
    fn predictors(&self) -> &[Predictor] {
        // Built outside the lock: a thread that waits in rayon may take on another call to this model.
        self.predictors.get().unwrap_or_else(|| {
            let predictors = self.predictors_of(&self.graph);
            self.predictors.get_or_init(|| predictors)
        })
    }

    fn predictors_of(&self, graph: &Graph) -> Vec<Predictor> {
        self.members.iter().map(|weights| Predictor::new(graph, weights, &self.engine)).collect()
    }

    /// How many pictures are worth reading at once.
    pub fn batch_size(&self) -> usize {
        self.graph.batch_size()
    }

    /// The members' mean outputs for pictures that lie one after another.
    pub fn read(&self, pixels: &[u8]) -> Vec<f32> {
        mean_outputs(&self.predictors().iter().map(|predictor| predictor.outputs(pixels)).collect::<Vec<_>>())
    }

    pub fn outputs(&self, frame: &Frame) -> Vec<f32> {
        let rows: Vec<u32> = (0..frame.rows as u32).collect();
        rows.chunks(self.batch_size()).flat_map(|rows| self.read(&self.design.draw_rows(frame, rows))).collect()
    }

    /// Gives, for each row of a small frame, what the members' last layers read.
    pub fn feature_reader(&self) -> impl Fn(&Frame) -> Vec<Vec<f32>> {
        let graph = self.graph.without_last_layer();
        let (predictors, width) = (self.predictors_of(&graph), graph.outputs());
        move |frame| {
            let pixels = self.design.draw_rows(frame, &Vec::from_iter(0..frame.rows as u32));
            let members: Vec<Vec<f32>> = predictors.iter().map(|predictor| predictor.outputs(&pixels)).collect();
            let of_row = |row: usize| members.iter().flat_map(|all| &all[row * width..][..width]).copied().collect();
            (0..frame.rows).map(of_row).collect()
        }
    }
}

/// The mean of several members' outputs for the same rows, as far as all have them.
pub(crate) fn mean_outputs(members: &[Vec<f32>]) -> Vec<f32> {
    let mean = |at: usize| members.iter().map(|outputs| outputs[at]).sum::<f32>() / members.len() as f32;
    (0..members.iter().map(Vec::len).min().unwrap_or(0)).map(mean).collect()
}
