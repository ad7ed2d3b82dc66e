//! One character as grey pixels: from DejaVu Sans Mono Bold where it has the character, else from Unifont.
//!
//! Nothing here is hinted, and the arithmetic is integer or exactly rounded, so every machine gets the same pixels.

use std::sync::LazyLock;

use foldhash::HashMap;
use swash::FontRef;
use swash::scale::ScaleContext;
use zeno::{Mask, Transform};

static FONT: LazyLock<FontRef<'static>> =
    LazyLock::new(|| FontRef::from_index(dejavu::sans_mono::bold(), 0).expect("the embedded font is sound"));

/// The width of every DejaVu Sans Mono glyph, in font units.
const ADVANCE: f32 = 1233.0;
/// Text in many scripts could otherwise fill memory with glyphs.
const MOST_CACHED_BYTES: usize = 32 << 20;

/// Which part of a line's height a glyph's box stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Face {
    /// From the baseline to the top of a digit.
    Digit,
    /// From descenders to ascenders.
    Letter,
}

/// Glyphs drawn so far, by character and size.
#[derive(Default)]
pub(crate) struct Glyphs {
    outlines: ScaleContext,
    drawn: HashMap<(char, Face, u32, u32), Vec<u8>>,
    bytes: usize,
}

impl Glyphs {
    /// `letter` in a box of `width` by `height` pixels, row by row.
    pub(crate) fn get(&mut self, letter: char, face: Face, width: usize, height: usize) -> &[u8] {
        if self.bytes > MOST_CACHED_BYTES {
            self.drawn.clear();
            self.bytes = 0;
        }
        self.drawn.entry((letter, face, width as u32, height as u32)).or_insert_with(|| {
            self.bytes += width * height;
            from_outline(&mut self.outlines, letter, face, width, height)
                .unwrap_or_else(|| from_bitmap(letter, width, height))
        })
    }
}

fn from_outline(context: &mut ScaleContext, letter: char, face: Face, width: usize, height: usize) -> Option<Vec<u8>> {
    // The font's zero has a dot inside, which makes it an 8 when small.
    let letter = if face == Face::Digit && letter == '0' { 'O' } else { letter };
    let id = Some(FONT.charmap().map(letter)).filter(|&id| id != 0)?;
    let outline = context.builder(*FONT).build().scale_outline(id)?;
    let mut pixels = vec![0; width * height];
    if outline.points().is_empty() || pixels.is_empty() {
        return Some(pixels);
    }
    let (bottom, top, room): (f32, f32, f32) = match face {
        Face::Digit => (-30.0, 1530.0, width as f32),
        // A letter stretched to a full square would be hard to recognise.
        Face::Letter => (-440.0, 1580.0, (width as f32).min(height as f32 * 0.875)),
    };
    // A glyph that passes the box, such as a capital with an accent, is squeezed rather than cut.
    let ink = outline.bounds();
    let (left, right) = (ink.min.x.min(0.0), ink.max.x.max(ADVANCE));
    let (bottom, top) = (ink.min.y.min(bottom), ink.max.y.max(top));
    let (across, down) = (room / (right - left), height as f32 / (top - bottom));
    let place = Transform::new(across, 0.0, 0.0, -down, (width as f32 - room) / 2.0 - left * across, top * down);
    Mask::new(outline.path()).size(width as u32, height as u32).transform(Some(place)).render_into(&mut pixels, None);
    Some(pixels)
}

/// Scales a 16 by 16 bitmap: each pixel takes the share of its area that is inked.
fn from_bitmap(letter: char, width: usize, height: usize) -> Vec<u8> {
    let rows = bitmap(letter);
    let overlaps = |pixel: usize, pixels: usize| {
        let (start, end) = (16 * pixel, 16 * pixel + 16);
        (start / pixels..end.div_ceil(pixels))
            .map(move |dot| (dot, end.min((dot + 1) * pixels) - start.max(dot * pixels)))
    };
    let shade = |x: usize, y: usize| {
        let inked = |row: u16| overlaps(x, width).filter(move |(dot, _)| row & (0x8000 >> dot) != 0);
        let area: usize =
            overlaps(y, height).flat_map(|(row, tall)| inked(rows[row]).map(move |(_, wide)| tall * wide)).sum();
        // Unifont's strokes are thin, and would fade beside the bold font once they are scaled down.
        (area * 3 / 2).min(255) as u8
    };
    (0..width * height).map(|index| shade(index % width, index / width)).collect()
}

fn bitmap(letter: char) -> [u16; 16] {
    match unifont::get_glyph(letter) {
        Some(unifont::Glyph::Fullwidth(rows)) => *rows,
        Some(unifont::Glyph::Halfwidth(rows)) => rows.map(|row| u16::from(row) << 4),
        None => code_pattern(letter),
    }
}

/// A character that neither font has, such as an emoji, shows the bits of its code, so that no two look the same.
fn code_pattern(letter: char) -> [u16; 16] {
    std::array::from_fn(|y| {
        let bits = (0x1e0_0000 | u32::from(letter)) >> (y / 3 * 5);
        (0..5).filter(|bit| bits >> bit & 1 == 1).map(|bit| 0b111 << (3 * bit)).sum()
    })
}

/// The smallest square, in pixels, in which `letter` can be read as part of a word.
pub(crate) fn legible_side(letter: char) -> usize {
    if letter.is_ascii() || FONT.charmap().map(letter) != 0 { 7 } else { 12 }
}
