//! Hides some of a row's columns, in the way that suits the method, and shares out what that changes.

use std::ops::Range;

use fastrand::Rng;
use supertml_picture::Picture;
use supertml_table::Frame;

use super::shapley::Plan;
use crate::cnn::Cnn;
use crate::meter::Meter;
use crate::model::Network;
use crate::{Model, Predictions, Result, Schema};

/// `cells` tries every coalition of this many columns, and `ef` and `vf` of this many.
const EXACT_FOR_CELLS: usize = 8;
const EXACT_FOR_PICTURES: usize = 4;
/// Of more columns, `cells` tries about this many coalitions, but never fewer than two pairs of orders give.
const COALITIONS: usize = 256;
/// Coalitions that `cells` tries between looks at the monitor.
const TURN: usize = 1 << 16;

/// A column of the table that the model takes.
pub(crate) struct Column<'a> {
    pub name: &'a str,
    /// One feature, or a date's parts.
    pub features: Range<usize>,
}

fn columns(schema: &Schema) -> Vec<Column<'_>> {
    let mut end = 0;
    let columns = schema.features_by_column().map(|features| {
        end += features.len();
        Column { name: &features[0].column, features: end - features.len()..end }
    });
    columns.collect()
}

/// One row's score, taken apart.
pub(crate) struct Parts {
    pub base: f64,
    /// One per column.
    pub contributions: Vec<f64>,
}

enum Hiding<'a> {
    /// A hidden column takes its average look.
    Marks(&'a supertml_cells::Cells),
    /// A hidden column's cells are those of a background. Each background has a plan of its own.
    Pixels { cnn: &'a Cnn, backgrounds: Vec<Picture> },
}

pub(crate) struct Explainer<'a> {
    model: &'a Model,
    pub columns: Vec<Column<'a>>,
    /// The columns that the network reads, in rising order. No other can have any effect.
    pub players: Vec<usize>,
    plans: Vec<Plan>,
    hiding: Hiding<'a>,
}

impl<'a> Explainer<'a> {
    pub fn new(model: &'a Model) -> Self {
        let (columns, mut rng) = (columns(&model.schema), Rng::with_seed(0));
        let mut players: Vec<usize> = (0..columns.len()).collect();
        let mut plan = |players: usize, exact_up_to: usize, pairs: usize| {
            if players <= exact_up_to { Plan::exact(players) } else { Plan::sampled(players, pairs, &mut rng) }
        };
        let (plans, hiding) = match &model.network {
            Network::Cells(cells) => {
                players.retain(|&column| columns[column].features.clone().any(|feature| cells.reads(feature)));
                let pairs = (COALITIONS / (2 * players.len())).max(2);
                (vec![plan(players.len(), EXACT_FOR_CELLS, pairs)], Hiding::Marks(cells))
            }
            Network::Ef(cnn) | Network::Vf(cnn) => {
                let backgrounds = cnn.design.backgrounds();
                let plans = backgrounds.iter().map(|_| plan(players.len(), EXACT_FOR_PICTURES, 1)).collect();
                (plans, Hiding::Pixels { cnn, backgrounds })
            }
        };
        Self { model, columns, players, plans, hiding }
    }

    /// The predictions that one row's explanation takes.
    pub fn cost(&self) -> usize {
        self.plans.iter().map(|plan| plan.coalitions.len()).sum()
    }

    /// Explains one score of each row: that of its class in `classes`, or its only one if that is empty.
    pub fn explain(
        &self,
        frame: &Frame,
        predictions: &Predictions,
        classes: &[u32],
        meter: &mut Meter,
    ) -> Result<Vec<Parts>> {
        // From the network's outputs for each coalition of each plan.
        let (model, plans, players, columns) = (self.model, &self.plans, &self.players, self.columns.len());
        let parts = |row: usize, outputs: &[f32]| {
            let class = classes.get(row).map_or(0, |&class| class as usize);
            let scores = model.facts.readout.scores(outputs, model.width());
            let worths: Vec<f64> = (0..scores.rows()).map(|coalition| scores.row(coalition)[class]).collect();
            let mut parts = Parts { base: 0.0, contributions: vec![0.0; columns] };
            for (plan, worths) in plans.iter().zip(worths.chunks_exact(worths.len() / plans.len())) {
                parts.base += worths[0] / plans.len() as f64;
                for (&column, share) in players.iter().zip(plan.shares(worths, predictions.scores.row(row)[class])) {
                    parts.contributions[column] += share / plans.len() as f64;
                }
            }
            parts
        };
        let mut explained = Vec::with_capacity(frame.rows);
        match &self.hiding {
            Hiding::Marks(cells) => {
                let player_of = self.player_of_each_feature();
                let shows = |mask: usize, feature: usize| plans[0].coalitions[mask].has(player_of[feature]);
                let masked = cells.masked(self.cost(), shows);
                let turn = (TURN / self.cost()).max(8 * rayon::current_num_threads());
                for start in (0..frame.rows).step_by(turn) {
                    let rows = start..frame.rows.min(start + turn);
                    explained.extend(masked.map(frame, rows.clone(), parts));
                    meter.advance(rows.len() * self.cost())?;
                }
            }
            Hiding::Pixels { cnn, backgrounds } => {
                let mut painter = cnn.design.painter();
                for row in 0..frame.rows {
                    let picture = painter.draw(frame, row);
                    explained.push(parts(row, &self.collages(cnn, backgrounds, &picture, meter)?));
                }
            }
        }
        Ok(explained)
    }

    /// Zero for a feature that the network does not read.
    fn player_of_each_feature(&self) -> Vec<usize> {
        let mut player_of = vec![0; self.model.schema.features().len()];
        for (player, &column) in self.players.iter().enumerate() {
            player_of[self.columns[column].features.clone()].fill(player);
        }
        player_of
    }

    /// The CNN's outputs for each coalition's cells of `picture`, pasted over its plan's background.
    fn collages(&self, cnn: &Cnn, backgrounds: &[Picture], picture: &Picture, meter: &mut Meter) -> Result<Vec<f32>> {
        let (player_of, mut means) = (self.player_of_each_feature(), Vec::new());
        let plans = self.plans.iter().zip(backgrounds);
        let wanted = plans.flat_map(|(plan, background)| plan.coalitions.iter().map(move |shown| (shown, background)));
        for batch in wanted.collect::<Vec<_>>().chunks(cnn.batch_size()) {
            let mut pixels = Vec::new();
            for &(shown, background) in batch {
                let mut collage = background.clone();
                let cells = cnn.design.cells().iter().zip(&player_of).filter(|&(_, &player)| shown.has(player));
                cells.for_each(|(&cell, _)| collage.copy_from(picture, cell));
                pixels.extend(collage.pixels);
            }
            means.extend(cnn.read(&pixels));
            meter.advance(batch.len())?;
        }
        Ok(means)
    }
}
