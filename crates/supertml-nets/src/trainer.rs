//! Training steps: every layer learns, by AdamW.

use burn::tensor::activation;
use supertml_kernels::Buffer;
use supertml_kernels::adam::Step;

use crate::engine::{Engine, Tensor, values};
use crate::graph::{PICTURE, Role, Shift, Unit};
use crate::walk::{Stem, walk};
use crate::{Graph, Weights};

/// PyTorch's defaults.
const BETAS: [f32; 2] = [0.9, 0.999];
const NORM_MOMENTUM: f32 = 0.1;

/// What the optimiser remembers.
#[derive(Clone, Debug)]
pub struct Moments {
    pub steps: usize,
    pub means: Weights,
    pub squares: Weights,
}

pub struct Trainer {
    graph: Graph,
    engine: Engine,
    /// Per parameter: its values and their two moments.
    state: Vec<[Tensor; 3]>,
    /// Per parameter, the sum of its gradients since the last step.
    gradients: Vec<Option<Tensor>>,
    steps: usize,
}

impl Trainer {
    /// Starts from `weights`, with a fresh optimiser unless `moments` are given.
    pub fn new(graph: &Graph, weights: Weights, moments: Option<Moments>, engine: &Engine) -> Self {
        let zeros = || Weights(graph.parameters().iter().map(|parameter| vec![0.0; parameter.values()]).collect());
        let Moments { steps, means, squares } =
            moments.unwrap_or_else(|| Moments { steps: 0, means: zeros(), squares: zeros() });
        let state = graph.parameters().iter().zip(weights.0).zip(means.0).zip(squares.0);
        let state = state.map(|(((p, weight), mean), square)| [weight, mean, square].map(|x| engine.tensor(x, p.dims)));
        let gradients = vec![None; graph.parameters().len()];
        Self { graph: graph.clone(), engine: engine.clone(), state: state.collect(), gradients, steps }
    }

    /// Adds the gradients for pictures that lie one after another in `pixels` to those of the coming step. `slope`
    /// turns the network's outputs into the loss's gradient by them.
    pub fn learn(&mut self, pixels: &[u8], slope: impl FnOnce(&mut [f32])) {
        let leaves = self.graph.parameters().iter().zip(&self.state);
        let leaves: Vec<Tensor> = leaves
            .map(|(parameter, [weight, ..])| weight.clone().autodiff().set_require_grad(parameter.learned()))
            .collect();
        let mut pass = Pass { graph: &self.graph, engine: &self.engine, leaves: &leaves, state: &mut self.state };
        let outputs =
            walk(&self.graph, &self.engine, pixels, |index, unit, x, residual| pass.unit(index, unit, x, residual));
        let mut slopes = values(outputs.clone());
        slope(&mut slopes);
        let slopes = self.engine.tensor(slopes, outputs.dims());
        let mut gradients = (outputs * slopes).sum().backward();
        for (sum, leaf) in self.gradients.iter_mut().zip(&leaves) {
            *sum = sum.take().into_iter().chain(leaf.grad_remove(&mut gradients)).reduce(|sum, more| sum + more);
        }
    }

    /// Moves the weights against the gradients that [`Self::learn`] has gathered. Only filters decay.
    pub fn step(&mut self, rate: f32, decay: f32) {
        self.steps += 1;
        let gradients = self.gradients.iter_mut().map(Option::take);
        let state = std::mem::take(&mut self.state).into_iter().zip(gradients).zip(self.graph.parameters());
        self.state = state
            .map(|((state, gradient), parameter)| {
                let Some(gradient) = gradient else { return state };
                let decay = if parameter.role == Role::Filter { decay } else { 0.0 };
                self.engine.operations.adam(Step::new(self.steps, rate, decay, BETAS), state, gradient)
            })
            .collect();
    }

    pub fn weights(&self) -> Weights {
        self.copy(0)
    }

    pub fn moments(&self) -> Moments {
        Moments { steps: self.steps, means: self.copy(1), squares: self.copy(2) }
    }

    fn copy(&self, part: usize) -> Weights {
        Weights(self.state.iter().map(|state| values(state[part].clone())).collect())
    }
}

impl Drop for Trainer {
    fn drop(&mut self) {
        Buffer::release_pool();
    }
}

/// A forward pass that records gradients and moves the batch norms' running statistics.
struct Pass<'a> {
    graph: &'a Graph,
    engine: &'a Engine,
    leaves: &'a [Tensor],
    state: &'a mut [[Tensor; 3]],
}

impl Pass<'_> {
    fn unit(&mut self, index: usize, unit: &Unit, x: Tensor, residual: Option<Tensor>) -> Tensor {
        let (operations, leaf) = (self.engine.operations, |index: usize| self.leaves[index].clone());
        let fixed = || self.engine.tensor(unit.fixed_filter(), unit.conv.filter_shape());
        let filter = unit.filter.map_or_else(fixed, leaf);
        let y = if self.graph.layers[index].inputs[0] == PICTURE {
            let stem = Stem::fold(self.graph, self.engine, unit.conv, filter);
            operations.conv(stem.conv, x, stem.filter, Some(stem.black))
        } else {
            operations.conv(unit.conv, x, filter, None)
        };
        match unit.shift {
            Shift::None => y,
            Shift::Bias(bias) => {
                let y = residual.into_iter().fold(y + leaf(bias), |y, residual| y + residual);
                if unit.relu { activation::relu(y) } else { y }
            }
            Shift::Norm { scale, bias, mean, variance } => {
                let count = y.dims()[..3].iter().product::<usize>() as f32;
                let normed = operations.norm(y, [leaf(scale), leaf(bias)], self.graph.epsilon, residual, unit.relu);
                // One value per channel says nothing of the spread.
                if count > 1.0 {
                    self.follow(mean, normed.mean);
                    self.follow(variance, normed.variance * (count / (count - 1.0)));
                }
                normed.output
            }
        }
    }

    fn follow(&mut self, parameter: usize, batch: Tensor) {
        let running = &mut self.state[parameter][0];
        *running = running.clone() * (1.0 - NORM_MOMENTUM) + batch * NORM_MOMENTUM;
    }
}
