//! Everything about a table's pictures that is fixed at fit time, and the painter that follows it.

use std::str::FromStr;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use supertml_table::{FeatureKind, Frame};

use crate::error::{Error, Result, remedy};
use crate::layout::{LEGIBLE_PITCH, Layout, Shape};
use crate::pen::Pen;
use crate::picture::{Picture, Rect};
use crate::style::Style;
use crate::typical::{TypicalRow, typical_rows};
use crate::{LARGEST_SIDE, SMALLEST_SIDE};

/// The side of a picture. Parses from a number of pixels or "auto".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Size {
    /// From [`SMALLEST_SIDE`] to [`LARGEST_SIDE`].
    Pixels(usize),
    /// The smallest multiple of 16, from 32 up, at which every column can be read.
    Auto,
}

impl Size {
    fn checked(self) -> Result<Self> {
        match self {
            Self::Pixels(side) if !(SMALLEST_SIDE..=LARGEST_SIDE).contains(&side) => Err(Error::Size(side.to_string())),
            size => Ok(size),
        }
    }
}

impl FromStr for Size {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        if text.eq_ignore_ascii_case("auto") {
            return Ok(Self::Auto);
        }
        Self::Pixels(text.parse().map_err(|_| Error::Size(format!("{text:?}")))?).checked()
    }
}

/// The choices behind a [`Design`].
#[derive(Clone, Copy, Debug)]
pub struct DesignOptions<'a> {
    pub size: Size,
    /// Whether each number has a gauge below its digits.
    pub gauges: bool,
    /// One number per feature gives SuperTML_VF; none gives SuperTML_EF.
    pub importance: Option<&'a [f64]>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Legibility {
    Legible,
    /// `works` is a size at which the text can be read, if there is one.
    TooSmall {
        works: Option<usize>,
    },
}

/// The size of the pictures, and each column's cell, font, number format, gauge and spellings.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Design {
    side: usize,
    legibility: Legibility,
    cells: Vec<Rect>,
    styles: Vec<Style>,
    /// Made-up rows that explanations start from. Models that were saved without them have none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    typical: Vec<TypicalRow>,
}

impl Design {
    /// Designs pictures for the training rows in `frame`.
    pub fn learn(frame: &Frame, options: &DesignOptions) -> Result<Design> {
        let columns = frame.columns.len();
        if columns == 0 {
            return Err(Error::NoColumns);
        }
        let size = options.size.checked()?;
        options.importance.map_or(Ok(()), |importance| check_importance(importance, columns))?;

        let mut styles: Vec<Style> = frame.columns.par_iter().map(|v| Style::learn(v, options.gauges)).collect();
        let shapes: Vec<Shape> = styles.iter().map(Style::shape).collect();
        let layout = Layout { shapes: &shapes, importance: options.importance };
        let side = match size {
            Size::Pixels(side) => side,
            Size::Auto => layout.legible_above(SMALLEST_SIDE).unwrap_or(LARGEST_SIDE),
        };
        let works = || layout.legible_above(side);
        let cells = layout.cells(side).ok_or_else(|| {
            let roomy = (columns <= LARGEST_SIDE * LARGEST_SIDE).then_some(LARGEST_SIDE);
            Error::TooManyColumns { columns, side, works: works().or(roomy) }
        })?;

        // With equal cells, every number has the font that suits the longest, unless that is too small to read.
        let lines = shapes.iter().filter(|shape| matches!(shape, Shape::Line { .. }) && options.importance.is_none());
        let largest_pitch = lines.map(|shape| shape.pitch_in(cells[0])).min().unwrap_or(usize::MAX).max(LEGIBLE_PITCH);
        for (feature, (style, &cell)) in styles.iter_mut().zip(&cells).enumerate() {
            let crowded = |categories| Error::TooManyCategories { feature, categories, side, works: works() };
            style.fit(cell, largest_pitch).map_err(crowded)?;
        }
        let legibility =
            if layout.is_legible(side) { Legibility::Legible } else { Legibility::TooSmall { works: works() } };
        Ok(Design { side, legibility, cells, styles, typical: typical_rows(frame) })
    }

    /// The width and height of the pictures, in pixels.
    pub fn side(&self) -> usize {
        self.side
    }

    /// 3 if any column has a gauge, else 1.
    pub fn channels(&self) -> usize {
        if self.styles.iter().any(|style| matches!(style, Style::Number { gauge: Some(_), .. })) { 3 } else { 1 }
    }

    /// Each feature's cell, in the frame's order.
    pub fn cells(&self) -> &[Rect] {
        &self.cells
    }

    /// A sentence for the user, if some text is too small to read.
    pub fn legibility_notice(&self) -> Option<String> {
        let Legibility::TooSmall { works } = self.legibility else { return None };
        Some(format!("at {} pixels, some of the text is too small to read; {}", self.side, remedy(works)))
    }

    /// Checks that a deserialised design can draw features of these kinds.
    pub fn check(&self, kinds: &[FeatureKind]) -> Result<()> {
        let require = |holds: bool, fault| if holds { Ok(()) } else { Err(Error::Damaged(fault)) };
        require(Size::Pixels(self.side).checked().is_ok(), "its size is out of range")?;
        require(
            self.cells.len() == kinds.len() && self.styles.len() == kinds.len(),
            "it has not one cell per feature",
        )?;
        let within = |start: usize, length: usize| length > 0 && start.saturating_add(length) <= self.side;
        let inside = |cell: &Rect| within(cell.x, cell.width) && within(cell.y, cell.height);
        require(self.cells.iter().all(inside), "a cell leaves the picture")?;
        let mut columns = self.styles.iter().zip(kinds).zip(&self.cells);
        require(columns.all(|((style, kind), &cell)| style.suits(kind, cell)), "a cell does not suit its feature")
    }

    /// A painter for one thread. It gets faster as it keeps the glyphs that it has drawn.
    pub fn painter(&self) -> Painter<'_> {
        Painter { design: self, pen: Pen::new() }
    }

    /// Pictures of a few made-up rows of typical values, or else one blank picture.
    pub fn backgrounds(&self) -> Vec<Picture> {
        if self.typical.is_empty() {
            return vec![Picture::black(self.side, self.channels())];
        }
        let mut painter = self.painter();
        self.typical.iter().map(|row| painter.draw(&row.frame(&self.styles), 0)).collect()
    }

    /// The pixels of `rows`, one picture after another.
    pub fn draw_rows(&self, frame: &Frame, rows: &[u32]) -> Vec<u8> {
        // A painter must rasterise each glyph that it meets, so each thread gets just one.
        let share = rows.len().div_ceil(rayon::current_num_threads()).max(1);
        let pictures = rows.par_chunks(share).flat_map_iter(|rows| {
            let mut painter = self.painter();
            rows.iter().map(move |&row| painter.draw(frame, row as usize).pixels)
        });
        pictures.collect::<Vec<_>>().concat()
    }
}

fn check_importance(importance: &[f64], columns: usize) -> Result<()> {
    if importance.len() != columns {
        return Err(Error::ImportanceCount { given: importance.len(), columns });
    }
    let bad = importance.iter().position(|value| !(0.0..=f64::MAX).contains(value));
    bad.map_or(Ok(()), |feature| Err(Error::Importance { feature, value: importance[feature] }))
}

/// Draws rows to a [`Design`].
pub struct Painter<'a> {
    design: &'a Design,
    pen: Pen,
}

impl Painter<'_> {
    /// The picture of one row. The frame has the same features as the one that the design was learned from.
    pub fn draw(&mut self, frame: &Frame, row: usize) -> Picture {
        let design = self.design;
        let mut picture = Picture::black(design.side, design.channels());
        for ((style, &cell), values) in design.styles.iter().zip(&design.cells).zip(&frame.columns) {
            style.draw(&mut self.pen, &mut picture, cell, values, row);
        }
        picture
    }
}
