//! Times reading and typing a table: `cargo run --release -p supertml-table --example read_speed -- FILE TARGET`.

use std::time::Instant;

use supertml_table::{Data, ReadOptions, Roles, Schema};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("usage: read_speed FILE [TARGET]")?;
    let roles = Roles { target: arguments.next(), ..Roles::default() };
    let start = Instant::now();
    let (schema, rows, _) = Schema::learn(&Data::open(path, &ReadOptions::default())?, &roles)?;
    println!(
        "{} rows and {} features in {:.3} s",
        rows.frame.rows,
        schema.features().len(),
        start.elapsed().as_secs_f64()
    );
    Ok(())
}
