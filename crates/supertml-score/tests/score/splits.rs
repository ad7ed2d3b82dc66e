use std::collections::HashSet;

use supertml_score::{Error, Fold, Truth, folds, holdout, latest};

fn classes(sizes: &[usize]) -> Truth {
    let codes = sizes.iter().zip(0..).flat_map(|(&size, code)| vec![code; size]).collect();
    Truth::Classes { codes, classes: sizes.len() }
}

fn class_sizes(truth: &Truth, rows: &[u32]) -> Vec<usize> {
    let Truth::Classes { codes, classes } = truth.select(rows) else { return Vec::new() };
    (0..classes as u32).map(|class| codes.iter().filter(|&&code| code == class).count()).collect()
}

fn assert_sound(fold: &Fold, rows: usize, groups: Option<&[u32]>) {
    assert!(!fold.fit.is_empty() && !fold.check.is_empty());
    let mut all = [&fold.fit[..], &fold.check].concat();
    all.sort_unstable();
    assert_eq!(all, (0..rows as u32).collect::<Vec<_>>());
    if let Some(groups) = groups {
        let of = |rows: &[u32]| rows.iter().map(|&row| groups[row as usize]).collect::<HashSet<_>>();
        assert!(of(&fold.fit).is_disjoint(&of(&fold.check)));
    }
}

#[test]
fn any_small_table_splits_soundly() {
    let mut rng = fastrand::Rng::with_seed(0);
    for seed in 0..600 {
        let sizes: Vec<usize> = (0..rng.usize(2..6)).map(|_| rng.usize(1..12)).collect();
        let rows = sizes.iter().sum();
        let numbers = Truth::Numbers((0..rows).map(|_| f64::from(rng.u8(0..9))).collect());
        let truth = if seed % 3 == 0 { numbers } else { classes(&sizes) };
        let mut groups: Vec<u32> = (0..rows).map(|_| u32::MAX - rng.u32(0..7)).collect();
        groups[0] = 0;
        let groups = (seed % 2 == 0).then_some(&groups[..]);

        let made = folds(&truth, 5, groups, seed).unwrap();
        assert_eq!(made.len(), groups.map_or(rows, |groups| groups.iter().collect::<HashSet<_>>().len()).min(5));
        made.iter().for_each(|fold| assert_sound(fold, rows, groups));
        let checked: Vec<u32> = made.iter().flat_map(|fold| fold.check.clone()).collect();
        assert_eq!((checked.len(), checked.iter().collect::<HashSet<_>>().len()), (rows, rows));

        match holdout(&truth, 0.01 + 0.98 * rng.f64(), groups, seed) {
            Ok(fold) => {
                assert_sound(&fold, rows, groups);
                assert!(!class_sizes(&truth, &fold.fit).contains(&0));
            }
            Err(error) => assert!(matches!(error, Error::NothingToSpare(_)) && sizes.contains(&1), "{sizes:?}"),
        }
    }
}

#[test]
fn classes_are_spread_evenly() {
    let truth = classes(&[100, 52, 11, 1]);
    for fold in folds(&truth, 5, None, 1).unwrap() {
        assert!(matches!(class_sizes(&truth, &fold.check)[..], [20, 10 | 11, 2 | 3, 0 | 1]));
        assert!(matches!(fold.check.len(), 32 | 33));
    }
    let even = classes(&[100, 50, 10, 1]);
    assert_eq!(class_sizes(&even, &holdout(&even, 0.2, None, 1).unwrap().check), [20, 10, 2, 0]);
    assert_eq!(holdout(&classes(&[2; 50]), 0.2, None, 1).unwrap().check.len(), 20);
    assert_eq!(holdout(&classes(&[4, 4]), 0.01, None, 1).unwrap().check.len(), 1);
}

#[test]
fn groups_and_numbers_are_spread_evenly() {
    let truth = classes(&[900, 100]);
    let groups: Vec<u32> = (0..1000).map(|row| row / 10).collect();
    let mut made = folds(&truth, 5, Some(&groups), 2).unwrap();
    made.push(holdout(&truth, 0.2, Some(&groups), 2).unwrap());
    made.iter().for_each(|fold| assert_eq!(class_sizes(&truth, &fold.check), [180, 20]));

    for fold in folds(&Truth::Numbers((0..1000).map(f64::from).collect()), 5, None, 2).unwrap() {
        let mean = fold.check.iter().map(|&row| f64::from(row)).sum::<f64>() / 200.0;
        assert!((mean - 499.5).abs() < 5.0, "{mean}");
    }
}

#[test]
fn the_seed_alone_decides() {
    let truth = classes(&[30, 30]);
    assert_eq!(folds(&truth, 3, None, 4), folds(&truth, 3, None, 4));
    assert_ne!(folds(&truth, 3, None, 4), folds(&truth, 3, None, 5));
    assert_ne!(holdout(&truth, 0.3, None, 4), holdout(&truth, 0.3, None, 5));
}

#[test]
fn the_latest_rows_are_checked() {
    let times = [5.0, f64::NAN, 1.0, 4.0, 4.0, 2.0, 4.0, 3.0, 0.0];
    assert_eq!(latest(&times, 0.4).unwrap().check, [0, 3, 4, 6]);
    assert_eq!(latest(&times, 0.01).unwrap().check, [0]);
    assert_eq!(latest(&times, 0.99).unwrap().fit, [1, 8]);
}

#[test]
fn impossible_splits_are_refused() {
    assert_eq!(folds(&classes(&[1]), 5, None, 0), Err(Error::TooFewRows(1)));
    assert_eq!(folds(&classes(&[4, 4]), 1, None, 0), Err(Error::TooFewFolds(1)));
    assert_eq!(folds(&classes(&[2, 2]), 5, Some(&[7; 4]), 0), Err(Error::OneGroup));
    assert_eq!(holdout(&classes(&[1, 1, 1]), 0.3, None, 0), Err(Error::NothingToSpare("row")));
    assert_eq!(holdout(&classes(&[2, 2]), 0.5, Some(&[0, 0, 1, 1]), 0), Err(Error::NothingToSpare("group")));
    assert_eq!(holdout(&classes(&[4, 4]), 1.0, None, 0), Err(Error::Fraction(1.0)));
    assert_eq!(latest(&[3.0, f64::NAN, 3.0], 0.2), Err(Error::OneTime));
}
