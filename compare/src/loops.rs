//! The kernels as ordinary loops, with and without the attribute.

use crate::data::COLUMNS;
use crate::support::both_ways;
use parallel_reduce::parallel_reduce;

pub const DECAY: f64 = 0.9;
pub const ADLER: u32 = 65521;

both_ways! {
    #[parallel_reduce]
    fn sum(a: &[f32]) -> f32 {
        let mut sum: f32 = 0.0;
        for &v in a {
            sum += v;
        }
        sum
    }

    #[parallel_reduce]
    fn dot(x: &[f64], y: &[f64]) -> f64 {
        let mut sum: f64 = 0.0;
        for i in 0..x.len() {
            sum += x[i] * y[i];
        }
        sum
    }

    #[parallel_reduce]
    fn integer_sum(ints: &[i32]) -> i64 {
        let mut sum: i64 = 0;
        for &v in ints {
            sum += i64::from(v);
        }
        sum
    }

    #[parallel_reduce]
    fn moments(x: &[f64]) -> (f64, f64, u64) {
        let (mut sum, mut squares, mut count): (f64, f64, u64) = (0.0, 0.0, 0);
        for &v in x {
            if v >= -0.5 {
                sum += v;
                squares += v * v;
                count += 1;
            }
        }
        (sum, squares, count)
    }

    #[parallel_reduce]
    fn arc_length(x: &[f64]) -> f64 {
        let mut length: f64 = 0.0;
        for &slope in x {
            length += (1.0 + slope * slope).sqrt();
        }
        length
    }

    #[parallel_reduce]
    fn extent(a: &[f32]) -> (f32, f32) {
        let (mut low, mut high): (f32, f32) = (f32::INFINITY, f32::NEG_INFINITY);
        for &v in a {
            if v < low {
                low = v;
            }
            if v > high {
                high = v;
            }
        }
        (low, high)
    }

    #[parallel_reduce]
    fn argmax(a: &[f32]) -> (f32, usize) {
        let (mut best, mut at): (f32, usize) = (f32::NEG_INFINITY, 0);
        for (i, &v) in a.iter().enumerate() {
            if v > best {
                (best, at) = (v, i);
            }
        }
        (best, at)
    }

    #[parallel_reduce]
    fn nearest(x: &[f64], y: &[f64]) -> (f64, usize) {
        let (mut best, mut at): (f64, usize) = (f64::INFINITY, 0);
        for i in 0..x.len() {
            let (dx, dy): (f64, f64) = (x[i] - 0.25, y[i] - 0.95);
            let distance: f64 = dx * dx + dy * dy;
            if distance < best {
                (best, at) = (distance, i);
            }
        }
        (best, at)
    }

    #[parallel_reduce]
    fn matvec(matrix: &[f32], vector: &[f32], out: &mut [f64]) {
        let columns: usize = vector.len().min(COLUMNS);
        for (row, out) in matrix.chunks_exact(columns).zip(out) {
            let mut sum: f32 = 0.0;
            for (m, v) in row.iter().zip(vector) {
                sum += m * v;
            }
            *out = f64::from(sum);
        }
    }

    #[parallel_reduce]
    fn row_maxima(matrix: &[f32], columns: usize) -> f64 {
        let mut total: f64 = 0.0;
        for row in matrix.chunks_exact(columns) {
            let mut most: f32 = f32::NEG_INFINITY;
            for &v in row {
                most = most.max(v);
            }
            total += f64::from(most);
        }
        total
    }

    #[parallel_reduce]
    fn decay(x: &[f64]) -> f64 {
        let mut level: f64 = 0.0;
        for &v in x {
            level = DECAY * level + v;
        }
        level
    }

    #[parallel_reduce]
    fn discount(x: &[f64], rates: &[f64]) -> f64 {
        let mut value: f64 = 0.0;
        for i in 0..x.len() {
            value = rates[i] * value + x[i];
        }
        value
    }

    #[parallel_reduce]
    fn hash(bytes: &[u8]) -> u32 {
        let mut hash: u32 = 0;
        for &byte in bytes {
            hash = hash.wrapping_mul(31).wrapping_add(u32::from(byte));
        }
        hash
    }

    #[parallel_reduce]
    fn adler(bytes: &[u8]) -> (u32, u32) {
        let (mut a, mut b): (u32, u32) = (0, 0);
        for &byte in bytes {
            a = (a + u32::from(byte)) % ADLER;
            b = (b + a) % ADLER;
        }
        (a, b)
    }

    #[parallel_reduce]
    fn prefix_sum(x: &[f64], mut sum: f64, out: &mut [f64]) {
        for (v, out) in x.iter().zip(out) {
            sum += v;
            *out = sum;
        }
    }

    #[parallel_reduce]
    fn smooth(x: &[f64], mut level: f64, out: &mut [f64]) {
        for (v, out) in x.iter().zip(out) {
            level = DECAY * level + v;
            *out = level;
        }
    }

    #[parallel_reduce]
    fn histogram(bytes: &[u8], counts: &mut [u32; 256]) {
        for &byte in bytes {
            counts[byte as usize] = counts[byte as usize].wrapping_add(1);
        }
    }

    #[parallel_reduce]
    fn binning(keys: &[u32], x: &[f64], bins: &mut [f64]) {
        for (&key, v) in keys.iter().zip(x) {
            bins[key as usize] += v;
        }
    }

    #[parallel_reduce]
    fn axpy(x: &[f64], out: &mut [f64]) {
        for (out, v) in out.iter_mut().zip(x) {
            *out += 1.5 * v;
        }
    }

    #[parallel_reduce]
    fn hypot(x: &[f64], y: &[f64], out: &mut [f64]) {
        for i in 0..x.len() {
            out[i] = (x[i] * x[i] + y[i] * y[i]).sqrt();
        }
    }
}
