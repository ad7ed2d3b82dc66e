//! Pictures on disk.

use std::collections::BTreeSet;

use crate::support::*;

/// Each row's PNG file, in the order of the index.
fn pictures(folder: &Folder, name: &str) -> Vec<Vec<u8>> {
    let index = folder.text(&format!("{name}/index.csv"));
    column(&index, "path").iter().map(|path| folder.bytes(&format!("{name}/{path}"))).collect()
}

/// The widths and heights that occur.
fn sizes(pictures: &[Vec<u8>]) -> Vec<[u32; 2]> {
    let size = |png: &Vec<u8>| [16, 20].map(|at| u32::from_be_bytes(png[at..at + 4].try_into().unwrap()));
    pictures.iter().map(size).collect::<BTreeSet<_>>().into_iter().collect()
}

#[test]
fn iris_gets_a_folder_per_class_and_an_index() {
    let folder = Folder::with_example("iris");
    assert_eq!(folder.ok("render train.csv --target species -o out").out, "Wrote 150 pictures and index.csv to out.\n");
    assert_eq!(folder.names("out"), ["index.csv", "setosa", "versicolor", "virginica"]);
    let index = folder.text("out/index.csv");
    assert_eq!(column(&index, "label"), column(&folder.text("train.csv"), "species"));
    assert_eq!(index.lines().last(), Some("virginica/0000150.png,150,virginica"));
    assert_eq!(sizes(&pictures(&folder, "out")), [[224, 224]]);
}

#[test]
fn any_label_gets_a_safe_folder_of_its_own() {
    let labels = ["a/b", "a_b", "..", "<=50K", "index.csv"];
    let folder = Folder::with(table(10, "y", |row| labels[row.number % 5].into()));
    folder.ok("render train.csv --target y --size 32 -o out");
    assert_eq!((folder.names(".").len(), folder.names("out").len()), (2, 6));
    assert_eq!(column(&folder.text("out/index.csv"), "label"), [labels, labels].concat());
}

#[test]
fn a_model_draws_what_its_settings_draw() {
    let folder = Folder::with(signs(24));
    folder.write("unlabelled.csv", signs(24).replace(",y", "").replace(",up", "").replace(",down", ""));
    // A fitted `cells` model adds step gauges to those of its settings, so it goes without gauges here.
    for (name, drawing) in [("cells", "--marks digits"), ("ef", "--size 48 --gauges"), ("vf", "--size 48")] {
        let training = if name == "cells" { "" } else { "--backbone resnet_micro --epochs 1 --validation 0" };
        folder.fit(&format!("--method {name} {drawing} {training}"));
        folder.ok(&format!("render train.csv --target y --method {name} {drawing} -o {name}"));
        folder.ok(&format!("render train.csv --model model.stml -o {name}-model"));
        folder.ok(&format!("render unlabelled.csv --model model.stml -o {name}-bare"));
        let expected = pictures(&folder, name);
        assert_eq!((expected.len(), sizes(&expected).len()), (24, 1));
        assert!(expected.iter().any(|picture| *picture != expected[0]));
        assert!(pictures(&folder, &format!("{name}-model")) == expected, "{name}");
        assert!(pictures(&folder, &format!("{name}-bare")) == expected, "{name}");
        assert_eq!(folder.names(&format!("{name}-model")), ["down", "index.csv", "up"]);
        assert_eq!(folder.names(&format!("{name}-bare")), ["all", "index.csv"]);
    }
}

#[test]
fn the_pictures_of_cells_have_one_size() {
    let notes = ["late", "late and wet", "wet and late and torn and lost", ""];
    let folder = Folder::with(table(24, "price,note,y", |row| {
        format!("{},{},{}", if row.number < 6 { 9.5 } else { row.noise }, notes[row.number % 4], row.sign())
    }));
    folder.ok("render train.csv --target y --method cells --type note=text -o out");
    assert_eq!(sizes(&pictures(&folder, "out")).len(), 1);
}

#[test]
fn an_importance_file_sizes_the_cells() {
    let folder = Folder::with(signs(12));
    let draw = |name: &str, importance: &str| {
        folder.write("importance.csv", importance);
        let run = folder.ok(&format!("render train.csv --drop y --method vf --importance importance.csv -o {name}"));
        (run, pictures(&folder, name))
    };
    let (run, expected) = draw("header", "column,gain\nx,9\nz,2\ncolour,1\n");
    run.never_says("no importance");
    assert!(draw("bare", "x,9\nz,2\ncolour,1\n").1 == expected);
    assert!(draw("pandas", ",0\ncolour,1\nz,2\nx,9\n").1 == expected);
    assert!(draw("other", "column,gain\nx,1\nz,2\ncolour,9\n").1 != expected);
    draw("partial", "column,gain\nx,9\ncolour,1\n").0.says("no importance to 1 column, such as \"z\"");

    for (importance, words) in [("column,gain\ncolor,1\n", "\"color\""), ("column,gain\nx,-1\n", "\"-1\"")] {
        folder.write("importance.csv", importance);
        folder.refuses(&format!("{} --importance importance.csv", METHODS[2]), words);
    }
    folder.fails("render train.csv --method vf -o out", "--target or --importance");
}
