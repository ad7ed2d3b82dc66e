//! Small frames, and ways to look at pictures.

use std::io::Cursor;
use std::sync::Arc;

use supertml_picture::{Design, DesignOptions, Picture, Rect, Size};
use supertml_table::{FeatureKind, Frame, Values};

pub fn frame(columns: Vec<Values>) -> Frame {
    let rows = match &columns[0] {
        Values::Numbers(numbers) => numbers.len(),
        Values::Categories { codes, .. } => codes.len(),
        Values::Text(texts) => texts.len(),
    };
    Frame { rows, columns }
}

pub fn numbers(values: &[f64]) -> Values {
    Values::Numbers(values.to_vec())
}

/// One row for each name.
pub fn categories(names: &[impl ToString]) -> Values {
    let names: Vec<String> = names.iter().map(ToString::to_string).collect();
    Values::Categories { codes: (0..names.len() as u32).collect(), names: Arc::new(names) }
}

pub fn texts(values: &[&str]) -> Values {
    Values::Text(values.iter().map(|&text| Some(text.into())).collect())
}

pub fn kinds(frame: &Frame) -> Vec<FeatureKind> {
    let kind = |values: &Values| match values {
        Values::Numbers(_) => FeatureKind::Number,
        Values::Categories { .. } => FeatureKind::Category,
        Values::Text(_) => FeatureKind::Text,
    };
    frame.columns.iter().map(kind).collect()
}

pub fn options(side: usize, importance: Option<&[f64]>) -> DesignOptions<'_> {
    DesignOptions { size: Size::Pixels(side), gauges: false, importance }
}

pub fn design(frame: &Frame, side: usize, importance: Option<&[f64]>) -> Design {
    Design::learn(frame, &options(side, importance)).unwrap()
}

/// The indices of a rectangle's pixels.
pub fn pixels_of(cell: Rect, side: usize) -> impl Iterator<Item = usize> {
    (cell.y..cell.y + cell.height).flat_map(move |y| (cell.x..cell.x + cell.width).map(move |x| y * side + x))
}

pub fn is_inked(picture: &Picture, pixel: usize) -> bool {
    picture.pixels[pixel * picture.channels..][..picture.channels].iter().any(|&value| value > 0)
}

/// How many rows of pixels in a cell hold ink.
pub fn ink_height(picture: &Picture, cell: Rect) -> usize {
    let row_is_inked =
        |&y: &usize| pixels_of(Rect { y, height: 1, ..cell }, picture.side).any(|p| is_inked(picture, p));
    (cell.y..cell.y + cell.height).filter(row_is_inked).count()
}

pub fn decode(file: &[u8]) -> Picture {
    let mut reader = png::Decoder::new(Cursor::new(file)).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let info = reader.next_frame(&mut pixels).unwrap();
    assert_eq!(info.width, info.height);
    Picture { side: info.width as usize, channels: info.color_type.samples(), pixels }
}
