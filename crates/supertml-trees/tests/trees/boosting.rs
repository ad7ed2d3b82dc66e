use supertml_score::{Decision, Fold, Measures, Metric, Truth};
use supertml_trees::{Binned, baseline};

use crate::uniform;

const ROWS: usize = 2000;

fn all_rows() -> Vec<u32> {
    (0..ROWS as u32).collect()
}

fn last_quarter() -> Fold {
    let mut fit = all_rows();
    Fold { check: fit.split_off(ROWS * 3 / 4), fit }
}

/// Values from 0 to 1 as a target: themselves for one output, else cut into so many classes.
fn target(values: impl Iterator<Item = f64>, outputs: usize) -> Truth {
    match outputs {
        1 => Truth::Numbers(values.collect()),
        classes => Truth::Classes { codes: values.map(|v| (v * classes as f64) as u32).collect(), classes },
    }
}

fn checked(columns: &[Binned], truth: &Truth, metric: Metric) -> f64 {
    let fold = last_quarter();
    let scores = baseline(columns, truth, None, &fold, 0);
    Measures::of(&truth.select(&fold.check), &scores, None, Decision::default()).get(metric).unwrap()
}

#[test]
fn importance_orders_strong_weak_and_useless_columns() {
    let mut rng = fastrand::Rng::with_seed(0);
    let [strong, weak, useless, noise] = [(); 4].map(|()| uniform(ROWS, &mut rng));
    let many_valued: Vec<u32> = (0..ROWS).map(|_| rng.u32(..250)).collect();
    let mut columns = [&strong, &weak, &useless, &vec![1.0; ROWS]].map(|values| Binned::numbers(values)).to_vec();
    columns.push(Binned::categories(&many_valued));
    for outputs in [1, 2, 3, 6, 20] {
        let truth = target((0..ROWS).map(|row| 0.5 * strong[row] + 0.2 * weak[row] + 0.3 * noise[row]), outputs);
        let gains = importance(&columns, &truth, None, &all_rows(), 1);
        assert!(gains[0] > gains[1] && gains[1] > gains[2].max(gains[4]) && gains[3] == 0.0, "{outputs}: {gains:?}");
        assert_eq!(gains, importance(&columns, &truth, None, &all_rows(), 1));
    }
}

#[test]
fn importance_heeds_only_the_given_rows_and_their_weights() {
    let mut rng = fastrand::Rng::with_seed(1);
    let values = [(); 2].map(|()| uniform(ROWS, &mut rng));
    let columns = values.each_ref().map(|values| Binned::numbers(values));
    let truth = target((0..ROWS).map(|row| values[row * 2 / ROWS][row]), 2);
    let first_half = &all_rows()[..ROWS / 2];
    let gains = importance(&columns, &truth, None, first_half, 0);
    assert!(gains[0] > 10.0 * gains[1], "{gains:?}");
    assert_eq!(gains, importance(&columns, &target(values[0].iter().copied(), 2), None, first_half, 0));

    let weights: Vec<f64> = (0..ROWS).map(|row| (row * 2 / ROWS) as f64 * 1e-6).collect();
    let gains = importance(&columns, &truth, Some(&weights), &all_rows(), 0);
    assert!(gains[1] > 10.0 * gains[0], "{gains:?}");
}

#[test]
fn the_baseline_learns_interactions_categories_and_gaps() {
    let mut rng = fastrand::Rng::with_seed(2);
    let kinds: Vec<u32> = (0..ROWS).map(|_| rng.u32(..12)).collect();
    let sizes: Vec<f64> = (0..ROWS).map(|_| if rng.u8(..5) == 0 { f64::NAN } else { rng.f64() }).collect();
    let columns = [Binned::categories(&kinds), Binned::numbers(&sizes), Binned::numbers(&uniform(ROWS, &mut rng))];
    let value = |row: usize| match (kinds[row] % 3, sizes[row]) {
        (_, size) if size.is_nan() => 0.3,
        (0, size) => 0.999 * (1.0 - size),
        (_, size) => size,
    };
    assert!(checked(&columns, &target((0..ROWS).map(|row| 1e9 + value(row)), 1), Metric::R2) > 0.99);
    for classes in [2, 3, 10] {
        let accuracy = checked(&columns, &target((0..ROWS).map(value), classes), Metric::Accuracy);
        assert!(accuracy > 0.95, "{classes} classes: {accuracy}");
    }
}

#[test]
fn the_baseline_scores_chance_on_noise() {
    let mut rng = fastrand::Rng::with_seed(3);
    let columns: Vec<Binned> = (0..10).map(|_| Binned::numbers(&uniform(ROWS, &mut rng))).collect();
    let loss = checked(&columns, &target(uniform(ROWS, &mut rng).into_iter(), 2), Metric::LogLoss);
    assert!((loss - 2f64.ln()).abs() < 0.01, "{loss}");
}

#[test]
fn eight_rows_are_enough_to_find_the_column() {
    let columns = [[5.0, 1.0, 4.0, 2.0, 8.0, 3.0, 7.0, 6.0], [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]];
    let truth = Truth::Classes { codes: vec![0, 0, 0, 1, 1, 1, 1, 1], classes: 2 };
    let gains = importance(&columns.map(|values| Binned::numbers(&values)), &truth, None, &all_rows()[..8], 0);
    assert!(gains[1] > gains[0], "{gains:?}");
}

#[test]
fn awkward_tables_give_finite_answers() {
    let columns =
        [Binned::numbers(&[1.0, 2.0, 3.0, 4.0]), Binned::numbers(&[f64::NAN; 4]), Binned::categories(&[0; 4])];
    let truths = [
        Truth::Numbers(vec![0.1; 4]),
        Truth::Numbers(vec![1.0, 1e300, -1e30, 2.0]),
        Truth::Classes { codes: vec![0, 0, 0, 2], classes: 3 },
        Truth::Classes { codes: vec![0, 9, 1, 9], classes: 2 },
        Truth::Classes { codes: vec![0; 4], classes: 1 },
    ];
    let fold = Fold { fit: vec![0, 1, 2], check: vec![3] };
    for truth in &truths {
        for weights in [None, Some(&[0.0; 4][..]), Some(&[1.0, 0.0, 1e-30, 1e30])] {
            for columns in [&columns[..], &[]] {
                let scores = baseline(columns, truth, weights, &fold, 0);
                assert_eq!((scores.rows(), scores.width), (1, truth.outputs()));
                let gains = importance(columns, truth, weights, &fold.fit, 0);
                assert!(scores.values.iter().chain(&gains).all(|value| value.is_finite()), "{truth:?} {weights:?}");
            }
        }
    }
    assert_eq!(importance(&columns, &truths[0], None, &fold.fit, 0), [0.0; 3]);
    assert_eq!(importance(&columns, &truths[2], None, &[], 0), [0.0; 3]);
}

fn importance(columns: &[Binned], truth: &Truth, weights: Option<&[f64]>, rows: &[u32], seed: u64) -> Vec<f64> {
    supertml_trees::importance(columns, truth, weights, rows, seed).iter().map(|column| column.gain).collect()
}

#[test]
fn the_best_cut_is_the_last_value_below_a_jump() {
    let values: Vec<f64> = (0..1000).map(|row| f64::from(row % 100) / 2.0).collect();
    let truth = Truth::Numbers(values.iter().map(|&value| f64::from(value > 18.2)).collect());
    let found = supertml_trees::importance(&[Binned::numbers(&values)], &truth, None, &Vec::from_iter(0..1000), 0);
    let &(threshold, gain) = found[0].cuts.iter().max_by(|a, b| a.1.total_cmp(&b.1)).unwrap();
    assert!(threshold == 18.0 && gain > 0.99 * found[0].gain, "{found:?}");
}
