use supertml_score::{fit_temperature, log_loss_at, softmax};

/// Logits of three classes, with labels drawn from them at `temperature`.
fn drawn(rows: usize, scale: f32, temperature: f64) -> (Vec<f32>, Vec<u32>) {
    let mut rng = fastrand::Rng::with_seed(3);
    let logits: Vec<f32> = (0..rows * 3).map(|_| scale * (rng.f32() - 0.5)).collect();
    let draw = |row: &[f32]| {
        let (mut shares, at) = ([0.0; 3], rng.f64());
        softmax(row, temperature, &mut shares);
        u32::from(at > shares[0]) + u32::from(at > shares[0] + shares[1])
    };
    let codes = logits.chunks(3).map(draw).collect();
    (logits, codes)
}

#[test]
fn softmax_survives_huge_logits() {
    let mut shares = [0.0; 3];
    softmax(&[1000.0, 1000.0 + 2.0 * 3f32.ln(), -1e30], 2.0, &mut shares);
    assert!((shares[0] - 0.25).abs() < 1e-4 && (shares[1] - 0.75).abs() < 1e-4 && shares[2] == 0.0, "{shares:?}");
}

#[test]
fn the_true_temperature_is_found() {
    for (scale, temperature) in [(3.0, 0.4), (6.0, 1.0), (12.0, 2.5), (200.0, 30.0)] {
        let (logits, codes) = drawn(10_000, scale, temperature);
        let found = fit_temperature(&logits, &codes, None);
        assert!((found / temperature - 1.0).abs() < 0.05, "{found} for {temperature}");
        let loss = |factor: f64| log_loss_at(&logits, found * factor, &codes, None);
        assert!(loss(1.0) < loss(0.99) && loss(1.0) < loss(1.01));
    }
}

#[test]
fn noise_is_flattened_and_few_rows_give_no_certainty() {
    let (logits, codes) = drawn(500, 10.0, 1e9);
    assert!(log_loss_at(&logits, fit_temperature(&logits, &codes, None), &codes, None) < 3f64.ln() + 0.01);

    let (logits, codes) = ([1.0, -1.0, -1.0, 1.0].repeat(2), [0, 1, 0, 1]);
    let temperature = fit_temperature(&logits, &codes, None);
    assert!(temperature < 1.0 && log_loss_at(&logits, temperature, &codes, None) > 0.03, "{temperature}");
}

#[test]
fn weights_count_by_their_proportions() {
    let (logits, codes) = drawn(400, 8.0, 2.0);
    let weights = [[1e-6; 200], [0.0; 200]].concat();
    let (weighted, halved) =
        (fit_temperature(&logits, &codes, Some(&weights)), fit_temperature(&logits[..600], &codes[..200], None));
    assert!((weighted - halved).abs() < 1e-6);
    let half_loss = log_loss_at(&logits[..600], 2.0, &codes[..200], None);
    assert!((log_loss_at(&logits, 2.0, &codes, Some(&weights)) - half_loss).abs() < 1e-9);
}

#[test]
fn nothing_usable_leaves_the_temperature_at_one() {
    assert_eq!(fit_temperature(&[], &[], None), 1.0);
    assert_eq!(fit_temperature(&[0.0, 3.0], &[5], None), 1.0);
    assert_eq!(fit_temperature(&[f32::NAN, 3.0], &[0], None), 1.0);
    assert!(log_loss_at(&[f32::NAN, 3.0], 1.0, &[1], None).is_nan());
}
