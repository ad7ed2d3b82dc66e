//! Marks, and the pen that draws them into rectangles. No mark ever leaves its rectangle.

use swash::text::Codepoint;

use crate::gauge::Reading;
use crate::gauge_mark;
use crate::glyph::{Face, Glyphs};
use crate::picture::{Picture, Rect, grid_side};

/// Free text shows at most this many words across and down.
pub(crate) const MOST_WORDS_ACROSS: usize = 6;
/// A word of free text is cut after this many letters.
pub(crate) const MOST_WORD_LETTERS: usize = 16;

/// What is drawn for one value.
#[derive(Clone, Copy, Debug)]
pub enum Mark<'a> {
    /// One line of characters, as [`crate::NumberFormat::text`] gives them.
    Digits(&'a str),
    /// A Squared English Word: N characters fill a k by k grid row by row, k = ceil(sqrt(N)).
    Word(&'a str),
    /// Free text: a grid of squared words.
    Words(&'a str),
    /// A white square with a black cross.
    Missing,
    /// The size of a number, in colour.
    Gauge(Reading),
}

/// Draws marks, and keeps the glyphs that it has drawn. Use one per thread.
#[derive(Default)]
pub struct Pen {
    glyphs: Glyphs,
}

impl Pen {
    pub fn new() -> Self {
        Self::default()
    }

    /// The mark alone, filling an RGB square.
    pub fn tile(&mut self, mark: Mark, side: usize) -> Picture {
        let mut picture = Picture::black(side, 3);
        self.draw(&mut picture, Rect::square(side), mark);
        picture
    }

    /// Draws the mark as large as `area` allows.
    pub(crate) fn draw(&mut self, picture: &mut Picture, area: Rect, mark: Mark) {
        match mark {
            Mark::Digits(text) => self.digits(picture, area, text),
            Mark::Word(text) => self.word(picture, area, text),
            Mark::Words(text) => {
                let count = supertml_table::words(text).take(MOST_WORDS_ACROSS * MOST_WORDS_ACROSS).count();
                self.words(picture, area, text, grid_side(count));
            }
            Mark::Missing => cross(picture, area),
            Mark::Gauge(reading) => gauge_mark::draw(picture, area, reading),
        }
    }

    /// The first `across * across` words, row by row.
    pub(crate) fn words(&mut self, picture: &mut Picture, area: Rect, text: &str, across: usize) {
        let mut words = supertml_table::words(text).take(across * across).peekable();
        // Text such as ":-)" has no words, and is drawn as it stands.
        let whole = words.peek().is_none().then(|| text.to_owned());
        for (index, word) in words.chain(whole).enumerate() {
            let slot = area.slot(index, across, across);
            let inner = slot.width - slot.width / 5;
            self.square(picture, slot.centre(inner, inner), &letters(&word, MOST_WORD_LETTERS));
        }
    }

    fn word(&mut self, picture: &mut Picture, area: Rect, text: &str) {
        self.square(picture, area, &letters(text, area.width * area.height));
    }

    fn square(&mut self, picture: &mut Picture, area: Rect, letters: &[char]) {
        let across = grid_side(letters.len()).min(area.width).min(area.height);
        for (index, &letter) in letters.iter().take(across * across).enumerate() {
            self.glyph(picture, area.slot(index, across, across), letter, Face::Letter);
        }
    }

    fn digits(&mut self, picture: &mut Picture, area: Rect, text: &str) {
        // With less than a pixel for each character, the leading digits are the ones to keep.
        let text = if text.chars().count() > area.width { text.trim_start() } else { text };
        let count = text.chars().count().min(area.width);
        let Some(pitch) = area.width.checked_div(count) else { return };
        // Tall digits are easier to read than small ones, up to a point.
        let line = area.centre(area.width, (pitch * 7).div_ceil(4));
        let width = pitch.min(line.height * 4 / 5).max(1);
        for (index, digit) in text.chars().take(count).enumerate().filter(|&(_, digit)| digit != ' ') {
            self.glyph(picture, line.slot(index, count, 1).centre(width, line.height), digit, Face::Digit);
        }
    }

    fn glyph(&mut self, picture: &mut Picture, slot: Rect, letter: char, face: Face) {
        picture.put_grey(slot, self.glyphs.get(letter, face, slot.width, slot.height));
    }
}

/// Up to `most` characters of `text`, each joined with the accents that follow it.
pub(crate) fn letters(text: &str, most: usize) -> Vec<char> {
    let mut letters: Vec<char> = Vec::with_capacity(text.len().min(most));
    for next in text.chars() {
        let last = letters.last().filter(|_| !next.is_ascii());
        match last.and_then(|&last| <char as Codepoint>::compose(last, next)) {
            Some(joined) => *letters.last_mut().expect("a letter was joined") = joined,
            None if letters.len() == most => break,
            None => letters.push(next),
        }
    }
    letters
}

/// No glyph fills its square, so no value looks like this.
fn cross(picture: &mut Picture, area: Rect) {
    let side = area.width.min(area.height);
    let channels = picture.channels;
    for (y, row) in picture.rows_mut(area.centre(side, side)).enumerate() {
        row.fill(255);
        let rim = side.div_ceil(8);
        if (rim..side - rim).contains(&y) {
            for middle in [y, side - 1 - y] {
                let (start, end) = ((middle - side / 12).max(rim), (middle + side / 12 + 1).min(side - rim));
                row[start * channels..end * channels].fill(0);
            }
        }
    }
}
