use supertml_picture::{Design, DesignOptions, Gauge, Mark, Pen, Reading, Size};

use crate::golden::assert_golden;
use crate::tables::{categories, frame, numbers};

#[test]
fn a_value_reads_as_its_rank_and_its_place_on_a_line() {
    let gauge = Gauge::learn(&[0.0, 1.0, 1.0, 10.0, f64::NAN], 256);
    assert_eq!(gauge.reading(gauge.level(1.2)), Reading { rank: 0.5, fill: 0.1 });
    assert_eq!([f64::NEG_INFINITY, 5.4, 5.6, f64::INFINITY].map(|value| gauge.level(value)), [0, 1, 2, 2]);
}

#[test]
fn an_outlier_leaves_the_scale_to_the_other_values() {
    let values: Vec<f64> = (0..=2000).map(f64::from).chain([1e30]).collect();
    let gauge = Gauge::learn(&values, 256);
    let Reading { rank, fill } = gauge.reading(gauge.level(500.0));
    assert!(gauge.levels() == 256 && (rank - 0.25).abs() < 0.01 && (fill - 0.25).abs() < 0.01);
}

#[test]
fn brightness_and_both_bars_show_the_reading() {
    let tile = Pen::new().tile(Mark::Gauge(Reading { rank: 0.75, fill: 0.3125 }), 8);
    let blue = |row: usize| tile.pixels[row * 24..][..24].chunks(3).map(|pixel| pixel[2]).collect::<Vec<_>>();
    assert!(tile.pixels.chunks(3).all(|pixel| pixel[..2] == [80, 191]));
    assert_eq!(blue(0), [255, 255, 128, 0, 0, 0, 0, 0]);
    assert_eq!(blue(7), [255, 255, 255, 255, 255, 255, 0, 0]);
}

#[test]
fn gauges_are_the_same_pixels_everywhere() {
    let columns = [[5.1, 1.25, 9.0], [f64::NAN, 2.0, 3.0], [870.0, 12.0, 30.0]].map(|values| numbers(&values));
    let frame = frame(columns.into_iter().chain([categories(&["blue", "grey", "blue"])]).collect());
    let design =
        Design::learn(&frame, &DesignOptions { size: Size::Pixels(112), gauges: true, importance: None }).unwrap();
    assert_golden("gauges_112.png", &design.painter().draw(&frame, 0));
}

#[test]
fn a_column_that_is_mostly_zero_keeps_its_detail() {
    let values: Vec<f64> = (0..30_000).map(|row| if row % 100 == 0 { f64::from(row) } else { 0.0 }).collect();
    let gauge = Gauge::learn(&values, 256);
    let [low, high] = [3_000.0, 27_000.0].map(|value| gauge.reading(gauge.level(value)));
    assert!(gauge.levels() > 200 && high.rank - low.rank > 0.5 && high.fill - low.fill > 0.75);
}
