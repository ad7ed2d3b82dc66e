//! How one column is drawn: what is learned from its values, the room that takes, and the drawing of a value.

use serde::{Deserialize, Serialize};
use supertml_table::{FeatureKind, MISSING, Values};

use crate::gauge::Gauge;
use crate::glyph::legible_side;
use crate::layout::Shape;
use crate::number::NumberFormat;
use crate::pen::{MOST_WORDS_ACROSS, Mark, Pen, letters};
use crate::picture::{Picture, Rect, grid_side};
use crate::spelling::{MOST_LETTERS, SMALLEST_LETTER, most_letters, shorten, spellings_at};

/// As many levels as a byte of brightness can show.
const GAUGE_LEVELS: usize = 256;
/// The side in which a word of up to nine letters can be read, with its gap.
const LEGIBLE_WORD: usize = 26;
/// The grid for free text is learned from about this many texts.
const TEXT_SAMPLE: usize = 2048;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Style {
    Number {
        format: NumberFormat,
        pitch: usize,
        gauge: Option<Gauge>,
    },
    /// One spelling for each training category.
    Category {
        spellings: Vec<String>,
    },
    Text {
        words_across: usize,
    },
}

impl Style {
    /// The style for a cell of unlimited size.
    pub(crate) fn learn(values: &Values, gauges: bool) -> Self {
        match values {
            Values::Numbers(numbers) => Self::Number {
                format: NumberFormat::learn(numbers),
                pitch: usize::MAX,
                gauge: gauges.then(|| Gauge::learn(numbers, GAUGE_LEVELS)),
            },
            Values::Categories { names, .. } => Self::Category { spellings: names.to_vec() },
            Values::Text(texts) => Self::Text { words_across: grid_side(usual_word_count(texts)) },
        }
    }

    pub(crate) fn shape(&self) -> Shape {
        let with_margin = |side: usize| Shape::Square { legible: (side * 12).div_ceil(11) };
        match self {
            Self::Number { format, gauge, .. } => Shape::Line { digits: format.width(), gauge: gauge.is_some() },
            Self::Category { spellings } => {
                let sides = spellings.iter().map(|name| {
                    let letters = letters(name, MOST_LETTERS);
                    grid_side(letters.len()) * letters.into_iter().map(legible_side).max().unwrap_or(0)
                });
                with_margin(sides.fold(legible_side('a'), usize::max))
            }
            Self::Text { words_across } => with_margin(words_across * LEGIBLE_WORD),
        }
    }

    /// Fits the style to its cell. Fails, with their count, if the categories cannot all look different there.
    pub(crate) fn fit(&mut self, cell: Rect, largest_pitch: usize) -> Result<(), usize> {
        let (shape, square) = (self.shape(), cell.inner_square().width);
        match self {
            Self::Number { pitch, .. } => *pitch = shape.pitch_in(cell).min(largest_pitch),
            Self::Category { spellings } => *spellings = spellings_at(spellings, square).ok_or(spellings.len())?,
            Self::Text { words_across } => *words_across = (square / (3 * SMALLEST_LETTER)).clamp(1, *words_across),
        }
        Ok(())
    }

    /// Whether a deserialised style is safe to use for a feature of this kind.
    pub(crate) fn suits(&self, kind: &FeatureKind, cell: Rect) -> bool {
        match (self, kind) {
            (Self::Number { format, pitch, gauge }, FeatureKind::Number) => {
                format.is_sound() && (1..=cell.width).contains(pitch) && gauge.as_ref().is_none_or(Gauge::is_sound)
            }
            (Self::Category { .. }, FeatureKind::Category) => true,
            (Self::Text { words_across }, FeatureKind::Text) => (1..=MOST_WORDS_ACROSS).contains(words_across),
            _ => false,
        }
    }

    pub(crate) fn draw(&self, pen: &mut Pen, picture: &mut Picture, cell: Rect, values: &Values, row: usize) {
        let square = cell.inner_square();
        match (self, values) {
            (Self::Number { format, pitch, gauge }, Values::Numbers(numbers)) if !numbers[row].is_nan() => {
                let mut line = cell;
                if let Some(gauge) = gauge {
                    line.height = cell.height / 2;
                    let below = Rect { y: cell.y + line.height, height: cell.height - line.height, ..cell };
                    let reading = gauge.reading(gauge.level(numbers[row]));
                    pen.draw(picture, less_gap(below, *pitch), Mark::Gauge(reading));
                }
                let text = format.text(numbers[row]);
                pen.draw(picture, less_gap(line, *pitch).centre(text.len() * pitch, line.height), Mark::Digits(&text));
            }
            (Self::Category { spellings }, Values::Categories { codes, names }) if codes[row] != MISSING => {
                let code = codes[row] as usize;
                match spellings.get(code) {
                    Some(spelling) => pen.draw(picture, square, Mark::Word(spelling)),
                    None => pen.draw(picture, square, Mark::Word(&shorten(&names[code], most_letters(square.width)))),
                }
            }
            (Self::Text { words_across }, Values::Text(texts)) if let Some(text) = &texts[row] => {
                pen.words(picture, square, text, *words_across);
            }
            _ => pen.draw(picture, square, Mark::Missing),
        }
    }
}

fn less_gap(area: Rect, pitch: usize) -> Rect {
    area.centre(area.width - pitch / 2, area.height.saturating_sub(pitch / 4))
}

/// Enough words for nine texts in ten, up to the largest grid.
fn usual_word_count(texts: &[Option<Box<str>>]) -> usize {
    let step = texts.iter().flatten().count().div_ceil(TEXT_SAMPLE).max(1);
    let count = |text: &str| supertml_table::words(text).take(MOST_WORDS_ACROSS * MOST_WORDS_ACROSS).count();
    let mut counts: Vec<usize> = texts.iter().flatten().step_by(step).map(|text| count(text)).collect();
    counts.sort_unstable();
    counts.get(counts.len() * 9 / 10).copied().unwrap_or(1)
}
