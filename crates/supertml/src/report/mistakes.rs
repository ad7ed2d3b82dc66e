//! The worst mistakes, each taken apart and set beside training pictures, as in the paper's Figure 5.

use rayon::prelude::*;
use supertml_report::{Bar, Mistake, Neighbour};
use supertml_score::Truth;
use supertml_table::Frame;

use super::{Sample, Study, largest};
use crate::Result;
use crate::explain::Parts;
use crate::meter::Meter;
use crate::model::Network;
use crate::wording::{count, number, number_beside, quote};

pub(super) const SHOWN: usize = 6;
const COLUMNS_SHOWN: usize = 6;
const NEIGHBOURS: usize = 3;
/// Rows whose features are held at once.
const PIECE: usize = 2048;

type FeatureReader<'a> = Box<dyn Fn(&Frame) -> Vec<Vec<f32>> + 'a>;

impl Study<'_> {
    /// Also returns a caption.
    pub(super) fn mistakes(&self, train: Option<&Sample>, meter: &mut Meter) -> Result<(Vec<Mistake>, String)> {
        let mut wrong = self.wrong_rows();
        if wrong.is_empty() {
            return Ok((Vec::new(), "It makes no mistake on these rows.".into()));
        }
        let mut caption = match self.model.classes() {
            Some(_) => format!(
                "The most confident of {}. Orange cells pushed towards the wrong class, and blue ones away.",
                count(wrong.len(), "mistake")
            ),
            None => "The largest errors. Orange cells raised the prediction, and blue ones lowered it.".into(),
        };
        caption += if train.is_some() {
            " Nearness is measured in what the network's last layer reads."
        } else {
            " Given the training table (--train), the report sets its nearest rows beside each."
        };
        wrong.truncate(SHOWN);
        let frame = self.sample.frame.select(&wrong);
        let predictions = self.model.decide(self.predictions.scores.select(&wrong));
        let parts = self.explainer.explain(&frame, &predictions, &predictions.classes, meter)?;
        let mut mistakes: Vec<Mistake> =
            wrong.iter().zip(parts).map(|(&row, parts)| self.mistake(row as usize, &parts)).collect();
        if let Some(train) = train {
            for (mistake, distances) in mistakes.iter_mut().zip(self.distances(&frame, &train.frame, meter)?) {
                // A row is no neighbour of itself, as it would be in a report on the training table.
                let is_itself = |row: usize| train.names[row].0 == mistake.row && distances[row] < 1e-6;
                let mut rows: Vec<usize> = (0..train.frame.rows).filter(|&row| !is_itself(row)).collect();
                rows.sort_by(|&a, &b| distances[a].total_cmp(&distances[b]));
                let neighbour = |row: usize| Neighbour {
                    row: train.names[row].0,
                    label: train.names[row].1.clone(),
                    png: self.png(&train.frame, row),
                };
                mistake.neighbours = rows.into_iter().take(NEIGHBOURS).map(neighbour).collect();
            }
        }
        Ok((mistakes, caption))
    }

    /// The worst first.
    fn wrong_rows(&self) -> Vec<u32> {
        let badness = |row: usize| match &self.sample.truth {
            Truth::Classes { codes, .. } => {
                let predicted = self.predictions.classes[row];
                f64::from(predicted != codes[row]) * self.predictions.scores.row(row)[predicted as usize]
            }
            Truth::Numbers(values) => (values[row] - self.predictions.scores.values[row]).abs(),
        };
        let mut rows: Vec<usize> =
            (0..self.sample.frame.rows).filter(|&row| self.sample.weights[row] > 0.0 && badness(row) > 0.0).collect();
        rows.sort_by(|&a, &b| badness(b).total_cmp(&badness(a)));
        rows.into_iter().map(|row| row as u32).collect()
    }

    fn mistake(&self, row: usize, Parts { base, contributions }: &Parts) -> Mistake {
        let (frame, (number_in_table, truth)) = (&self.sample.frame, self.sample.names[row].clone());
        let most = largest(contributions.iter().copied());
        let mut columns: Vec<usize> = (0..contributions.len()).collect();
        columns.sort_by(|&a, &b| contributions[b].abs().total_cmp(&contributions[a].abs()));
        let bars = columns.into_iter().take(COLUMNS_SHOWN).map(|at| {
            let (column, contribution) = (&self.explainer.columns[at], contributions[at]);
            let feature = column.features.start;
            Bar {
                name: column.name.into(),
                detail: self.model.schema.features()[feature]
                    .show(&frame.columns[feature], row)
                    .unwrap_or("(missing)".into()),
                value: format!("{}{}", if contribution > 0.0 { "+" } else { "" }, number_beside(contribution, most)),
                length: contribution / most,
            }
        });
        let (score, label) = (number(base + contributions.iter().sum::<f64>()), self.predictions.label(row));
        let what = label.map_or("the prediction".into(), |label| format!("the probability of {}", quote(label)));
        Mistake {
            row: number_in_table,
            truth,
            caption: format!("Together the columns move {what} from {} to {score}.", number(*base)),
            prediction: label.map_or(score, str::to_owned),
            figure: self.figure(frame, row, |column| contributions[column] / most),
            contributions: bars.collect(),
            neighbours: Vec::new(),
        }
    }

    /// For each row of `frame`, its squared distance to each row of `train` in the network's own features.
    fn distances(&self, frame: &Frame, train: &Frame, meter: &mut Meter) -> Result<Vec<Vec<f32>>> {
        let read: FeatureReader = match &self.model.network {
            Network::Cells(cells) => Box::new(|frame| cells.features(frame)),
            Network::Ef(cnn) | Network::Vf(cnn) => Box::new(cnn.feature_reader()),
        };
        let (own, mut distances) = (read(frame), vec![Vec::new(); frame.rows]);
        for rows in Vec::from_iter(0..train.rows as u32).chunks(PIECE) {
            self.model.in_pieces(&train.select(rows), meter, |piece| {
                let others = read(piece);
                distances.par_iter_mut().zip(&own).for_each(|(distances, own)| {
                    distances.extend(
                        others.iter().map(|other| own.iter().zip(other).map(|(a, b)| (a - b).powi(2)).sum::<f32>()),
                    );
                });
            })?;
        }
        Ok(distances)
    }
}
