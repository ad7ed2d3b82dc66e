//! Tables that give a sound model or a clear message, by every method.

use crate::support::*;

/// Returns each method's predictions for the training rows.
#[track_caller]
fn fits_soundly(train: &str, flags: &str) -> [String; 3] {
    let folder = Folder::with(train);
    METHODS.map(|method| {
        folder.fit(&format!("{method} {flags}"));
        let predictions = folder.predict(train);
        assert_sound(&predictions, train.lines().count() - 1);
        predictions
    })
}

#[test]
fn eight_rows_and_two() {
    fits_soundly(&signs(8), "");
    fits_soundly(&table(8, "y", |row| row.noise.to_string()), "");
    fits_soundly("x,y\n1.5,a\n2.5,b\n", "");
    fits_soundly("x,y\n1.5,0.25\n2.5,0.75\n", "");
}

#[test]
fn a_class_of_one_row_keeps_its_column() {
    for predictions in fits_soundly(&(signs(30) + "0.1,0.2,red,rare\n"), "") {
        assert!(predictions.starts_with("prediction,proba_down,proba_rare,proba_up\n"));
    }
}

#[test]
fn columns_with_little_in_them() {
    // The two columns with one filled cell are empty among the training rows of some fold.
    let train = table(30, "constant,empty,flag,lone_word,lone_number,y", |row| {
        let lone = if row.number == 0 { "word,2.5" } else { "," };
        format!("7,,{},{lone},{}", if row.noise > 0.0 { "set" } else { "" }, row.sign())
    });
    fits_soundly(&train, "--baseline");
    Folder::with(train).fit("").says("Left out column \"constant\"").says("Left out column \"empty\"");
    Folder::with("constant,empty,y\n7,,a\n7,,b\n7,,a\n").refuses("", "no column is left");
}

#[test]
fn a_constant_target_is_refused() {
    for value in ["same", "2.5"] {
        Folder::with(table(20, "y", |_| value.into())).refuses("", "nothing to learn");
    }
}

#[test]
fn infinite_and_huge_features() {
    let wild = "inf,1e30,red,up\n-inf,-1e30,red,down\n1e300,1e-300,blue,up\n";
    let [cells, ..] = fits_soundly(&(signs(80) + wild), "--baseline");
    assert!(agreement(&column(&cells, "prediction")[..80], &column(&signs(80), "y")) > 0.9);
}

#[test]
fn infinite_and_huge_targets() {
    let train = table(30, "y", |row| row.x.to_string());
    fits_soundly(&format!("{train}0.1,0.2,red,1e30\n"), "--baseline");
    Folder::with(format!("{train}0.1,0.2,red,inf\n")).refuses("", "line 32 (data row 31), column \"y\"");
}

#[test]
fn weights_of_zero() {
    let weighted = |weight: fn(usize) -> i32| table(30, "w,y", |row| format!("{},{}", weight(row.number), row.sign()));
    fits_soundly(&weighted(|number| i32::from(number == 0)), "--weight w --baseline --metric f1");
    Folder::with(weighted(|_| 0)).refuses("--weight w", "every weight in column \"w\" is zero");
    Folder::with(weighted(|number| 5 - number as i32)).refuses("--weight w", "the value is -1");

    let folder = Folder::with(weighted(|_| 2));
    folder.fit("--weight w");
    folder.write("weightless.csv", weighted(|_| 0));
    let run = folder.ok("evaluate model.stml weightless.csv");
    assert_eq!(run.says("every scored row weighs zero").out, "No score is defined on 30 rows.\n");
}

#[test]
fn rows_without_a_label_are_left_out_and_counted() {
    let folder = Folder::with(table(30, "y", |row| if row.number < 4 { "" } else { row.sign() }.into()));
    assert_eq!(folder.fit("--oof oof.csv").says("4 rows").json()["training_rows"], 26);
    assert_eq!(numbers(&folder.text("oof.csv"), "row"), Vec::from_iter((5..=30).map(f64::from)));
    assert_eq!(folder.ok("evaluate model.stml train.csv --json").says("4 rows").json()["rows"], 26);
}
