//! Saved models depend on these exact pixels. A change here needs a new model format, not a new golden file.

use std::path::Path;

use supertml_picture::{Mark, Pen, Picture, Sheet};
use supertml_table::Frame;

use crate::tables::{categories, decode, design, frame, numbers, texts};

pub fn assert_golden(name: &str, picture: &Picture) {
    let golden = std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/pictures/golden").join(name));
    if !golden.is_ok_and(|file| decode(&file) == *picture) {
        let drawn = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::write(&drawn, picture.to_png()).unwrap();
        panic!("{} differs from the golden picture", drawn.display());
    }
}

fn mixed() -> Frame {
    frame(vec![
        numbers(&[5.1, 12.25]),
        numbers(&[-372020.0, 7.0]),
        numbers(&[2.5e-12, 4e-11]),
        numbers(&[f64::NAN, 1.0]),
        categories(&["Married-civ-spouse", "Divorced"]),
        categories(&["Москва", "Köln"]),
        categories(&["北京市", "上海"]),
        texts(&["The crème brûlée was good, but slow to come", "Fine"]),
    ])
}

#[test]
fn equal_font() {
    assert_golden("ef_224.png", &design(&mixed(), 224, None).painter().draw(&mixed(), 0));
}

#[test]
fn equal_font_when_small() {
    assert_golden("ef_64.png", &design(&mixed(), 64, None).painter().draw(&mixed(), 0));
}

#[test]
fn variant_font() {
    let importance = [9.0, 0.5, 0.0, 1.0, 4.0, 2.0, 1.0, 0.2];
    assert_golden("vf_224.png", &design(&mixed(), 224, Some(&importance)).painter().draw(&mixed(), 0));
}

#[test]
fn tiles() {
    let marks = [
        vec![Mark::Digits("01234"), Mark::Digits("56789")],
        vec![Mark::Digits("7"), Mark::Digits("-1.5e9")],
        vec![Mark::Word("abcdefghijklmnopqrstuvwxyz"), Mark::Word("ABCDEFGHIJKLMNOPQRSTUVWXYZ")],
        vec![Mark::Word("Élan"), Mark::Word("猫")],
        vec![Mark::Word("🐧"), Mark::Word("한글")],
        vec![Mark::Words("two words"), Mark::Missing],
    ];
    assert_golden("tiles.png", &Sheet::new(marks.len(), 2, 32).draw(&mut Pen::new(), &marks));
}
