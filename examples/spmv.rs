//! A sparse matrix times a vector, where one row has half the entries and most rows have none.

mod support;

use parallel_reduce::{Error, Segments, map, zip_with};
use support::{timed, uniform};

const SIZE: usize = 1 << 20;

struct Matrix {
    rows: Segments<'static>,
    columns: Vec<usize>,
    values: Vec<f64>,
}

impl Matrix {
    fn times(&self, x: &[f64]) -> Result<Vec<f64>, Error> {
        let products: Vec<f64> =
            zip_with(&self.values, &self.columns, |value: &f64, &column: &usize| value * x[column])?;
        self.rows.reduce(&products, 0.0, |a: f64, b: f64| a + b)
    }

    fn times_in_order(&self, x: &[f64]) -> Vec<f64> {
        let row = |ends: &[usize]| (ends[0]..ends[1]).map(|k: usize| self.values[k] * x[self.columns[k]]).sum();
        self.rows.offsets().windows(2).map(row).collect()
    }
}

fn main() -> Result<(), Error> {
    let length = |row: usize| match uniform(row as u64) {
        _ if row == SIZE / 3 => SIZE,
        draw if draw < 0.9 => 0,
        draw => (0.3 / (1.0 - draw).sqrt()) as usize * 6,
    };
    let rows: Segments<'_> = Segments::from_lengths(&Vec::from_iter((0..SIZE).map(length)))?;
    let draws: Vec<f64> = (0..rows.item_count() as u64).map(uniform).collect();
    // Small whole numbers, so that the two products can be compared exactly.
    let matrix: Matrix = Matrix {
        rows,
        columns: map(&draws, |draw: &f64| (draw * SIZE as f64) as usize),
        values: map(&draws, |draw: &f64| (draw * 1e6).floor() % 10.0),
    };
    let x: Vec<f64> = (0..SIZE).map(|i: usize| (i % 7) as f64).collect();

    let (product, time) = timed(5, || matrix.times(&x));
    let (expected, plain) = timed(5, || matrix.times_in_order(&x));
    assert!(product? == expected);
    println!("{} entries in {SIZE} rows: {time:.1?}, against {plain:.1?} for the plain loop", draws.len());
    Ok(())
}
