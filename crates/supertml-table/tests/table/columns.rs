//! The type that a column gets, and the columns that are left out.

use supertml_table::{ColumnKind, ColumnType, Data, FeatureKind, ReadOptions, Roles, Schema};

use crate::support::*;

fn numbers(values: impl IntoIterator<Item = usize>) -> Vec<String> {
    values.into_iter().map(|value| value.to_string()).collect()
}

fn is_kept(name: &str, cells: &[String]) -> bool {
    learn(table_of(name, cells)).features().len() == 2
}

#[test]
fn a_bad_cell_among_numbers_is_an_error() {
    for (rows, bad) in [(40, "12..5"), (40, "about 3"), (6, "12..5"), (60_000, "12..5")] {
        let mut cells = numbers((0..rows).map(|row| row % 7));
        cells[rows - 2] = bad.into();
        assert_mentions(
            &learn_error(table_of("x", &cells)),
            &[&format!("line {rows} (data row {})", rows - 1), "\"x\"", bad],
        );
    }
}

#[test]
fn under_95_percent_numbers_is_categories_with_a_notice() {
    let mut cells = numbers((0..40).map(|row| row % 7));
    cells[..3].fill("PC 17599".into());
    let learnt = learn(table_of("ticket", &cells));
    assert_eq!(learnt.schema.features()[0].kind, FeatureKind::Category);
    assert_mentions(&learnt.notices, &["ticket", "92%", "PC 17599"]);
}

#[test]
fn late_cells_can_overturn_the_first_guess() {
    let long = |early: &str, late: &str| {
        let cells = std::iter::repeat_n(early, 20_000).chain(std::iter::repeat_n(late, 5_000));
        let column = learn(table_of("x", cells)).column(0);
        format!("{} {}", column.split(' ').next().unwrap(), column.rsplit(' ').next().unwrap())
    };
    assert_eq!(long("1.50", "word"), "<1.50> <word>");
    assert_eq!(long("10001", "00501"), "<10001> <00501>");
    assert_eq!(long("", "2.5"), "_ 2.5");
    assert_eq!(long("", "1970-01-03"), "_ 2");
    assert_eq!(long("1.500", "2,5"), "1500 2.5");
    assert_eq!(long("02/01/1970", "01/13/1970"), "31 12");
}

#[test]
fn leading_zeros_make_codes() {
    let learnt = learn(table_of("zip", ["01234", "00501", "90210", "01234"]));
    assert_eq!(learnt.column(0), "<01234> <00501> <90210> <01234>");
    assert_eq!(learnt.read("zip,other\n501,1\n1234.0,1\n90210,1\n")[0], "<00501> <01234> <90210>");
    assert_eq!(typed(&["01", "12", "07"]), "1 12 7");
}

#[test]
fn identifiers_are_left_out() {
    let mut shuffled = numbers((0..400).filter(|row| row % 5 > 0).map(|row| 100_000 + row));
    fastrand::Rng::with_seed(2).shuffle(&mut shuffled);
    let codes: Vec<String> = (0..30).map(|row| format!("{:x}-k", row * 7919)).collect();
    let identifiers = [
        ("n", numbers(1..=30)),
        ("event", shuffled),
        ("CustomerID", numbers([7, 99, 3, 512])),
        ("", numbers(0..4)),
        ("ref", codes),
    ];
    for (name, cells) in identifiers {
        assert!(!is_kept(name, &cells), "{name}");
    }
    assert_mentions(&learn(table_of("n", numbers(1..=30))).notices, &["Left out column \"n\"", "--type"]);
    let options = ReadOptions { types: vec![("n".into(), ColumnType::Number)], ..ReadOptions::default() };
    assert_eq!(try_learn(table_of("n", numbers(1..=30)), &options, &target("y")).unwrap().features()[0], "n");
}

#[test]
fn unique_measurements_are_kept() {
    let measurements = [
        ("dose", numbers(1..=8)),
        ("founded", numbers(1950..2020)),
        ("day", numbers(1..=365)),
        ("income", numbers((0..500).map(|row| 20_000 + row * 37))),
        ("acid", numbers([7, 99, 3, 512])),
        ("body mass index", numbers([19, 31, 24, 22])),
        ("mass", (0..300).map(|row| format!("{row}.5")).collect()),
    ];
    for (name, cells) in measurements {
        assert!(is_kept(name, &cells), "{name}");
    }
}

#[test]
fn free_text_is_mostly_distinct_and_of_several_words() {
    let kind = |cells: Vec<String>| learn(table_of("x", cells)).schema.features()[0].kind;
    assert_eq!(kind((0..60).map(|row| format!("Surname{row}, Mr. Given")).collect()), FeatureKind::Text);
    assert_eq!(kind((0..60).map(|row| format!("这个产品很好用{row}")).collect()), FeatureKind::Text);
    assert_eq!(
        kind((0..60).map(|row| format!("no known savings {}", ["a", "b"][row % 2])).collect()),
        FeatureKind::Category
    );
    assert_eq!(kind((0..60).map(|row| format!("C{}", row % 45)).collect()), FeatureKind::Category);
}

#[test]
fn columns_without_variety_are_left_out() {
    let learnt = learn("same,empty,flag,y\n1,,x,a\n1.0,,,b\n");
    assert_eq!(learnt.features(), ["flag"]);
    assert_mentions(&learnt.notices, &["\"same\", because it has the same value", "\"empty\", because it is empty"]);
    assert_mentions(&learn_error("same,y\n1,a\n1,b\n"), &["no column is left", "same"]);
}

#[test]
fn summaries_describe_each_column_and_save_no_examples() {
    let file = file(CLEAN);
    let roles = Roles { drop: vec!["SIZE".into()], ..target("y") };
    let (schema, ..) = Schema::learn(&Data::open(file.path(), &ReadOptions::default()).unwrap(), &roles).unwrap();
    let counts: Vec<_> = schema.columns().iter().map(|column| (column.kind, column.missing, column.distinct)).collect();
    use ColumnKind::*;
    assert_eq!(counts, [(Unread, 0, 0), (Number, 1, 5), (Category, 0, 3), (Date, 0, 6), (Target, 0, 2)]);
    assert_eq!(schema.columns()[1].examples, ["1200.5", "0.25", "-7"]);
    assert_eq!(schema.columns()[3].examples[0], "2021-03-14");
    assert!(!serde_json::to_string(&schema).unwrap().contains("1200.5"));
}

#[test]
fn roles_are_read_and_are_no_features() {
    let roles = Roles { weight: Some("w".into()), group: Some("g".into()), time: Some("t".into()), ..target("y") };
    let with_weight = |weight: &str| {
        let table = format!("x,w,g,t,y\n1,2,p,1970-01-02,a\n5,,q,,\n2,{weight},,1970-01-09,b\n4,1,P,1970-01-16,a\n");
        try_learn(table, &ReadOptions::default(), &roles)
    };
    let learnt = with_weight("0.5").unwrap();
    assert_eq!(learnt.features(), ["x", "t (time)"]);
    assert_eq!(learnt.rows.weights.unwrap(), [2.0, 0.5, 1.0]);
    assert_eq!(learnt.rows.groups.unwrap(), [0, 1, 0]);
    assert_eq!(learnt.rows.times.unwrap(), [1.0, 8.0, 15.0]);
    assert_mentions(&error(with_weight("-1")), &["line 4", "\"w\"", "-1"]);
    assert_mentions(&error(with_weight("")), &["line 4", "missing"]);
}

#[test]
fn a_flag_with_an_unknown_column_names_the_nearest() {
    assert_mentions(
        &error(try_learn(CLEAN, &ReadOptions::default(), &target("color"))),
        &["--target", "did you mean \"colour\""],
    );
    assert_mentions(&error("numeric".parse::<ColumnType>()), &["numeric", "number, category, text, date"]);
}

#[test]
fn a_tampered_schema_fails_its_check() {
    let json = serde_json::to_string(&learn(CLEAN).schema).unwrap();
    let changes = [
        ("[\"blue\",", "[\"red\","),
        ("[\"no\",\"yes\"]", "[]"),
        ("\"column\":\"size\"", "\"column\":\"q\""),
        ("\"date_part\":\"time\"", "\"date_part\":null"),
    ];
    for (from, to) in changes {
        let tampered: Schema = serde_json::from_str(&json.replace(from, to)).unwrap();
        assert_mentions(&error(tampered.check()), &["damaged"]);
    }
}
