//! [`Column::find`] as ONNX nodes. Each table here is filled by asking it, so the two cannot disagree.

use std::sync::Arc;

use supertml_onnx::{Element, Onnx, Value};
use supertml_table::Values;

use crate::Codebook;
use crate::codebook::{Column, FIRST, Marks};

/// Where a feature comes from: a tensor of one value per row, and what is needed to read it.
pub enum Source {
    /// Doubles. NaN is missing, as are the numbers in `missing`.
    Numbers { values: Value, missing: Vec<f64> },
    /// Strings, and the category code of each that is known.
    Categories { values: Value, codes: Vec<(String, u32)> },
    /// Strings of lower-case words with spaces between. An empty one is missing.
    Text(Value),
}

pub(super) struct Found {
    /// Rows by features, free text left out.
    pub marks: Option<Value>,
    /// Per feature, its place there.
    pub places: Vec<usize>,
    /// Per feature of free text: rows by marks.
    pub words: Vec<Option<Value>>,
}

impl Found {
    pub fn new(onnx: &Onnx, codebook: &Codebook, sources: &[Source]) -> Self {
        let (mut numbers, mut parts, mut order) = (Vec::new(), Vec::new(), Vec::new());
        let mut words = vec![None; sources.len()];
        for (feature, (column, source)) in codebook.columns.iter().zip(sources).enumerate() {
            match source {
                Source::Numbers { values, missing } => numbers.push((feature, *values, Ranges::new(column, missing))),
                Source::Categories { values, codes } => {
                    let of_code = |code| mark(column, &Values::Categories { codes: vec![code], names: Arc::default() });
                    let pairs = codes.iter().map(|(text, code)| (text.clone(), of_code(*code)));
                    parts.push(onnx.reshape(onnx.encode(*values, pairs), &[1]));
                    order.push(feature);
                }
                Source::Text(values) => words[feature] = Some(find_words(onnx, column, *values)),
            }
        }
        order.extend(numbers.iter().map(|(feature, ..)| feature));
        parts.extend((!numbers.is_empty()).then(|| search(onnx, &numbers)));
        let mut places = vec![0; sources.len()];
        order.iter().enumerate().for_each(|(place, &feature)| places[feature] = place);
        Self { marks: (!parts.is_empty()).then(|| onnx.along_row("Concat", &parts)), places, words }
    }
}

/// The mark of a column's one value.
fn mark(column: &Column, value: &Values) -> usize {
    let mut found = 0;
    column.find(value, 0, |mark| found = mark.into());
    found
}

fn find_words(onnx: &Onnx, column: &Column, texts: Value) -> Value {
    let Marks::Text { words } = &column.marks else { unreachable!("a source has its feature's kind") };
    let absent = onnx.encode(texts, [(String::new(), mark(column, &Values::Text(vec![None])))].into_iter());
    let known = words.iter().cloned().zip(FIRST..).chain([(String::new(), 0)]);
    onnx.along_row("Concat", &[onnx.reshape(absent, &[1]), onnx.encode(onnx.split(texts), known)])
}

/// The number line, cut into ranges whose numbers all get one mark.
struct Ranges {
    /// Each range's highest number, up to infinity, with its mark.
    tops: Vec<(f64, usize)>,
    absent: usize,
}

impl Ranges {
    fn new(column: &Column, missing: &[f64]) -> Self {
        let Marks::Number { gauge, recurring, .. } = &column.marks else {
            unreachable!("a source has its feature's kind")
        };
        let points = recurring.iter().chain(missing).flat_map(|&point| [point.next_down(), point]);
        let mut tops: Vec<f64> = points.chain([f64::INFINITY]).collect();
        if let Some(gauge) = gauge {
            // Rounding blurs the midpoint between two levels, so the last number of each is searched for.
            tops.extend((1..gauge.levels()).map(|level| {
                let (mut low, mut high) = (gauge.value(level - 1), gauge.value(level));
                while low < low.midpoint(high) && low.midpoint(high) < high {
                    let middle = low.midpoint(high);
                    *(if gauge.level(middle) < level { &mut low } else { &mut high }) = middle;
                }
                low
            }));
        }
        tops.sort_by(f64::total_cmp);
        let of =
            |number| mark(column, &Values::Numbers(vec![if missing.contains(&number) { f64::NAN } else { number }]));
        Self { tops: tops.into_iter().map(|top| (top, of(top))).collect(), absent: of(f64::NAN) }
    }
}

/// One binary search, unrolled, for all columns of numbers at once.
fn search(onnx: &Onnx, columns: &[(usize, Value, Ranges)]) -> Value {
    let values: Vec<Value> = columns.iter().map(|&(_, values, _)| onnx.reshape(values, &[1])).collect();
    let values = onnx.along_row("Concat", &values);
    let size = columns.iter().map(|(.., ranges)| ranges.tops.len()).fold(2, usize::max).next_power_of_two();
    let padded = columns.iter().flat_map(|(.., Ranges { tops, .. })| (0..size).map(|at| tops[at.min(tops.len() - 1)]));
    let (tops, marks): (Vec<f64>, Vec<i64>) = padded.map(|(top, mark)| (top, mark as i64)).unzip();
    let (tops, mut places) =
        (onnx.vector(&tops), onnx.vector(&Vec::from_iter((0..columns.len()).map(|at| (at * size) as i64))));
    for step in (0..size.ilog2()).rev().map(|bit| 1_i64 << bit) {
        let is_past = onnx.op("Less", &[onnx.op("Gather", &[tops, onnx.by("Add", places, step - 1)]), values]);
        places = onnx.op("Add", &[places, onnx.by("Mul", onnx.cast(is_past, Element::Integer), step)]);
    }
    let absent = onnx.vector(&Vec::from_iter(columns.iter().map(|(.., ranges)| ranges.absent as i64)));
    onnx.op("Where", &[onnx.op("IsNaN", &[values]), absent, onnx.op("Gather", &[onnx.vector(&marks), places])])
}
