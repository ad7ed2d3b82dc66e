use supertml_picture::NumberFormat;

fn written(values: &[f64]) -> Vec<String> {
    let format = NumberFormat::learn(values);
    values.iter().map(|&value| format.text(value)).collect()
}

#[test]
fn digits_keep_their_places() {
    assert_eq!(written(&[5.1, 5.0, 12.25, -3.0]), [" 5.10", " 5.00", "12.25", "-3.00"]);
    assert_eq!(written(&[0.0, -0.0, 2174.0, 99999.0]), ["    0", "    0", " 2174", "99999"]);
    assert_eq!(written(&[-999.0, 0.911, 138.47]), ["-999.000", "   0.911", " 138.470"]);
}

#[test]
fn rounding_noise_adds_no_decimals() {
    assert_eq!(written(&[0.1 + 0.2, 0.5, 1.7]), ["0.3", "0.5", "1.7"]);
    assert_eq!(written(&[5.1f32, 4.9, 7.0].map(f64::from)), ["5.1", "4.9", "7.0"]);
    assert_eq!(written(&[1.28, 5.64, 9.899999, 13.0]), [" 1.28", " 5.64", " 9.90", "13.00"]);
    assert_eq!(NumberFormat::learn(&[0.5, 1.5]).text(-0.001), "0.0");
}

#[test]
fn outliers_have_no_say() {
    let values = [1.5, 2.5, 3.0, 1e30, f64::INFINITY, f64::NEG_INFINITY];
    assert_eq!(written(&values), ["1.5", "2.5", "3.0", "1.0e30", "inf", "-inf"]);
    assert_eq!(written(&[0.0, 1.0, 1e30]), ["0", "1", "1.0e30"]);
}

#[test]
fn very_large_and_small_columns_get_exponents() {
    assert_eq!(written(&[1.5e-12, 2.25e-12, 8e-11]), ["1.50e-12", "2.25e-12", "8.00e-11"]);
    assert_eq!(written(&[1.70001e12, 1.70002e12]), ["1.7000100e12", "1.7000200e12"]);
}

#[test]
fn a_rare_value_in_a_long_column_keeps_its_decimals() {
    let mut values = vec![0.0; 200_000];
    values[123_457] = 0.25;
    assert_eq!(NumberFormat::learn(&values).text(0.25), "0.25");
}

#[test]
fn any_scale_reads_back_closely() {
    let mut random = fastrand::Rng::with_seed(1);
    for power in -40..40 {
        let scale: f64 = format!("1e{power}").parse().unwrap();
        let offset = random.choice([-0.5, 0.0, 30.0]).unwrap();
        let values: Vec<f64> = (0..200).map(|_| (random.f64() + offset) * scale).collect();
        let format = NumberFormat::learn(&values);
        for value in values {
            let text = format.text(value);
            assert_eq!(text.len(), format.width());
            assert!((text.trim().parse::<f64>().unwrap() - value).abs() <= 0.006 * scale, "{value} as {text}");
        }
    }
}

#[test]
fn any_column_gives_short_texts() {
    let mut random = fastrand::Rng::with_seed(2);
    let odd = [f64::MAX, f64::MIN, 5e-324, 0.0, 1.0, f64::NAN, f64::INFINITY];
    for _ in 0..500 {
        let count = random.usize(..6);
        let mut value = || if random.bool() { f64::from_bits(random.u64(..)) } else { random.choice(odd).unwrap() };
        let values: Vec<f64> = (0..count).map(|_| value()).collect();
        let format = NumberFormat::learn(&values);
        assert!(format.is_sound(), "{format:?} from {values:?}");
        assert!(format.text(value()).len() <= 15, "{format:?}");
    }
}
