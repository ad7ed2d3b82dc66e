//! Workbooks, built here from their XML.

use std::io::{Cursor, Write};

use supertml_table::ReadOptions;
use zip::write::SimpleFileOptions;

use crate::support::*;

/// A cell from its CSV spelling. `=formula>value` is a formula with its saved value, and `@days` is a date.
fn cell(address: &str, text: &str) -> String {
    let (attributes, inside) =
        if let Some((formula, value)) = text.strip_prefix('=').and_then(|text| text.split_once('>')) {
            ("", format!("<f>{formula}</f><v>{value}</v>"))
        } else if let Some(days) = text.strip_prefix('@') {
            (r#"s="1""#, format!("<v>{days}</v>"))
        } else if text.starts_with('#') {
            (r#"t="e""#, format!("<v>{text}</v>"))
        } else if text.parse::<f64>().is_ok() {
            ("", format!("<v>{text}</v>"))
        } else {
            (r#"t="inlineStr""#, format!("<is><t>{text}</t></is>"))
        };
    format!(r#"<c r="{address}" {attributes}>{inside}</c>"#)
}

fn sheet(csv: &str) -> String {
    let row = |(line, row): (&str, usize)| {
        let cells = line.split(',').zip('A'..).map(|(text, column)| cell(&format!("{column}{row}"), text));
        format!(r#"<row r="{row}">{}</row>"#, cells.collect::<String>())
    };
    csv.lines().zip(1..).map(row).collect()
}

fn workbook(sheets: &[(&str, String)]) -> Vec<u8> {
    const KINDS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let each = |line: &dyn Fn(usize, &str) -> String| {
        sheets.iter().enumerate().map(|(at, (name, _))| line(at, name)).collect::<String>()
    };
    let names = each(&|at, name| format!(r#"<sheet name="{name}" sheetId="{}" r:id="r{at}"/>"#, at + 1));
    let links =
        each(&|at, _| format!(r#"<Relationship Id="r{at}" Type="{KINDS}/worksheet" Target="worksheets/{at}.xml"/>"#));
    let root = format!(r#"<Relationship Id="w" Type="{KINDS}/officeDocument" Target="xl/workbook.xml"/>"#);
    let mut parts = vec![
        ("_rels/.rels".to_owned(), format!("<Relationships>{root}</Relationships>")),
        ("xl/workbook.xml".into(), format!(r#"<workbook xmlns:r="{KINDS}"><sheets>{names}</sheets></workbook>"#)),
        ("xl/_rels/workbook.xml.rels".into(), format!("<Relationships>{links}</Relationships>")),
        (
            "xl/styles.xml".into(),
            r#"<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>"#.into(),
        ),
    ];
    parts.extend(sheets.iter().enumerate().map(|(at, (_, rows))| {
        (format!("xl/worksheets/{at}.xml"), format!("<worksheet><sheetData>{rows}</sheetData></worksheet>"))
    }));
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in parts {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn one_sheet(csv: &str) -> Vec<u8> {
    workbook(&[("Data", sheet(csv))])
}

#[test]
fn formulas_dates_and_errors() {
    assert_same_as_clean(one_sheet(
        &CLEAN.replace("3400", "=A6*680>3400").replace("2021-03-14", "@44269").replace(",,", ",#N/A,"),
    ));
    assert_mentions(&learn_error(one_sheet(&CLEAN.replace("3400", "=A6*680>"))), &["row 6", "no saved value"]);
}

#[test]
fn titles_margins_and_totals() {
    assert_same_as_clean(one_sheet(&format!(
        "Report\n\n{}",
        CLEAN.lines().map(|line| format!(",,{line}\n")).collect::<String>()
    )));
    for totals in ["Total,4611.75", ",=SUM(B2:B7)>", "All goods,=AVERAGE($B$2:$B$7)>922.35"] {
        assert_mentions(
            &assert_same_as_clean(one_sheet(&format!("{CLEAN}{totals}"))).notices,
            &["totals row", "line 8"],
        );
    }
}

#[test]
fn several_sheets_need_a_choice() {
    assert_same_as_clean(workbook(&[
        ("Empty", String::new()),
        ("Notes", sheet("Read me\nfirst")),
        ("Data", sheet(CLEAN)),
    ]));
    let two = workbook(&[("Old", sheet(CLEAN)), ("New", sheet("x,y\n1,a\n2,b"))]);
    assert_mentions(&learn_error(&two), &["--sheet", "\"Old\", \"New\""]);
    let with_sheet =
        |name: &str| try_learn(&two, &ReadOptions { sheet: Some(name.into()), ..ReadOptions::default() }, &target("y"));
    assert_eq!(with_sheet("new").unwrap().features(), ["x"]);
    assert_eq!(with_sheet("2").unwrap().features(), ["x"]);
    assert_mentions(&error(with_sheet("Other")), &["no sheet \"Other\"", "\"Old\""]);
}

#[test]
fn a_far_cell_is_refused_without_filling_the_gap() {
    let far = format!(
        r#"{}<row r="1048576">{}</row>"#,
        sheet(&format!("x,y\n{}", "1,a\n2,b\n".repeat(4_000))),
        cell("XFD1048576", "1")
    );
    assert_mentions(&learn_error(workbook(&[("Data", far)])), &["stray cell"]);
}

#[test]
fn a_huge_workbook_is_refused() {
    let mut bytes = one_sheet(CLEAN);
    let entry = bytes.windows(4).rposition(|signature| signature == b"PK\x01\x02").unwrap();
    bytes[entry + 24..entry + 28].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    assert_mentions(&learn_error(bytes), &["1 GB"]);
}
