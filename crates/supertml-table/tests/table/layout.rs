//! Delimited files as people save them.

use supertml_table::limits::{MAX_CELL_BYTES, MAX_COLUMNS, MAX_ROW_BYTES};
use supertml_table::{Data, ReadOptions, Schema, Values};

use crate::support::*;

fn each_line(change: impl Fn(usize, &str) -> String) -> String {
    CLEAN.lines().enumerate().map(|(at, line)| change(at, line) + "\n").collect()
}

fn below_header(row: &str) -> String {
    CLEAN.replacen('\n', &format!("\n{row}\n"), 1)
}

#[test]
fn the_clean_file_reads_rightly() {
    let features = show_features(&learn(CLEAN).rows);
    assert_eq!(features[..3], ["1 2 3 2 5 1", "1200.5 0.25 -7 _ 3400 18", "<red> <blue> <red> <green> <blue> <red>"]);
    assert_eq!(features[3..], ["18700 18719 19351 18632 18321 18815", "3 4 12 1 2 7", "7 5 7 2 6 3"]);
}

#[test]
fn separators_quotes_and_line_ends() {
    for separator in [";", "\t", "|", ", ", " ; "] {
        assert_same_as_clean(CLEAN.replace(',', separator));
    }
    for line_end in ["\r\n", "\r", "\r\r\n", "\n\n", "\n  \n", "\n,,,,\n", ",\n", ",,,\r\n"] {
        assert_same_as_clean(CLEAN.replace('\n', line_end));
    }
    assert_same_as_clean(CLEAN.trim_end());
    assert_same_as_clean(CLEAN.replace(",,", ",?,").replace(',', "   "));
    assert_same_as_clean(CLEAN.replace(',', ";").replace('.', ",").replace("1200", "1.200").replace("3400", "3.400"));
    assert_same_as_clean(each_line(|_, line| format!("\"{}\"", line.replace(',', "\" , \""))));
    assert_same_as_clean(each_line(|at, line| if at == 0 { line.to_uppercase() } else { format!("{line},") }));
}

#[test]
fn encodings() {
    assert_same_as_clean(format!("\u{feff}{CLEAN}"));
    let units = || format!("\u{feff}{CLEAN}").encode_utf16().collect::<Vec<_>>();
    assert_same_as_clean(units().into_iter().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_same_as_clean(units().into_iter().flat_map(u16::to_be_bytes).collect::<Vec<_>>());

    let latin = b"x,y\ntea,a\ncaf\xe9,b\n";
    assert_mentions(&learn_error(latin), &["line 3", "UTF-8", "--encoding"]);
    let options = ReadOptions { encoding: Some("latin-1".into()), ..ReadOptions::default() };
    assert_eq!(try_learn(latin, &options, &target("y")).unwrap().column(0), "<tea> <café>");
}

#[test]
fn rows_around_the_table() {
    for above in [
        "Sales report\n\n",
        "Sales report,,,,\n,,,,\n",
        "# Exported: today\n# By: a, b\n",
        "Exported,2024-01-01\n",
        "Goods,,,When,\n",
        "g,g,g,h,h\n",
    ] {
        assert_mentions(&assert_same_as_clean(format!("{above}{CLEAN}")).notices, &["Skipped"]);
    }
    assert_same_as_clean(format!("sep=;\r\n{}", CLEAN.replace(',', ";")));
    assert_same_as_clean(format!("```csv\n{CLEAN}```\n"));
    assert_same_as_clean(format!("{CLEAN}\nSource: the shop\n"));
    assert_same_as_clean(below_header("cm,kg,,,"));
    assert_same_as_clean(below_header("-,-,,,"));
    assert_same_as_clean(CLEAN.replace("5,3400", "size,weight,colour,sold,y\n5,3400"));
    for totals in ["Total,4611.75,,,", "14,4611.75,,,"] {
        assert_mentions(&assert_same_as_clean(format!("{CLEAN}{totals}\n")).notices, &["totals row", "line 8"]);
    }
}

#[test]
fn index_columns() {
    assert_same_as_clean(each_line(|at, line| if at == 0 { format!(",{line}") } else { format!("{},{line}", at - 1) }));
    assert_same_as_clean(each_line(|at, line| if at == 0 { line.into() } else { format!("\"{at}\",{line}") }));
}

#[test]
fn quoted_cells_hold_anything() {
    let learnt = learn("x,y\n\"a,\"\"b\"\"\nc\",p\n\"say \\\"hi\\\"\",q\n5\" nail,p\n\"Big\" Joe,q\n");
    assert_eq!(learnt.column(0), "<a,\"b\" c> <say \"hi\"> <5\" nail> <\"Big\" Joe>");
}

#[test]
fn a_long_quoted_file_reads_as_its_rows_do_at_any_thread_count() {
    let mut random = fastrand::Rng::with_seed(3);
    let pieces = ["a", "b c", ",", "\"", "\n", "\r\n", ";", "é"];
    let mut word = || (0..random.usize(1..4)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>() + "z";
    let rows: Vec<Vec<String>> =
        (0..60_000).map(|row| vec![word(), (row % 97).to_string(), word(), ["p", "q"][row % 2].into()]).collect();
    let line = |row: &Vec<String>| {
        row.iter().map(|cell| format!("\"{}\"", cell.replace('"', "\"\""))).collect::<Vec<_>>().join(",") + "\n"
    };
    let text = format!("a,n,b,y\n{}", rows.iter().map(line).collect::<String>());
    let data = Data::from_rows(&["a", "n", "b", "y"].map(String::from), &rows).unwrap();
    let expected = show_features(&Schema::learn(&data, &target("y")).unwrap().1);
    for threads in [1, 3] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        assert!(show_features(&pool.install(|| learn(&text)).rows) == expected);
    }
    let line = text.matches('\n').count() + 1;
    assert_mentions(&learn_error(text + "a,1,b,p,extra\n"), &[&format!("line {line} has 5 cells")]);
}

#[test]
fn broken_files_name_the_line() {
    assert_mentions(&learn_error(""), &["empty"]);
    assert_mentions(&learn_error("\n \n"), &["empty"]);
    assert_mentions(&learn_error("x,y\n"), &["header but no rows"]);
    assert_mentions(&learn_error(CLEAN.replace("3,-7", "3,-7,5")), &["line 4", "6 cells", "5 columns"]);
    assert_mentions(&learn_error(CLEAN.replace("1,1200", "1,1,200")), &["line 2", "6 cells"]);
    assert_mentions(&learn_error("x,y\n1,5,a\n2,5,b\n2,7,a\n"), &["line 2", "3 cells"]);
    assert_mentions(&learn_error(format!("{CLEAN}4,1")), &["line 8", "2 cells"]);
    assert_mentions(&learn_error(CLEAN.replace("green", "\"green")), &["line 5", "quote"]);
    assert_mentions(&learn_error(CLEAN.replace("blue", "\"blue")), &["line 3", "quote"]);
    assert_mentions(&learn_error(format!("\"{CLEAN}")), &["line 1", "quote"]);
}

#[test]
fn repeated_names_stay_apart() {
    let learnt = learn("x,x,y\n1,p,a\n2,q,b\n");
    assert_eq!(learnt.features(), ["x", "x (2)"]);
    assert_eq!(learnt.read("x,x\n3,q\n"), ["3", "<q>"]);
    assert_mentions(&learn_error("x,y,y\n1,a,a\n2,b,b\n"), &["--target", "more than once"]);
    assert_mentions(&learn("x,y\n1,a\n2,b\n").read_error("x,x\n1,2\n"), &["more than once"]);
}

#[test]
fn a_file_without_a_header() {
    let body = CLEAN.split_once('\n').unwrap().1;
    assert_mentions(&learn_error(body), &["no header", "--no-header"]);
    assert_mentions(&learn_error("1,14.23,1.7\n2,13.2,1.8\n1,12.5,2.4\n"), &["--no-header"]);
    assert_mentions(&learn(CLEAN).read_error(body), &["--no-header"]);
    assert_eq!(learn("0,1,2,y\n5,3,1,a\n4,2,2,b\n").features(), ["0", "1", "2"]);

    assert_eq!(learn("2021,2020,2019,y\n5,3,1,a\n4,2,2,b\n").features(), ["2021", "2020", "2019"]);

    let expected = show_features(&learn(CLEAN).rows);
    let no_header = ReadOptions { no_header: true, ..ReadOptions::default() };
    let numbered = try_learn(body, &no_header, &target("5")).unwrap();
    let names = ReadOptions { names: ["a", "b", "c", "d", "e"].map(String::from).into(), ..ReadOptions::default() };
    let named = try_learn(body, &names, &target("e")).unwrap();
    assert_eq!((numbered.features()[0], named.features()[0]), ("column 1", "a"));
    for later in
        [body.to_owned(), format!("|junk line\n{body}"), body.replace(",no", "").replace(",yes", ""), CLEAN.to_owned()]
    {
        assert_eq!(numbered.read(&later), expected, "{later}");
        assert_eq!(named.read(&later), expected, "{later}");
    }
    assert_eq!(named.read("d,c,b,a\n2021-03-14,red,7,2\n")[..2], ["2", "7"]);
    assert_eq!(numbered.read("2,7,red,2021-03-14,no\n")[..2], ["2", "7"]);
    assert_mentions(&numbered.read_error("1,2\n"), &["2 columns", "had 5"]);
    assert_eq!(show_features(&learn(CLEAN).try_read(body, &no_header, Default::default()).unwrap().0[0]), expected);
}

#[test]
fn one_column_is_not_split() {
    assert_eq!(learn("x,y\n0.5,a\n2,b\n").read("x\n1,5\n2,25\n"), ["1.5 2.25"]);
    let cities = learn("home city,y\nNew York,a\nRome,b\n");
    assert!(matches!(cities.rows.frame.columns[0], Values::Categories { .. }));
    assert_eq!(cities.read("home city\nNew York\n"), ["<New York>"]);
}

#[test]
fn limits_are_refused() {
    assert_mentions(&learn_error("a,".repeat(MAX_COLUMNS + 1) + "y\n"), &["20000 columns"]);
    assert_mentions(&learn_error(format!("x,y\n1,a\n{},b\n", "w".repeat(MAX_CELL_BYTES + 1))), &["line 3", "1 MB"]);
    assert_mentions(&learn_error(format!("x,y\n1,a\n\"{}", "2,b\n".repeat(MAX_ROW_BYTES / 3))), &["line 3", "quote"]);
}
