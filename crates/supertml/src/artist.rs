//! Draws a row in the way of any method.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use supertml_cells::Codebook;
use supertml_picture::{Design, Pen, Picture, Rect};
use supertml_table::Frame;

use crate::Model;
use crate::model::Network;

#[derive(Serialize, Deserialize)]
pub(crate) enum Artist<'a> {
    Whole(Cow<'a, Design>),
    Marks(Cow<'a, Codebook>),
}

impl Artist<'_> {
    /// Draws the frame's rows on one thread.
    pub fn painter<'a>(&'a self, frame: &'a Frame) -> Box<dyn FnMut(usize) -> Picture + 'a> {
        match self {
            Self::Whole(design) => {
                let mut painter = design.painter();
                Box::new(move |row| painter.draw(frame, row))
            }
            Self::Marks(codebook) => {
                let mut pen = Pen::new();
                Box::new(move |row| codebook.picture(&mut pen, frame, row))
            }
        }
    }

    /// The pictures' side and channels, and each feature's cell.
    pub fn layout(&self) -> (usize, usize, Vec<Rect>) {
        match self {
            Self::Whole(design) => (design.side(), design.channels(), design.cells().to_vec()),
            Self::Marks(codebook) => {
                let sheet = codebook.sheet();
                (sheet.side, 3, sheet.cells)
            }
        }
    }
}

impl Model {
    pub(crate) fn artist(&self) -> Artist<'_> {
        match &self.network {
            Network::Cells(cells) => Artist::Marks(Cow::Borrowed(cells.codebook())),
            Network::Ef(cnn) | Network::Vf(cnn) => Artist::Whole(Cow::Borrowed(&cnn.design)),
        }
    }
}
