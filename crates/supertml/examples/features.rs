//! Prints what a backbone's last layer would read, as JSON: `features BACKBONE SIDE PIXELS [WEIGHTS]`. PIXELS is a file
//! of RGB pictures, one after another. Without WEIGHTS they come from the hub.

use std::error::Error;
use std::path::Path;

use supertml_nets::{Architecture, Backbone, Engine, Predictor, Weights};

fn main() -> Result<(), Box<dyn Error>> {
    let [_, backbone, side, pixels, file @ ..] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: features BACKBONE SIDE PIXELS [WEIGHTS]".into());
    };
    let graph = Architecture { backbone: backbone.clone(), stages: None }.graph(side.parse()?, 3, 1)?;
    let weights = Weights::pretrained(&graph, Backbone::named(backbone)?, file.first().map(Path::new), 0)?;
    let predictor = Predictor::new(&graph.without_last_layer(), &weights, &Engine::cpu());
    println!("{}", serde_json::json!({"features": predictor.outputs(&std::fs::read(pixels)?)}));
    Ok(())
}
