//! What a fit learns, and what it reports.

use serde_json::json;

use crate::support::*;

#[test]
fn penguins_fit_with_no_settings() {
    let folder = Folder::with_example("penguins");
    let run = folder.ok("fit train.csv --target species");
    run.says("multiclass").says("--task").says("Saved model.stml");
    assert!(run.out.starts_with("Scores on 344 out-of-fold rows (early stopping makes them slightly hopeful)"));
    let model = folder.ok("inspect model.stml --json").json();
    assert_eq!(model["method"], "cells");
    assert!(metric(&model["validation"], "accuracy") > 0.95);
    assert_close(model["validation"]["constant"]["accuracy"].as_f64().unwrap(), 152.0 / 344.0);
}

#[test]
fn regression_scores_follow_from_the_predictions() {
    let train = table(150, "y", |row| (1000.0 + 50.0 * row.x + row.noise).to_string());
    let folder = Folder::with(&train);
    let fitted = folder.fit("").json();
    assert_eq!((&fitted["task"], &fitted["metric"]), (&json!("regression"), &json!("rmse")));
    assert!(metric(&fitted["validation"], "r2") > 0.9);

    let (truth, predicted) = (numbers(&train, "y"), numbers(&folder.predict(&train), "prediction"));
    let errors = || truth.iter().zip(&predicted).map(|(truth, predicted)| truth - predicted);
    let (squares, centre) = (mean(errors().map(|error| error * error)), mean(truth.clone()));
    let scores = folder.ok("evaluate model.stml train.csv --json").json();
    assert_close(metric(&scores, "rmse"), squares.sqrt());
    assert_close(metric(&scores, "mae"), mean(errors().map(f64::abs)));
    assert_close(metric(&scores, "r2"), 1.0 - squares / mean(truth.iter().map(|value| (value - centre).powi(2))));
}

#[test]
fn the_task_can_be_overridden() {
    let folder = Folder::with(table(40, "y", |row| (row.number % 5 + 1).to_string()));
    assert_eq!(folder.fit("--task classification").json()["classes"], json!(["1", "2", "3", "4", "5"]));
    assert_eq!(folder.fit("--task regression").json()["task"], "regression");
}

#[test]
fn the_seed_alone_decides_the_bytes() {
    let folder = Folder::with(signs(70));
    for method in METHODS {
        let model = |flags: &str| {
            folder.fit(&format!("{method} {flags}"));
            folder.bytes("model.stml")
        };
        let first = model("--seed 7 --threads 1");
        assert!(model("--seed 7 --threads 3") == first, "{method}");
        assert!(model("--seed 8 --threads 1") != first, "{method}");
    }
}

#[test]
fn a_test_table_is_scored_and_chooses_nothing() {
    let folder = Folder::with(signs(50));
    folder.write("test.csv", signs(21));
    assert!(folder.fit("-o plain.stml").json()["test"].is_null());
    let test = &folder.fit("--test test.csv").json()["test"];
    assert_eq!(test["rows"], 21);
    assert_eq!(test["metrics"], folder.ok("evaluate model.stml test.csv --json").json()["metrics"]);
    assert!(folder.bytes("model.stml") == folder.bytes("plain.stml"));
}

#[test]
fn an_unusable_test_table_is_refused_before_training() {
    let folder = Folder::with(signs(30));
    for (test, words) in [
        ("x,colour,y\n0.5,red,up\n", "no column \"z\""),
        ("x,z,colour\n0.5,0.5,red\n", "no column \"y\""),
        ("x,z,colour,y\n12..5,0.5,red,up\n", "12..5"),
        ("x,z,colour,y\n0.5,0.5,red,\n", "no row has a label"),
    ] {
        folder.write("test.csv", test);
        folder.refuses("--test test.csv", words);
    }
    folder.refuses("--test absent.csv", "absent.csv");
    folder.fails("fit - --target y --test -", "standard input holds one table");
}

#[test]
fn free_text_helps() {
    let filler = ["the", "box", "came", "today", "with", "some", "paper", "and", "string", "inside", "it"];
    let folder = Folder::with(table(120, "comment,y", |row| {
        let mut rng = fastrand::Rng::with_seed(row.number as u64);
        let mut words: Vec<&str> = (0..6).map(|_| filler[rng.usize(..filler.len())]).collect();
        let (word, label) = if row.noise > 0.0 { ("lovely", "kept") } else { ("awful", "returned") };
        words.insert(rng.usize(..6), word);
        format!("{},{label}", words.join(" "))
    }));
    assert!(metric(&folder.fit("--drop comment").json()["validation"], "accuracy") < 0.7);
    assert!(metric(&folder.fit("").json()["validation"], "accuracy") > 0.9);
    let predictions = folder.predict("x,z,colour,comment\n0.1,0.1,red,What a LOVELY parcel!\n0.1,0.1,red,just awful\n");
    assert_eq!(column(&predictions, "prediction"), ["kept", "returned"]);
}

/// Half the rows say the opposite of the others, so the weights decide which rule is learned.
#[test]
fn weights_steer_training_and_scoring() {
    let train = table(160, "side,even,odd,y", |row| {
        let (side, odd) = (row.x > 0.0, row.number % 2);
        let label = if side == (odd == 0) { "a" } else { "b" };
        format!("{},{},{odd},{label}", if side { "I" } else { "W" }, 1 - odd)
    });
    let folder = Folder::with(&train);
    let even_rule: Vec<_> = column(&train, "side").iter().map(|&side| if side == "I" { "a" } else { "b" }).collect();
    for method in ["", &format!("--method ef {MICRO} --stages 1 --epochs 8")] {
        for (weight, other, expected) in [("even", "odd", 1.0), ("odd", "even", 0.0)] {
            let fitted = folder.fit(&format!("{method} --weight {weight} --drop x,z,colour,{other}")).json();
            assert_eq!(fitted["features"], 1);
            assert_eq!(agreement(&column(&folder.predict(&train), "prediction"), &even_rule), expected, "{method}");
            assert_eq!(metric(&folder.ok("evaluate model.stml train.csv --json").json(), "accuracy"), 1.0);
        }
    }
    let fitted = folder.fit("--weight even --eval-weight odd --drop x,z,colour").json();
    assert_eq!(metric(&fitted["validation"], "accuracy"), 0.0);
}

#[test]
fn evaluation_weights_leave_the_predictions_alone() {
    let train = table(40, "w,y", |row| format!("{},{}", 1 + row.number % 7, row.sign()));
    let folder = Folder::with(&train);
    folder.fit("--drop w");
    let plain = folder.predict(&train);
    folder.fit("--eval-weight w");
    assert_eq!(folder.predict(&train), plain);
}

#[test]
fn settings_that_cannot_work_are_named() {
    let folder = Folder::with(signs(20));
    for (flags, words) in [
        ("--epochs 3", "--epochs is for --method ef and vf"),
        ("--metric rmse", "does not suit classification"),
        ("--threshold -1", "from 0 to 1, not -1"),
        ("--time-limit 0", "above 0"),
        ("--drop color", "\"colour\""),
        ("--group colour --time x", "give one"),
        ("--backbone vgg", "resnet18"),
        ("--method ef --epochs 0", "at least 1"),
        ("--method ef --validation 1", "below 1"),
        ("--method ef --size 100000", "4096"),
        ("--method ef --backbone resnet_micro --stages 9", "stages 1 to 4"),
    ] {
        folder.refuses(flags, words);
    }
    for arguments in ["fit train.csv", "fit train.csv --target y --metric luck", "fit train.csv --target y -o -"] {
        assert_eq!(folder.run(arguments).code, Some(2), "{arguments}");
    }
}
