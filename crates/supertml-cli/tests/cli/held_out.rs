//! Which rows are held out, and whether their score is honest.

use std::collections::{HashMap, HashSet};

use crate::support::*;

#[test]
fn the_printed_score_is_that_of_the_out_of_fold_file() {
    let train = table(90, "y", |row| if row.x + row.noise > 0.0 { "up" } else { "down" }.into());
    let folder = Folder::with(&train);
    let scores = &folder.fit("--oof oof.csv").json()["validation"];
    let (oof, truth) = (folder.text("oof.csv"), column(&train, "y"));
    assert!(oof.starts_with("row,fold,prediction,proba_down,proba_up\n"));
    assert_eq!(numbers(&oof, "row"), Vec::from_iter((1..=90).map(f64::from)));
    assert_close(metric(scores, "accuracy"), agreement(&column(&oof, "prediction"), &truth));
    let shares = numbers(&oof, "proba_up").into_iter().zip(truth);
    assert_close(
        metric(scores, "log_loss"),
        mean(shares.map(|(up, label)| -if label == "up" { up } else { 1.0 - up }.ln())),
    );
}

#[test]
fn noise_scores_chance() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut train: String = (0..500).map(|column| format!("c{column},")).collect::<String>() + "y\n";
    for row in 0..200 {
        train.extend((0..500).map(|_| format!("{:.2},", rng.f64())));
        train += ["a\n", "b\n"][row % 2];
    }
    let fitted = Folder::with(train).fit("--baseline").never_says("gives the target away").json();
    // Three standard errors of 200 rows.
    for scorer in ["metrics", "baseline"] {
        let scores = &fitted["validation"][scorer];
        assert!((scores["accuracy"].as_f64().unwrap() - 0.5).abs() < 0.11, "{scorer}: {scores}");
        assert!(scores["log_loss"].as_f64().unwrap() > 0.66, "{scorer}: {scores}");
    }
}

#[test]
fn a_giveaway_is_named() {
    let folder =
        Folder::with(table(80, "refund,y", |row| if row.noise > 0.0 { "paid,left" } else { "due,stayed" }.into()));
    folder.fit("").says("Column \"refund\" alone nearly gives the target away").never_says("\"x\"");
    folder.fit("--drop refund").never_says("gives the target away");
}

#[test]
fn a_group_stays_on_one_side() {
    let train = table(60, "patient,y", |row| format!("p{},{}", row.number % 12, row.sign()));
    let (folder, patients) = (Folder::with(&train), column(&train, "patient"));
    for method in METHODS {
        assert_eq!(folder.fit(&format!("{method} --group patient --oof oof.csv")).json()["features"], 3);
        let (oof, mut folds) = (folder.text("oof.csv"), HashMap::<_, Vec<_>>::new());
        for (row, fold) in numbers(&oof, "row").into_iter().zip(column(&oof, "fold")) {
            folds.entry(patients[row as usize - 1]).or_default().push(fold);
        }
        assert!(!folds.is_empty());
        assert!(folds.values().all(|folds| folds.len() == 5 && HashSet::<&&str>::from_iter(folds).len() == 1), "{oof}");
    }
    Folder::with(table(20, "patient,y", |row| format!("p,{}", row.sign()))).refuses("--group patient", "same group");
}

#[test]
fn time_holds_out_the_latest_rows() {
    // The file runs from the latest date to the earliest.
    let folder = Folder::with(table(50, "sold,y", |row| format!("{}-03-14,{}", 2020 - row.number, row.sign())));
    folder.fit("").says("--time \"sold\"");
    for (method, latest) in METHODS.into_iter().zip([10, 5, 5]) {
        folder.fit(&format!("{method} --time sold --oof oof.csv")).never_says("--time");
        assert_eq!(numbers(&folder.text("oof.csv"), "row"), Vec::from_iter((1..=latest).map(f64::from)));
    }
}

#[test]
fn the_baseline_is_printed_and_changes_no_prediction() {
    let train = signs(100);
    let folder = Folder::with(&train);
    assert!(folder.fit("").json()["validation"]["baseline"].is_null());
    let plain = folder.predict(&train);
    assert!(folder.fit("--baseline").json()["validation"]["baseline"]["accuracy"].as_f64().unwrap() > 0.9);
    assert_eq!(folder.predict(&train), plain);
    let text = folder.ok("inspect model.stml").out;
    assert!(text.lines().any(|line| line.split_whitespace().eq(["model", "trees", "constant"])), "{text}");
}

#[test]
fn with_nothing_held_out_there_is_no_score() {
    let folder = Folder::with(signs(20));
    let flags = format!("{} --validation 0", METHODS[1]);
    folder.refuses(&format!("{flags} --oof oof.csv"), "--oof needs held-out rows");
    folder.refuses(&format!("{flags} --baseline"), "--baseline needs held-out rows");
    assert!(folder.fit(&flags).says("no early stopping").json()["validation"].is_null());
    assert_sound(&folder.predict(&signs(5)), 5);
}

#[test]
fn a_model_scored_on_the_latest_rows_still_learns_them() {
    let rows = (0..400)
        .map(|day| if day < 340 { format!("{day}.5,old,0.{day}\n") } else { format!("{day}.5,new,10.{day}\n") });
    let train = format!("day,kind,y\n{}", rows.collect::<String>());
    let folder = Folder::with(&train);
    assert!(folder.fit("--time day").json()["validation"]["metrics"]["rmse"].as_f64().unwrap() > 5.0);
    assert!((numbers(&folder.predict(&train), "prediction")[370] - 10.37).abs() < 0.5);
}

#[test]
fn a_row_without_weight_has_no_say_however_far_out() {
    let rows = (0..100).map(|row| format!("{row}.5,1,{}.25\n", row / 10));
    let folder = Folder::with(format!("x,w,y\n7.7,0,1e300\n{}", rows.collect::<String>()));
    folder.fit("--weight w");
    assert!((numbers(&folder.predict("x\n55.5\n"), "prediction")[0] - 5.25).abs() < 0.5);
}
