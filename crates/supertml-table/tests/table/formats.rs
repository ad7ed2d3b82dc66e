//! Gzip, JSON Lines, Parquet, Arrow and pipes.

use std::io::Write;
use std::sync::Arc;

use arrow_array::types::Int8Type;
use arrow_array::*;
use flate2::write::GzEncoder;
use supertml_table::{Data, Schema};

use crate::support::*;

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// `CLEAN`, in Arrow's own types.
fn clean_batch() -> RecordBatch {
    let days = [18_700, 18_719, 19_351, 18_632, 18_321, 18_815];
    let columns: [(&str, ArrayRef); 6] = [
        ("size", Arc::new(UInt8Array::from(vec![1, 2, 3, 2, 5, 1]))),
        ("weight", Arc::new(Float32Array::from(vec![1200.5, 0.25, -7.0, f32::NAN, 3400.0, 18.0]))),
        ("colour", Arc::new(DictionaryArray::<Int8Type>::from_iter(["red", "blue", "red", "green", "blue", "red"]))),
        (
            "sold",
            Arc::new(
                TimestampMillisecondArray::from_iter_values(days.map(|day: i64| day * 86_400_000))
                    .with_timezone("Asia/Tokyo"),
            ),
        ),
        ("y", Arc::new(BooleanArray::from(vec![false, true, false, true, false, true]))),
        ("__index_level_0__", Arc::new(Int64Array::from(vec![9, 4, 7, 1, 0, 3]))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

pub fn parquet_of(batch: &RecordBatch) -> Vec<u8> {
    let mut writer = parquet::arrow::ArrowWriter::try_new(Vec::new(), batch.schema(), None).unwrap();
    writer.write(batch).unwrap();
    writer.into_inner().unwrap()
}

pub const CLEAN_JSON: &str = r#"{"size": 1, "colour": "red", "weight": 1200.5, "sold": "2021-03-14", "y": "no"}
{"size": 2.0, "weight": "0.25", "colour": "bl\u0075e", "sold": "2021-04-02", "y": "yes"}

{"y": "no", "sold": "2022-12-25", "Colour": "red", "weight": -7e0, "size": 3}
{"size": 2, "weight": null, "colour": "green", "sold": "2021-01-05", "y": "yes"}
{"size": 5, "weight": 3400, "colour": "blue", "sold": "2020-02-29", "y": "no"}
{"size": 1, "weight": 18, "colour": "red", "sold": "2021-07-07", "y": "yes"}"#;

#[test]
fn gzip_is_unpacked() {
    let (start, end) = CLEAN.as_bytes().split_at(50);
    assert_same_as_clean([gzip(start), gzip(end)].concat());
    assert_mentions(&learn_error(&gzip(CLEAN.as_bytes())[..60]), &["cut short"]);
}

#[test]
fn json_lines() {
    let text = CLEAN_JSON.replacen(r#""colour": "red", "weight": 1200.5"#, r#""weight": 1200.5, "colour": "red""#, 1);
    for variant in [
        text.clone(),
        text.replace("null", "NaN"),
        text.replace(r#""weight": null,"#, ""),
        text.replace('\n', "\r\n"),
        format!("// exported today\n{text}"),
    ] {
        assert_same_as_clean(gzip(variant.as_bytes()));
    }
    assert_mentions(&learn_error(text.replace("3400,", "3400")), &["line 6", "JSON"]);
    assert_mentions(&learn_error(format!("[{}]", text.replace('\n', ","))), &["line 1", "array"]);

    let clean = learn(CLEAN);
    assert_eq!(clean.read(r#"{"size": 2, "colour": "red", "sold": "2021-01-05"}"#)[..2], ["2", "_"]);
    assert_mentions(
        &clean.read_error(r#"{"weight": 2, "colour": "red", "sold": "2021-01-05"}"#),
        &["no column \"size\""],
    );
    let late_key = "{\"x\":1,\"y\":\"a\"}\n".repeat(20_000) + r#"{"x":2,"y":"b","z":3}"#;
    assert_eq!(learn(late_key).features(), ["x", "z"]);
}

#[test]
fn stored_numbers_ignore_the_decimal_convention() {
    assert_eq!(learn("x;y\n0,5;a\n2;b\n").read("{\"x\": 1.234}\n{\"x\": \"1.234\"}"), ["1.234 1234"]);
}

#[test]
fn parquet_and_arrow() {
    let batch = clean_batch();
    assert_same_as_clean(parquet_of(&batch));
    assert_mentions(&learn_error(&parquet_of(&batch)[..200]), &["damaged"]);

    let mut file = arrow_ipc::writer::FileWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    file.write(&batch).unwrap();
    assert_same_as_clean(file.into_inner().unwrap());
    let mut stream = arrow_ipc::writer::StreamWriter::try_new(Vec::new(), &batch.schema()).unwrap();
    stream.write(&batch).unwrap();
    assert_same_as_clean(stream.into_inner().unwrap());

    let data = Data::from_arrow(vec![batch.slice(0, 4), batch.slice(4, 2)]).unwrap();
    assert_eq!(show_features(&Schema::learn(&data, &target("y")).unwrap().1), show_features(&learn(CLEAN).rows));
}

#[test]
fn arrow_types_are_respected() {
    let columns: [(&str, ArrayRef); 4] = [
        ("narrow", Arc::new(Float32Array::from(vec![5.1, 0.3]))),
        ("code", Arc::new(DictionaryArray::<Int8Type>::from_iter(["7", "8"]))),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int8Type, _, _>([Some([Some(1)]), None]))),
        ("y", Arc::new(Float64Array::from(vec![1.0, 0.0]))),
    ];
    let learnt = learn(parquet_of(&RecordBatch::try_from_iter(columns).unwrap()));
    assert_eq!(show_features(&learnt.rows), ["5.1 0.3", "<7> <8>"]);
    assert_mentions(&learnt.notices, &["\"list\", because it holds lists"]);
}

#[cfg(unix)]
#[test]
fn pipes_are_read_in_training_and_later() {
    use std::os::fd::AsRawFd;

    let piped = |bytes: &[u8]| {
        let (reader, mut writer) = std::io::pipe().unwrap();
        writer.write_all(bytes).unwrap();
        Data::open(format!("/dev/fd/{}", reader.as_raw_fd()), &Default::default()).unwrap()
    };
    let expected = show_features(&learn(CLEAN).rows);
    for bytes in [CLEAN.into(), gzip(CLEAN.as_bytes()), parquet_of(&clean_batch())] {
        let (schema, rows, _) = Schema::learn(&piped(&bytes), &target("y")).unwrap();
        assert_eq!(show_features(&rows), expected);
        let later = schema.read(&piped(&bytes), &Default::default()).unwrap().next().unwrap().unwrap();
        assert_eq!(show_features(&later), expected);
    }
}
