use parallel_reduce::parallel_reduce;

#[parallel_reduce(exact)]
fn running(out: &mut [f64], x: &[f64]) {
    let mut sum = 0.0;
    for i in 0..x.len() {
        sum += x[i];
        out[i] = sum;
    }
}

#[parallel_reduce(exact)]
fn elements(bins: &mut [f32], counts: &mut [u32], keys: &[usize]) {
    for &k in keys {
        bins[k] += 0.1;
        counts[k] += 1;
    }
}

#[parallel_reduce(exact)]
fn left_out(bins: &mut [f32], keys: &[usize]) {
    #[reduce(exact = false)]
    for &k in keys {
        bins[k] += 0.1;
    }
}

#[parallel_reduce(exact)]
fn out_of_reach(x: &[f64], more: fn() -> std::vec::IntoIter<f64>) -> (f64, f64, String) {
    let mut since = 0.0;
    for &x in x {
        if x.is_nan() { since = 0.0 } else { since += x }
    }
    (since, more().sum::<f64>(), format!("{}", x.iter().sum::<f64>()))
}

fn main() {}
