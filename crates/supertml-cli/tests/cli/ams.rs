//! The Higgs challenge's metric.

use crate::support::*;

const FLAGS: &str = "--metric ams --eval-weight Weight --positive s";

/// As in the challenge, the weight gives the label away.
fn events(rows: usize) -> String {
    table(rows, "Weight,y", |row| match row.x + row.noise / 2.0 > 0.3 {
        true => format!("0.00{},s", 1 + row.number % 9),
        false => format!("{}.5,b", row.number % 4),
    })
}

/// The challenge's formula, on rows whose weights are first rescaled to the totals.
fn expected(table: &str, predictions: &str, totals: [f64; 2]) -> f64 {
    let (labels, weights, chosen) = (column(table, "y"), numbers(table, "Weight"), column(predictions, "prediction"));
    let [s, b] = [("s", totals[0]), ("b", totals[1])].map(|(label, total)| {
        let rows = (0..labels.len()).filter(|&row| labels[row] == label);
        let factor = total / rows.clone().map(|row| weights[row]).sum::<f64>();
        rows.filter(|&row| chosen[row] == "s").map(|row| factor * weights[row]).sum::<f64>()
    });
    (2.0 * ((s + b + 10.0) * (1.0 + s / (b + 10.0)).ln() - s)).sqrt()
}

#[test]
fn the_model_remembers_its_cut_and_its_totals() {
    let (train, test) = (events(300), events(200));
    let folder = Folder::with(&train);
    folder.write("test.csv", &test);
    folder.write("twice.csv", test.clone() + test.split_once('\n').unwrap().1);
    for (flag, totals) in [("", [691.988608, 410999.847322]), ("--ams-totals 50,900", [50.0, 900.0])] {
        let fitted = folder.fit(&format!("{FLAGS} {flag} --oof oof.csv --test test.csv")).json();
        assert_close(metric(&fitted["validation"], "ams"), expected(&train, &folder.text("oof.csv"), totals));

        let (predictions, cut) = (folder.predict(&test), fitted["threshold"].as_f64().unwrap());
        assert!(cut > 0.5, "background is costly, yet the cut is {cut}");
        let chosen = column(&predictions, "prediction").into_iter().map(|label| label == "s");
        assert!(chosen.eq(numbers(&predictions, "proba_s").into_iter().map(|share| share >= cut)));

        let score = expected(&test, &predictions, totals);
        assert_close(metric(&fitted["test"], "ams"), score);
        for table in ["test.csv", "twice.csv"] {
            assert_close(metric(&folder.ok(&format!("evaluate model.stml {table} --json")).json(), "ams"), score);
        }
    }
}

#[test]
fn ams_is_shown_only_when_it_is_the_metric() {
    let fitted = Folder::with(events(40)).fit("--eval-weight Weight").json();
    assert!(!fitted.to_string().contains("ams"), "{fitted}");
}

#[test]
fn ams_needs_two_classes_and_sound_totals() {
    Folder::with(signs(20) + "0.1,0.2,red,flat\n")
        .refuses("--metric ams", "--metric ams needs a target of two classes");
    let folder = Folder::with(events(20));
    folder.refuses("--ams-totals 5,9", "--ams-totals is for --metric ams");
    for totals in ["0,9", "5,-1", "inf,9", "5,nan"] {
        folder.refuses(&format!("{FLAGS} --ams-totals {totals}"), "--ams-totals must be two finite numbers above 0");
    }
    folder.run(&format!("fit train.csv --target y {FLAGS} --ams-totals 5")).says("SIGNAL,BACKGROUND");
}
