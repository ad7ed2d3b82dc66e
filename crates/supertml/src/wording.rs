//! Names and numbers as messages show them, for programs that word their own.

/// Without the control characters that could drive a terminal.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// A column's name or a label within a sentence.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", printable(text))
}

/// "1 cell", "2 cells".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
