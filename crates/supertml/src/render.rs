//! Rows as pictures: PNG files in a folder per class, or pixels in memory.

use std::borrow::Cow;
use std::path::Path;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use supertml_cells::Codebook;
use supertml_picture::ImageFolder;
use supertml_table::{Labels, MISSING, Rows, Targets, Wanted};
use supertml_trees::Columns;

use crate::artist::Artist;
use crate::error::require;
use crate::evaluate::take_truth;
use crate::fit::design;
use crate::meter::go_on;
use crate::{Data, Method, Model, Monitor, Result, Schema, Settings, archive};

#[derive(Debug)]
pub struct Rendered {
    pub pictures: usize,
    pub notices: Vec<String>,
}

#[derive(Debug)]
pub struct Drawn {
    /// Rows, height, width and channels.
    pub shape: [usize; 4],
    pub pixels: Vec<u8>,
    pub notices: Vec<String>,
}

/// How a table's rows are drawn, without a network.
#[derive(Serialize, Deserialize)]
pub struct Renderer<'a> {
    schema: Cow<'a, Schema>,
    artist: Artist<'a>,
}

/// Draws the pictures that a fit with these settings would read, without fitting anything. Only the step
/// gauges of `cells` are missing, as they come from the fit.
pub fn render(data: &Data, settings: &Settings, folder: impl AsRef<Path>) -> Result<Rendered> {
    let (renderer, rows, notices) = Renderer::learn_rows(data, settings)?;
    let mut folder = ImageFolder::create(folder)?;
    renderer.add(&mut folder, &rows)?;
    Ok(Rendered { pictures: folder.finish()?, notices })
}

impl Renderer<'_> {
    /// Learns to draw as [`render`] would. Also returns the notices.
    pub fn learn(data: &Data, settings: &Settings) -> Result<(Self, Vec<String>)> {
        Self::learn_rows(data, settings).map(|(renderer, _, notices)| (renderer, notices))
    }

    fn learn_rows(data: &Data, settings: &Settings) -> Result<(Self, Rows, Vec<String>)> {
        settings.check()?;
        let can_weigh = settings.target.is_some() || settings.importance.is_some();
        require!(
            settings.method != Method::Vf || can_weigh,
            "--method vf needs --target or --importance to size its cells"
        );
        let (schema, mut rows, mut notices) = Schema::learn(data, &settings.roles())?;
        let artist = if settings.method == Method::Cells {
            Artist::Marks(Cow::Owned(Codebook::learn(&rows.frame, settings.marks)))
        } else {
            let targets = rows.targets.clone();
            let truth = schema.target().map(|target| take_truth(&mut rows, target.classes.as_deref()));
            rows.targets = targets;
            let gains = || {
                let (truth, all) = (truth.expect("checked above"), Vec::from_iter(0..rows.frame.rows as u32));
                Columns::of(&rows.frame).importance(&truth, rows.weights.as_deref(), &all, settings.seed)
            };
            Artist::Whole(Cow::Owned(design(settings, &schema, &rows.frame, gains, |notice| notices.push(notice))?))
        };
        Ok((Self { schema: Cow::Owned(schema), artist }, rows, notices))
    }

    /// The pictures of all rows, in order.
    pub fn draw(&self, data: &Data, monitor: &dyn Monitor) -> Result<Drawn> {
        let ((side, channels, _), mut batches) = (self.artist.layout(), self.schema.read(data, &Wanted::default())?);
        let frames = batches.by_ref().map(|rows| Ok(rows?.frame)).collect::<Result<Vec<_>>>()?;
        let (rows, bytes) = (frames.iter().map(|frame| frame.rows).sum::<usize>(), side * side * channels);
        require!(
            Vec::<u8>::new().try_reserve_exact(rows * bytes).is_ok(),
            "{rows} pictures of {side} pixels do not fit in memory; draw fewer rows at a time"
        );
        let mut pixels = vec![0; rows * bytes];
        let mut rest = &mut pixels[..];
        for frame in &frames {
            let pictures = rest.split_off_mut(..frame.rows * bytes).expect("there is room for every frame");
            // A painter is slow until it has met each glyph, so it gets many rows.
            let share = frame.rows.div_ceil(2 * rayon::current_num_threads()).max(1);
            pictures.par_chunks_mut(bytes).enumerate().with_min_len(share).try_for_each_init(
                || self.artist.painter(frame),
                |painter, (row, picture)| go_on(monitor).map(|()| picture.copy_from_slice(&painter(row).pixels)),
            )?;
        }
        Ok(Drawn { shape: [rows, side, side, channels], pixels, notices: batches.notices() })
    }

    /// Bytes to pass to another process. Unlike a model's, their layout may change with any release.
    pub fn to_bytes(&self) -> Vec<u8> {
        archive::pack(self, &[])
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        archive::unpack(bytes, Path::new("the data"), "renderer", |renderer, _| Ok(renderer))
    }

    fn add(&self, folder: &mut ImageFolder, rows: &Rows) -> Result<()> {
        let classes = self.schema.target().and_then(|target| target.classes.as_deref());
        let labels = rows.targets.as_ref().map(|targets| labels(targets, classes));
        let labels: Option<Vec<Option<&str>>> =
            labels.as_ref().map(|labels| labels.iter().map(Option::as_deref).collect());
        let by_class = classes.is_some() && labels.is_some();
        Ok(folder.add(&rows.positions, labels.as_deref(), by_class, || self.artist.painter(&rows.frame))?)
    }
}

/// Each row's target as text.
pub(crate) fn labels(targets: &Targets, classes: Option<&[String]>) -> Vec<Option<String>> {
    match targets {
        Targets::Classes { codes, unknown } => {
            let names: Vec<&String> = classes.into_iter().flatten().chain(unknown).collect();
            codes.iter().map(|&code| (code != MISSING).then(|| names[code as usize].clone())).collect()
        }
        Targets::Numbers(values) => values.iter().map(|value| (!value.is_nan()).then(|| value.to_string())).collect(),
    }
}

impl Model {
    /// Draws the pictures that this model reads.
    pub fn renderer(&self) -> Renderer<'_> {
        Renderer { schema: Cow::Borrowed(&self.schema), artist: self.artist() }
    }

    /// Writes the pictures that this model reads.
    pub fn render(&self, data: &Data, folder: impl AsRef<Path>) -> Result<Rendered> {
        let mut batches = self.schema.read(data, &Wanted { labels: Labels::IfPresent, ..Wanted::default() })?;
        let (renderer, mut folder) = (self.renderer(), ImageFolder::create(folder)?);
        for rows in &mut batches {
            renderer.add(&mut folder, &rows?)?;
        }
        Ok(Rendered { pictures: folder.finish()?, notices: batches.notices() })
    }
}
