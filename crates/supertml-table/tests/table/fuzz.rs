//! Mutated tables and random cells give rows or an error, never a panic. `SUPERTML_FUZZ_ROUNDS` lengthens the run.

use fastrand::Rng;
use supertml_table::{ColumnType, Data, Labels, ReadOptions, Rows, Schema, Values, Wanted};

use crate::formats::CLEAN_JSON;
use crate::support::*;

const PIECES: [&str; 48] = [
    ",",
    ";",
    "\t",
    "|",
    " ",
    "\n",
    "\r",
    "\"",
    "\"\"",
    "\\",
    ".",
    "-",
    "+",
    ":",
    "/",
    "(",
    ")",
    "%",
    "$",
    "€",
    "0",
    "1",
    "12",
    "234",
    "2024",
    "99999999999999999999",
    "e",
    "e999",
    "T",
    "Z",
    "pm",
    "Jan",
    "年",
    "é",
    "\u{301}",
    "\u{feff}",
    "\u{200b}",
    "\0",
    "−",
    "９",
    "NA",
    "inf",
    "Total",
    "#",
    "sep=",
    "{",
    "}",
    "y",
];

fn seeds() -> impl Iterator<Item = (u64, Rng)> {
    let rounds = std::env::var("SUPERTML_FUZZ_ROUNDS").map_or(2_000, |rounds| rounds.parse().unwrap());
    (0..rounds).map(|seed| (seed, Rng::with_seed(seed)))
}

fn mutate(text: &str, random: &mut Rng) -> Vec<u8> {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(1..6) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + [0, 0, 1, 3, 30, 300][random.usize(..6)]);
        let insert = match random.u8(..20) {
            0 => vec![random.u8(..)],
            1..4 => bytes[start..end].repeat(2),
            4..7 => Vec::new(),
            _ => PIECES[random.usize(..PIECES.len())].into(),
        };
        bytes.splice(start..end, insert);
    }
    bytes
}

fn assert_well_formed(rows: &Rows, schema: &Schema, seed: u64) {
    assert_eq!(
        (rows.frame.columns.len(), rows.positions.len()),
        (schema.features().len(), rows.frame.rows),
        "seed {seed}"
    );
    for values in &rows.frame.columns {
        let length = match values {
            Values::Numbers(numbers) => numbers.len(),
            Values::Categories { codes, names } => {
                codes.iter().filter(|&&code| code == u32::MAX || (code as usize) < names.len()).count()
            }
            Values::Text(texts) => texts.len(),
        };
        assert_eq!(length, rows.frame.rows, "seed {seed}");
    }
}

#[test]
fn mutated_files() {
    let clean = learn(CLEAN);
    let originals = [
        CLEAN.into(),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace("red", "\"r,\"\"d\""),
        CLEAN_JSON.into(),
    ];
    let mut learnt_files = 0;
    for (seed, mut random) in seeds() {
        let bytes = mutate(&originals[random.usize(..originals.len())], &mut random);
        let options = ReadOptions { no_header: random.u8(..8) == 0, ..ReadOptions::default() };
        let learnt = try_learn(&bytes, &options, &if random.bool() { target("y") } else { Default::default() }).ok();
        learnt.iter().for_each(|learnt| assert_well_formed(&learnt.rows, &learnt.schema, seed));
        learnt_files += usize::from(learnt.is_some());
        for reader in learnt.iter().chain([&clean]) {
            let batches = reader.try_read(&bytes, &options, [Labels::IfPresent, Labels::Required][random.usize(..2)]);
            batches
                .iter()
                .flat_map(|(batches, _)| batches)
                .for_each(|rows| assert_well_formed(rows, &reader.schema, seed));
        }
    }
    assert!(learnt_files > 0);
}

#[test]
fn random_cells_read_later_as_in_training() {
    let types =
        [None, Some(ColumnType::Number), Some(ColumnType::Date), Some(ColumnType::Category), Some(ColumnType::Text)];
    let valid = ["2024-01-31T23:30:00.5+05:30", "Jan 31st, 24 6:00 pm", "-$1,234.50", "1 234,5e3", "", ""];
    for (seed, mut random) in seeds() {
        let cell = String::from_utf8_lossy(&mutate(valid[random.usize(..valid.len())], &mut random)).into_owned();
        for kind in types {
            let options = ReadOptions {
                types: kind.map(|kind| ("x".into(), kind)).into_iter().collect(),
                ..ReadOptions::default()
            };
            let data = Data::from_rows(&["x"], &[vec![cell.as_str()], vec![""]]).unwrap().with_options(&options);
            let Ok((schema, rows, _)) = Schema::learn(&data, &Default::default()) else { continue };
            schema.check().unwrap_or_else(|error| panic!("seed {seed}, {cell:?}: {error}"));
            let later = schema.read(&data, &Wanted::default()).unwrap().next().unwrap().unwrap();
            assert_eq!(show_features(&later), show_features(&rows), "seed {seed}, {cell:?}");
        }
    }
}
