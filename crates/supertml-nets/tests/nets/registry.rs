use safetensors::Dtype;
use safetensors::tensor::TensorView;
use supertml_nets::{Architecture, BACKBONES, Backbone, Engine, Graph, Parameter, Predictor, Source, Trainer, Weights};

use crate::case::assert_close;

/// What `benchmarks/backbones.py --record` found in timm and `pretrainedmodels`: a name, then every 16th feature.
const FEATURES: &str = include_str!("features.txt");
const SIDE: usize = 83;

/// Numbers from 0 to 1 that follow from a name, as in that script.
fn noise(name: &str) -> impl Iterator<Item = f32> + use<> {
    let seed = name.bytes().fold(0_u32, |seed, byte| seed.wrapping_mul(31).wrapping_add(byte.into()));
    (0_u32..).map(move |index| {
        let mixed = seed.wrapping_add(index).wrapping_mul(2_654_435_761);
        let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(2_246_822_519);
        ((mixed ^ (mixed >> 13)) >> 8) as f32 / (1 << 24) as f32
    })
}

fn made_up(parameter: &Parameter) -> Vec<f32> {
    let (name, shape) = (&parameter.name, parameter.shape());
    let gain = if name.contains("depthwise") {
        3.0
    } else if name.contains("conv_dw") {
        18.0
    } else {
        6.0
    };
    let (middle, reach) = match shape[..] {
        [_, inputs, rows, columns] => (0.0, (gain / (inputs * rows * columns) as f32).sqrt()),
        _ if name.ends_with("running_var") => (1.0, 0.3),
        _ if name.starts_with("layer") && name.ends_with("bn3.weight") => (0.3, 0.1),
        _ if name.ends_with("weight") => (0.8, 0.3),
        _ => (0.0, 0.1),
    };
    noise(name).take(shape.iter().product()).map(|share| middle + reach * (2.0 * share - 1.0)).collect()
}

fn graph(backbone: &str, side: usize, outputs: usize) -> Graph {
    Architecture { backbone: backbone.into(), stages: None }.graph(side, 3, outputs).unwrap()
}

fn pixels(pictures: usize, side: usize) -> Vec<u8> {
    noise("pixels").take(pictures * side * side * 3).map(|share| (share * 256.0) as u8).collect()
}

#[test]
fn every_published_network_gives_its_peers_features() {
    let mut published: Vec<_> = BACKBONES.iter().filter(|backbone| backbone.source != Source::Random).collect();
    published.dedup_by_key(|backbone| backbone.name.split('.').next());
    assert_eq!(published.len(), FEATURES.lines().count());
    for (backbone, line) in published.into_iter().zip(FEATURES.lines()) {
        let (graph, (name, expected)) = (graph(backbone.name, SIDE, 1), line.split_once(' ').unwrap());
        assert_eq!(name, backbone.name);
        let values: Vec<_> = graph.parameters().iter().map(made_up).collect();
        let tensors = graph.parameters().iter().zip(&values).map(|(parameter, values)| {
            (&parameter.name, TensorView::new(Dtype::F32, parameter.shape(), bytemuck::cast_slice(values)).unwrap())
        });
        let file = tempfile::NamedTempFile::new().unwrap();
        safetensors::serialize_to_file(tensors, None, file.path()).unwrap();
        let weights = Weights::pretrained(&graph, backbone, Some(file.path()), 0).unwrap();
        let features = Predictor::new(&graph.without_last_layer(), &weights, &Engine::cpu()).outputs(&pixels(1, SIDE));
        let expected: Vec<f32> = expected.split(' ').map(|number| number.parse().unwrap()).collect();
        assert_close(name, &features.into_iter().step_by(16).collect::<Vec<_>>(), &expected, 1e-4);
    }
}

#[test]
fn networks_have_their_published_numbers_of_parameters() {
    for (name, published) in [
        ("resnet18", 11_689_512),
        ("resnet34", 21_797_672),
        ("resnet50", 25_557_032),
        ("seresnet50", 28_088_024),
        ("senet154", 115_088_984),
        ("nasnetalarge", 88_753_150),
        ("pnasnet5large", 86_057_668),
        ("mobilenetv3_small_100", 2_542_856),
    ] {
        let graph = graph(name, 224, 1000);
        let learned = graph.parameters().iter().filter(|parameter| !parameter.name.contains("running"));
        assert_eq!(learned.map(|parameter| parameter.shape().iter().product::<usize>()).sum::<usize>(), published);
    }
}

/// After one step, Adam's mean is a tenth of the gradient.
fn gradients(trainer: &mut Trainer, graph: &Graph, batches: &[&[u8]]) -> Vec<f32> {
    batches.iter().for_each(|pixels| {
        trainer.learn(pixels, |outputs| outputs.iter_mut().zip(1..).for_each(|(slope, at)| *slope = at as f32))
    });
    trainer.step(0.0, 0.0);
    trainer.moments().means.tensors(graph).into_iter().flat_map(|(_, values)| values).collect()
}

#[test]
fn every_family_has_the_same_gradients_on_both_cpu_engines() {
    for (name, stages) in [
        ("legacy_senet154", 1),
        ("polynet", 1),
        ("nasnetalarge", 1),
        ("pnasnet5large", 1),
        ("mobilenetv3_small_100", 3),
    ] {
        let graph = Architecture { backbone: name.into(), stages: Some(stages) }.graph(75, 3, 2).unwrap();
        let [ours, plain] = [Engine::cpu(), Engine::plain_cpu()].map(|engine| {
            gradients(&mut Trainer::new(&graph, Weights::random(&graph, 0), None, &engine), &graph, &[&pixels(2, 75)])
        });
        // A value on the edge of a ReLU may fall on either side.
        assert_close(name, &ours, &plain, 2e-2);
    }
}

#[test]
fn the_gradients_of_parts_add_up() {
    let (graph, pixels) = (graph("resnet_micro", 40, 2), pixels(6, 40));
    let (first, second) = pixels.split_at(pixels.len() / 3);
    let of = |batches: &[&[u8]]| {
        gradients(&mut Trainer::new(&graph, Weights::random(&graph, 0), None, &Engine::cpu()), &graph, batches)
    };
    let sums: Vec<f32> = of(&[first]).iter().zip(of(&[second])).map(|(first, second)| first + second).collect();
    assert_close("gradients", &of(&[first, second]), &sums, 1e-6);
}

#[test]
fn a_cut_backbone_learns_at_any_size_even_from_one_row() {
    for (side, stages) in [(16, 4), (17, 1), (59, 1), (64, 2), (123, 1), (224, 3)] {
        let graph = Architecture { backbone: "resnet_micro".into(), stages: Some(stages) }.graph(side, 3, 1).unwrap();
        let mut trainer = Trainer::new(&graph, Weights::random(&graph, 0), None, &Engine::cpu());
        let pixels: Vec<u8> = (0..side * side * 3).map(|index| (index * 7 % 256) as u8).collect();
        let mut outputs = Vec::new();
        for _ in 0..3 {
            trainer.learn(&pixels, |output| outputs.push(std::mem::replace(&mut output[0], 1.0)));
            trainer.step(1e-4, 0.0);
        }
        assert!(outputs[2] < outputs[0], "{side} px: {outputs:?}");
    }
}

#[test]
fn names_may_leave_out_their_tag_and_a_wrong_one_lists_the_rest() {
    assert_eq!(Backbone::named("resnet18").unwrap().name, "resnet18.tv_in1k");
    assert_eq!(Backbone::named("timm/resnet50.a1_in1k").unwrap().name, "resnet50.a1_in1k");
    assert!(Backbone::named("resnet19").unwrap_err().to_string().contains("resnet18.a1_in1k"));
    assert!(Backbone::named("resnet18").unwrap().features(32, 3, 5).unwrap_err().to_string().contains("1 to 4"));
}
