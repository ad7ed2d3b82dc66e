use supertml_trees::Binned;

use crate::uniform;

fn sizes(binned: &Binned) -> Vec<usize> {
    let mut sizes = vec![0; 256];
    binned.bins.iter().for_each(|&bin| sizes[bin as usize] += 1);
    sizes
}

#[test]
fn few_numbers_get_a_bin_each() {
    let values = [3.0, f64::NAN, -0.0, 1e30, 0.0, f64::NEG_INFINITY, f64::INFINITY, 3.0];
    assert_eq!(Binned::numbers(&values).bins, [2, 255, 1, 3, 1, 0, 4, 2]);
    assert_eq!(Binned::numbers(&[f64::NAN; 2]).bins, [255; 2]);
    let lopsided: Vec<f64> = (0..255).flat_map(|level| vec![f64::from(level); 1 + level as usize % 7 * 9]).collect();
    assert!(Binned::numbers(&lopsided).bins.iter().zip(&lopsided).all(|(&bin, &level)| f64::from(bin) == level));
}

#[test]
fn many_numbers_fill_the_bins_evenly_and_in_order() {
    let mut values: Vec<f64> = uniform(102_000, &mut fastrand::Rng::with_seed(1)).iter().map(|v| v.powi(9)).collect();
    values.sort_by(f64::total_cmp);
    let binned = Binned::numbers(&values);
    assert!(binned.bins.is_sorted());
    assert!(sizes(&binned)[..255].iter().all(|size| (280..540).contains(size)), "{:?}", sizes(&binned));
}

#[test]
fn a_common_value_leaves_the_other_bins_to_the_rest() {
    let values: Vec<f64> = (-500..500).map(f64::from).chain([0.0; 20_000]).collect();
    let sizes = sizes(&Binned::numbers(&values));
    assert!(sizes[..255].iter().all(|&size| size == 20_001 || (1..=5).contains(&size)), "{sizes:?}");
}

#[test]
fn the_rarest_categories_share_a_bin() {
    assert_eq!(Binned::categories(&[9, 4_000_000_000, 9, u32::MAX, 7, 7, 7, 3]).bins, [1, 2, 1, 255, 0, 0, 0, 2]);
    let codes: Vec<u32> = (0..300).flat_map(|code| vec![code; 400 - code as usize]).collect();
    assert!(Binned::categories(&codes).bins.iter().zip(&codes).all(|(&bin, &code)| u32::from(bin) == code.min(254)));
}
