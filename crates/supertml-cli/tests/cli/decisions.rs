//! The positive class and the threshold.

use crate::support::*;

/// About one row in six is `1.0`, and those cannot be told for certain.
fn rare_ones() -> String {
    table(240, "y", |row| if row.x + row.noise > 0.85 { "1.0" } else { "0.0" }.into())
}

fn f1(predicted: impl IntoIterator<Item = bool>, truth: &[&str]) -> f64 {
    let pairs: Vec<(bool, bool)> = predicted.into_iter().zip(truth.iter().map(|&label| label == "1.0")).collect();
    let count = |wanted| pairs.iter().filter(|&&pair| pair == wanted).count() as f64;
    2.0 * count((true, true)) / (2.0 * count((true, true)) + count((true, false)) + count((false, true)))
}

#[track_caller]
fn assert_cut_at(predictions: &str, positive: &str, threshold: f64) {
    let shares = numbers(predictions, &format!("proba_{positive}"));
    for (share, label) in shares.into_iter().zip(column(predictions, "prediction")) {
        assert_eq!(label == positive, share >= threshold, "{share} against {threshold}");
    }
}

#[test]
fn f1_gets_the_best_threshold_on_the_held_out_rows() {
    let train = rare_ones();
    let (folder, truth) = (Folder::with(&train), column(&train, "y"));
    let fitted = folder.fit("--metric f1 --oof oof.csv").json();
    assert_eq!(fitted["positive"], "1.0");
    let shares = numbers(&folder.text("oof.csv"), "proba_1.0");
    let best = shares.iter().map(|cut| f1(shares.iter().map(|share| share >= cut), &truth)).fold(0.0, f64::max);
    assert_close(metric(&fitted["validation"], "f1"), best);

    let predictions = folder.predict(&train);
    assert_cut_at(&predictions, "1.0", fitted["threshold"].as_f64().unwrap());
    let expected = f1(column(&predictions, "prediction").iter().map(|&label| label == "1.0"), &truth);
    assert_close(metric(&folder.ok("evaluate model.stml train.csv --json").json(), "f1"), expected);
    assert!(folder.ok("evaluate model.stml train.csv").out.lines().nth(2).unwrap().starts_with("  f1 "));
}

#[test]
fn flags_override_the_threshold_and_the_positive_class() {
    let train = rare_ones();
    let folder = Folder::with(&train);
    let fitted = folder.fit("--metric f1 --threshold 0.9 --positive 0").json();
    assert_eq!((fitted["positive"].as_str(), fitted["threshold"].as_f64()), (Some("0.0"), Some(0.9)));
    assert_cut_at(&folder.predict(&train), "0.0", 0.9);
}

#[test]
fn a_positive_class_must_be_one_of_two() {
    Folder::with(signs(20))
        .refuses("--positive left", "--positive is \"left\", but the classes are \"down\" and \"up\"");
    Folder::with(signs(20) + "0.1,0.2,red,flat\n").refuses("--threshold 0.3", "two classes");
    let folder = Folder::with(signs(20).replace("up", "+").replace("down", "-"));
    assert_eq!(folder.fit("--positive -").json()["positive"], "-");
    assert!(folder.predict(&signs(2)).starts_with("prediction,proba_+,proba_-\n"));
}
