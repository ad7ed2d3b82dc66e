//! `predict --explain`.

use crate::support::*;

/// Only `x` and `w` decide the target.
pub fn two_causes(rows: usize, target: impl Fn(f64) -> String) -> String {
    table(rows, "w,y", |row| format!("{},{}", row.noise, target(row.x + row.noise)))
}

fn assert_adds_up(explained: &str, columns: &[&str], score: impl Fn(usize) -> f64) {
    let parts: Vec<_> = columns.iter().map(|name| numbers(explained, &format!("contribution_{name}"))).collect();
    for (row, base) in numbers(explained, "base_value").into_iter().enumerate() {
        assert_close(base + parts.iter().map(|column| column[row]).sum::<f64>(), score(row));
    }
}

#[test]
fn the_two_columns_that_decide_get_the_credit() {
    let folder = Folder::with(two_causes(400, |sum| (10.0 * sum).to_string()));
    folder.write("new.csv", two_causes(40, |_| String::new()));
    let tuned = |method| format!("--method {method} {MICRO} --gauges --stages 2 --epochs 12 --learning-rate 0.003");
    for flags in [String::new(), tuned("ef"), tuned("vf")] {
        folder.fit(&flags);
        let explained = folder.ok("predict model.stml new.csv --explain").out;
        let credit = |name| mean(numbers(&explained, &format!("contribution_{name}")).into_iter().map(f64::abs));
        assert!(credit("x").min(credit("w")) > 4.0 * credit("z").max(credit("colour")), "{flags}\n{explained}");
        let predictions = numbers(&folder.ok("predict model.stml new.csv").out, "prediction");
        assert_adds_up(&explained, &["x", "z", "colour", "w"], |row| predictions[row]);
    }
}

#[test]
fn many_columns_and_classes_add_up_to_the_predicted_class() {
    let extra: Vec<String> = (0..8).map(|at| format!("c{at}")).collect();
    let train = table(150, &format!("{},sold,y", extra.join(",")), |row| {
        let cells: String = (0..8).map(|at| format!("{},", row.number * row.number % (7 + at))).collect();
        format!("{cells}2021-{:02}-15,k{}", 1 + row.number % 12, (1.5 * row.x + 1.5) as u8)
    });
    let folder = Folder::with(&train);
    let columns: Vec<&str> = ["x", "z", "colour", "sold"].into_iter().chain(extra.iter().map(String::as_str)).collect();
    for method in ["", "--method ef --backbone resnet_micro --size 48 --epochs 1"] {
        folder.fit(method);
        folder.write("some.csv", train.lines().take(9).collect::<Vec<_>>().join("\n"));
        let explained = folder.ok("predict model.stml some.csv --explain").out;
        let classes = column(&explained, "explained_class");
        assert_eq!(classes, column(&explained, "prediction"));
        assert_adds_up(&explained, &columns, |row| numbers(&explained, &format!("proba_{}", classes[row]))[row]);

        folder.write("one.csv", [0, 5].map(|line| train.lines().nth(line).unwrap()).join("\n"));
        let alone = numbers(&folder.ok("predict model.stml one.csv --explain").out, "contribution_x");
        assert!((alone[0] - numbers(&explained, "contribution_x")[4]).abs() < 1e-5);
    }
}
