//! Works out what a report says. `supertml-report` lays it out.

mod importance;
mod mistakes;
mod quality;
mod sample;

use std::path::Path;

use supertml_report::{Cell, Figure, Page};
use supertml_table::{Frame, write_atomically};

use self::sample::Sample;
use crate::error::require;
use crate::explain::Explainer;
use crate::meter::Meter;
use crate::model::Network;
use crate::wording::count;
use crate::{Data, Model, Monitor, Predictions, Result, refuse_overwrite};

/// A larger picture is shrunk to this side.
const LARGEST_PICTURE: usize = 672;

/// What the sections share.
struct Study<'a> {
    model: &'a Model,
    sample: &'a Sample,
    predictions: Predictions<'a>,
    explainer: Explainer<'a>,
}

impl Model {
    /// Writes one self-contained page on how well this model does on `data`, and why it goes wrong. With `train`, each
    /// mistake has its nearest training rows beside it. Returns the notices.
    pub fn report(
        &self,
        data: &Data,
        train: Option<&Data>,
        path: impl AsRef<Path>,
        monitor: &dyn Monitor,
    ) -> Result<Vec<String>> {
        refuse_overwrite(
            path.as_ref(),
            &Vec::from_iter([Some(data), train].into_iter().filter_map(|data| data?.path())),
        )?;
        let (most_rows, shuffled_rows) = self.report_effort();
        let sample = Sample::draw(self, data, most_rows, monitor)?;
        require!(
            sample.weights.iter().any(|&weight| weight > 0.0),
            "there is nothing to report, as every row weighs zero"
        );
        let train = train.map(|train| Sample::draw(self, train, 2 * most_rows, monitor)).transpose()?;

        let explainer = Explainer::new(self);
        let shuffled_rows = (shuffled_rows / explainer.players.len())
            .clamp(importance::FEWEST_ROWS, 4 * sample.frame.rows.max(importance::FEWEST_ROWS));
        let mut meter = Meter::new(monitor, Some("A smaller table, or none for --train, is faster.".into()));
        meter.plan(sample.frame.rows + train.as_ref().map_or(0, |train| train.frame.rows));
        meter.plan(shuffled_rows * explainer.players.len() + mistakes::SHOWN * explainer.cost());
        let predictions = self.decide(self.metered_scores(&sample.frame, &mut meter)?);
        let study = Study { model: self, sample: &sample, predictions, explainer };

        let (scores, confusion) = study.scores();
        let (importance, importance_caption) = study.importance(shuffled_rows, &mut meter)?;
        let (mistakes, mistakes_caption) = study.mistakes(train.as_ref(), &mut meter)?;
        let page = Page {
            target: self.target().column.clone(),
            summary: study.summary(data),
            notes: sample.notices.clone(),
            scores,
            confusion,
            charts: study.charts(),
            layout: study.figure(&sample.frame, 0, |_| 0.0),
            importance,
            importance_caption,
            mistakes,
            mistakes_caption,
        };
        write_atomically(path.as_ref(), |file| file.write_all(page.html().as_bytes()))?;
        Ok(page.notes)
    }

    /// The most rows to score, and the predictions to spend on importance.
    fn report_effort(&self) -> (usize, usize) {
        match &self.network {
            Network::Cells(_) => {
                ((400_000 / self.width()).clamp(2_000, 20_000), 2_400_000 / self.schema.features().len().clamp(16, 64))
            }
            Network::Ef(cnn) | Network::Vf(cnn) => (32 * cnn.batch_size(), 64 * cnn.batch_size()),
        }
    }
}

impl Study<'_> {
    fn summary(&self, data: &Data) -> String {
        let (model, Sample { seen, frame, .. }) = (self.model, self.sample);
        let network = match &model.network {
            Network::Cells(_) => String::new(),
            Network::Ef(cnn) | Network::Vf(cnn) => {
                format!(" ({} at {} px)", cnn.architecture.backbone, cnn.design.side())
            }
        };
        let sampled = if frame.rows < *seen { format!("a random {} of the ", frame.rows) } else { String::new() };
        let file = data.path().and_then(Path::file_name).map(|name| format!(" of {}", name.display()));
        format!(
            "Method {}{network}, trained on {} and {}. Scored on {sampled}{}{}.",
            model.method(),
            count(model.facts.training_rows, "row"),
            count(self.explainer.columns.len(), "column"),
            count(*seen, "row"),
            file.unwrap_or_default()
        )
    }

    fn png(&self, frame: &Frame, row: usize) -> Vec<u8> {
        self.model.artist().painter(frame)(row).shrunk_to(LARGEST_PICTURE).to_png()
    }

    /// `heat` is asked about each column.
    fn figure(&self, frame: &Frame, row: usize, heat: impl Fn(usize) -> f64) -> Figure {
        let (side, _, areas) = self.model.artist().layout();
        let features = self
            .explainer
            .columns
            .iter()
            .enumerate()
            .flat_map(|(at, column)| column.features.clone().map(move |feature| (at, feature)));
        let cells = features.map(|(column, feature)| {
            let area = areas[feature];
            Cell {
                area: [area.x, area.y, area.width, area.height].map(|pixels| pixels as f64 / side as f64),
                name: self.model.schema.features()[feature].name.clone(),
                heat: heat(column),
            }
        });
        Figure { png: self.png(frame, row), cells: cells.collect() }
    }
}

/// The largest size among some values, and never zero, so that it can scale them.
fn largest(values: impl Iterator<Item = f64>) -> f64 {
    values.fold(f64::MIN_POSITIVE, |largest, value| largest.max(value.abs()))
}
