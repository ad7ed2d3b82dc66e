//! One way to write all the numbers of a column.

use serde::{Deserialize, Serialize};

use crate::sample::{few_distinct, sorted_sample};

/// A format is learned from this many distinct values at most.
const SAMPLE: usize = 1 << 13;
/// A column that fits this many characters is written without rounding.
const EXACT_WIDTH: usize = 8;
/// A column that needs more characters than this is written with exponents.
const PLAIN_WIDTH: usize = 10;
/// The most decimals before an exponent.
const MOST_MANTISSA_DECIMALS: usize = 7;
/// No text is longer than "-1.2345678e-300".
const MOST_WIDTH: usize = MOST_MANTISSA_DECIMALS + 8;

/// Writes a column's numbers with the same decimals, aligned on the right, so that each digit keeps its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NumberFormat {
    decimals: usize,
    exponent: bool,
    width: usize,
}

impl NumberFormat {
    /// Finds a short format that tells the values apart. Missing values, infinities and outliers have no say.
    pub fn learn(values: &[f64]) -> Self {
        let mut distinct = few_distinct(values, SAMPLE).unwrap_or_else(|| sorted_sample(values, SAMPLE));
        distinct.dedup();
        let mut sizes: Vec<f64> = distinct.iter().map(|value| value.abs()).filter(|&size| size > 0.0).collect();
        sizes.sort_unstable_by(f64::total_cmp);
        if sizes.is_empty() {
            return Self { decimals: 0, exponent: false, width: 1 };
        }
        let quantile = |percent: usize| sizes[(sizes.len() - 1) * percent / 100];
        let (small, middle, large) = (quantile(25), quantile(50), quantile(90));
        distinct.retain(|value| value.abs() <= large * 1000.0);
        let plain = |decimals| Self { decimals, exponent: false, width: 0 }.fitted(&distinct);

        let exact = exact_decimals(&distinct).map(plain).filter(|format| format.width <= EXACT_WIDTH);
        exact.unwrap_or_else(|| {
            let quarter = (distinct.len() - 1) / 4;
            let spread = distinct[distinct.len() - 1 - quarter] - distinct[quarter];
            let spread = power_of_ten(if spread > 0.0 { spread.min(f64::MAX) } else { middle });
            // Four digits for the spread of the middle half, and three for a small value.
            let finest = (3 - spread).max(2 - power_of_ten(small)).max(0) as usize;
            let rounded = (finest < PLAIN_WIDTH).then(|| plain(decimals_in_use(&distinct, finest)));
            rounded.filter(|format| format.width <= PLAIN_WIDTH).unwrap_or_else(|| {
                let decimals = (power_of_ten(middle) - spread + 2).clamp(2, MOST_MANTISSA_DECIMALS as i32) as usize;
                Self { decimals, exponent: true, width: 0 }.fitted(&distinct)
            })
        })
    }

    /// The value, padded on the left with spaces to [`Self::width`]. An outlier may be longer, up to 15 characters.
    pub fn text(&self, value: f64) -> String {
        let mut text = self.unpadded(value);
        if !self.exponent && text.len() > PLAIN_WIDTH + 2 {
            text = format!("{value:.1e}");
        }
        if text.len() < self.width { format!("{text:>0$}", self.width) } else { text }
    }

    /// How many characters the column's usual values take.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether a deserialised format is safe to use.
    pub fn is_sound(&self) -> bool {
        self.decimals < PLAIN_WIDTH && (1..=MOST_WIDTH).contains(&self.width)
    }

    fn unpadded(&self, value: f64) -> String {
        if self.exponent {
            return format!("{:.*e}", self.decimals, value + 0.0);
        }
        let mut text = format!("{value:.*}", self.decimals);
        if text.starts_with('-') && text.bytes().all(|byte| b"-0.".contains(&byte)) {
            text.remove(0);
        }
        text
    }

    /// Takes the width of the longest of these sorted values, which without exponents is at one end.
    fn fitted(self, sorted: &[f64]) -> Self {
        let step = if self.exponent { 1 } else { (sorted.len() - 1).max(1) };
        let width = sorted.iter().step_by(step).map(|&value| self.unpadded(value).len()).max().unwrap_or(1);
        Self { width, ..self }
    }
}

/// The decimals that write every value exactly, if they are few.
fn exact_decimals(values: &[f64]) -> Option<usize> {
    values
        .iter()
        .try_fold(0, |most, value| Some(decimals_of(&value.to_string()).max(most)).filter(|&d| d < EXACT_WIDTH))
}

/// The decimals that are not zero in every value, after rounding to `most`.
fn decimals_in_use(values: &[f64], most: usize) -> usize {
    let mut used = 0;
    for value in values {
        if used == most {
            break;
        }
        used = used.max(decimals_of(&format!("{value:.most$}")));
    }
    used
}

fn decimals_of(text: &str) -> usize {
    text.split_once('.').map_or(0, |(_, decimals)| decimals.trim_end_matches('0').len())
}

/// floor(log10(size)), by way of text because logarithms differ between machines.
fn power_of_ten(size: f64) -> i32 {
    format!("{size:e}").split_once('e').and_then(|(_, power)| power.parse().ok()).unwrap_or(0)
}
