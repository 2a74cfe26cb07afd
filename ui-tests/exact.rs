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

fn main() {}
