//! The method's settings, which follow from the number of rows alone.

#[derive(Clone, Debug)]
pub(crate) struct Recipe {
    /// Principal components kept of a gauge, and of a mark's writing.
    pub gauge_rank: usize,
    pub text_rank: usize,
    /// Where the gate of a gauge's detail starts; that of its outline starts at one.
    pub detail: f32,
    pub hidden: Vec<usize>,
    pub dropout: f32,
    pub batch: usize,
    pub rate: f32,
    /// The share that a weight, and a gate, loses in a step.
    pub decay: f32,
    pub gate_decay: f32,
    /// Steps between checks on the held-out rows.
    pub round: usize,
    /// Steps that the running average of the weights looks back over.
    pub memory: f32,
    pub most_steps: usize,
}

/// Steps on all rows at the end, as a share of the steps to the best round.
pub(crate) const FINISH: f64 = 0.5;
/// A round is worth waiting for if it leaves no more than this share of the loss.
pub(crate) const PROGRESS: f64 = 0.999;

impl Recipe {
    pub fn for_rows(rows: usize) -> Self {
        // From a small table, which needs a smooth model, to a large one, which can afford detail.
        let size = ((rows as f32 / 1500.0).log10()).clamp(0.0, 1.0);
        let between = |small: f32, large: f32| small + size * (large - small);
        // The matrix kernels take six rows at a time.
        let batch = (3.0 * (rows as f32).sqrt()).clamp(18.0, 1020.0) as usize / 6 * 6;
        let epoch = rows.div_ceil(batch);
        let round = epoch.clamp(12, 128);
        Self {
            gauge_rank: between(12.0, 24.0) as usize,
            text_rank: between(16.0, 24.0) as usize,
            detail: between(1.0, 1.6),
            hidden: vec![128, 128],
            dropout: between(0.15, 0.1) * (50_000.0 / rows as f32).min(1.0),
            batch,
            rate: between(3e-3, 6e-3),
            decay: 1e-3 * (50_000.0 / rows as f32).min(1.0).sqrt(),
            gate_decay: between(3e-3, 1e-3),
            round,
            memory: round as f32 * between(2.0, 1.0),
            most_steps: epoch.max(1500),
        }
    }

    /// Steps to wait for progress, when the last came after `steps`.
    pub fn patience(&self, steps: usize) -> usize {
        (3 * self.round).max(72).max(steps / 5)
    }
}

/// How many members, and so folds, a table gets. They steady a small table's model more than a large one's, and each
/// adds to the time of a prediction.
pub fn members(rows: usize) -> usize {
    match rows {
        ..5_000 => 8,
        5_000..20_000 => 6,
        20_000..100_000 => 5,
        _ => 4,
    }
}
