//! The library as a Rust program uses it.

mod api;
mod formats;
mod fuzz;
mod learning;

use supertml::{Data, Method, Settings, Size};

/// A column of each type, and two possible targets: `sign` is that of `x`, and `amount` grows with it.
fn table(rows: usize) -> Data {
    let mut rng = fastrand::Rng::with_seed(rows as u64);
    let row = |number: usize| {
        let x = f64::from(rng.i32(-20..20)) + 0.5;
        let mut pick = |texts: &[&str]| texts[rng.usize(..texts.len())].to_owned();
        let colour = pick(&["red", "green", "blue", ""]);
        let note = [(); 5].map(|()| pick(&["the", "box", "came", "late", "and", "wet"])).join(" ");
        let sold = format!("2021-{:02}-{:02}", 1 + number % 12, 1 + number % 23);
        let sign = if x > 0.0 { "up" } else { "down" };
        vec![
            x.to_string(),
            colour,
            note,
            sold,
            (1 + number % 3).to_string(),
            sign.into(),
            (10.0 * x + 300.25).to_string(),
        ]
    };
    let names = ["x", "colour", "note", "sold", "weight", "sign", "amount"].map(String::from);
    Data::from_rows(&names, &Vec::from_iter((0..rows).map(row))).unwrap()
}

/// A quick fit that needs no download.
fn settings(method: Method, target: &str) -> Settings {
    let drop = vec![if target == "sign" { "amount" } else { "sign" }.into()];
    let settings = Settings { method, drop, weight: Some("weight".into()), ..Settings::new(target) };
    if method == Method::Cells {
        return settings;
    }
    Settings { backbone: Some("resnet_micro".into()), size: Some(Size::Pixels(48)), epochs: Some(1), ..settings }
}
