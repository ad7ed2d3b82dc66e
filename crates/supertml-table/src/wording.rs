//! Names and numbers as messages show them.

/// Without the control characters that could drive a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// The start of a text, on one line and free of terminal control codes.
pub(crate) fn shorten(text: &str) -> String {
    const LONGEST: usize = 60;
    let mut short = printable(&text.chars().take(LONGEST).collect::<String>());
    if text.chars().nth(LONGEST).is_some() {
        short.push('…');
    }
    short
}

/// A column's name or a label within a sentence.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", shorten(text))
}

/// The first few texts in quotes, and how many more there are.
pub(crate) fn list<S: AsRef<str>>(texts: &[S]) -> String {
    const SHOWN: usize = 12;
    let shown = texts.iter().take(SHOWN).map(|text| quote(text.as_ref())).collect::<Vec<_>>().join(", ");
    if texts.len() > SHOWN { format!("{shown} and {} more", texts.len() - SHOWN) } else { shown }
}

/// Four decimals for a share, and five digits for anything larger.
pub fn number(value: f64) -> String {
    match value.abs() {
        _ if value.is_nan() => "-".into(),
        size if size >= 1e9 || (size < 1e-3 && size > 0.0) => format!("{value:.3e}"),
        size => format!("{value:.*}", (4.0 - size.max(1.0).log10().floor()).max(0.0) as usize),
    }
}

/// With the decimals of the largest number beside it, so that a column of them lines up.
pub fn number_beside(value: f64, largest: f64) -> String {
    let model = number(largest);
    let decimals = model.split_once('.').map_or(0, |(_, decimals)| decimals.len());
    if model.contains('e') { number(value) } else { without_negative_zero(format!("{value:.decimals$}")) }
}

fn without_negative_zero(text: String) -> String {
    if text.bytes().all(|byte| b"-0.".contains(&byte)) { text.replace('-', "") } else { text }
}

/// A number of rows, or their summed weight.
pub fn amount(sum: f64) -> String {
    if sum.fract() == 0.0 && sum < 1e9 { sum.to_string() } else { number(sum) }
}

/// "1 row", "2 rows".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
