//! Later tables, given to a saved model.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::*;

fn fitted() -> Folder {
    let folder = Folder::with(signs(50));
    folder.fit("");
    folder
}

#[test]
fn a_row_scores_the_same_alone_as_in_a_batch() {
    let (folder, later) = (Folder::with(signs(40)), signs(1000));
    for method in METHODS {
        folder.fit(method);
        let together = numbers(&folder.predict(&later), "proba_up");
        for row in [0, 33, 999] {
            let alone = folder.predict(&format!("x,z,colour,y\n{}\n", later.lines().nth(row + 1).unwrap()));
            assert_close(numbers(&alone, "proba_up")[0], together[row]);
        }
    }
}

#[test]
fn columns_are_matched_by_name() {
    let folder = fitted();
    let expected = folder.predict("x,z,colour,y\n0.5,0.25,red,up\n-0.5,0.75,blue,down\n");
    assert_eq!(column(&expected, "prediction"), ["up", "down"]);
    assert_eq!(folder.predict("Colour;extra;z;x\nRED;a;0.250;5e-1\nblue;b;0.75;-0.5\n"), expected);
    folder.write("new.csv", "x,z,color\n0.5,0.25,red\n");
    folder.fails("predict model.stml new.csv", "\"colour\"").says("\"color\"");
    folder.fails("predict train.csv model.stml", "model.stml is a model; give it first");
}

#[test]
fn new_categories_and_first_gaps_are_counted_per_column() {
    let folder = fitted();
    folder.write("new.csv", "x,z,colour\n0.5,,pink\n0.5,,mauve\n,0.1,red\n");
    let run = folder.ok("predict model.stml new.csv");
    run.says("Column \"colour\" has 2 cells with a category that training never had");
    run.says("Column \"z\" has 2 missing cells").says("Column \"x\" has 1 missing cell,");
    assert_sound(&run.out, 3);
    assert_eq!(run.out.lines().nth(1), run.out.lines().nth(2));
    assert_eq!(column(&run.out, "prediction")[0], "up");
    assert_eq!(folder.ok("predict model.stml train.csv").err, "");
}

#[test]
fn kept_columns_pass_to_every_format() {
    let folder = fitted();
    folder.write("new.csv", "id,note,x,z,colour\n007,=SUM(A1:A9),0.5,0.5,red\n008,-,-0.5,0.5,red\n");
    for name in ["out.csv", "out.jsonl", "out.parquet"] {
        assert_eq!(folder.ok(&format!("predict model.stml new.csv --keep id,note -o {name}")).out, "");
    }
    let csv = folder.text("out.csv");
    assert!(csv.starts_with("id,note,prediction,proba_down,proba_up\n007,'=SUM(A1:A9),up,"), "{csv}");
    assert!(csv.contains("\n008,-,down,"), "{csv}");
    let first: Value = serde_json::from_str(folder.text("out.jsonl").lines().next().unwrap()).unwrap();
    assert_eq!([&first["id"], &first["note"], &first["prediction"]], ["007", "=SUM(A1:A9)", "up"]);
    assert_close(first["proba_up"].as_f64().unwrap(), numbers(&csv, "proba_up")[0]);
    let parquet = folder.ok("inspect out.parquet --json").json();
    assert_eq!((&parquet["rows"], &parquet["columns"][1]["examples"][0]), (&json!(2), &json!("=SUM(A1:A9)")));
}

#[test]
fn standard_input_is_read_as_a_file_is() {
    let folder = fitted();
    let piped = |arguments: &str| {
        let input = File::open(folder.path("train.csv")).unwrap();
        Run::from(folder.command(arguments).stdin(input).output().unwrap())
    };
    assert_eq!(piped("predict model.stml -").out, folder.predict(&signs(50)));
    assert_eq!(piped("fit train.csv --target y --test - --json").json()["test"]["rows"], 50);
    piped("fit - --target y -o piped.stml");
    assert!(folder.bytes("piped.stml") == folder.bytes("model.stml"));
    piped("predict model.stml - -o train.csv").failed("would overwrite");
    piped("fit - --target y -o train.csv").failed("would overwrite");
    assert_eq!(folder.text("train.csv"), signs(50));
}

#[test]
fn odd_test_labels_are_matched_or_counted_as_mistakes() {
    let folder = fitted();
    folder.write("test.csv", "x,z,colour,y\n0.8,0.1,red,up.\n-0.8,0.1,red,down.\n0.7,0.1,red,up.\n0.7,0.1,red,flat\n");
    let run = folder.ok("evaluate model.stml test.csv --json");
    let scores = run.says("\"up.\" as \"up\"").says("\"flat\"").json();
    assert_eq!((&scores["rows"], metric(&scores, "accuracy")), (&json!(4), 0.75));
    assert_eq!(scores["classes"], json!(["down", "up"]));
    assert_eq!(scores["confusion"], json!([[1.0, 0.0], [0.0, 2.0], [0.0, 1.0]]));
    assert!(folder.ok("evaluate model.stml test.csv").out.contains("(other)"));
}

#[test]
fn a_model_remembers_that_its_table_had_no_header() {
    let folder = Folder::with(signs(40).split_once('\n').unwrap().1);
    folder.ok("fit train.csv --no-header --target 4");
    assert_eq!(folder.ok("evaluate model.stml train.csv --json").json()["rows"], 40);
    folder.fit("--no-header --names x,z,colour,y");
    assert_eq!(column(&folder.predict("colour,z,x\nred,0.1,0.9\n"), "prediction"), ["up"]);
}
