use std::collections::HashSet;

use supertml_picture::{Mark, Pen, Picture, Reading, Rect, Sheet, distinct_spellings};

use crate::tables::{categories, decode, design, frame, is_inked, pixels_of};

fn crop(picture: &Picture, area: Rect) -> Vec<u8> {
    pixels_of(area, picture.side).flat_map(|pixel| picture.pixels[3 * pixel..][..3].to_vec()).collect()
}

fn awkward_names() -> Vec<String> {
    let long = |middle: u32| format!("{}{middle}{}", "Department of ".repeat(4), " and others".repeat(4));
    let short =
        ["", " ", "  ", "\t", "\u{a0}", "\u{200b}", "ab", "ab ", "ab#2", "A", "А", "Α", "é", "e\u{301}", "🐧", "🐦"];
    short.map(String::from).into_iter().chain((0..40).map(long)).collect()
}

#[test]
fn a_squared_word_is_its_letters_row_by_row() {
    let mut pen = Pen::new();
    for (word, across) in [("x", 1), ("blue", 2), ("Жёлтый", 3), ("Bachelors", 3), ("United-States", 4), ("北京市", 2)]
    {
        let picture = pen.tile(Mark::Word(word), 12 * across);
        let padded = word.chars().chain(std::iter::repeat(' ')).take(across * across);
        for (index, letter) in padded.enumerate() {
            let slot = Rect { x: index % across * 12, y: index / across * 12, width: 12, height: 12 };
            assert_eq!(crop(&picture, slot), pen.tile(Mark::Word(&letter.to_string()), 12).pixels, "{word}: {letter}");
        }
    }
}

#[test]
fn letters_of_many_scripts_each_have_their_own_look() {
    let mut pen = Pen::new();
    let letters = "eéèêëñÅøßбгджщ北京上海猫犬あア한글αβשبकก🐧🐦𠀀?☒";
    let mut looks: HashSet<_> = letters.chars().map(|c| pen.tile(Mark::Word(&c.to_string()), 32).pixels).collect();
    looks.extend([Mark::Missing, Mark::Word(" ")].map(|mark| pen.tile(mark, 32).pixels));
    assert_eq!(looks.len(), letters.chars().count() + 2);
}

#[test]
fn a_separate_accent_joins_its_letter() {
    let mut pen = Pen::new();
    assert_eq!(pen.tile(Mark::Word("cafe\u{301}"), 32), pen.tile(Mark::Word("café"), 32));
}

#[test]
fn free_text_is_drawn_by_its_words() {
    let mut pen = Pen::new();
    let mut tile = |text| pen.tile(Mark::Words(text), 64);
    assert_eq!(tile("Good food, slow service!"), tile("good  food slow service"));
    assert_ne!(tile("good food slow service"), tile("slow food good service"));
    assert_ne!(tile(":-)"), tile(":-("));
}

#[test]
fn every_mark_draws_at_every_side() {
    let mut pen = Pen::new();
    let long = "1234567 89 北 ".repeat(100);
    let gauge = Mark::Gauge(Reading { rank: 0.5, fill: 0.5 });
    for side in 1..40 {
        for mark in [Mark::Digits(&long), Mark::Word(&long), Mark::Missing, gauge] {
            let tile = pen.tile(mark, side);
            assert!((0..side * side).any(|pixel| is_inked(&tile, pixel)), "{mark:?} at {side}");
        }
        assert_eq!(pen.tile(Mark::Words(&long), side).pixels.len(), 3 * side * side);
        assert!(pen.tile(Mark::Digits(""), side).pixels.iter().all(|&value| value == 0));
    }
}

#[test]
fn spellings_draw_differently_and_plain_names_stay() {
    let names = awkward_names();
    let spellings = distinct_spellings(&names);
    let mut pen = Pen::new();
    let looks: HashSet<_> = spellings.iter().map(|spelling| pen.tile(Mark::Word(spelling), 32).pixels).collect();
    assert_eq!(looks.len(), names.len());
    assert!(!looks.contains(&vec![0; 3 * 32 * 32]));
    for plain in ["ab", "ab#2", "A", "é", "🐧", "🐦"] {
        assert_eq!(spellings[names.iter().position(|name| name == plain).unwrap()], plain);
    }
}

#[test]
fn categories_differ_in_cells_of_any_size() {
    let names = awkward_names();
    let table = frame(vec![categories(&names); 16]);
    for side in [16, 20, 32, 64, 224, 448] {
        let design = design(&table, side, None);
        let mut painter = design.painter();
        let looks: HashSet<_> = (0..table.rows).map(|row| painter.draw(&table, row).pixels).collect();
        assert_eq!(looks.len(), names.len(), "at {side}");
    }
}

#[test]
fn a_contact_sheet_holds_each_tile_unchanged() {
    let mut pen = Pen::new();
    let gauge = Mark::Gauge(Reading { rank: 0.3, fill: 0.6 });
    let cells = [vec![Mark::Digits("3.5"), gauge], vec![], vec![Mark::Word("male")], vec![Mark::Missing]];
    let sheet = Sheet::new(cells.len(), 2, 16).draw(&mut pen, &cells);
    let corners = (0..=sheet.side - 16).flat_map(|y| (0..=sheet.side - 16).map(move |x| (x, y)));
    let crops: HashSet<_> = corners.map(|(x, y)| crop(&sheet, Rect { x, y, width: 16, height: 16 })).collect();
    for &mark in cells.iter().flatten() {
        assert!(crops.contains(&pen.tile(mark, 16).pixels), "{mark:?}");
    }
    assert_eq!(decode(&sheet.to_png()), sheet);
}
