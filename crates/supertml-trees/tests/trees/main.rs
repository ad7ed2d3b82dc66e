mod binned;
mod boosting;
mod giveaway;

fn uniform(rows: usize, rng: &mut fastrand::Rng) -> Vec<f64> {
    (0..rows).map(|_| rng.f64()).collect()
}
