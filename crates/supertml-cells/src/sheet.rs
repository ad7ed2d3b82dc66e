//! The picture of a row as a `cells` model reads it.

use supertml_picture::{Mark, Pen, Picture, Sheet};
use supertml_table::Frame;

use crate::codebook::{ABSENT, Column, MarkId, Parts};
use crate::{Codebook, TILE};

/// Words shown of one text.
const WORDS: usize = 4;

impl Codebook {
    /// A row's marks side by side, each as the CNN reads it. A value that takes the average look leaves a gap.
    pub fn picture(&self, pen: &mut Pen, frame: &Frame, row: usize) -> Picture {
        let found = self.columns.iter().zip(&frame.columns).map(|(column, values)| {
            let mut marks = Vec::new();
            column.find(values, row, |mark| marks.push((mark, column.parts(mark.into()))));
            marks
        });
        let found: Vec<_> = found.collect();
        let cells: Vec<_> = self.columns.iter().zip(&found).map(|(column, marks)| tiles(column, marks)).collect();
        self.sheet().draw(pen, &cells)
    }

    /// Where each feature lies in a picture.
    pub fn sheet(&self) -> Sheet {
        Sheet::new(self.columns.len(), self.columns.iter().map(room).fold(1, usize::max), TILE)
    }
}

fn tiles<'a>(column: &Column, marks: &'a [(MarkId, Parts)]) -> Vec<Mark<'a>> {
    let steps = &column.shown_steps;
    let tiles = marks.iter().flat_map(|(mark, parts)| {
        [
            (*mark == ABSENT).then_some(Mark::Missing),
            parts.level.and_then(|level| column.gauge(level)),
            column.value((*mark).into()).filter(|_| !steps.is_empty()).map(|value| steps.mark(steps.place(value))),
            parts.text.as_deref().map(|text| column.written(text)),
        ]
    });
    tiles.flatten().take(room(column)).collect()
}

/// The most tiles that a column's cell shows.
fn room(column: &Column) -> usize {
    let gauges = usize::from(column.levels() > 0) + usize::from(!column.shown_steps.is_empty());
    if column.is_text() { WORDS } else { 1 + gauges }
}
