//! What to draw for each category, so that no two draw alike. Likeness is judged on the drawn pixels.

use std::hash::BuildHasher;

use foldhash::HashSet;
use foldhash::quality::FixedState;

use crate::pen::{Mark, Pen, letters};
use crate::picture::{Picture, Rect};

/// A longer name loses its middle.
pub(crate) const MOST_LETTERS: usize = 36;
/// Names are shortened rather than drawn with letters of fewer pixels than this.
pub(crate) const SMALLEST_LETTER: usize = 3;
/// Words that differ at this side differ at larger ones, which cost more to compare.
const LARGEST_PROOF: usize = 96;
/// When this many numbered spellings in a row look like earlier ones, the square has run out of looks.
const MOST_TRIES: usize = 2000;

/// What to draw as a [`Mark::Word`] for each name, so that no two tiles of 32 pixels are alike and none is blank.
pub fn distinct_spellings(names: &[String]) -> Vec<String> {
    spellings_at(names, 32).expect("numbers are told apart at this size")
}

/// Spellings for a square of `side` pixels, unless it is too small to show that many looks.
pub(crate) fn spellings_at(names: &[String], side: usize) -> Option<Vec<String>> {
    let most = most_letters(side);
    let square = Rect::square(side.min(LARGEST_PROOF));
    let (mut pen, mut picture, mut looks) = (Pen::new(), Picture::black(square.width, 1), HashSet::default());
    let mut is_new = |spelling: &str| {
        picture.pixels.fill(0);
        pen.draw(&mut picture, square, Mark::Word(spelling));
        looks.insert(FixedState::default().hash_one(&picture.pixels))
    };
    is_new("");

    let mut spellings: Vec<String> = names.iter().map(|name| shorten(name, most)).collect();
    // Every name gets the chance to stand for itself before any numbered spelling takes its look.
    let clashing: Vec<usize> = (0..names.len()).filter(|&index| !is_new(&spellings[index])).collect();
    let mut numbers = 2..;
    for index in clashing {
        let mut candidates = numbers.by_ref().take(MOST_TRIES).map(|number| numbered(&names[index], number, most));
        spellings[index] = candidates.find(|candidate| is_new(candidate))?;
    }
    Some(spellings)
}

/// How many letters a square of `side` pixels shows.
pub(crate) fn most_letters(side: usize) -> usize {
    (side / SMALLEST_LETTER).pow(2).clamp(1, MOST_LETTERS)
}

/// Keeps both ends of a long name, since names often differ only at one of them.
pub(crate) fn shorten(name: &str, most: usize) -> String {
    let mut letters = letters(name, usize::MAX);
    if letters.len() > most {
        letters.drain(most.div_ceil(2)..letters.len() - most / 2);
    }
    letters.into_iter().collect()
}

/// "name#7", or the number alone where there is no room for more.
fn numbered(name: &str, number: usize, most: usize) -> String {
    let number = number.to_string();
    match most.checked_sub(number.len() + 1) {
        Some(room) => format!("{}#{number}", shorten(name, room)),
        None => number,
    }
}
