use std::sync::Arc;

use fastrand::Rng;
use serde_json::json;
use supertml_picture::{Design, DesignOptions, Size};
use supertml_table::{Frame, MISSING, Values};

use crate::tables::{categories, design, frame, ink_height, is_inked, kinds, numbers, options, pixels_of, texts};

fn random_table(random: &mut Rng, columns: usize) -> Frame {
    let column = |_| match random.usize(..5) {
        0 => categories(&["yes", &"n".repeat(random.usize(1..50))]),
        1 => texts(&["some words", &"word ".repeat(random.usize(1..20))]),
        _ => numbers(&[1.0, random.f64() * 10f64.powi(random.i32(-12..12))]),
    };
    frame((0..columns).map(column).collect())
}

fn random_importance(random: &mut Rng, columns: usize) -> Option<Vec<f64>> {
    random.bool().then(|| (0..columns).map(|_| (random.f64().powi(4) - 0.01).max(0.0)).collect())
}

/// A value far longer than any in training, then a missing one.
fn surprises(values: &Values) -> Values {
    let long = "Überlänge 北京 ".repeat(200);
    match values {
        Values::Numbers(_) => numbers(&[-98765432.125, f64::NAN]),
        Values::Text(_) => Values::Text(vec![Some(long.into()), None]),
        Values::Categories { names, .. } => Values::Categories {
            codes: vec![names.len() as u32, MISSING],
            names: Arc::new([names.as_slice(), &[long]].concat()),
        },
    }
}

fn assert_sound_layout(design: &Design, table: &Frame) {
    let side = design.side();
    assert_eq!(design.cells().len(), table.columns.len());
    let mut taken = vec![false; side * side];
    for &cell in design.cells() {
        assert!(cell.width > 0 && cell.height > 0 && cell.x + cell.width <= side && cell.y + cell.height <= side);
        assert!(pixels_of(cell, side).all(|pixel| !std::mem::replace(&mut taken[pixel], true)), "cells overlap");
    }
    design.check(&kinds(table)).unwrap();
}

#[test]
fn cells_never_overlap_and_values_stay_inside_them() {
    let mut random = Rng::with_seed(3);
    for _ in 0..120 {
        let (columns, side) = (random.usize(1..30), random.usize(16..240));
        let table = random_table(&mut random, columns);
        let importance = random_importance(&mut random, columns);
        let options = DesignOptions { gauges: random.bool(), ..options(side, importance.as_deref()) };
        let design = Design::learn(&table, &options).unwrap();
        assert_sound_layout(&design, &table);

        let mut painter = design.painter();
        let usual = painter.draw(&table, 0);
        for &cell in design.cells() {
            assert!(pixels_of(cell, side).any(|pixel| is_inked(&usual, pixel)), "{cell:?} of {side} is blank");
        }
        let column = random.usize(..columns);
        let mut later = table.select(&[0, 0]);
        later.columns[column] = surprises(&table.columns[column]);
        for row in 0..2 {
            let (mut changed, mut usual) = (painter.draw(&later, row), usual.clone());
            for pixel in pixels_of(design.cells()[column], side) {
                for picture in [&mut changed, &mut usual] {
                    picture.pixels[pixel * design.channels()..][..design.channels()].fill(0);
                }
            }
            assert!(changed == usual, "column {column} drew outside its cell");
        }
    }
}

#[test]
fn thousands_of_columns_each_get_a_cell() {
    let table = frame(vec![numbers(&[0.25, 17.5]); 3000]);
    let importance: Vec<f64> = (0..3000).map(f64::from).collect();
    for side in [55, 224, 1024] {
        assert_sound_layout(&design(&table, side, None), &table);
        assert_sound_layout(&design(&table, side, Some(&importance)), &table);
    }
    let error = Design::learn(&table, &options(54, None)).unwrap_err().to_string();
    assert!(error.starts_with("3000 columns do not fit"), "{error}");
    assert_eq!(design(&table, named_size(&error), None).legibility_notice(), None);
}

fn named_size(message: &str) -> usize {
    message.split_once("--size ").unwrap().1.parse().unwrap()
}

#[test]
fn too_many_categories_for_a_tiny_cell_name_a_size() {
    let mut columns = vec![numbers(&[1.0; 300]); 256];
    columns[4] = categories(&(0..300).collect::<Vec<_>>());
    let table = frame(columns);
    let error = Design::learn(&table, &options(16, None)).unwrap_err().to_string();
    assert!(error.contains("feature 5") && error.contains("300 categories"), "{error}");
    assert_sound_layout(&design(&table, named_size(&error), None), &table);
}

#[test]
fn the_notice_names_the_size_that_auto_picks() {
    let mut random = Rng::with_seed(4);
    for _ in 0..20 {
        let columns = random.usize(6..30);
        let table = random_table(&mut random, columns);
        let importance = random_importance(&mut random, columns);
        let importance = importance.as_deref();
        let auto = Design::learn(&table, &DesignOptions { size: Size::Auto, gauges: false, importance }).unwrap();
        assert_eq!((auto.side() % 16, auto.legibility_notice()), (0, None));
        let notice = design(&table, auto.side() - 16, importance).legibility_notice().unwrap();
        assert_eq!(named_size(&notice), auto.side());
    }
    let tiny = Design::learn(&frame(vec![numbers(&[1.0])]), &DesignOptions { size: Size::Auto, ..options(0, None) });
    assert_eq!(tiny.unwrap().side(), 32);
}

#[test]
fn equal_cells_share_one_font_and_fill_the_picture() {
    let table = frame(vec![numbers(&[8.0]), numbers(&[888.0]), numbers(&[88.0]), numbers(&[888.0])]);
    let design = design(&table, 224, None);
    let picture = design.painter().draw(&table, 0);
    for &cell in design.cells() {
        assert_eq!((cell.width, cell.height, ink_height(&picture, cell)), (112, 112, 56));
    }
}

#[test]
fn variant_cells_and_fonts_follow_importance_with_little_waste() {
    let mut random = Rng::with_seed(5);
    for columns in [4, 8, 13, 30] {
        let table = frame(vec![numbers(&[88.88]); columns]);
        let importance: Vec<f64> = (0..columns).map(|_| random.f64().powi(4)).collect();
        let design = design(&table, 224, Some(&importance));
        let picture = design.painter().draw(&table, 0);
        let mut ranked: Vec<_> = importance.iter().zip(design.cells()).collect();
        ranked.sort_by(|a, b| a.0.total_cmp(b.0));
        let areas: Vec<_> = ranked.iter().map(|(_, cell)| cell.width * cell.height).collect();
        let fonts: Vec<_> = ranked.iter().map(|&(_, &cell)| ink_height(&picture, cell)).collect();
        assert!(areas.is_sorted() && fonts.is_sorted(), "{areas:?} {fonts:?}");
        assert!(fonts[0] >= 8 && 2 * fonts[columns - 1] >= 3 * fonts[0], "{fonts:?}");
        assert!(areas.iter().sum::<usize>() > 224 * 224 * 7 / 10, "{areas:?}");
    }
}

#[test]
fn gauges_add_colour_to_numbers_only() {
    let learn = |table: &Frame| Design::learn(table, &DesignOptions { gauges: true, ..options(64, None) }).unwrap();
    assert_eq!(learn(&frame(vec![categories(&["a"])])).channels(), 1);
    let table = frame(vec![numbers(&[1.0, 2.0, 3.0])]);
    let picture = learn(&table).painter().draw(&table, 1);
    let pixels = picture.pixels.as_chunks::<3>().0;
    assert!(pixels.contains(&[255; 3]) && pixels.iter().any(|[red, green, blue]| red != green || red != blue));
}

#[test]
fn bad_options_are_named() {
    let table = frame(vec![numbers(&[1.0]); 2]);
    let error = |side, importance| Design::learn(&table, &options(side, importance)).unwrap_err().to_string();
    assert!(error(15, None).ends_with("from 16 to 4096 pixels, or auto, not 15"));
    assert!(error(4097, None).ends_with("not 4097"));
    assert!(error(64, Some(&[1.0])).contains("1 importances for 2 columns"));
    assert!(error(64, Some(&[1.0, f64::NAN])).contains("feature 2 is NaN"));
    assert!(error(64, Some(&[-1.0, 1.0])).contains("feature 1 is -1"));
    assert!(Design::learn(&Frame { rows: 1, columns: vec![] }, &options(64, None)).is_err());
    assert_eq!(
        ["auto", "64", "0", "big"].map(|size| size.parse().ok()),
        [Some(Size::Auto), Some(Size::Pixels(64)), None, None]
    );

    let unimportant = design(&table, 64, Some(&[0.0, 0.0]));
    assert!(unimportant.cells().iter().all(|cell| cell.height >= 30), "{:?}", unimportant.cells());
}

#[test]
fn a_saved_design_draws_the_same_and_an_altered_one_is_refused() {
    let table = frame(vec![numbers(&[1.5, f64::INFINITY]), categories(&["a", "b"]), texts(&["x y", "z"])]);
    let design = Design::learn(&table, &DesignOptions { gauges: true, ..options(96, None) }).unwrap();
    let saved = serde_json::to_value(&design).unwrap();
    let loaded: Design = serde_json::from_value(saved.clone()).unwrap();
    assert_eq!(loaded.painter().draw(&table, 1), design.painter().draw(&table, 1));

    let mut kinds = kinds(&table);
    for (pointer, value) in [
        ("/side", json!(1 << 20)),
        ("/side", json!(32)),
        ("/cells", json!([])),
        ("/cells/1/x", json!(usize::MAX)),
        ("/cells/1/height", json!(0)),
        ("/styles/0/number/pitch", json!(usize::MAX)),
        ("/styles/0/number/format/decimals", json!(70_000)),
        ("/styles/0/number/format/width", json!(70_000)),
        ("/styles/2/text/words_across", json!(0)),
    ] {
        let mut altered = saved.clone();
        *altered.pointer_mut(pointer).unwrap() = value;
        assert!(serde_json::from_value::<Design>(altered).unwrap().check(&kinds).is_err(), "{pointer}");
    }
    kinds.swap(0, 1);
    assert!(loaded.check(&kinds).is_err());
}
