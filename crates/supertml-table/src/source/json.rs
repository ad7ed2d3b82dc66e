//! JSON Lines: one object per row. A key that a row lacks is a missing value.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::block::Grid;
use super::layout::Memory;
use super::reader::{Chunk, Reader};
use super::records::last_line_end;
use super::stream::{Piece, TextStream};
use crate::cell::spelling::fold;
use crate::error::{Checked, Fault, fail};
use crate::names::{Header, check_width, name_key};
use crate::wording::list;

/// The keys of a table's objects, in order of appearance. Keys that differ only in case are one, unless an object has
/// both.
#[derive(Clone, Default)]
pub struct Keys {
    names: Vec<String>,
    exact: HashMap<String, usize>,
    folded: HashMap<String, usize>,
}

impl Keys {
    /// Reads a whole stream, since a key may first appear on its last line.
    pub fn of_stream(mut stream: TextStream) -> Checked<Keys> {
        let mut keys = Keys::default();
        while let Some(piece) = stream.next_piece(Vec::new(), 0, last_line_end)? {
            let line = piece.line;
            keys.gather(&piece.into_text()?, line)?;
        }
        Ok(keys)
    }

    fn gather(&mut self, text: &str, first_line: u32) -> Checked<()> {
        for_each_object(text, first_line, |_, members| {
            for (Text(key), _) in members {
                if !self.exact.contains_key(key.as_ref()) {
                    let is_beside = |column: &usize| members.iter().any(|(other, _)| other.0 == self.names[*column]);
                    match self.column(key).filter(|column| !is_beside(column)) {
                        Some(column) => drop(self.exact.insert(key.to_string(), column)),
                        None => self.add(key),
                    }
                    check_width(self.exact.len())?;
                }
            }
            Ok(())
        })
    }

    fn add(&mut self, key: &str) {
        self.exact.insert(key.to_owned(), self.names.len());
        self.folded.entry(fold(key)).or_insert(self.names.len());
        self.names.push(key.to_owned());
    }

    fn column(&self, key: &str) -> Option<usize> {
        self.exact.get(key).or_else(|| self.folded.get(&fold(key))).copied()
    }

    fn parse(&self, piece: Piece) -> Checked<Grid> {
        let (first_line, mut grid) = (piece.line, Grid::new(self.names.len()));
        for_each_object(&piece.into_text()?, first_line, |line, members| {
            grid.open_row(line);
            for (at, (Text(key), value)) in members.iter().enumerate() {
                let in_place = self.names.get(at).is_some_and(|name| name == key);
                let Some(column) = in_place.then_some(at).or_else(|| self.column(key)) else { continue };
                match value.get() {
                    "null" => {}
                    string if string.starts_with('"') => {
                        grid.set(column, &serde_json::from_str::<Text>(string)?.0, false)?
                    }
                    other => grid.set(column, other, true)?,
                }
            }
            Ok(())
        })?;
        Ok(grid)
    }
}

/// Opens a stream with all its `keys`, or else with those of its first lines and any that `memory` may find later.
pub fn open(mut stream: TextStream, keys: Option<Keys>, memory: Option<&Memory>) -> Checked<Reader<'static>> {
    let mut keys = keys.unwrap_or_default();
    keys.gather(stream.head()?, 1)?;
    if keys.names.is_empty() {
        fail!("it is empty");
    }
    // Writers leave out a key whose value is missing, so its absence is no error where training had missing values.
    let present: HashSet<String> = keys.names.iter().map(|name| name_key(name)).collect();
    let sparse =
        memory.iter().flat_map(|memory| memory.columns).filter(|column| column.missing > 0 && column.is_feature());
    let absent: Vec<&str> =
        sparse.map(|column| column.name.as_str()).filter(|name| !present.contains(&name_key(name))).collect();
    absent.iter().for_each(|name| keys.add(name));
    let notice = (!absent.is_empty())
        .then(|| format!("The first rows have no key {}; rows without it count as missing there.", list(&absent)));

    let header = Arc::new(Header::new(&keys.names)?);
    let keys = Arc::new(keys);
    let chunks = std::iter::from_fn(move || {
        let keys = keys.clone();
        let piece = stream.next_piece(Vec::new(), 0, last_line_end).transpose()?;
        Some(piece.map(|piece| Chunk::Unparsed(Box::new(move || keys.parse(piece)))))
    });
    Ok(Reader::new(header, chunks, notice.into_iter().collect()))
}

/// Whether text opens with a JSON object, alone or in an array.
pub fn is_json(head: &str) -> bool {
    let lines = head.lines().skip_while(|line| is_remark(line.trim()));
    let start: String = lines.flat_map(str::chars).filter(|c| !c.is_whitespace()).take(3).collect();
    ["{\"", "{}", "[{\""].iter().any(|opening| start.starts_with(opening))
}

fn is_remark(line: &str) -> bool {
    line.is_empty() || ["```", "//", "#"].iter().any(|opening| line.starts_with(opening))
}

type Member<'a> = (Text<'a>, &'a RawValue);

fn for_each_object(text: &str, first_line: u32, mut visit: impl FnMut(u32, &[Member]) -> Checked<()>) -> Checked<()> {
    let line_end = if text.contains('\n') { '\n' } else { '\r' };
    for (offset, object) in text.split(line_end).enumerate() {
        let (line, object) = (first_line.saturating_add(offset as u32), object.trim().trim_start_matches('\u{feff}'));
        if is_remark(object) {
            continue;
        }
        let mut visit_text =
            |object: &str| serde_json::from_str::<Object>(object).map(|Object(members)| visit(line, &members));
        match visit_text(object).or_else(|error| visit_text(&quote_non_finite(object)).map_err(|_| error)) {
            Ok(visited) => visited.map_err(|Fault(problem)| Fault(format!("line {line}: {problem}")))?,
            Err(error) => fail!(
                "line {line} is not a whole JSON object (see character {}). JSON Lines has one object on each line, \
                 with no array around them",
                error.column().max(1)
            ),
        }
    }
    Ok(())
}

/// Python writes `NaN` and `Infinity` bare, which JSON does not allow.
fn quote_non_finite(object: &str) -> String {
    let (mut fixed, mut rest, mut in_string) = (String::new(), object, false);
    while let Some(next) = rest.chars().next() {
        let word = ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| !in_string && rest.starts_with(word));
        let escaped = (in_string && next == '\\').then(|| rest.get(..2)).flatten();
        let taken = word.or(escaped).unwrap_or(&rest[..next.len_utf8()]);
        fixed.extend(if word.is_some() { ["\"", taken, "\""] } else { ["", taken, ""] });
        in_string ^= next == '"';
        rest = &rest[taken.len()..];
    }
    fixed
}

/// A string that is copied only if it has escapes.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

/// An object's members in order, with numbers as they were written.
struct Object<'a>(Vec<Member<'a>>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Object(Vec::with_capacity(32)))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some(member) = map.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
