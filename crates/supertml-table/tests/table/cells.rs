//! Spellings of numbers, dates, missing values and categories.

use supertml_table::{ColumnType, DateOrder, Decimal, ReadOptions, words};

use crate::support::*;

#[test]
fn numbers_in_every_spelling() {
    let spellings = [
        ("5.1", "5.1"),
        ("5.10", "5.1"),
        ("51e-1", "5.1"),
        ("+.5", "0.5"),
        ("5.", "5"),
        ("-0.0", "0"),
        ("1,234.5", "1234.5"),
        ("1.234,5", "1234.5"),
        ("1\u{a0}234,5", "1234.5"),
        ("1'234.5", "1234.5"),
        ("12,34,567", "1234567"),
        ("1.234.567", "1234567"),
        ("1,5E-03", "0.0015"),
        ("12.5 %", "12.5"),
        ("$1,200", "1200"),
        ("-$3.50", "-3.5"),
        ("$-3.50", "-3.5"),
        ("($3.50)", "-3.5"),
        ("3,50 €", "3.5"),
        ("R$ 3,50", "3.5"),
        ("EUR 7", "7"),
        ("3.5-", "-3.5"),
        ("−3.5", "-3.5"),
        ("１２．５", "12.5"),
        (" 4 ", "4"),
        ("-Infinity", "-inf"),
    ];
    for (spelling, value) in spellings {
        assert_eq!(typed(&[spelling, "77", "88"]), format!("{value} 77 88"), "{spelling}");
    }
    for word in ["1,2,3", "12 34", "1-2", "--1x", "$", "e5", "1e", "10²", "0x10", "5%%"] {
        assert!(typed(&[word, "77", "88"]).ends_with("<77> <88>"), "{word}");
    }
}

#[test]
fn floats_agree_with_the_standard_library() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut cell = || {
        let value = (random.f64() - 0.5) * 10_f64.powi(random.i32(-8..12));
        [format!("{value}"), format!("{value:e}"), format!("{value:.*}", random.usize(..9))][random.usize(..3)].clone()
    };
    let cells: Vec<String> = (0..20_000).map(|_| cell()).collect();
    let expected: Vec<String> = cells.iter().map(|cell| (cell.parse::<f64>().unwrap() + 0.0).to_string()).collect();
    assert!(learn(table_of("x", &cells)).column(0) == expected.join(" "));
}

#[test]
fn an_ambiguous_comma_needs_evidence_or_a_flag() {
    let table = table_of("x", ["1,234", "5,678", "9"]);
    assert_mentions(&learn_error(&table), &["line 2", "\"x\"", "1,234", "--decimal point", "--decimal comma"]);
    for (decimal, values) in [(Decimal::Point, "1234 5678 9"), (Decimal::Comma, "1.234 5.678 9")] {
        let options = ReadOptions { decimal: Some(decimal), ..ReadOptions::default() };
        assert_eq!(try_learn(&table, &options, &target("y")).unwrap().column(0), values);
    }
    assert_eq!(typed(&["1,234", "0,5"]), "1.234 0.5");
    assert_eq!(typed(&["1,234", "0.5"]), "1234 0.5");
    assert_eq!(typed(&["1.234", "5.678"]), "1.234 5.678");
    let by_neighbour = learn("x;z;y\n1.234;0,5;a\n950;1,25;b\n");
    assert_eq!(by_neighbour.column(0), "1234 950");
    assert_mentions(&by_neighbour.notices, &["two ways", "--decimal point"]);
    assert_mentions(&learn("x;y\n1.234;a\n950;b\n").notices, &["--decimal comma"]);
}

#[test]
fn dates_in_every_spelling() {
    // 31 January 2024 is day 19,753.
    let dates = [
        "2024-01-31",
        "2024/1/31",
        "31/01/2024",
        "1/31/24",
        "31.01.2024",
        "31 Jan 2024",
        "31-JAN-24",
        "Wednesday, January 31st, 2024",
        "2024年1月31日",
    ];
    let evenings = [
        "2024-01-31T18:00:00Z",
        "2024-01-31 18:00",
        "2024-01-31 18:00:00.000",
        "1/31/2024 6:00 PM",
        "2024-01-31T23:30:00+05:30",
        "2024-01-31 13:00:00 -0500",
        "Wed Jan 31 18:00:00 UTC 2024",
    ];
    for (spellings, days) in [(&dates[..], "19753 1"), (&evenings[..], "19753.75 1")] {
        for spelling in spellings {
            assert_eq!(typed(&[spelling, "1970-01-02"]), days, "{spelling}");
        }
    }
    assert_eq!(typed(&["Feb 1970", "1970-03", "0000-00-00"]), "31 59 _");
    assert_eq!(typed(&["1.2.10", "1.3.11"]), "<1.2.10> <1.3.11>");
    assert_eq!(typed(&["oct", "may"]), "<oct> <may>");
}

#[test]
fn a_date_gives_the_parts_that_vary() {
    let learnt = learn(table_of("sold", ["2024-01-31 18:30", "2024-02-04 07:00", ""]));
    assert_eq!(learnt.features()[..4], ["sold (time)", "sold (month)", "sold (weekday)", "sold (hour)"]);
    assert_eq!([learnt.column(1), learnt.column(2), learnt.column(3)], ["1 2 _", "3 7 _", "18 7 _"]);
    assert_eq!(learnt.schema.date_columns(), ["sold"]);
    assert_eq!(learn(table_of("sold", ["2024-01-01", "2024-01-08"])).features(), ["sold (time)", "other"]);
}

#[test]
fn an_ambiguous_date_needs_evidence_or_a_flag() {
    let table = table_of("x", ["03/04/1970", "02/01/1970"]);
    assert_mentions(&learn_error(&table), &["03/04/1970", "--date-order dmy", "--date-order mdy"]);
    for (order, days) in [(DateOrder::Dmy, "92 1"), (DateOrder::Mdy, "62 31")] {
        let options = ReadOptions { date_order: Some(order), ..ReadOptions::default() };
        assert_eq!(try_learn(&table, &options, &target("y")).unwrap().column(0), days);
    }
    assert_eq!(typed(&["03/04/1970", "01/13/1970"]), "62 12");
    assert_eq!(typed(&["03.04.1970", "02.01.1970"]), "92 1");
    assert_mentions(&learn_error(table_of("x", ["13/01/1970", "01/13/1970", "03/04/1970"])), &["--date-order"]);
}

#[test]
fn a_declared_date_may_be_a_number() {
    let options = ReadOptions { types: vec![("x".into(), ColumnType::Date)], ..ReadOptions::default() };
    assert_mentions(&learn(table_of("sale date", ["45322", "45400"])).notices, &["--type \"sale date\"=date"]);
    let table = table_of("x", ["45322", "20240131", "1706659200", "1706659200000", "1971"]);
    assert_eq!(try_learn(table, &options, &target("y")).unwrap().column(0), "19753 19753 19753 19753 365");
}

#[test]
fn missing_depends_on_the_column() {
    assert_eq!(typed(&["1", " ", "?", "n/a", "NA", "-", "None", "#DIV/0!", "2"]), "1 _ _ _ _ _ _ _ 2");
    assert_eq!(typed(&["NA", "ZA", "BW", ""]), "<NA> <ZA> <BW> _");
    assert_eq!(typed(&["NA", "male", "female", "?", "None"]), "_ <male> <female> _ <None>");
    assert_eq!(typed(&["NA", "M", "F"]), "_ <M> <F>");
    // This file leaves missing numbers empty, so its NA says something else.
    assert_eq!(learn("x,z,y\nNA,1,a\npaved,,b\n,2,a\n").column(0), "<NA> <paved> _");

    let options = ReadOptions { missing: vec!["-999".into(), "absent".into()], ..ReadOptions::default() };
    let learnt = try_learn("x,z,y\n-999.0,Absent,a\n1,p,b\n2,q,a\n", &options, &target("y")).unwrap();
    assert_eq!(show_features(&learnt.rows), ["_ 1 2", "_ <p> <q>"]);
    assert_eq!(learnt.read("x,z\n-999,absent\n"), ["_", "_"]);
}

#[test]
fn spellings_of_a_category_are_one() {
    assert_eq!(typed(&["male", "Male", " male ", "male.", "ｍａｌｅ", "female"]), "<male> ".repeat(5) + "<female>");
    assert_eq!(typed(&["caf\u{e9}", "cafe\u{301}", "tea"]), "<café> <café> <tea>");
    assert_eq!(typed(&["Yes", "no", "TRUE", "N", "1"]), "<true> <false> <true> <false> <true>");
    assert_eq!(typed(&["AA", "Aa", "aa", "AA"]), "<AA> <Aa> <aa> <AA>");
    assert_eq!(typed(&["T", "N", "T"]), "<T> <N> <T>");
    let learnt = learn(table_of("x", ["item10", "Item9", "7", "item10"]));
    assert_eq!(learnt.schema.features()[0].categories(), ["7", "Item9", "item10"]);
}

#[test]
fn a_shared_unit_is_dropped() {
    let learnt = learn(table_of("x", ["12 kg", "7.5 kg", "", "3kg", "40 kg"]));
    assert_eq!(learnt.column(0), "12 7.5 _ 3 40");
    assert_eq!(learnt.read("x,other\n5 kg,1\n6,1\n")[0], "5 6");
}

#[test]
fn words_are_runs_of_letters_or_single_ideographs() {
    assert_eq!(words("Braund, Mr. Öwen-2 看词ok").collect::<Vec<_>>(), ["braund", "mr", "öwen", "2", "看", "词", "ok"]);
}
