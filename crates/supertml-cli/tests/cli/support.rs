//! A folder to run the program in, and made-up tables.

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use fastrand::Rng;
use serde_json::Value;
use tempfile::TempDir;

/// A network that needs no download and trains in moments.
pub const MICRO: &str = "--backbone resnet_micro --size 32";
/// Flags for a quick fit by each method.
pub const METHODS: [&str; 3] = [
    "--method cells",
    "--method ef --backbone resnet_micro --size 32 --epochs 2",
    "--method vf --backbone resnet_micro --size 32 --epochs 2",
];

pub struct Folder(TempDir);

pub struct Run {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self { code: output.status.code(), out: text(output.stdout), err: text(output.stderr) }
    }
}

impl Run {
    #[track_caller]
    pub fn says(&self, words: &str) -> &Self {
        assert!(self.err.contains(words), "{words:?} is not in:\n{}", self.err);
        self
    }

    #[track_caller]
    pub fn never_says(&self, words: &str) -> &Self {
        assert!(!self.err.contains(words), "{words:?} is in:\n{}", self.err);
        self
    }

    #[track_caller]
    pub fn failed(self, words: &str) -> Self {
        assert_eq!((self.code, &self.out[..]), (Some(1), ""), "{}", self.err);
        self.says("error: ").says(words);
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.out).unwrap()
    }
}

impl Folder {
    /// A new folder with this table as `train.csv`.
    pub fn with(table: impl AsRef<[u8]>) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        folder.write("train.csv", table);
        folder
    }

    pub fn with_example(name: &str) -> Self {
        Self::with(fs::read(format!("{}/../../examples/{name}.csv", env!("CARGO_MANIFEST_DIR"))).unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::write(self.path(name), bytes).unwrap();
    }

    pub fn bytes(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The sorted names in a subfolder, or with `.` in the folder itself.
    pub fn names(&self, subfolder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(subfolder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The arguments are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_supertml"));
        command.current_dir(self.0.path()).args(arguments.split_whitespace());
        command
    }

    pub fn run(&self, arguments: &str) -> Run {
        self.command(arguments).output().unwrap().into()
    }

    #[track_caller]
    pub fn ok(&self, arguments: &str) -> Run {
        let run = self.run(arguments);
        assert_eq!(run.code, Some(0), "{arguments}:\n{}", run.err);
        run
    }

    #[track_caller]
    pub fn fails(&self, arguments: &str, words: &str) -> Run {
        self.run(arguments).failed(words)
    }

    /// Fits `model.stml` to column `y` of `train.csv`, with JSON for the result.
    #[track_caller]
    pub fn fit(&self, flags: &str) -> Run {
        self.ok(&format!("fit train.csv --target y --json {flags}"))
    }

    /// The fit is refused, and leaves nothing behind.
    #[track_caller]
    pub fn refuses(&self, flags: &str, words: &str) -> Run {
        let before = self.names(".");
        let run = self.fails(&format!("fit train.csv --target y {flags}"), words);
        assert_eq!(self.names("."), before);
        run
    }

    /// What `model.stml` predicts for a table.
    #[track_caller]
    pub fn predict(&self, table: &str) -> String {
        self.write("new.csv", table);
        self.ok("predict model.stml new.csv").out
    }
}

pub struct Row {
    pub number: usize,
    /// From -1 to 1, as is `noise`.
    pub x: f64,
    pub noise: f64,
}

impl Row {
    pub fn sign(&self) -> &'static str {
        if self.x > 0.0 { "up" } else { "down" }
    }
}

/// Columns `x`, `z` and `colour`, of which the last two mean nothing, and then those of `header`.
pub fn table(rows: usize, header: &str, rest: impl Fn(&Row) -> String) -> String {
    let mut rng = Rng::with_seed(rows as u64);
    let lines = (0..rows).map(|number| {
        let [x, z, noise] = [(); 3].map(|()| (f64::from(rng.i32(-1000..1000)) + 0.5) / 1000.0);
        let colour = ["red", "green", "blue"][rng.usize(..3)];
        format!("{x},{z},{colour},{}\n", rest(&Row { number, x, noise }))
    });
    format!("x,z,colour,{header}\n{}", lines.collect::<String>())
}

/// `y` is the sign of `x`.
pub fn signs(rows: usize) -> String {
    table(rows, "y", |row| row.sign().into())
}

/// A column of a CSV text that has no quoted cells.
#[track_caller]
pub fn column<'a>(csv: &'a str, name: &str) -> Vec<&'a str> {
    let place = csv.lines().next().unwrap().split(',').position(|header| header == name).expect(name);
    csv.lines().skip(1).map(|line| line.split(',').nth(place).unwrap()).collect()
}

#[track_caller]
pub fn numbers(csv: &str, name: &str) -> Vec<f64> {
    column(csv, name).iter().map(|cell| cell.parse().unwrap()).collect()
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let values = Vec::from_iter(values);
    values.iter().sum::<f64>() / values.len() as f64
}

/// The share of places at which two columns agree.
pub fn agreement(first: &[&str], second: &[&str]) -> f64 {
    assert_eq!(first.len(), second.len());
    mean(first.iter().zip(second).map(|(first, second)| f64::from(first == second)))
}

#[track_caller]
pub fn metric(scores: &Value, name: &str) -> f64 {
    scores["metrics"][name].as_f64().unwrap_or_else(|| panic!("no {name} in {scores}"))
}

#[track_caller]
pub fn assert_close(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-6 * expected.abs().max(1.0), "{found} is not {expected}");
}

/// Each row's probabilities are from 0 to 1 and sum to 1, or else its prediction is a finite number.
#[track_caller]
pub fn assert_sound(predictions: &str, rows: usize) {
    assert_eq!(predictions.lines().count(), rows + 1);
    if !predictions.contains("proba_") {
        return assert!(numbers(predictions, "prediction").iter().all(|value| value.is_finite()), "{predictions}");
    }
    for line in predictions.lines().skip(1) {
        let shares: Vec<f64> = line.split(',').skip(1).map(|cell| cell.parse().unwrap()).collect();
        assert!(shares.iter().all(|share| (0.0..=1.0).contains(share)), "{line}");
        assert_close(shares.iter().sum(), 1.0);
    }
}
