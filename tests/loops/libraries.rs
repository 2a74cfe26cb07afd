//! The containers of other crates.

use image::{GrayImage, Luma, Rgb, RgbImage};
use indexmap::{IndexMap, IndexSet};
use nalgebra::{DMatrix, DVector};

cases! {
    exact fn matrices_are_stored_and_scattered_into(d) -> (DMatrix<f64>, DMatrix<i64>, DVector<f64>) {
        let (mut table, mut counts, mut column) = (DMatrix::zeros(d.n, 3), DMatrix::zeros(7, 50), DVector::zeros(d.n));
        for i in 0..d.n {
            for j in 0..3 {
                table[(i, j)] = d.x[i] * j as f64;
            }
        }
        for i in 0..d.n {
            counts[(i % 7, d.keys[i])] += d.ints[i];
        }
        for i in 0..d.n {
            column[i] = table[2 * d.n + i] + 1.0;
        }
        (table, counts, column)
    }

    exact fn a_view_of_a_matrix_keeps_its_strides(d) -> DMatrix<f64> {
        let mut whole = DMatrix::zeros(5, d.n + 1);
        let mut view = whole.view_mut((1, 1), (2, d.n));
        for j in 0..d.n {
            view[(0, j)] = d.x[j];
            view[(1, j)] = d.y[j];
        }
        whole
    }

    exact fn images_are_stored_and_scattered_into(d) -> (Vec<u8>, Vec<u8>, [u32; 256]) {
        let (mut picture, mut marks, mut levels) = (RgbImage::new(3, d.n as u32), GrayImage::new(50, 2), [0; 256]);
        for y in 0..d.n as u32 {
            for x in 0..3 {
                picture[(x, y)] = Rgb([d.bytes[y as usize], x as u8, y as u8]);
            }
        }
        for i in 0..d.n {
            marks[(d.keys[i] as u32, i as u32 % 2)] = Luma([d.bytes[i]]);
        }
        for pixel in picture.pixels() {
            levels[pixel.0[0] as usize] += 1;
        }
        (picture.into_raw(), marks.into_raw(), levels)
    }

    exact fn maps_and_sets_keep_the_order_of_insertion(d) -> (IndexMap<i64, usize>, IndexSet<usize>) {
        let (mut counts, mut seen) = (IndexMap::new(), IndexSet::new());
        for i in 0..d.n {
            *counts.entry(d.ints[i] * (i / 3000) as i64).or_insert(0) += 1;
            seen.insert(d.keys[i] + i / 100);
        }
        (counts, seen)
    }
}
