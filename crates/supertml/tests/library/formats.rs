//! Models saved in every released format open, and predict what they did then. Never rewrite these files.

use std::path::Path;

use supertml::{Data, Model, ReadOptions};

#[test]
fn saved_models_predict_as_when_they_were_saved() {
    let mut checked = 0;
    for folder in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/library/formats").read_dir().unwrap() {
        let folder = folder.unwrap().path();
        let data = Data::open(folder.join("rows.csv"), &ReadOptions::default()).unwrap();
        let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
        for path in paths.filter(|path| path.extension().is_some_and(|extension| extension == "stml")) {
            let (model, expected) =
                (Model::load(&path).unwrap(), std::fs::read_to_string(path.with_extension("csv")).unwrap());
            let predictions = model.predict(&data).unwrap();
            assert_eq!(predictions.scores.rows(), expected.lines().count() - 1);
            for (row, line) in expected.lines().skip(1).enumerate() {
                let mut cells = line.split(',');
                assert_eq!(predictions.label(row), model.classes().and_then(|_| cells.next()), "{path:?}, row {row}");
                for (value, cell) in predictions.scores.row(row).iter().zip(cells) {
                    // CPUs differ in the order of their sums.
                    let saved: f64 = cell.parse().unwrap();
                    assert!(
                        (value - saved).abs() <= 1e-4 * saved.abs().max(1.0),
                        "{path:?}, row {row}: {value}, not {saved}"
                    );
                }
            }
            checked += 1;
        }
    }
    assert_eq!(checked, 7);
}
