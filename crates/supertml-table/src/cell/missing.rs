//! The spellings of "no value". Which ones count depends on the column: `NA` is also Namibia.

use super::number;

/// Spellings that nobody uses as the name of a category.
pub fn is_always_missing(text: &str) -> bool {
    matches!(
        text,
        "" | "?"
            | "N/A"
            | "n/a"
            | "N/a"
            | "n.a."
            | "N.A."
            | "NaN"
            | "nan"
            | "NAN"
            | "-nan"
            | "-NaN"
            | "NaT"
            | "null"
            | "NULL"
            | "(null)"
            | "<null>"
            | "<NA>"
            | "\\N"
            | "#N/A"
            | "#NA"
            | "#N/A N/A"
            | "#DIV/0!"
            | "#VALUE!"
            | "#REF!"
            | "#NAME?"
            | "#NUM!"
            | "#NULL!"
            | "#SPILL!"
            | "#CALC!"
            | "#ERROR!"
            | "#NV"
            | "#WERT!"
    )
}

/// `NA`, which is missing in most columns but a category among codes like itself.
pub fn is_na(text: &str) -> bool {
    matches!(text, "NA" | "na")
}

/// Spellings that mean "missing" where a number or a date is expected.
pub fn is_missing_value(text: &str) -> bool {
    const WORDS: [&str; 19] = [
        "na",
        "n/a",
        "n.a",
        "nan",
        "null",
        "none",
        "nil",
        "missing",
        "unknown",
        "undefined",
        "blank",
        "(blank)",
        "nd",
        "n.d.",
        "n/d",
        "not available",
        "not applicable",
        "0000-00-00",
        "0000-00-00 00:00:00",
    ];
    is_always_missing(text)
        || text.chars().all(|c| matches!(c, '-' | '–' | '—' | '.' | '?' | '…'))
        || WORDS.iter().any(|word| text.eq_ignore_ascii_case(word))
}

/// The tokens that the user declared missing. A numeric one matches by value, so `-999` covers `-999.0`.
#[derive(Default)]
pub struct MissingTokens {
    words: Vec<String>,
    pub numbers: Vec<f64>,
}

impl MissingTokens {
    pub fn new<'a>(tokens: impl IntoIterator<Item = &'a String>) -> MissingTokens {
        let words: Vec<String> = tokens.into_iter().map(|token| token.trim().to_owned()).collect();
        MissingTokens { numbers: words.iter().filter_map(|word| value(word)).collect(), words }
    }

    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    #[inline(always)]
    pub fn has_number(&self, number: f64) -> bool {
        !self.numbers.is_empty() && self.numbers.contains(&number)
    }

    pub fn has(&self, text: &str) -> bool {
        self.words.iter().any(|word| word.eq_ignore_ascii_case(text))
            || !self.numbers.is_empty() && value(text).is_some_and(|number| self.has_number(number))
    }
}

fn value(text: &str) -> Option<f64> {
    number::parse(text, super::Convention::DecimalPoint).map(|(value, _)| value)
}
