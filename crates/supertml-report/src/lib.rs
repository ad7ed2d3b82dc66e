//! Lays a model's scores and explanations out as one HTML page that loads nothing.
//!
//! It computes nothing and knows no model. The template escapes every text, and no user's text enters a chart.

mod chart;

use askama::Template;
use base64::Engine;

pub use self::chart::{Chart, Guide, Series};

#[derive(Template)]
#[template(path = "page.html")]
pub struct Page {
    pub target: String,
    pub summary: String,
    pub notes: Vec<String>,
    /// The headline metric comes first.
    pub scores: Vec<Score>,
    pub confusion: Option<Confusion>,
    pub charts: Vec<Chart>,
    pub layout: Figure,
    pub importance: Vec<Bar>,
    pub importance_caption: String,
    pub mistakes: Vec<Mistake>,
    pub mistakes_caption: String,
}

pub struct Score {
    pub name: String,
    pub value: String,
    pub interval: String,
    pub constant: String,
}

pub struct Confusion {
    pub predicted: Vec<String>,
    /// Per true label: each count, and its share of the row.
    pub rows: Vec<(String, Vec<(String, f64)>)>,
    pub caption: String,
}

/// A row's picture, and rectangles to lay over it.
pub struct Figure {
    pub png: Vec<u8>,
    pub cells: Vec<Cell>,
}

pub struct Cell {
    /// Left, top, width and height, as shares of the picture's side.
    pub area: [f64; 4],
    pub name: String,
    /// From -1 to 1.
    pub heat: f64,
}

pub struct Bar {
    pub name: String,
    pub detail: String,
    pub value: String,
    /// From -1 to 1.
    pub length: f64,
}

pub struct Mistake {
    pub row: u64,
    pub truth: String,
    pub prediction: String,
    pub figure: Figure,
    pub contributions: Vec<Bar>,
    pub caption: String,
    pub neighbours: Vec<Neighbour>,
}

pub struct Neighbour {
    pub row: u64,
    pub label: String,
    pub png: Vec<u8>,
}

impl Page {
    pub fn html(&self) -> String {
        self.render().expect("writing to a string cannot fail")
    }
}

impl Cell {
    fn place(&self) -> String {
        let [left, top, width, height] = self.area.map(|share| 100.0 * share);
        format!("left:{left:.2}%;top:{top:.2}%;width:{width:.2}%;height:{height:.2}%")
    }
}

impl Bar {
    fn width(&self) -> String {
        format!("{:.1}%", 100.0 * self.length.abs())
    }
}

fn data_url(png: &[u8]) -> String {
    format!("data:image/png;base64,{}", base64::engine::general_purpose::STANDARD.encode(png))
}

/// Orange above zero and blue below, which colour-blind readers can tell apart.
fn tint(heat: &f64, most: f64) -> String {
    format!("rgba({},{:.2})", if *heat < 0.0 { "38,132,255" } else { "245,120,20" }, most * heat.abs())
}
