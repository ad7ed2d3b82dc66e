//! A folder name for each label, safe and distinct on Linux, macOS and Windows.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};
use swash::text::Codepoint;

/// Leaves room for the rest of the path within Windows' 260 characters.
const MOST_BYTES: usize = 80;

#[derive(Default)]
pub(crate) struct ClassFolders {
    by_label: HashMap<String, String>,
    /// How many labels have wanted each name, as a file system that ignores case sees it.
    wanted: HashMap<String, usize>,
}

impl ClassFolders {
    /// Names the labels that have no folder yet, and returns the new names.
    pub(crate) fn add<'a>(&mut self, labels: impl Iterator<Item = &'a str>) -> Vec<String> {
        let new: HashSet<&str> = labels.filter(|&label| !self.by_label.contains_key(label)).collect();
        // Sorted, so that the order of the rows does not decide which of "Yes" and "yes" gets the plain name.
        let mut new: Vec<&str> = new.into_iter().collect();
        new.sort_unstable();
        let name = |label: &str| {
            let mut name = escape(label);
            let count = self.wanted.entry(fold(&name)).or_default();
            *count += 1;
            if *count > 1 {
                // A label's own plus signs are escaped, so this is no other label's name.
                name = format!("{name}+{count}");
            }
            self.by_label.insert(label.to_owned(), name.clone());
            name
        };
        new.into_iter().map(name).collect()
    }

    /// The folder of a label that was added.
    pub(crate) fn of(&self, label: &str) -> &str {
        &self.by_label[label]
    }
}

/// Percent-encodes all but letters, digits and harmless punctuation. The name depends on the label alone, so that a
/// training folder and a test folder agree.
fn escape(label: &str) -> String {
    let mut name = String::new();
    for (at, letter) in label.char_indices() {
        if name.len() >= MOST_BYTES {
            break;
        }
        let rest = &label[at + letter.len_utf8()..];
        let harmless = match letter {
            _ if at == 0 => (letter.is_alphanumeric() || letter == '_') && !is_device(label),
            '_' | '-' | '=' => true,
            ' ' => !rest.is_empty() && name.len() + 1 < MOST_BYTES,
            // Only as a decimal point, so that no name looks like a file's.
            '.' => rest.starts_with(|next: char| next.is_ascii_digit()) && name.len() + 1 < MOST_BYTES,
            _ => letter.is_alphanumeric(),
        };
        if harmless {
            name.push(letter);
        } else {
            for byte in letter.encode_utf8(&mut [0; 4]).bytes() {
                write!(name, "%{byte:02X}").expect("a string takes any text");
            }
        }
    }
    if name.is_empty() { "%".to_owned() } else { name }
}

/// Windows reserves names such as NUL and COM1, whatever follows a dot.
fn is_device(label: &str) -> bool {
    let stem = label.split('.').next().unwrap_or(label).trim_end().to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or(stem.strip_prefix("LPT"));
    ["CON", "PRN", "AUX", "NUL"].contains(&stem.as_str())
        || port.is_some_and(|number| number.chars().count() == 1 && number.starts_with(char::is_numeric))
}

/// The same for names that differ only in case, or in how their accents are encoded.
fn fold(name: &str) -> String {
    name.to_lowercase().to_uppercase().chars().flat_map(Codepoint::decompose).collect()
}
