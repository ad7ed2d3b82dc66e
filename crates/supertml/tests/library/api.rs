use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use arrow_array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use supertml::{Data, Error, Method, Metric, Model, Monitor, Progress, ReadOptions, Schema, Settings, fit, fit_with};

use crate::{settings, table};

#[test]
fn a_saved_model_is_the_fitted_one() {
    let (folder, data) = (tempfile::tempdir().unwrap(), table(40));
    let [first, second] = ["first.stml", "second.stml"].map(|name| folder.path().join(name));
    for method in [Method::Cells, Method::Ef, Method::Vf] {
        for (target, width) in [("sign", 2), ("amount", 1)] {
            let fitted = fit(&data, &settings(method, target)).unwrap();
            fitted.save(&first).unwrap();
            let loaded = Model::load(&first).unwrap();
            assert_eq!((loaded.method(), loaded.summary()), (method, fitted.model.summary()));
            let [before, after] = [&fitted.model, &loaded].map(|model| model.predict(&data).unwrap().scores.values);
            assert_eq!(before.len(), 40 * width);
            assert_eq!(before, after);
            loaded.save(&second).unwrap();
            assert!(std::fs::read(&first).unwrap() == std::fs::read(&second).unwrap());
        }
    }
}

#[test]
fn bytes_carry_the_model_with_its_importances_and_its_label_type() {
    let (file, data) = (tempfile::NamedTempFile::new().unwrap(), table(80));
    for method in [Method::Cells, Method::Ef, Method::Vf] {
        let mut model = fit(&data, &settings(method, "sign")).unwrap().model;
        model.set_label_type("object".into());
        model.save(&file).unwrap();
        let bytes = model.to_bytes();
        assert!(bytes == std::fs::read(&file).unwrap());
        assert!(matches!(Model::from_bytes(&bytes[..bytes.len() - 1]), Err(Error::Damaged { .. })));
        // Bytes from another language may lie at any address.
        let loaded = Model::from_bytes(&[&[0], &bytes[..]].concat()[1..]).unwrap();
        assert_eq!(loaded.label_type(), Some("object"));
        assert_eq!(loaded.predict(&data).unwrap().scores, model.predict(&data).unwrap().scores);

        let (names, shares): (Vec<String>, Vec<f64>) = loaded.importances().unwrap().into_iter().unzip();
        assert_eq!(names, ["x", "colour", "note", "sold", "amount"]);
        assert!(shares[0] > 0.5 && shares[4] == 0.0 && (shares.iter().sum::<f64>() - 1.0).abs() < 1e-12, "{shares:?}");
    }
}

#[test]
fn arrow_and_text_give_the_same_predictions() {
    let xs: Vec<f64> = (-30..30).map(|step| f64::from(step) / 4.0 + 0.125).collect();
    let labels: Vec<&str> = xs.iter().map(|&x| if x > 0.0 { "up" } else { "down" }).collect();
    let columns: [(_, ArrayRef); 2] =
        [("x", Arc::new(Float64Array::from(xs))), ("sign", Arc::new(StringArray::from(labels)))];
    let data = Data::from_arrow(vec![RecordBatch::try_from_iter(columns).unwrap()]).unwrap();
    let model = fit(&data, &Settings::new("sign")).unwrap().model;
    assert!(model.evaluate(&data).unwrap().get(Metric::Accuracy) > Some(0.9));

    let all = model.predict(&data).unwrap();
    let one = model.predict(&Data::from_rows(&["x"], &[vec!["7.375"]]).unwrap()).unwrap();
    assert_eq!((all.label(0), one.label(0)), (Some("down"), Some("up")));
    assert!((one.scores.row(0)[0].ln() - all.scores.row(59)[0].ln()).abs() < 1e-3);
    assert!(model.predict(&Data::from_rows(&["x"], &[]).unwrap()).unwrap().scores.values.is_empty());
}

/// Stops a fit at its first report of progress.
#[derive(Default)]
struct Impatient {
    notices: Mutex<Vec<String>>,
    reports: AtomicUsize,
}

impl Monitor for Impatient {
    fn notice(&self, notice: &str) {
        self.notices.lock().unwrap().push(notice.into());
    }

    fn progress(&self, progress: Progress) {
        assert!((0.0..=1.0).contains(&progress.done));
        self.reports.fetch_add(1, Relaxed);
    }

    fn interrupted(&self) -> bool {
        self.reports.load(Relaxed) > 0
    }
}

#[test]
fn a_monitor_hears_the_notices_and_can_stop_a_fit() {
    let data = table(80);
    for method in [Method::Cells, Method::Ef] {
        let monitor = Impatient::default();
        let fitted = fit_with(&data, &settings(method, "sign"), &monitor).unwrap();
        assert!(fitted.interrupted);
        assert_eq!(monitor.reports.into_inner(), 1);
        assert!(fitted.notices.iter().any(|notice| notice.contains("binary classification")));
        assert_eq!(fitted.notices, monitor.notices.into_inner().unwrap());
        assert!(fitted.model.predict(&data).unwrap().scores.values.iter().all(|share| (0.0..=1.0).contains(share)));
    }
}

#[test]
fn a_monitor_can_refuse_a_fit_for_its_test_table() {
    struct Testing(Data);
    impl Monitor for Testing {
        fn approve(&self, schema: &Schema) -> supertml::Result<()> {
            supertml::check_test(schema, &self.0)
        }
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "x,sign\n1.5,up\n").unwrap();
    let monitor = Testing(Data::open(&file, &ReadOptions::default()).unwrap());
    let error = fit_with(&table(20), &settings(Method::Cells, "sign"), &monitor).unwrap_err();
    assert!(matches!(&error, Error::Table(cause) if cause.to_string().contains("\"colour\"")), "{error}");
}

#[test]
fn nothing_overwrites_the_training_table() {
    let (file, text) = (tempfile::NamedTempFile::new().unwrap(), "x,y\n1.5,a\n2.5,b\n3.5,a\n4.5,b\n");
    std::fs::write(&file, text).unwrap();
    let data = Data::open(&file, &ReadOptions::default()).unwrap();
    let fitted = fit(&data, &Settings::new("y")).unwrap();
    let checkpointed = Settings { checkpoint: Some(file.path().into()), ..settings(Method::Ef, "y") };
    for error in [
        fitted.save(&file).unwrap_err(),
        fitted.write_held_out(&file).unwrap_err(),
        fitted.model.predict_to(&data, Some(file.path()), &[]).unwrap_err(),
        fit(&data, &checkpointed).unwrap_err(),
    ] {
        assert!(error.to_string().contains("would overwrite"), "{error}");
    }
    assert_eq!(std::fs::read_to_string(&file).unwrap(), text);
}

#[test]
fn errors_have_kinds() {
    let data = table(20);
    assert!(matches!(fit(&data, &Settings::default()), Err(Error::Setting(_))));
    assert!(matches!(fit(&data, &Settings::new("absent")), Err(Error::Table(_))));
    assert!(matches!(Model::load("absent.stml"), Err(Error::Io { .. })));
    assert!(matches!(Model::load("Cargo.toml"), Err(Error::Damaged { .. })));
}

#[test]
fn an_interrupted_ensemble_keeps_only_its_finished_members() {
    struct StopInThird(std::sync::atomic::AtomicBool);

    impl supertml::Monitor for StopInThird {
        fn progress(&self, progress: supertml::Progress) {
            self.0.store(progress.done > 2.0 / 3.0, std::sync::atomic::Ordering::Relaxed);
        }

        fn interrupted(&self) -> bool {
            self.0.load(std::sync::atomic::Ordering::Relaxed)
        }
    }

    let settings = supertml::Settings { members: Some(3), ..crate::settings(supertml::Method::Ef, "sign") };
    let fitted = supertml::fit_with(&crate::table(90), &settings, &StopInThird(false.into())).unwrap();
    assert!(fitted.interrupted);
    assert_eq!((&fitted.model.summary()["members"], fitted.model.held_out().unwrap().model.rows), (&2.into(), 60));
}
