//! Tables that are read with a schema.

use supertml_table::{Data, Labels, ReadOptions, Roles, Values, Wanted};

use crate::support::*;

#[test]
fn columns_are_matched_by_name() {
    let learnt = learn(CLEAN);
    let expected = learnt.read("size,weight,colour,sold,y\n2,7,red,2021-03-14,no\n");
    assert_eq!(learnt.read("extra,SOLD,Colour ,weight,size\n?,14 Mar 2021,RED,7.0,2\n"), expected);
    assert_eq!(learn("PassengerAge,y\n1,a\n2,b\n").read("passenger_age\n7\n"), ["7"]);
    assert_mentions(
        &learnt.read_error("size,weight,color,sold\n2,7,red,2021-03-14\n"),
        &["no column \"colour\"", "did you mean \"color\""],
    );
}

#[test]
fn names_that_differ_only_in_case_are_not_confused() {
    let learnt = learn("T,t,y\n1,5,a\n2,6,b\n");
    assert_eq!(learnt.read("t,T\n7,3\n"), ["3", "7"]);
    assert_mentions(&learnt.read_error("t,z\n7,3\n"), &["no column \"T\""]);
}

#[test]
fn a_row_alone_reads_as_in_the_full_file() {
    let learnt = learn(CLEAN);
    let full = show_features(&learnt.rows);
    let names: Vec<&str> = CLEAN.lines().next().unwrap().split(',').collect();
    for (row, line) in CLEAN.lines().skip(1).enumerate() {
        let expected: Vec<&str> = full.iter().map(|column| column.split(' ').nth(row).unwrap()).collect();
        assert_eq!(learnt.read(format!("{}\n{line}\n", names.join(","))), expected);
        let data = Data::from_rows(&names, &[line.split(',').collect()]).unwrap();
        assert_eq!(
            show_features(&learnt.schema.read(&data, &Wanted::default()).unwrap().next().unwrap().unwrap()),
            expected
        );
    }
}

#[test]
fn unseen_categories_follow_the_known_ones() {
    let learnt = learn("x,y\nred,a\nblue,b\n");
    let (rows, notices) =
        learnt.try_read("x\nred\npink\nNA\npink\n", &ReadOptions::default(), Labels::Ignored).unwrap();
    let Values::Categories { codes, names } = &rows[0].frame.columns[0] else { panic!("not categories") };
    assert_eq!((&codes[..], &names.join(" ")[..]), (&[1, 2, u32::MAX, 2][..], "blue red pink"));
    assert_mentions(&notices, &["2 cells", "pink"]);
}

#[test]
fn truth_may_be_spelt_otherwise() {
    assert_eq!(learn("p,q,y\nyes,1,a\nno,0,b\n").read("p,q\n0,TRUE\nT,no\n"), ["<false> <true>", "1 0"]);
}

#[test]
fn conventions_are_remembered_but_yield_to_evidence() {
    let learnt = learn("x;d;y\n0,5;13/01/1970;a\n2,5;20/01/1970;b\n");
    assert_eq!(learnt.read("x;d\n1,234;02/01/1970\n"), ["1.234", "1"]);
    assert_eq!(learnt.read("x;d\n1.234;25570\n"), ["1234", "1"]);
    assert_eq!(learnt.read("x,d\n1.234,02/01/1970\n0.5,01/13/1970\n"), ["1.234 0.5", "31 12"]);
    assert_mentions(&learn("d,y\n1970-01-02,a\n1970-01-09,b\n").read_error("d\n02/01/1970\n"), &["--date-order"]);

    let late = format!("x,d\n{}0.5,01/13/1970\n", "0.5,02/01/1970\n".repeat(400_000));
    assert_mentions(&learnt.read_error(late), &["later rows", "--date-order mdy"]);
}

#[test]
fn a_bad_cell_is_an_error() {
    assert_mentions(
        &learn("x,y\n1,a\n2,b\n").read_error("x,z\n1,1\n\n12..5,1\n"),
        &["line 4 (data row 2)", "\"x\"", "12..5"],
    );
}

#[test]
fn a_long_file_comes_in_batches_in_order() {
    let rows: String = (0..400_000).map(|row| format!("{row}.5,some padding\n")).collect();
    let (batches, _) =
        learn("x,y\n1,a\n2,b\n").try_read(format!("x,z\n{rows}"), &ReadOptions::default(), Labels::IfPresent).unwrap();
    assert!(batches.len() > 1 && batches[0].targets.is_none());
    assert!(batches.iter().flat_map(|batch| &batch.positions).copied().eq(0..400_000));
    for batch in batches {
        let Values::Numbers(numbers) = &batch.frame.columns[0] else { panic!("not numbers") };
        assert!(numbers.iter().zip(&batch.positions).all(|(&number, &row)| number == f64::from(row) + 0.5));
    }
}

#[test]
fn weights_are_read_for_scoring_only() {
    let table = "x,w,y\n1,2,a\n3,,\n2,0.5,b\n";
    let learnt =
        try_learn(table, &ReadOptions::default(), &Roles { eval_weight: Some("w".into()), ..target("y") }).unwrap();
    let read = |table: &str, labels| learnt.try_read(table, &ReadOptions::default(), labels).unwrap();
    assert_eq!(read(table, Labels::Required).0[0].eval_weights, Some(vec![2.0, 0.5]));
    assert_eq!(read(table, Labels::Ignored).0[0].eval_weights, None);
    assert_mentions(&read("x,y\n1,a\n", Labels::Required).1, &["no column \"w\""]);
}
