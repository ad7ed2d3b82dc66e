//! Times prediction from memory: `predict_speed MODEL DATA THREADS`, where DATA is a CSV file without quotes. Prints the
//! rate for the whole table as Arrow columns, and the time for one row of text, as JSON.

use std::error::Error;
use std::sync::Arc;
use std::time::Instant;

use arrow_array::{ArrayRef, Float64Array, RecordBatch, StringArray};
use supertml::{Data, Model};

fn median_seconds(repeats: usize, mut work: impl FnMut(usize) -> supertml::Result<()>) -> supertml::Result<f64> {
    let timed = |repeat| {
        let start = Instant::now();
        work(repeat).map(|()| start.elapsed().as_secs_f64())
    };
    let mut times = (0..repeats).map(timed).collect::<Result<Vec<_>, _>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[repeats / 2])
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, model, data, threads] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: predict_speed MODEL DATA THREADS".into());
    };
    let (model, text) = (Model::load(model)?, std::fs::read_to_string(data)?);
    let lines: Vec<Vec<&str>> = text.lines().map(|line| line.split(',').collect()).collect();
    let (names, rows) = lines.split_first().ok_or("the table is empty")?;
    let columns = names.iter().enumerate().map(|(column, name)| {
        let cells = || rows.iter().map(|row| row[column]);
        let array: ArrayRef = match cells().map(str::parse).collect::<Result<Vec<f64>, _>>() {
            Ok(numbers) => Arc::new(Float64Array::from(numbers)),
            Err(_) => Arc::new(StringArray::from_iter_values(cells())),
        };
        (name, array)
    });
    let table = RecordBatch::try_from_iter(columns)?;

    let predict = |data: Data| model.predict(&data).map(drop);
    let whole = supertml::with_threads(threads.parse()?, || {
        median_seconds(41, |_| predict(Data::from_arrow(vec![table.clone()])?))
    })??;
    let one = median_seconds(2001, |repeat| predict(Data::from_rows(names, &rows[repeat % rows.len()..][..1])?))?;
    println!(
        "{}",
        serde_json::json!({"rows_per_second": rows.len() as f64 / whole, "one_row_microseconds": one * 1e6})
    );
    Ok(())
}
