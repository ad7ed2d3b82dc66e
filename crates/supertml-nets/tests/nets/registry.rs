use supertml_nets::{Architecture, BACKBONES, Backbone, Engine, Predictor, Trainer, Weights};

use crate::case::assert_close;

#[test]
fn resnets_have_their_published_numbers_of_parameters() {
    for (name, published) in [("resnet18", 11_689_512), ("resnet34", 21_797_672), ("resnet50", 25_557_032)] {
        let graph = Architecture { backbone: name.into(), stages: None }.graph(224, 3, 1000).unwrap();
        let learned = graph.parameters().iter().filter(|parameter| !parameter.name.contains("running"));
        assert_eq!(learned.map(|parameter| parameter.shape().iter().product::<usize>()).sum::<usize>(), published);
    }
}

#[test]
fn every_backbone_gives_the_same_outputs_on_both_cpu_engines() {
    let pixels: Vec<u8> = (0..2 * 37 * 37).map(|index| (index * index % 251) as u8).collect();
    for backbone in BACKBONES.iter().filter(|backbone| !backbone.name.ends_with("tv_in1k")) {
        let graph = Architecture { backbone: backbone.name.into(), stages: None }.graph(37, 1, 4).unwrap();
        let weights = Weights::random(&graph, 0);
        let [ours, plain] = [Engine::cpu(), Engine::plain_cpu()]
            .map(|engine| Predictor::new(&graph, &weights, &engine).outputs(&pixels));
        assert_close(backbone.name, &ours, &plain, 1e-4);
    }
}

#[test]
fn a_cut_backbone_learns_at_any_size_even_from_one_row() {
    for (side, stages) in [(16, 4), (17, 1), (59, 1), (64, 2), (123, 1), (224, 3)] {
        let graph = Architecture { backbone: "resnet_micro".into(), stages: Some(stages) }.graph(side, 3, 1).unwrap();
        let mut trainer = Trainer::new(&graph, Weights::random(&graph, 0), None, &Engine::cpu());
        let pixels: Vec<u8> = (0..side * side * 3).map(|index| (index * 7 % 256) as u8).collect();
        let mut outputs = Vec::new();
        for _ in 0..3 {
            trainer.step(&pixels, 1e-4, 0.0, |output| outputs.push(std::mem::replace(&mut output[0], 1.0)));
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
