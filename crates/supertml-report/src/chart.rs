//! Lines and dots between two axes, as SVG.

use std::ops::Range;

use plotters::prelude::*;

const SIZE: (u32, u32) = (400, 320);
/// Okabe and Ito's colours, which colour-blind readers can tell apart.
const COLOURS: [RGBColor; 6] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
];
const GREY: RGBColor = RGBColor(128, 134, 146);
/// More points than this are thinned evenly.
const MOST_POINTS: usize = 1200;

pub struct Chart {
    pub title: &'static str,
    pub caption: String,
    pub axes: [&'static str; 2],
    pub series: Vec<Series>,
    pub guide: Guide,
}

pub struct Series {
    /// For the legend; empty for none.
    pub label: String,
    pub points: Vec<(f64, f64)>,
    pub joined: bool,
}

/// A faint line to read the series against.
#[derive(Clone, Copy, PartialEq)]
pub enum Guide {
    None,
    /// From corner to corner of the unit square.
    Shares,
    Diagonal,
    Zero,
}

impl Chart {
    pub const MOST_SERIES: usize = COLOURS.len();

    pub(crate) fn legend(&self) -> Vec<(&str, String)> {
        let labelled = self.series.iter().zip(COLOURS).filter(|(series, _)| !series.label.is_empty());
        labelled
            .map(|(series, RGBColor(red, green, blue))| (&series.label[..], format!("rgb({red},{green},{blue})")))
            .collect()
    }

    pub(crate) fn svg(&self) -> String {
        let mut svg = String::new();
        self.draw(SVGBackend::with_string(&mut svg, SIZE)).expect("drawing to a string cannot fail");
        svg
    }

    fn ranges(&self) -> [Range<f64>; 2] {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let (across, up) = (|| points().map(|point| point.0), || points().map(|point| point.1));
        match self.guide {
            Guide::Shares => [0.0..1.0, 0.0..1.0],
            Guide::Diagonal => [(); 2].map(|()| span(across().chain(up()))),
            Guide::Zero => [span(across()), span(up().chain([0.0]))],
            Guide::None => [span(across()), span(up())],
        }
    }

    fn draw(&self, backend: SVGBackend) -> Result<(), Box<dyn std::error::Error>> {
        let (area, [across, up]) = (backend.into_drawing_area(), self.ranges());
        let mut chart = ChartBuilder::on(&area)
            .margin(8)
            .margin_right(22)
            .x_label_area_size(44)
            .y_label_area_size(70)
            .build_cartesian_2d(across.clone(), up.clone())?;
        let font = ("sans-serif", 17).into_font().color(&GREY);
        chart
            .configure_mesh()
            .max_light_lines(0)
            .bold_line_style(GREY.mix(0.15))
            .axis_style(GREY.mix(0.5))
            .x_labels(6)
            .y_labels(6)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .label_style(font.clone())
            .axis_desc_style(font)
            .x_desc(self.axes[0])
            .y_desc(self.axes[1])
            .draw()?;
        if self.guide != Guide::None {
            let ends = [across.start, across.end].map(|x| (x, if self.guide == Guide::Zero { 0.0 } else { x }));
            chart.draw_series(LineSeries::new(ends, GREY.mix(0.7)))?;
        }
        for (Series { points, joined, .. }, colour) in self.series.iter().zip(COLOURS) {
            let shown = points.iter().step_by(points.len().div_ceil(MOST_POINTS).max(1)).copied();
            if *joined {
                chart.draw_series(LineSeries::new(
                    shown.clone().chain(points.last().copied()),
                    colour.stroke_width(2),
                ))?;
            }
            if !joined || points.len() <= 20 {
                let dot = colour.mix(if points.len() > 200 { 0.3 } else { 0.8 }).filled();
                chart.draw_series(shown.map(|point| Circle::new(point, 3, dot)))?;
            }
        }
        Ok(area.present()?)
    }
}

/// A range around the values that is neither empty nor too wide or narrow for the plotter's arithmetic.
fn span(values: impl Iterator<Item = f64>) -> Range<f64> {
    let values = values.filter(|value| value.is_finite()).map(|value| value.clamp(-1e300, 1e300));
    let (low, high) =
        values.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
    let margin = ((high - low) * 0.04).max(high.abs() * 1e-6).max(1e-12);
    low - margin..high + margin
}

fn tick(&value: &f64) -> String {
    // Going through fewer digits drops the noise of adding steps up.
    let value = format!("{value:.9e}").parse::<f64>().unwrap_or(value);
    match value.abs() {
        ..1e-14 => "0".into(),
        1e-4..1e4 => value.to_string(),
        1e4..1e6 => format!("{}k", value / 1e3),
        1e6..1e9 => format!("{}M", value / 1e6),
        _ => format!("{value:e}"),
    }
}
