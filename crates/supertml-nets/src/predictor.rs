//! A network with its batch norms folded into its filters.

use supertml_kernels::Buffer;

use crate::engine::{Engine, Frozen, values};
use crate::graph::{Node, PICTURE, Shift, Unit};
use crate::walk::{Stem, walk};
use crate::{Graph, Weights};

pub struct Predictor {
    graph: Graph,
    engine: Engine,
    /// Per layer; `None` for all but units.
    units: Vec<Option<Frozen>>,
}

impl Predictor {
    pub fn new(graph: &Graph, weights: &Weights, engine: &Engine) -> Self {
        let units =
            graph.layers.iter().map(|layer| Some(freeze(graph, weights, engine, layer.inputs[0], layer.unit()?)));
        Self { graph: graph.clone(), engine: engine.clone(), units: units.collect() }
    }

    /// The outputs for pictures that lie one after another in `pixels`.
    pub fn outputs(&self, pixels: &[u8]) -> Vec<f32> {
        values(walk(&self.graph, &self.engine, pixels, |index, _, x, residual| {
            self.units[index].as_ref().expect("every unit was frozen")(x, residual)
        }))
    }
}

impl Drop for Predictor {
    fn drop(&mut self) {
        self.units.clear();
        Buffer::release_pool();
    }
}

/// A unit's filter and bias once its batch norm is folded in.
pub(crate) fn fold(graph: &Graph, weights: &Weights, unit: &Unit) -> (Vec<f32>, Vec<f32>) {
    let mut filter = unit.filter.map_or_else(|| unit.fixed_filter(), |filter| weights.0[filter].clone());
    match unit.shift {
        Shift::None => (filter, vec![0.0; unit.conv.outputs]),
        Shift::Bias(bias) => (filter, weights.0[bias].clone()),
        Shift::Norm { scale, bias, mean, variance } => {
            let [scale, bias, mean, variance] = [scale, bias, mean, variance].map(|index| &weights.0[index]);
            let gains: Vec<f32> = scale.iter().zip(variance).map(|(s, v)| s / (v + graph.epsilon).sqrt()).collect();
            for row in filter.chunks_exact_mut(gains.len()) {
                row.iter_mut().zip(&gains).for_each(|(weight, gain)| *weight *= gain);
            }
            (filter, bias.iter().zip(mean).zip(&gains).map(|((bias, mean), gain)| bias - mean * gain).collect())
        }
    }
}

fn freeze(graph: &Graph, weights: &Weights, engine: &Engine, input: Node, unit: &Unit) -> Frozen {
    let (filter, bias) = fold(graph, weights, unit);
    let filter = engine.tensor(filter, unit.conv.filter_shape());
    let bias = engine.tensor(bias, [1, 1, 1, unit.conv.outputs]);
    if input != PICTURE {
        return engine.operations.freeze(unit.conv, graph.dims(input), filter, bias, unit.relu);
    }
    let Stem { conv, filter, black } = Stem::fold(graph, engine, unit.conv, filter);
    let frozen = engine.operations.freeze(conv, graph.picture(), filter, bias, unit.relu);
    Box::new(move |x, _| frozen(x, Some(black.clone())))
}
