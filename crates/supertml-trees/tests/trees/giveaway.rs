use supertml_score::Truth;
use supertml_trees::{Binned, giveaway};

use crate::uniform;

#[test]
fn a_function_of_a_numeric_target_is_named_but_a_good_predictor_is_not() {
    let mut rng = fastrand::Rng::with_seed(0);
    for rows in [40, 300, 30_000] {
        let hidden = uniform(rows, &mut rng);
        let mut column = |of: fn(f64, f64) -> f64| {
            Binned::numbers(&hidden.iter().map(|&value| of(value, rng.f64())).collect::<Vec<_>>())
        };
        let mut columns = vec![column(|_, noise| noise), column(|v, _| -v.ln()), column(|v, noise| v + 0.4 * noise)];
        columns.push(Binned::categories(&(0..rows as u32).collect::<Vec<_>>()));
        let truth = Truth::Numbers(hidden.iter().map(|value| (20.0 * value).exp()).collect());
        assert_eq!(giveaway(&columns, &truth, 0), [1], "{rows} rows");
    }
}

#[test]
fn a_copy_of_the_class_is_named_however_rare_the_class() {
    let mut rng = fastrand::Rng::with_seed(1);
    for (rows, period) in [(600, 2), (3000, 3), (50_000, 500)] {
        let codes: Vec<u32> = (0..rows).map(|row| u32::from(row % period == 0)).collect();
        let mut column = |of: fn(f64, f64) -> f64| {
            Binned::numbers(&codes.iter().map(|&code| of(code.into(), rng.f64())).collect::<Vec<_>>())
        };
        let columns = [
            Binned::categories(&codes),
            column(|code, noise| code + 0.9 * noise),
            column(|code, noise| if code == 0.0 { f64::NAN } else { noise }),
            column(|code, noise| code + 1.1 * noise),
            column(|_, noise| noise),
            column(|_, _| 1.0),
        ];
        assert_eq!(giveaway(&columns, &Truth::Classes { codes, classes: 2 }, 0), [0, 1, 2], "{rows} rows");
    }
}

#[test]
fn too_little_evidence_names_nothing() {
    let few = [0, 0, 0, 0, 0, 1, 1, 1, 1, 1];
    assert!(giveaway(&[Binned::categories(&few)], &Truth::Classes { codes: few.to_vec(), classes: 2 }, 0).is_empty());
    let constant = [Binned::categories(&[0; 50])];
    assert!(giveaway(&constant, &Truth::Classes { codes: vec![0; 50], classes: 2 }, 0).is_empty());
    assert!(giveaway(&constant, &Truth::Numbers(vec![2.0; 50]), 0).is_empty());
}
