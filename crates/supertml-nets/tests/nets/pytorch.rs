//! Whole networks against timm and PyTorch, on every engine that this build has.

use supertml_nets::{Architecture, Engine, Predictor, Source, Trainer, Weights};

use crate::case::{Case, assert_close};

const CLASSES: usize = 3;
const BATCH: usize = 8;

fn features_match(engine: &Engine) {
    for case in Case::all() {
        let ((pixels, side, channels), backbone) = (case.pictures("probe"), case.backbone());
        let graph = backbone.features(side, channels, 4).unwrap();
        // Pretrained weights come from the hub, as a user's would.
        let file = (backbone.source == Source::Random).then_some(case.path.as_path());
        let predictor = Predictor::new(&graph, &Weights::pretrained(&graph, backbone, file, 0).unwrap(), engine);
        let features = predictor.outputs(&pixels);
        assert_close(&format!("features of {}", backbone.name), &features, &case.floats("features"), 1e-4);
        let alone = predictor.outputs(&pixels[..pixels.len() / 2]);
        assert_close("a row alone", &alone, &features[..features.len() / 2], 1e-5);
    }
}

fn training_matches(engine: &Engine) {
    for case in Case::all() {
        let ((pool, side, channels), name) = (case.pictures("pool"), case.backbone().name);
        let graph = Architecture { backbone: name.into(), stages: None }.graph(side, channels, CLASSES).unwrap();
        let mut trainer = Trainer::new(&graph, Weights::read(&graph, &case.tensors(), "").unwrap(), None, engine);
        let (pictures, expected): (Vec<_>, _) = (pool.chunks(side * side * channels).collect(), case.floats("losses"));
        let losses = (0..expected.len()).map(|step| {
            let rows: Vec<usize> = (0..BATCH).map(|row| (row + 3 * step) % pictures.len()).collect();
            let (pixels, mut loss) = (rows.iter().map(|&row| pictures[row]).collect::<Vec<_>>().concat(), 0.0);
            trainer.learn(&pixels, |outputs| {
                for (logits, row) in outputs.chunks_mut(CLASSES).zip(&rows) {
                    let total: f32 = logits.iter().map(|logit| logit.exp()).sum();
                    loss += (total.ln() - logits[row % CLASSES]) / BATCH as f32;
                    logits.iter_mut().for_each(|logit| *logit = logit.exp() / total / BATCH as f32);
                    logits[row % CLASSES] -= 1.0 / BATCH as f32;
                }
            });
            trainer.step(1e-4, 0.01);
            loss
        });
        // Adam magnifies rounding where a gradient is near zero, and a deep network has many such.
        let bound = if case.backbone().source == Source::Random { 2e-3 } else { 5e-2 };
        assert_close(&format!("losses of {name}"), &losses.collect::<Vec<_>>(), &expected, bound);
        // Whichever engine trained the weights, the CPU's reads them.
        let outputs = Predictor::new(&graph, &trainer.weights(), &Engine::cpu()).outputs(&pool);
        assert_close(&format!("trained outputs of {name}"), &outputs, &case.floats("trained_outputs"), 5.0 * bound);
    }
}

#[test]
fn our_kernels_give_timms_features() {
    features_match(&Engine::cpu());
}

#[test]
fn our_kernels_follow_pytorch_for_twenty_steps() {
    training_matches(&Engine::cpu());
}

#[test]
fn plain_operations_match_too() {
    features_match(&Engine::plain_cpu());
    training_matches(&Engine::plain_cpu());
}

#[cfg(feature = "gpu")]
#[test]
fn the_gpu_matches_too() {
    let engine = Engine::gpu().unwrap();
    features_match(&engine);
    training_matches(&engine);
}

#[cfg(not(feature = "gpu"))]
#[test]
fn a_build_without_gpu_support_says_what_to_do() {
    assert!(Engine::gpu().err().unwrap().to_string().contains("--features gpu"));
}
