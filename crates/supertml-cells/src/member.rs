//! One member of the ensemble as it trains.

use std::ops::Range;

use fastrand::Rng;
use supertml_kernels::adam::Step;
use supertml_kernels::{Buffer, simd};
use supertml_score::Objective;

use crate::embedding::{Embedding, WIDTH};
use crate::head::{Activations, Dropout, Head};
use crate::marked::Marked;
use crate::model::{Link, Outline, Tabled};
use crate::recipe::Recipe;
use crate::whitening::Whitening;

const BETAS: [f32; 2] = [0.95, 0.95];
/// The rates of projections and gates, as multiples of the recipe's.
const PROJECTION_PACE: f32 = 1.5;
const GATE_PACE: f32 = 3.0;

/// A value for each parameter, in groups that the optimiser treats differently.
#[derive(Clone)]
pub(crate) struct Parameters {
    projections: Buffer,
    gates: Buffer,
    weights: Buffer,
    biases: Buffer,
}

impl Parameters {
    fn groups(&self) -> [&[f32]; 4] {
        [&self.projections, &self.gates, &self.weights, &self.biases]
    }

    fn groups_mut(&mut self) -> [&mut [f32]; 4] {
        [&mut self.projections, &mut self.gates, &mut self.weights, &mut self.biases]
    }

    fn zeroed(&self) -> Self {
        let mut zeros = self.clone();
        zeros.groups_mut().into_iter().for_each(|group| group.fill(0.0));
        zeros
    }
}

pub(crate) struct Member<'a> {
    marked: &'a Marked,
    objective: &'a Objective<'a>,
    recipe: &'a Recipe,
    embedding: Embedding<'a>,
    head: Head,
    link: Link,
    parameters: Parameters,
    /// The running average of the parameters, which is what is checked and kept.
    average: Parameters,
    best: Parameters,
    slopes: Parameters,
    means: Parameters,
    squares: Parameters,
    room: Activations,
    dropout: Dropout,
    /// The rows that it trains on, in this epoch's order, and how many of them have been used.
    rows: Vec<u32>,
    used: usize,
    steps: usize,
    rng: Rng,
    /// One per hidden layer.
    whitenings: Vec<Whitening>,
}

impl<'a> Member<'a> {
    pub fn new(
        (marked, objective, recipe): (&'a Marked, &'a Objective<'a>, &'a Recipe),
        embedding: Embedding<'a>,
        link: Link,
        rows: Vec<u32>,
        mut rng: Rng,
    ) -> Self {
        let inputs = embedding.channels.len() * WIDTH;
        let head = Head { widths: [&[inputs], &recipe.hidden[..], &[objective.truth.outputs()]].concat() };
        let ((projections, gates), (weights, mut biases)) =
            (embedding.initial(recipe.detail, &mut rng), head.initial(&mut rng));
        if !objective.truth.is_regression() {
            // Starting from the classes' shares spares the first steps, and keeps rare classes rare.
            let shares = supertml_score::constant_prediction(&objective.truth.select(&rows), None);
            let floor = 0.5 / rows.len() as f64;
            biases
                .iter_mut()
                .rev()
                .zip(shares.iter().rev())
                .for_each(|(bias, share)| *bias = share.max(floor).ln() as f32);
        }
        let [projections, gates, weights, biases] =
            [projections, gates, weights, biases].map(|values| values[..].into());
        let parameters = Parameters { projections, gates, weights, biases };
        let mut member = Self {
            marked,
            objective,
            recipe,
            embedding,
            link,
            average: parameters.clone(),
            best: parameters.clone(),
            slopes: parameters.zeroed(),
            means: parameters.zeroed(),
            squares: parameters.zeroed(),
            parameters,
            room: head.activations(recipe.batch, true),
            dropout: Dropout::new(recipe.dropout, &head, rng.fork()),
            whitenings: head
                .layers()
                .take(recipe.hidden.len())
                .map(|layer| Whitening::new(layer.inputs, layer.outputs))
                .collect(),
            head,
            rows: Vec::new(),
            used: 0,
            steps: 0,
            rng,
        };
        member.train_on(rows);
        member
    }

    pub fn train_on(&mut self, rows: Vec<u32>) {
        self.embedding.trust(self.marked, &rows);
        (self.used, self.rows) = (rows.len(), rows);
    }

    /// One step on the next batch, at a share of the recipe's rate.
    pub fn step(&mut self, pace: f32) {
        let batch = self.recipe.batch.min(self.rows.len());
        if self.used + batch > self.rows.len() {
            self.rng.shuffle(&mut self.rows);
            self.used = 0;
        }
        self.used += batch;
        self.find_slopes(self.used - batch..self.used);
        self.steps += 1;
        self.descend(pace);

        // At first the average follows closely, so that it soon forgets the random start.
        let pull = self.recipe.memory.min(1.0 + self.steps as f32 / 3.0).recip();
        for (averages, values) in self.average.groups_mut().into_iter().zip(self.parameters.groups()) {
            simd! {
                for (average, value) in averages.iter_mut().zip(values) {
                    *average += pull * (value - *average);
                }
            }
        }
    }

    /// Whitened momentum for the hidden layers' weights, and AdamW for all else.
    fn descend(&mut self, pace: f32) {
        let (rate, decay) = (pace * self.recipe.rate, pace * self.recipe.decay);
        let mut whitened = 0;
        for (layer, whitening) in self.head.layers().zip(&mut self.whitenings) {
            whitened = layer.weights + layer.inputs * layer.outputs;
            let [weights, slopes, means] = [&mut self.parameters, &mut self.slopes, &mut self.means]
                .map(|all| &mut all.weights[layer.weights..whitened]);
            whitening.step(self.steps, (rate, decay), weights, slopes, means);
        }
        // Per group: where Adam's part starts, its rate and its decay.
        let settings = [
            (0, rate * PROJECTION_PACE, decay),
            (0, rate * GATE_PACE, pace * self.recipe.gate_decay),
            (whitened, rate, decay),
            (0, rate, 0.0),
        ];
        for (group, (start, rate, decay)) in settings.into_iter().enumerate() {
            let [values, slopes, means, squares] =
                [&mut self.parameters, &mut self.slopes, &mut self.means, &mut self.squares]
                    .map(|all| &mut all.groups_mut().into_iter().nth(group).expect("a group")[start..]);
            Step::new(self.steps, rate, decay / rate, BETAS).apply(values, slopes, means, squares);
        }
    }

    fn find_slopes(&mut self, batch: Range<usize>) {
        let (rows, Parameters { projections, gates, weights, biases }) = (&self.rows[batch], &self.parameters);
        let projections = projections.as_chunks().0;
        self.embedding.forward(projections, gates, (self.marked, rows), self.room.values[0].as_chunks_mut().0);
        let outputs = self.head.forward((weights, biases), &mut self.room, rows.len(), Some(&mut self.dropout));
        self.link.apply(outputs);
        self.objective.slope(outputs, rows);
        let slopes = &mut self.slopes;
        self.head.backward(weights, &mut self.room, rows.len(), (&mut slopes.weights, &mut slopes.biases));
        let inputs = self.room.values[0].as_chunks().0;
        let own = (slopes.projections.as_chunks_mut().0, &mut slopes.gates[..]);
        self.embedding.backward((projections, gates), (self.marked, rows), inputs, own);
    }

    pub fn remember(&mut self) {
        self.best = self.average.clone();
    }

    /// Goes back to what was last remembered.
    pub fn recall(&mut self) {
        (self.parameters, self.average) = (self.best.clone(), self.best.clone());
    }

    /// The running average, as look-up tables and a head.
    pub fn tabled(&self) -> Tabled {
        let Parameters { projections, gates, weights, biases } = &self.average;
        let columns = self.embedding.channels.iter().map(|channel| channel.column).collect();
        Tabled {
            outline: Outline { columns, head: self.head.clone(), link: self.link },
            tables: self.embedding.tables(projections.as_chunks().0, gates),
            weights: weights.clone(),
            biases: biases.clone(),
        }
    }
}

#[cfg(test)]
mod tests;
