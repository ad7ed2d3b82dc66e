//! True targets, and what a model said about them.

/// The target of each row.
#[derive(Clone, Debug, PartialEq)]
pub enum Truth {
    /// A code of `classes` or more is a label that training never had, which no prediction can get right.
    Classes {
        codes: Vec<u32>,
        classes: usize,
    },
    Numbers(Vec<f64>),
}

impl Truth {
    pub fn len(&self) -> usize {
        match self {
            Self::Classes { codes, .. } => codes.len(),
            Self::Numbers(values) => values.len(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn is_regression(&self) -> bool {
        matches!(self, Self::Numbers(_))
    }

    /// How many values a model gives for each row.
    pub fn outputs(&self) -> usize {
        match self {
            Self::Classes { classes, .. } => *classes,
            Self::Numbers(_) => 1,
        }
    }

    pub fn select(&self, rows: &[u32]) -> Self {
        let rows = rows.iter().map(|&row| row as usize);
        match self {
            Self::Classes { codes, classes } => {
                Self::Classes { codes: rows.map(|row| codes[row]).collect(), classes: *classes }
            }
            Self::Numbers(values) => Self::Numbers(rows.map(|row| values[row]).collect()),
        }
    }
}

/// Row after row of class probabilities, or of one predicted value.
#[derive(Clone, Debug, PartialEq)]
pub struct Scores {
    pub width: usize,
    pub values: Vec<f64>,
}

impl Scores {
    /// The same prediction for each of `rows` rows.
    pub fn repeated(prediction: &[f64], rows: usize) -> Self {
        Self { width: prediction.len(), values: prediction.repeat(rows) }
    }

    pub fn rows(&self) -> usize {
        self.values.len().checked_div(self.width).unwrap_or(0)
    }

    /// The given rows, in the given order.
    pub fn select(&self, rows: &[u32]) -> Self {
        Self { width: self.width, values: rows.iter().flat_map(|&row| self.row(row as usize)).copied().collect() }
    }

    pub fn row(&self, row: usize) -> &[f64] {
        &self.values[row * self.width..][..self.width]
    }
}

/// A row's weight, which is 1 where none are given.
#[inline]
pub fn weight_of(weights: Option<&[f64]>, row: usize) -> f64 {
    weights.map_or(1.0, |weights| weights[row])
}

/// The best prediction that ignores the features: each class's share, or the mean.
pub fn constant_prediction(truth: &Truth, weights: Option<&[f64]>) -> Vec<f64> {
    match truth {
        Truth::Classes { codes, classes } => {
            let mut sums = vec![0.0; *classes];
            for (row, &code) in codes.iter().enumerate() {
                if let Some(sum) = sums.get_mut(code as usize) {
                    *sum += weight_of(weights, row);
                }
            }
            let total: f64 = sums.iter().sum();
            sums.iter().map(|sum| if total > 0.0 { sum / total } else { 1.0 / *classes as f64 }).collect()
        }
        Truth::Numbers(values) => {
            let mut moments = Moments::default();
            values.iter().enumerate().for_each(|(row, &value)| moments.add(value, weight_of(weights, row)));
            vec![moments.mean]
        }
    }
}

/// A running weighted mean and spread, which stay accurate far from zero and exact on a constant.
#[derive(Default)]
pub(crate) struct Moments {
    pub weight: f64,
    pub mean: f64,
    pub squared_deviations: f64,
}

impl Moments {
    pub fn add(&mut self, value: f64, weight: f64) {
        if weight > 0.0 {
            self.weight += weight;
            let deviation = value - self.mean;
            self.mean += deviation * (weight / self.weight);
            self.squared_deviations += weight * deviation * (value - self.mean);
        }
    }
}
