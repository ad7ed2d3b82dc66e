//! What a report says. `python/tests/test_report.py` looks at it in a browser.

use crate::explain::two_causes;
use crate::support::*;

/// The texts between each `start` and the next `<`.
fn texts<'a>(page: &'a str, start: &str) -> Vec<&'a str> {
    page.split(start).skip(1).map(|rest| rest.split('<').next().unwrap().trim()).collect()
}

fn report(folder: &Folder, flags: &str) -> String {
    folder.ok(&format!("report model.stml {flags}"));
    folder.text("report.html")
}

#[test]
fn every_method_and_task_gets_its_sections() {
    let noisy = |classes: f64| table(90, "y", |row| format!("k{}", ((row.x + row.noise + 2.0) * classes / 4.0) as u8));
    let tasks =
        [(noisy(2.0), "ROC"), (noisy(3.0), "Calibration"), (two_causes(90, |sum| sum.to_string()), "Residuals")];
    for (train, chart) in tasks {
        let folder = Folder::with(&train);
        for method in METHODS {
            folder.fit(method);
            let page = report(&folder, "train.csv --train train.csv");
            let titles = texts(&page, "<h3>");
            assert!([chart, "Learning curve", "Layout"].iter().all(|title| titles.contains(title)), "{titles:?}");
            assert_eq!((page.matches("<article").count(), page.matches("<figure>").count()), (6, 18), "{method}");
            assert!(!page.contains(">NaN") && !page.contains(":NaN"));
        }
    }
}

#[test]
fn the_two_columns_that_decide_are_the_most_important() {
    let folder = Folder::with(two_causes(300, |sum| (sum > 0.0).to_string()));
    folder.fit("");
    let page = report(&folder, "train.csv");
    let mut first = texts(page.split("id=\"importance\"").nth(1).unwrap(), "<tr><th>")[..2].to_vec();
    first.sort_unstable();
    assert_eq!(first, ["w", "x"]);
}

#[test]
fn the_worst_mistake_of_a_sampled_table_is_found_under_its_row_number() {
    let folder = Folder::with(signs(300));
    folder.fit("");
    // A few rows have the wrong label, and each a colour that training never had.
    let planted = |row: &Row| row.number % 1000 == 999;
    let line = |row: &Row| {
        if planted(row) { format!("0.9,new{},down", row.number) } else { format!("{},red,{}", row.x, row.sign()) }
    };
    let large = table(150_000, "x,colour,y", line).replacen("x,z,colour", "a,z,b", 1);
    folder.write("large.csv", large);
    let page = report(&folder, "large.csv");
    assert!(page.contains("a random 20000 of the 150000 rows"));
    for title in texts(&page, "<h3>Row ") {
        let number: usize = title.trim_end_matches(" is").parse().unwrap();
        assert!(number.is_multiple_of(1000) && page.contains(&format!(">new{}<", number - 1)), "{title}");
    }
}

#[test]
fn one_row_is_enough_and_inputs_are_spared() {
    let train = signs(100);
    let folder = Folder::with(&train);
    folder.fit("");
    folder.write("one.csv", "x,z,colour,y\n0.9,0,red,up\n");
    assert!(report(&folder, "one.csv").contains("no mistake"));
    folder.write("bare.csv", "x,z,colour\n0.9,0,red\n");
    folder.fails("report model.stml bare.csv", "\"y\"");
    for command in [
        "report model.stml one.csv -o one.csv",
        "report model.stml one.csv -o model.stml",
        "export model.stml -o model.stml",
    ] {
        folder.fails(command, "overwrite");
    }
}
