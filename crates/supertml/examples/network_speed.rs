//! Times a backbone on batches of made-up rows, drawing included: `network_speed BACKBONE SIZE train|predict THREADS
//! BATCH STEPS`. Prints the rate, and the time by kind of operation, as JSON.

use std::error::Error;
use std::time::Instant;

use serde_json::json;
use supertml_kernels::timer;
use supertml_nets::{Architecture, Engine, Predictor, Trainer, Weights};
use supertml_picture::{Design, DesignOptions, Size};
use supertml_score::{Objective, Truth};
use supertml_table::{Frame, Values};

const COLUMNS: usize = 14;
const WARM_UP_STEPS: usize = 2;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, backbone, size, work, threads, batch, steps] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: network_speed BACKBONE SIZE train|predict THREADS BATCH STEPS".into());
    };
    let [size, threads, batch, steps]: [usize; 4] = [size.parse()?, threads.parse()?, batch.parse()?, steps.parse()?];
    let column = |_| Values::Numbers((0..batch).map(|_| f64::from(fastrand::u16(..1000)) / 10.0).collect());
    let frame = Frame { rows: batch, columns: (0..COLUMNS).map(column).collect() };
    let design = Design::learn(&frame, &DesignOptions { size: Size::Pixels(size), gauges: false, importance: None })?;
    let graph = Architecture { backbone: backbone.clone(), stages: None }.graph(size, design.channels(), 2)?;
    let rows: Vec<u32> = (0..batch as u32).collect();
    let truth = Truth::Classes { codes: rows.iter().map(|row| row % 2).collect(), classes: 2 };
    let objective = Objective::new(&truth, None);

    let (seconds, profile) = supertml::with_threads(threads, || {
        let (weights, draw) = (Weights::random(&graph, 0), || design.draw_rows(&frame, &rows));
        let mut step: Box<dyn FnMut()> = if work == "train" {
            let mut trainer = Trainer::new(&graph, weights, None, &Engine::cpu());
            Box::new(move || {
                trainer.learn(&draw(), |outputs| _ = objective.slope(outputs, &Vec::from_iter(0..batch as u32)));
                trainer.step(5e-4, 0.01);
            })
        } else {
            let predictor = Predictor::new(&graph, &weights, &Engine::cpu());
            Box::new(move || _ = predictor.outputs(&draw()))
        };
        (0..WARM_UP_STEPS).for_each(|_| step());
        timer::start();
        let start = Instant::now();
        (0..steps).for_each(|_| step());
        (start.elapsed().as_secs_f64(), timer::stop())
    })?;
    let mut figures = json!({
        "rows_per_second": (steps * batch) as f64 / seconds,
        "gigaflops": profile.operations as f64 / seconds / 1e9,
    });
    for (kind, time) in profile.times {
        figures[kind] = json!(time.as_secs_f64() / seconds / threads as f64);
    }
    println!("{figures}");
    Ok(())
}
