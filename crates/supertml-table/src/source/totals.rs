//! Knows a row of totals below the data, which would be a wild outlier to train on.

use super::block::{Grid, Skip};
use crate::cell::spelling::fold;
use crate::cell::{Convention, number};

const LABELS: [&str; 18] = [
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "average",
    "mean",
    "summe",
    "gesamt",
    "gesamtergebnis",
    "totale",
    "totaal",
    "total général",
    "suma",
    "итого",
    "всего",
    "合计",
    "合計",
];

/// Skips the last row if it is labelled as totals, or if `is_whole_table` and it holds nothing but the columns' sums.
pub fn skip_totals_row(grid: &mut Grid, is_whole_table: bool) {
    let Some(last) = grid.rows().checked_sub(1).filter(|&last| last >= 2 || !is_whole_table) else { return };
    let filled: Vec<usize> = (0..grid.width).filter(|&column| !grid.cell(last, column).trim().is_empty()).collect();
    let (numbers, words): (Vec<usize>, Vec<usize>) =
        filled.iter().partition(|&&column| value(grid, last, column).is_some());
    let above = |column: usize| (0..last).filter_map(|row| value(grid, row, column)).collect::<Vec<_>>();
    let has_gaps = filled.len() < grid.width;
    let is_totals = match words[..] {
        [] => {
            let sums = numbers.iter().all(|&column| is_sum(value(grid, last, column), &above(column)));
            is_whole_table && sums && numbers.len() >= if has_gaps { 1 } else { 3 }
        }
        [column] => {
            let label = fold(grid.cell(last, column).trim().trim_end_matches(':'));
            let is_largest =
                |&column: &usize| above(column).into_iter().all(|other| Some(other) < value(grid, last, column));
            LABELS.contains(&label.as_str())
                && (0..last).all(|row| fold(grid.cell(row, column)) != label)
                && (has_gaps || numbers.iter().any(is_largest))
        }
        _ => false,
    };
    if is_totals {
        grid.skip_last_row(Skip::Totals);
    }
}

fn value(grid: &Grid, row: usize, column: usize) -> Option<f64> {
    number::parse(grid.cell(row, column), Convention::DecimalPoint).map(|(value, _)| value)
}

fn is_sum(total: Option<f64>, terms: &[f64]) -> bool {
    let sum: f64 = terms.iter().sum();
    terms.iter().filter(|&&term| term != 0.0).count() >= 3
        && terms.iter().all(|term| term.abs() < sum.abs())
        && total.is_some_and(|total| (total - sum).abs() <= 1e-6 * sum.abs())
}

/// Whether a formula adds up or averages cells above it in its own column, such as `SUM(B2:B9)` in B10.
pub fn is_totals_formula(formula: &str, row: u32, column: u32) -> bool {
    let formula = formula.to_ascii_uppercase().replace(['$', ' '], "");
    let Some((function, arguments)) = formula.strip_suffix(')').and_then(|call| call.split_once('(')) else {
        return false;
    };
    let range = arguments.rsplit(',').next().unwrap_or(arguments);
    match (function, range.split_once(':')) {
        // The totals row of an Excel table refers to its column by name.
        ("SUBTOTAL", None) => range.contains('['),
        ("SUM" | "SUBTOTAL" | "AVERAGE", Some((from, to))) => {
            [from, to].into_iter().all(|cell| address(cell).is_some_and(|(r, c)| c == column && r < row))
        }
        _ => false,
    }
}

/// The row and column, from 0, of an address such as `B9`.
fn address(cell: &str) -> Option<(u32, u32)> {
    let (letters, digits) = cell.split_at(cell.bytes().take_while(u8::is_ascii_uppercase).take(3).count());
    let column = letters.bytes().fold(0, |column, letter| column * 26 + u32::from(letter - b'A') + 1);
    Some((digits.parse::<u32>().ok()?.checked_sub(1)?, column.checked_sub(1)?))
}
