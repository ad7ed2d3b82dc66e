//! Times drawing on one thread: `cargo run --release -p supertml-picture --example drawing_speed`.

use std::hint::black_box;
use std::time::Instant;

use supertml_picture::{Design, DesignOptions, ImageFolder, Mark, Pen, Size};
use supertml_table::{Frame, Values};

const ROWS: usize = 10_000;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).build_global()?;
    let mut random = fastrand::Rng::with_seed(0);
    let columns = (0..14).map(|_| Values::Numbers((0..ROWS).map(|_| random.f64() * 100.0).collect())).collect();
    let frame = &Frame { rows: ROWS, columns };
    let design = Design::learn(frame, &DesignOptions { size: Size::Pixels(224), gauges: false, importance: None })?;
    let report =
        |work: &str, start: Instant| println!("{work}: {:.0} a second", ROWS as f64 / start.elapsed().as_secs_f64());

    let (mut painter, start) = (design.painter(), Instant::now());
    (0..ROWS).for_each(|row| drop(black_box(painter.draw(frame, row))));
    report("14 numbers at 224 px, in memory", start);

    let (dir, start) = (tempfile::tempdir()?, Instant::now());
    let mut folder = ImageFolder::create(dir.path())?;
    folder.add(&(0..ROWS as u32).collect::<Vec<_>>(), None, false, || {
        let mut painter = design.painter();
        move |row| painter.draw(frame, row)
    })?;
    folder.finish()?;
    report("14 numbers at 224 px, to PNG files", start);

    let (mut pen, start) = (Pen::new(), Instant::now());
    (0..ROWS).for_each(|number| drop(black_box(pen.tile(Mark::Digits(&number.to_string()), 32))));
    report("tiles of digits at 32 px", start);
    Ok(())
}
