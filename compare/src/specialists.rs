//! The crates that were written for one kernel. Each runs on one thread.

use crate::data::{COLUMNS, Input, Output};
use crate::kernels::Function;
use argminmax::ArgMinMax;
use ndarray::{ArrayView1, ArrayView2, aview1};

fn matvec(input: &Input<'_>, output: &mut Output, _: usize) -> f64 {
    let columns = input.a.len().min(COLUMNS);
    let matrix = ArrayView2::from_shape((input.a.len() / columns, columns), input.a).expect("the rows are whole");
    let product = matrix.dot(&ArrayView1::from(&input.b[..columns]));
    output.values.iter_mut().zip(product).for_each(|(out, sum)| *out = f64::from(sum));
    0.0
}

fn adler(input: &Input<'_>, _: &mut Output, _: usize) -> f64 {
    let mut state = simd_adler32::Adler32::from_checksum(0);
    state.write(input.bytes);
    f64::from(state.finish())
}

pub fn of(kernel: &str) -> Option<Function> {
    Some(match kernel {
        "sum" => |input, _, _| f64::from(aview1(input.a).sum()),
        "dot" => |input, _, _| aview1(input.x).dot(&aview1(input.y)),
        "matvec" => matvec,
        "extent" => |input, _, _| {
            let (low, high) = input.a.argminmax();
            f64::from(input.a[high] - input.a[low])
        },
        "argmax" => |input, _, _| input.a.argmax() as f64,
        "adler" => adler,
        _ => return None,
    })
}
