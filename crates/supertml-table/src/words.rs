//! The one way free text is cut into words.

/// The lower-case words of a text: its runs of letters and digits, and each CJK ideograph alone.
pub fn words(text: &str) -> impl Iterator<Item = String> {
    word_slices(text).map(str::to_lowercase)
}

pub(crate) fn word_slices(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_alphanumeric());
        let first = rest.chars().next()?;
        let end = if is_ideograph(first) {
            first.len_utf8()
        } else {
            rest.find(|c: char| is_ideograph(c) || !(c.is_alphanumeric() || is_joining_mark(c))).unwrap_or(rest.len())
        };
        let (word, after) = rest.split_at(end);
        rest = after;
        Some(word)
    })
}

fn is_ideograph(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{4dbf}' | '\u{4e00}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{323af}')
}

/// Combining accents and the viramas of Devanagari, Bengali and Tamil sit inside words.
fn is_joining_mark(c: char) -> bool {
    matches!(c, '\u{300}'..='\u{36f}' | '\u{94d}' | '\u{9cd}' | '\u{bcd}')
}
