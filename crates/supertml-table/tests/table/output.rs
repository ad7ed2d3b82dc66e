//! Predictions and other files that are written.

use std::fs;
use std::io;
use std::path::Path;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::types::Float64Type;
use arrow_array::{ArrayRef, Int64Array, RecordBatch};
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use supertml_table::{Data, Kept, Output, OutputColumn, Wanted, refuse_overwrite, write_atomically};

use crate::formats::parquet_of;
use crate::support::*;

const NOTES: &str = "x,note\n1,=SUM(A1:A9)\n2,-1.50\n1,+\n2,\"a,\"\"b\"\"\"\n1,007\n2,\n";

/// Writes the column `note` of an input, twice over, beside a label and a number.
fn written(input: impl AsRef<[u8]>, name: &str) -> Vec<u8> {
    let (input, folder) = (file(input), tempfile::tempdir().unwrap());
    let (schema, data) = (learn("x,y\n1,a\n2,b\n").schema, Data::open(input.path(), &Default::default()).unwrap());
    let rows = schema
        .read(&data, &Wanted { keep: vec!["note".into()], ..Wanted::default() })
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let codes: Vec<u32> = rows.positions.iter().map(|row| row % 2).collect();
    let numbers = OutputColumn::Numbers(codes.iter().map(|&code| [0.1, f64::NAN][code as usize]).collect());
    let names = ["@a".to_owned(), "-".to_owned()];
    let columns =
        [("label".to_owned(), OutputColumn::Labels { codes: &codes, names: &names }), ("p".to_owned(), numbers)];
    let path = folder.path().join(name);
    let mut output = Output::create(Some(&path)).unwrap();
    (0..2).for_each(|_| output.write(&rows.kept, &columns).unwrap());
    assert!(!path.exists());
    output.finish().unwrap();
    fs::read(path).unwrap()
}

fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap()
}

fn batch_of(parquet: Vec<u8>) -> RecordBatch {
    ParquetRecordBatchReaderBuilder::try_new(file(parquet).reopen().unwrap())
        .unwrap()
        .build()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
}

#[test]
fn csv_keeps_formulas_as_text_and_numbers_as_they_are() {
    let rows = "'=SUM(A1:A9),'@a,0.1\n-1.50,-,\n+,'@a,0.1\n\"a,\"\"b\"\"\",-,\n007,'@a,0.1\n,-,\n";
    let expected = format!("note,label,p\n{rows}{rows}");
    assert_eq!(text(written(NOTES, "out.csv")), expected);
    assert_eq!(
        io::read_to_string(flate2::read::MultiGzDecoder::new(&written(NOTES, "out.csv.gz")[..])).unwrap(),
        expected
    );
    assert!(text(written(NOTES, "OUT.TSV")).starts_with("note\tlabel\tp\n"));
}

#[test]
fn json_lines_and_parquet_are_exact() {
    let json = text(written(NOTES, "out.jsonl"));
    let lines: Vec<&str> = json.lines().collect();
    assert_eq!(
        lines[..2],
        [r#"{"note":"=SUM(A1:A9)","label":"@a","p":0.1}"#, r#"{"note":"-1.50","label":"-","p":null}"#]
    );
    assert_eq!(lines.len(), 12);

    let batch = batch_of(written(NOTES, "out.parquet"));
    let notes = [Some("=SUM(A1:A9)"), Some("-1.50"), Some("+"), Some("a,\"b\""), Some("007"), None];
    assert_eq!(batch.column(0).as_string::<i32>().iter().collect::<Vec<_>>(), notes.repeat(2));
    assert_eq!(batch.column(2).as_primitive::<Float64Type>().iter().collect::<Vec<_>>(), [Some(0.1), None].repeat(6));
}

#[test]
fn kept_columns_keep_their_type() {
    let large: ArrayRef = Arc::new(Int64Array::from(vec![9_007_199_254_740_993]));
    let input = parquet_of(&RecordBatch::try_from_iter([("x", large.clone()), ("note", large.clone())]).unwrap());
    assert_eq!(&batch_of(written(&input, "out.parquet")).column(0).slice(0, 1), &large);
    assert!(text(written(&input, "out.jsonl")).starts_with(r#"{"note":9007199254740993,"#));
    assert!(text(written(r#"{"x":1,"note":1.50}"#, "out.jsonl")).starts_with(r#"{"note":1.50,"#));
}

#[test]
fn parquet_of_several_row_groups_is_whole() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.parquet");
    let mut output = Output::create(Some(&path)).unwrap();
    for start in (0..1_500_000).step_by(100_000) {
        output
            .write(
                &Kept::default(),
                &[("n".into(), OutputColumn::Numbers((start..start + 100_000).map(f64::from).collect()))],
            )
            .unwrap();
    }
    output.finish().unwrap();
    let reader = ParquetRecordBatchReaderBuilder::try_new(fs::File::open(path).unwrap()).unwrap();
    assert!(reader.metadata().num_row_groups() > 1);
    let numbers = reader
        .build()
        .unwrap()
        .flat_map(|batch| batch.unwrap().column(0).as_primitive::<Float64Type>().values().to_vec());
    assert!(numbers.eq((0..1_500_000).map(f64::from)));
}

#[test]
fn a_failed_write_leaves_the_old_file_and_nothing_else() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("out.csv");
    write_atomically(&path, |file| file.write_all(b"old")).unwrap();
    let failed =
        write_atomically(&path, |file| file.write_all(&[0; 100_000]).and(Err(io::ErrorKind::StorageFull.into())));
    assert_mentions(&error(failed), &["cannot write", "out.csv"]);
    drop(Output::create(Some(&path)).unwrap());
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(folder.path()).unwrap().count()), (b"old".to_vec(), 1));
}

#[cfg(unix)]
#[test]
fn links_and_permissions_are_kept() {
    let folder = tempfile::tempdir().unwrap();
    let [link, real, plain] = ["link", "real", "plain"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("real", &link).unwrap();
    write_atomically(&link, |file| file.write_all(b"new")).unwrap();
    fs::write(&plain, "").unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read(&real).unwrap(), b"new");
    assert_eq!(real.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
    assert_mentions(&error(refuse_overwrite(&link, &[&plain, &real])), &["overwrite", "real"]);
}

#[test]
fn an_output_never_replaces_an_input() {
    let folder = tempfile::tempdir().unwrap();
    let at = |name: &str| folder.path().join(name);
    fs::write(at("in.csv"), "x").unwrap();
    fs::write(at("old.csv"), "x").unwrap();
    fs::hard_link(at("in.csv"), at("hard.csv")).unwrap();
    let refuse = |output: &Path| refuse_overwrite(output, &[&at("in.csv")]);
    assert!(refuse(&at("new.csv")).is_ok() && refuse(&at("old.csv")).is_ok());
    assert_mentions(&error(refuse(&at("./in.csv"))), &["overwrite"]);
    assert_mentions(&error(refuse(&at("hard.csv"))), &["overwrite"]);
    assert_mentions(&error(refuse(&at("absent/out.csv"))), &["no folder"]);
    assert_mentions(&error(refuse(folder.path())), &["is a folder"]);
    assert_mentions(&error(Output::create(Some(&at("out.xlsx")))), &[".parquet"]);
}
