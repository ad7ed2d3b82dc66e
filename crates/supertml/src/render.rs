//! Rows as PNG files, in a folder per class.

use std::path::Path;

use supertml_cells::Codebook;
use supertml_picture::{Design, ImageFolder, Pen};
use supertml_table::{Labels, MISSING, Rows, Targets, Wanted};
use supertml_trees::Columns;

use crate::error::require;
use crate::evaluate::take_truth;
use crate::fit::design;
use crate::model::Network;
use crate::{Data, Method, Model, Result, Schema, Settings};

#[derive(Debug)]
pub struct Rendered {
    pub pictures: usize,
    pub notices: Vec<String>,
}

enum Artist<'a> {
    Whole(&'a Design),
    Marks(&'a Codebook),
}

impl Artist<'_> {
    fn add(&self, folder: &mut ImageFolder, schema: &Schema, rows: &Rows) -> Result<()> {
        let classes = schema.target().and_then(|target| target.classes.as_deref());
        let labels: Option<Vec<Option<String>>> = rows.targets.as_ref().map(|targets| match targets {
            Targets::Classes { codes, unknown } => {
                let names: Vec<&String> = classes.into_iter().flatten().chain(unknown).collect();
                codes.iter().map(|&code| (code != MISSING).then(|| names[code as usize].clone())).collect()
            }
            Targets::Numbers(values) => {
                values.iter().map(|value| (!value.is_nan()).then(|| value.to_string())).collect()
            }
        });
        let labels: Option<Vec<Option<&str>>> =
            labels.as_ref().map(|labels| labels.iter().map(Option::as_deref).collect());
        let (labels, frame) = (labels.as_deref(), &rows.frame);
        let by_class = classes.is_some() && labels.is_some();
        Ok(match *self {
            Self::Whole(design) => folder.add(&rows.positions, labels, by_class, || {
                let mut painter = design.painter();
                move |row| painter.draw(frame, row)
            }),
            Self::Marks(codebook) => folder.add(&rows.positions, labels, by_class, || {
                let mut pen = Pen::new();
                move |row| codebook.picture(&mut pen, frame, row)
            }),
        }?)
    }
}

/// Draws the pictures that a fit with these settings would read, without fitting anything. Only the step
/// gauges of `cells` are missing, as they come from the fit.
pub fn render(data: &Data, settings: &Settings, folder: impl AsRef<Path>) -> Result<Rendered> {
    settings.check()?;
    let can_weigh = settings.target.is_some() || settings.importance.is_some();
    require!(
        settings.method != Method::Vf || can_weigh,
        "--method vf needs --target or --importance to size its cells"
    );
    let (schema, mut rows, mut notices) = Schema::learn(data, &settings.roles())?;
    let (codebook, whole);
    let artist = if settings.method == Method::Cells {
        codebook = Codebook::learn(&rows.frame, settings.marks);
        Artist::Marks(&codebook)
    } else {
        let targets = rows.targets.clone();
        let truth = schema.target().map(|target| take_truth(&mut rows, target.classes.as_deref()));
        rows.targets = targets;
        let gains = || {
            let (truth, all) = (truth.expect("checked above"), Vec::from_iter(0..rows.frame.rows as u32));
            Columns::of(&rows.frame).importance(&truth, rows.weights.as_deref(), &all, settings.seed)
        };
        whole = design(settings, &schema, &rows.frame, gains, |notice| notices.push(notice))?;
        Artist::Whole(&whole)
    };
    let mut folder = ImageFolder::create(folder)?;
    artist.add(&mut folder, &schema, &rows)?;
    Ok(Rendered { pictures: folder.finish()?, notices })
}

impl Model {
    /// Draws the pictures that this model reads.
    pub fn render(&self, data: &Data, folder: impl AsRef<Path>) -> Result<Rendered> {
        let artist = match &self.network {
            Network::Cells(cells) => Artist::Marks(cells.codebook()),
            Network::Ef(cnn) | Network::Vf(cnn) => Artist::Whole(&cnn.design),
        };
        let mut batches = self.schema.read(data, &Wanted { labels: Labels::IfPresent, ..Wanted::default() })?;
        let mut folder = ImageFolder::create(folder)?;
        for rows in &mut batches {
            artist.add(&mut folder, &self.schema, &rows?)?;
        }
        Ok(Rendered { pictures: folder.finish()?, notices: batches.notices() })
    }
}
