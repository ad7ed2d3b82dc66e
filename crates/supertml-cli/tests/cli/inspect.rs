//! What `inspect` shows of tables and models.

use serde_json::json;

use crate::support::*;

#[test]
fn a_table_shows_its_types_gaps_and_left_out_columns() {
    let folder = Folder::with(table(40, "id,zip,age", |row| {
        let age = if row.number < 3 { "unknown".into() } else { (row.number % 9).to_string() };
        format!("{},{},{age}", row.number + 1, 1000 + row.number % 4)
    }));
    let flags = "--missing unknown --type zip=category";
    let json = folder.ok(&format!("inspect train.csv {flags} --json")).json();
    let [x, _, colour, id, zip, age] = &json["columns"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!([&x["kind"], &colour["kind"], &zip["kind"], &age["kind"]], ["number", "category", "category", "number"]);
    assert_eq!([&json["rows"], &age["missing"], &zip["distinct"]], [40, 3, 4]);
    let text = folder.ok(&format!("inspect train.csv {flags}")).out;
    assert!(text.starts_with("40 rows, 6 columns\n"));
    assert!(text.contains(&format!("(left out: {})", id["left_out"].as_str().unwrap())), "{text}");
}

#[test]
fn a_model_is_recognised_under_any_name() {
    let folder = Folder::with(signs(30));
    let fitted = folder.fit(&format!("{} -o model.bin", METHODS[2])).json();
    let shown = folder.ok("inspect model.bin --json").json();
    let expected = json!({"method": "vf", "target": "y", "classes": ["down", "up"], "training_rows": 30, "size": 32});
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!((&shown[key], &fitted[key]), (value, value));
    }
    assert_eq!(shown["validation"], fitted["validation"]);
    assert!(folder.ok("inspect model.bin").out.contains("Scores on 3 held-out rows"));
}

#[test]
fn cells_cannot_drive_the_terminal() {
    let folder = Folder::with(signs(30).replace("up", "u\u{1b}[2Jp").replacen('x', "x\u{1b}[2J", 1));
    for arguments in ["fit train.csv --target y --positive u\u{1b}[2Jp", "inspect model.stml", "inspect train.csv"] {
        let run = folder.ok(arguments);
        assert!(run.out.contains("[2J") && !run.never_says("\u{1b}").out.contains('\u{1b}'), "{arguments}");
    }
}
