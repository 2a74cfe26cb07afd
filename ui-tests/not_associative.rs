use parallel_reduce::parallel_reduce;

#[parallel_reduce]
fn updates(ints: &[i64], floats: &[f64]) -> (i64, i8, f64) {
    let (mut mean, mut level, mut orbit) = (0, 0i8, 0.0f64);
    for &x in ints {
        mean = (mean + x) / 2;
    }
    for &x in ints {
        if mean < 150 {
            mean += x;
        }
    }
    for &x in ints {
        mean = (mean ^ x) * 3;
    }
    for &x in ints {
        level = level.saturating_mul(x as i8);
    }
    for &x in floats {
        orbit = orbit * orbit + x;
    }
    for &x in floats {
        orbit = orbit.powf(x);
    }
    for &x in floats {
        if x < orbit - 1.0 {
            orbit = x;
        }
    }
    (mean, level, orbit)
}

fn main() {}
