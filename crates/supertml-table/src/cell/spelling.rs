//! When two spellings are the same word. `tidy`, `fold` and `loosen` each forgive more than the one before.

use std::borrow::Cow;
use std::cmp::Ordering;

use unicode_normalization::UnicodeNormalization;

use super::{Convention, number};

/// The text without what cannot be seen: Unicode's equivalent forms, kinds of quote, and extra spaces.
pub fn tidy(text: &str) -> Cow<'_, str> {
    let text = text.trim();
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) && !text.contains("  ") {
        return Cow::Borrowed(text);
    }
    let plain = |c: char| match c {
        '‘' | '’' => Some('\''),
        '“' | '”' => Some('"'),
        '‐' | '–' | '—' | '−' => Some('-'),
        '\u{ad}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}' => None,
        c if c.is_control() => Some(' '),
        c => Some(c),
    };
    let normal: String = text.nfkc().filter_map(plain).collect();
    Cow::Owned(normal.split_whitespace().collect::<Vec<_>>().join(" "))
}

/// The tidy text in lower case, without a closing full stop.
pub fn fold(text: &str) -> String {
    let mut folded = tidy(text).to_lowercase();
    if folded.strip_suffix('.').is_some_and(|rest| !rest.is_empty() && !rest.ends_with('.')) {
        folded.pop();
    }
    folded
}

/// A number by its value, so that `00501`, `501` and `501.0` agree; a word folded, without spaces or underscores.
pub fn loosen(text: &str) -> String {
    let folded = fold(text);
    // Long codes have more digits than a float keeps.
    if folded.len() > 15 && folded.bytes().all(|byte| byte.is_ascii_digit()) {
        return folded.trim_start_matches('0').to_owned();
    }
    match number::parse(&folded, Convention::DecimalPoint) {
        Some((value, _)) => number::to_text(value),
        // The apostrophe is what our own CSV output puts before a formula.
        None => folded.trim_start_matches('\'').replace([' ', '_'], ""),
    }
}

/// The spellings of true and false, in pairs.
pub const TRUTHS: [(&str, &str); 12] = [
    ("true", "false"),
    ("yes", "no"),
    ("t", "f"),
    ("y", "n"),
    ("1", "0"),
    ("1.0", "0.0"),
    ("wahr", "falsch"),
    ("ja", "nein"),
    ("vrai", "faux"),
    ("oui", "non"),
    ("verdadero", "falso"),
    ("sí", "no"),
];

/// What a folded spelling of true or false means.
pub fn truth(folded: &str) -> Option<bool> {
    TRUTHS.iter().find_map(|&(yes, no)| (folded == yes || folded == no).then_some(folded == yes))
}

/// Whether folded spellings include a true and a false that go together, which `T` and `N` do not.
pub fn has_truth_pair<S: AsRef<str>>(folded: &[S]) -> bool {
    let has = |word: &str| folded.iter().any(|spelling| spelling.as_ref() == word);
    TRUTHS.iter().any(|(yes, no)| has(yes) && has(no))
}

/// Sorts texts as people expect: numbers by value, then words ignoring case, with `item2` before `item10`.
pub fn sort_naturally<T>(items: &mut Vec<T>, text: impl Fn(&T) -> &str) {
    let mut keyed: Vec<_> = items.drain(..).map(|item| (NaturalKey::new(text(&item)), item)).collect();
    keyed.sort_by(|(a, first), (b, second)| a.compare(b).then_with(|| text(first).cmp(text(second))));
    items.extend(keyed.into_iter().map(|(_, item)| item));
}

struct NaturalKey {
    /// NaN for words, which `total_cmp` puts after every number.
    value: f64,
    /// Each run of digits has its length in front, so that plain comparison orders the runs by value.
    bytes: Vec<u8>,
}

impl NaturalKey {
    fn new(text: &str) -> NaturalKey {
        let folded = fold(text);
        let mut bytes = Vec::with_capacity(folded.len() + 2);
        for run in folded.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
            if run[0].is_ascii_digit() {
                bytes.extend([b'0', run.len().min(255) as u8]);
            }
            bytes.extend(run);
        }
        NaturalKey {
            value: number::parse(&folded, Convention::DecimalPoint).map_or(f64::NAN, |(value, _)| value),
            bytes,
        }
    }

    fn compare(&self, other: &NaturalKey) -> Ordering {
        self.value.total_cmp(&other.value).then_with(|| self.bytes.cmp(&other.bytes))
    }
}
