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

#[parallel_reduce]
fn tie(scores: &[i64], ids: &[u32]) -> usize {
    let mut at = 0;
    for i in 0..scores.len() {
        if scores[i] > scores[at] || (scores[i] == scores[at] && ids[i] < ids[at]) {
            at = i;
        }
    }
    at
}

#[parallel_reduce]
fn reverse(items: &mut [u8], n: usize) {
    for i in 0..n / 2 {
        items.swap(i, n - 1 - i);
    }
}

fn main() {}
