//! The error of plain, tree and exact `f32` sums against their length.
//! `cargo run --release --features plot --example accuracy docs/accuracy.svg` prints it, and draws the manual's plot.

mod support;

use parallel_reduce::{exact_sum, sum};
use plotters::prelude::*;
use std::error::Error;
use support::uniform;

const TRIALS: u64 = 8;
const LENGTHS: std::ops::RangeInclusive<u32> = 6..=25;

type Method = fn(&[f32]) -> f32;
const METHODS: [(&str, Method, RGBColor); 3] = [
    ("plain", |items| items.iter().sum(), RGBColor(213, 94, 0)),
    ("tree", sum, RGBColor(0, 114, 178)),
    ("exact", exact_sum, RGBColor(0, 158, 115)),
];

/// For each length and method, the root mean square of the relative error.
fn errors() -> Vec<[f64; 3]> {
    let mut squares: Vec<[f64; 3]> = vec![[0.0; 3]; LENGTHS.count()];
    for trial in 0..TRIALS {
        // Multiples of 2^-24 below one, whose true sum an `f64` holds.
        let item = |i: u64| (uniform(trial << 32 | i) * f64::from(1 << 24)).floor() as f32 / (1 << 24) as f32;
        let items: Vec<f32> = (0..1 << LENGTHS.end()).map(item).collect();
        for (row, log) in squares.iter_mut().zip(LENGTHS) {
            let items: &[f32] = &items[..1 << log];
            let truth: f64 = items.iter().copied().map(f64::from).sum();
            for (square, (_, method, _)) in row.iter_mut().zip(METHODS) {
                *square += (f64::from(method(items)) / truth - 1.0).powi(2);
            }
        }
    }
    squares.into_iter().map(|row: [f64; 3]| row.map(|square: f64| (square / TRIALS as f64).sqrt())).collect()
}

fn plot(path: &str, errors: &[[f64; 3]]) -> Result<(), Box<dyn Error>> {
    let page = SVGBackend::new(path, (720, 420)).into_drawing_area();
    page.fill(&WHITE)?;
    let mut builder = ChartBuilder::on(&page);
    builder.margin(16).x_label_area_size(44).y_label_area_size(70);
    let mut chart = builder.build_cartesian_2d(*LENGTHS.start()..*LENGTHS.end(), (1e-9..1e-3).log_scale())?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("log2 of the number of items").y_desc("relative error").label_style(("sans-serif", 15));
    mesh.y_label_formatter(&|error: &f64| format!("{error:.0e}")).light_line_style(TRANSPARENT).draw()?;
    for (method, (name, _, colour)) in METHODS.into_iter().enumerate() {
        let points = LENGTHS.zip(errors).map(|(log, row): (u32, &[f64; 3])| (log, row[method]));
        let series = chart.draw_series(LineSeries::new(points, colour.stroke_width(2)))?;
        series.label(name).legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], colour.stroke_width(2)));
    }
    let mut legend = chart.configure_series_labels();
    legend.position(SeriesLabelPosition::UpperLeft).label_font(("sans-serif", 15)).background_style(WHITE).draw()?;
    Ok(page.present()?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let errors: Vec<[f64; 3]> = errors();
    println!("log2 n    plain     tree    exact");
    for (log, [plain, tree, exact]) in LENGTHS.zip(&errors) {
        println!("{log:6} {plain:8.1e} {tree:8.1e} {exact:8.1e}");
    }
    std::env::args().nth(1).map_or(Ok(()), |path: String| plot(&path, &errors))
}
