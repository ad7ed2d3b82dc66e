//! Typed features, ready for drawing and learning.

use std::sync::Arc;

/// The category or class code of a missing cell.
pub const MISSING: u32 = u32::MAX;

/// The features of some rows: one column per feature of the schema, in the schema's order.
#[derive(Clone, Debug)]
pub struct Frame {
    pub rows: usize,
    pub columns: Vec<Values>,
}

/// The values of one feature.
#[derive(Clone, Debug)]
pub enum Values {
    /// NaN is missing. Infinities may occur.
    Numbers(Vec<f64>),
    /// `names` holds the training categories, in the same order in every frame, followed by any
    /// that only this frame has. The code [`MISSING`] is missing.
    Categories { codes: Vec<u32>, names: Arc<Vec<String>> },
    /// Free text.
    Text(Vec<Option<Box<str>>>),
}

impl Frame {
    /// The given rows, in the given order.
    pub fn select(&self, rows: &[u32]) -> Frame {
        Frame { rows: rows.len(), columns: self.columns.iter().map(|values| values.select(rows)).collect() }
    }

    /// Adds the rows of another frame of the same schema.
    pub fn append(&mut self, other: Frame) {
        self.rows += other.rows;
        self.columns.iter_mut().zip(other.columns).for_each(|(values, more)| values.append(more));
    }
}

impl Values {
    fn append(&mut self, other: Values) {
        match (self, other) {
            (Values::Numbers(numbers), Values::Numbers(more)) => numbers.extend(more),
            (Values::Text(texts), Values::Text(more)) => texts.extend(more),
            (Values::Categories { codes, names }, Values::Categories { codes: more, names: theirs }) => {
                let shared = names.iter().zip(theirs.iter()).take_while(|(ours, theirs)| ours == theirs).count();
                codes.extend(more.into_iter().map(|code| {
                    let Some(name) = theirs.get(code as usize).filter(|_| code as usize >= shared) else { return code };
                    Arc::make_mut(names).push(name.clone());
                    names.len() as u32 - 1
                }));
            }
            _ => unreachable!("frames of one schema have the same kinds"),
        }
    }

    /// How many are missing.
    pub fn missing(&self) -> usize {
        match self {
            Values::Numbers(numbers) => numbers.iter().filter(|number| number.is_nan()).count(),
            Values::Categories { codes, .. } => codes.iter().filter(|&&code| code == MISSING).count(),
            Values::Text(texts) => texts.iter().filter(|text| text.is_none()).count(),
        }
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[u32]) -> Values {
        match self {
            Values::Numbers(numbers) => Values::Numbers(pick(numbers, rows)),
            Values::Categories { codes, names } => {
                Values::Categories { codes: pick(codes, rows), names: names.clone() }
            }
            Values::Text(texts) => Values::Text(pick(texts, rows)),
        }
    }
}

pub(crate) fn pick<T: Clone>(values: &[T], rows: &[u32]) -> Vec<T> {
    rows.iter().map(|&row| values[row as usize].clone()).collect()
}
