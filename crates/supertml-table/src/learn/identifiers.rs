//! Tells row numbers and identifiers, which teach nothing, from measurements that happen to be all different.

use foldhash::HashSet;

use crate::cell::number::is_number;
use crate::names::Hint;
use crate::words::word_slices;

/// Fewer rows than this can be all different, or count up, by chance.
const ENOUGH_ROWS: usize = 20;

/// What is known of a column beside its values.
pub struct Context<'a> {
    pub name: &'a str,
    pub hint: Hint,
    pub is_first: bool,
}

impl Context<'_> {
    /// The name's words in lower case, with `PassengerId` as two.
    fn words(&self) -> Vec<String> {
        let mut spaced = String::new();
        for c in self.name.chars() {
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(c);
        }
        word_slices(&spaced).map(str::to_lowercase).collect()
    }

    pub fn is_index(&self) -> bool {
        self.hint == Hint::Unnamed && (self.is_first || self.name.starts_with("__") || self.name.starts_with("Unnamed"))
    }

    fn is_named_as_id(&self) -> bool {
        const ENDS: [&str; 6] = ["id", "uid", "uuid", "guid", "pid", "key"];
        const WHOLE: [&str; 10] =
            ["index", "idx", "row", "rowid", "rownum", "rownumber", "rownames", "no", "nr", "sno"];
        let words = self.words();
        self.name == "#"
            || words.last().is_some_and(|word| ENDS.contains(&word.as_str()))
            || words.first().is_some_and(|word| word == "id")
            || WHOLE.contains(&words.concat().as_str())
    }

    fn has_word(&self, wanted: &[&str]) -> bool {
        self.words().iter().any(|word| wanted.contains(&word.as_str()))
    }
}

/// Why a column of numbers is an identifier, if it is.
pub fn of_numbers(values: &[f64], context: &Context) -> Option<&'static str> {
    const MEASURES: [&str; 24] = [
        "year",
        "years",
        "yr",
        "month",
        "months",
        "week",
        "weeks",
        "day",
        "days",
        "hour",
        "hours",
        "minute",
        "minutes",
        "second",
        "seconds",
        "time",
        "timestamp",
        "t",
        "x",
        "age",
        "step",
        "period",
        "rank",
        "size",
    ];
    if !values.iter().all(|&value| value >= 0.0 && (value as i64) as f64 == value) {
        return None;
    }
    if context.is_index() {
        return Some("it is an unnamed index");
    }
    let rows = values.len();
    let (least, most) = values.iter().fold((f64::INFINITY, 0.0_f64), |(least, most), &value| {
        (if value < least { value } else { least }, if value > most { value } else { most })
    });
    let span = most - least + 1.0;
    if span < 0.95 * rows as f64 {
        return None;
    }
    let distinct = || match values.is_sorted_by(|a, b| a < b) {
        true => rows,
        false => values.iter().map(|value| value.to_bits()).collect::<HashSet<_>>().len(),
    };
    let is_serial = least >= 1e4 && context.has_word(&["no", "nr", "number", "serial"]) && !context.has_word(&["of"]);
    if context.is_named_as_id() || is_serial {
        return (distinct() * 20 >= rows * 19).then_some("it is an identifier, different in each row");
    }
    // Measurements packed this tightly would repeat. A share of a numbered table, as after a split, does not.
    let counts_up = rows >= ENOUGH_ROWS && least <= 1.0 && span == rows as f64;
    let is_packed = rows >= 10 * ENOUGH_ROWS && span <= 1.5 * rows as f64;
    ((counts_up || is_packed) && !context.has_word(&MEASURES) && distinct() == rows)
        .then_some("it only numbers the rows")
}

/// Whether a column is named as a date and its numbers could be spreadsheet days, `YYYYMMDD` or Unix time.
pub fn may_be_dates(values: &[f64], context: &Context) -> bool {
    let name = context.name.to_lowercase();
    let is_named = ["date", "datum", "day", "time"].iter().any(|part| name.contains(part))
        || context.has_word(&["at", "on", "ts", "when"]);
    let ranges = [25_569.0..60_000.0, 19e6..21e6, 6e8..2.2e9, 6e11..2.2e12];
    is_named && ranges.iter().any(|range| values.iter().all(|value| value.is_nan() || range.contains(value)))
}

/// Why a column of strings that are not free text is an identifier, if it is.
pub fn of_strings(filled: usize, distinct: usize, context: &Context) -> Option<&'static str> {
    let is_marked = context.is_index() || context.is_named_as_id() && !is_number(context.name);
    let is_identifier =
        if is_marked { distinct * 20 >= filled * 19 } else { filled >= ENOUGH_ROWS && distinct * 100 >= filled * 98 };
    is_identifier.then_some("it is an identifier, different in each row")
}

/// Whether strings are names, comments and the like: mostly different, and of several words.
pub fn is_free_text<'a>(filled: usize, distinct: impl ExactSizeIterator<Item = &'a str>) -> bool {
    const SAMPLED: usize = 500;
    // Chinese and Japanese have no spaces, and about two characters to a word.
    let words = |text: &str| {
        let spaced = text.split_whitespace().filter(|word| word.chars().any(char::is_alphabetic)).count();
        spaced.max(text.chars().filter(|c| ('\u{3040}'..='\u{9fff}').contains(c)).count() / 2)
    };
    let count = distinct.len();
    let sample: Vec<usize> = distinct.step_by(count.div_ceil(SAMPLED).max(1)).map(words).collect();
    let mean_words = sample.iter().sum::<usize>() as f64 / sample.len() as f64;
    let share = count as f64 / filled as f64;
    count >= 5 && mean_words >= 1.8 && share > if filled < 50 { 0.8 } else { 0.5 } || mean_words >= 6.0 && count > 1_000
}
