//! Labels, and the task that they imply.

use supertml_table::{Labels, MISSING, ReadOptions, Roles, Targets, Task};

use crate::support::*;

fn with_targets<S: AsRef<str>>(labels: impl IntoIterator<Item = S>) -> String {
    let rows = labels.into_iter().enumerate().map(|(row, label)| format!("{},{}\n", row % 4, label.as_ref()));
    format!("x,y\n{}", rows.collect::<String>())
}

fn cycle(values: usize, rows: usize) -> String {
    with_targets((0..rows).map(|row| (row % values + 1).to_string()))
}

#[test]
fn the_task_follows_from_the_labels() {
    let ratings = learn(cycle(5, 50));
    assert_eq!(ratings.classes().unwrap(), "1|2|3|4|5");
    assert_mentions(&ratings.notices, &["multiclass", "5 different whole numbers", "--task regression"]);
    assert!(learn(cycle(13, 452)).classes().unwrap().ends_with("9|10|11|12|13"));
    assert_mentions(&learn(cycle(28, 4_000)).notices, &["regression", "--task classification"]);
    assert_eq!(learn(cycle(8, 8)).classes(), None);
    assert_eq!(learn(with_targets(["0.5", "1.5", "2.5", "0.5", "1.5", "2.5"])).classes(), None);

    let roles = Roles { task: Some(Task::Regression), ..target("y") };
    let overridden = try_learn(cycle(5, 5), &ReadOptions::default(), &roles).unwrap();
    assert!(matches!(overridden.rows.targets, Some(Targets::Numbers(numbers)) if numbers == [1.0, 2.0, 3.0, 4.0, 5.0]));
}

#[test]
fn labels_keep_their_spelling() {
    let spellings = [
        (&["1.0", "0.0"][..], "0.0|1.0"),
        (&["02", "01"], "01|02"),
        (&["1", "01", "1.0"], "1|1.0|01"),
        (&["-", "+"], "+|-"),
        (&["Y", "N"], "N|Y"),
    ];
    for (labels, classes) in spellings {
        assert_eq!(learn(with_targets(labels.repeat(3))).classes().unwrap(), classes);
    }
    assert_eq!(learn(with_targets(["Yes", "yes", "Yes", "No"])).classes().unwrap(), "No|Yes");
}

#[test]
fn rows_without_a_label_are_left_out_and_counted() {
    let table = "x,y\np,a\nonly,\nq,b\nonly,?\np,b\n";
    let learnt = learn(table);
    assert_eq!(learnt.rows.positions, [0, 2, 4]);
    assert_eq!(learnt.schema.features()[0].categories(), ["p", "q"]);
    assert_mentions(&learnt.notices, &["2 rows with no label"]);

    let (required, notices) = learnt.try_read(table, &ReadOptions::default(), Labels::Required).unwrap();
    assert_eq!((&required[0].positions[..], class_codes(&required[0])), (&[0, 2, 4][..], &[0, 1, 1][..]));
    assert_mentions(&notices, &["2 rows with no label"]);
    let (all, _) = learnt.try_read(table, &ReadOptions::default(), Labels::IfPresent).unwrap();
    assert_eq!(class_codes(&all[0]), [0, MISSING, 1, MISSING, 1]);
}

#[test]
fn useless_targets_are_refused() {
    assert_mentions(&learn_error(with_targets(["a", "a", ""])), &["\"a\" in every labelled row"]);
    assert_mentions(&learn_error(with_targets(["2.5", "2.5"])), &["\"2.5\" in every labelled row"]);
    assert_mentions(&learn_error(with_targets(["", "?"])), &["empty"]);
    assert_mentions(&learn_error(with_targets(["1.5", "inf", "2"])), &["line 3", "inf", "finite"]);
    assert_mentions(&learn_error(with_targets(["1.5", "2.5", "3", "12..5"])), &["line 5", "12..5"]);
    assert_mentions(&learn_error(with_targets((0..3_000).map(|row| format!("c{}", row / 2)))), &["1000 classes"]);
}

#[test]
fn later_labels_are_matched_or_reported() {
    let learnt = learn(with_targets([">50K", "<=50K"]));
    let read = |labels: &[&str]| learnt.try_read(with_targets(labels), &ReadOptions::default(), Labels::Required);
    let (rows, notices) = read(&[">50K.", "<=50k", "other"]).unwrap();
    assert_eq!(class_codes(&rows[0]), [1, 0, 2]);
    assert!(matches!(&rows[0].targets, Some(Targets::Classes { unknown, .. }) if unknown == &["other"]));
    assert_mentions(&notices, &["\">50K.\" as \">50K\"", "1 row", "\"other\""]);
    assert_mentions(&error(read(&["rich", "poor"])), &["\"rich\"", "\">50K\""]);
    assert_mentions(&error(learnt.try_read("x\n1\n", &ReadOptions::default(), Labels::Required)), &["no column \"y\""]);

    let (rows, _) =
        learn(cycle(2, 4)).try_read(with_targets(["2.0", "1.0"]), &ReadOptions::default(), Labels::Required).unwrap();
    assert_eq!(class_codes(&rows[0]), [1, 0]);
}
