//! `cells` comes close to the best possible loss on made-up tables, where that is known.

use fastrand::Rng;
use supertml::{Data, MarkKinds, Metric, Settings};

/// The RMSE on fresh rows. `row` gives a first cell and the target; the second column is noise.
fn error(rows: usize, settings: Settings, row: impl Fn(&mut Rng) -> (String, f64)) -> f64 {
    let mut rng = Rng::with_seed(1);
    let mut table = || {
        let rows = (0..rows).map(|_| {
            let (cell, target) = row(&mut rng);
            vec![cell, format!("{:.3}", rng.f64()), format!("{:.4}", target + 0.1 * (rng.f64() - 0.5))]
        });
        Data::from_rows(&["x", "noise", "y"].map(String::from), &rows.collect::<Vec<_>>()).unwrap()
    };
    let model = supertml::fit(&table(), &Settings { target: Some("y".into()), ..settings }).unwrap().model;
    model.evaluate(&table()).unwrap().get(Metric::Rmse).unwrap()
}

/// The noise alone gives an RMSE of 0.029.
const CLOSE: f64 = 0.05;

#[test]
fn a_jump_is_learned_as_a_jump() {
    let error = error(1500, Settings::default(), |rng| {
        let x = rng.u32(..120);
        (format!("{x}.5"), f64::from(x > 47))
    });
    assert!(error < CLOSE, "{error}");
}

#[test]
fn digits_find_one_recurring_value_among_close_neighbours() {
    let spike = |rng: &mut Rng| {
        let x = if rng.u32(..10) == 0 { 50.13 } else { 50.0 + rng.f64() / 4.0 };
        (x.to_string(), f64::from(x == 50.13))
    };
    let digits = error(1500, Settings { marks: MarkKinds::Digits, ..Settings::default() }, spike);
    let both = error(1500, Settings::default(), spike);
    assert!(digits < CLOSE && both < CLOSE, "{digits} and {both}");
}

#[test]
fn each_of_many_categories_keeps_an_effect_of_its_own() {
    let error = error(4000, Settings::default(), |rng| {
        let shop = rng.u64(..150);
        (format!("shop-{shop}"), Rng::with_seed(shop).f64())
    });
    assert!(error < CLOSE, "{error}");
}
