//! Small tables in files, and typed rows as text that is easy to compare.

use std::io::Write;

use supertml_table::{Data, Labels, MISSING, ReadOptions, Result, Roles, Rows, Schema, Targets, Values, Wanted};
use tempfile::NamedTempFile;

pub const CLEAN: &str = "\
size,weight,colour,sold,y
1,1200.5,red,2021-03-14,no
2,0.25,blue,2021-04-02,yes
3,-7,red,2022-12-25,no
2,,green,2021-01-05,yes
5,3400,blue,2020-02-29,no
1,18,red,2021-07-07,yes
";

pub fn file(bytes: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

pub struct Learnt {
    pub schema: Schema,
    pub rows: Rows,
    pub notices: String,
}

pub fn target(name: &str) -> Roles {
    Roles { target: Some(name.into()), ..Roles::default() }
}

/// Learns a schema and passes it through JSON, as saving a model does.
pub fn try_learn(bytes: impl AsRef<[u8]>, options: &ReadOptions, roles: &Roles) -> Result<Learnt> {
    let file = file(bytes);
    let (schema, rows, notices) = Schema::learn(&Data::open(file.path(), options)?, roles)?;
    let schema: Schema = serde_json::from_str(&serde_json::to_string(&schema).unwrap()).unwrap();
    schema.check().unwrap();
    Ok(Learnt { schema, rows, notices: notices.join("\n") })
}

pub fn learn(bytes: impl AsRef<[u8]>) -> Learnt {
    try_learn(bytes, &ReadOptions::default(), &target("y")).unwrap()
}

pub fn learn_error(bytes: impl AsRef<[u8]>) -> String {
    error(try_learn(bytes, &ReadOptions::default(), &target("y")))
}

pub fn error<T>(result: Result<T>) -> String {
    result.err().expect("an error").to_string()
}

/// A table whose first column has these cells, beside a column `other` and a target `y`.
pub fn table_of<S: AsRef<str>>(name: &str, cells: impl IntoIterator<Item = S>) -> String {
    let row = |(row, cell): (usize, S)| format!("\"{}\",{},{}\n", cell.as_ref(), row % 3, ["a", "b"][row % 2]);
    format!("{name},other,y\n{}", cells.into_iter().enumerate().map(row).collect::<String>())
}

/// The first feature of a column with these cells.
pub fn typed(cells: &[&str]) -> String {
    learn(table_of("x", cells)).column(0)
}

impl Learnt {
    pub fn column(&self, feature: usize) -> String {
        show_values(&self.rows.frame.columns[feature])
    }

    pub fn features(&self) -> Vec<&str> {
        self.schema.features().iter().map(|feature| feature.name.as_str()).collect()
    }

    pub fn classes(&self) -> Option<String> {
        self.schema.target().unwrap().classes.as_ref().map(|classes| classes.join("|"))
    }

    pub fn try_read(
        &self,
        bytes: impl AsRef<[u8]>,
        options: &ReadOptions,
        labels: Labels,
    ) -> Result<(Vec<Rows>, String)> {
        let file = file(bytes);
        let data = Data::open(file.path(), options)?;
        let mut batches = self.schema.read(&data, &Wanted { labels, keep: Vec::new() })?;
        Ok((batches.by_ref().collect::<Result<_>>()?, batches.notices().join("\n")))
    }

    /// The features of a later file that makes one batch.
    pub fn read(&self, bytes: impl AsRef<[u8]>) -> Vec<String> {
        show_features(&self.try_read(bytes, &ReadOptions::default(), Labels::Ignored).unwrap().0[0])
    }

    pub fn read_error(&self, bytes: impl AsRef<[u8]>) -> String {
        error(self.try_read(bytes, &ReadOptions::default(), Labels::Ignored))
    }
}

/// Numbers bare, categories in angle brackets, text in quotes, and `_` for missing.
pub fn show_values(values: &Values) -> String {
    let cells: Vec<Option<String>> = match values {
        Values::Numbers(numbers) => {
            numbers.iter().map(|number| (!number.is_nan()).then(|| number.to_string())).collect()
        }
        Values::Categories { codes, names } => {
            codes.iter().map(|&code| (code != MISSING).then(|| format!("<{}>", names[code as usize]))).collect()
        }
        Values::Text(texts) => texts.iter().map(|text| text.as_ref().map(|text| format!("'{text}'"))).collect(),
    };
    cells.into_iter().map(|cell| cell.unwrap_or("_".into())).collect::<Vec<_>>().join(" ")
}

pub fn show_features(rows: &Rows) -> Vec<String> {
    rows.frame.columns.iter().map(show_values).collect()
}

pub fn class_codes(rows: &Rows) -> &[u32] {
    let Some(Targets::Classes { codes, .. }) = &rows.targets else { panic!("no classes") };
    codes
}

/// Checks that a file gives what `CLEAN` gives, in training and later.
#[track_caller]
pub fn assert_same_as_clean(bytes: impl AsRef<[u8]>) -> Learnt {
    let (clean, variant) = (learn(CLEAN), learn(&bytes));
    let text = String::from_utf8_lossy(bytes.as_ref());
    assert_eq!(show_features(&variant.rows), show_features(&clean.rows), "{text}");
    assert_eq!(class_codes(&variant.rows), class_codes(&clean.rows), "{text}");
    assert_eq!(clean.read(&bytes), show_features(&clean.rows), "{text}");
    variant
}

#[track_caller]
pub fn assert_mentions(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}
