use parallel_reduce::parallel_reduce;

#[parallel_reduce]
fn floats(x: &[f64], y: &mut [f64]) -> f64 {
    let (mut p, mut q) = (0.5, 1.0);
    for &r in x {
        p = r * p * (1.0 - p);
    }
    for &target in x {
        p = 0.5 * (p + target / p);
    }
    for &v in x {
        (p, q) = (p * q + v, p);
    }
    for i in 1..y.len() {
        y[i] = y[i - 1].tanh() + x[i];
    }
    for &v in x {
        p = (p + v) % 6.28;
    }
    p
}

#[parallel_reduce]
fn integers(bytes: &[u8], moduli: &[u32]) -> u32 {
    let mut state = 1u32;
    for &b in bytes {
        state = (state ^ b as u32).wrapping_mul(0x0100_0193);
    }
    for &m in moduli {
        state = (3 * state + 1) % m;
    }
    for &b in bytes {
        state = 3 * state % 101 + b as u32;
    }
    state
}

#[parallel_reduce(explain)]
fn explained(bytes: &[u8], values: &[i64]) -> (u32, i64) {
    let (mut a, mut b, mut tail, mut best) = (1, 0, 0, 0);
    for &byte in bytes {
        a = (a + byte as u32) % 65521;
        b = (b + a) % 65521;
    }
    for &v in values {
        tail = (tail + v).max(0);
        best = best.max(tail);
    }
    (b, best)
}

fn main() {}

/// Each of these would change its meaning as a maximum.
#[parallel_reduce]
fn not_a_maximum(xs: &[i64], level: &mut i64, out: &mut [i64]) -> (i64, i64) {
    let (mut debt, mut drawn) = (0, 0);
    #[reduce]
    for &x in xs {
        *level += x;
        if *level < 0 {
            debt += level.abs();
            *level = 0;
        }
    }
    #[reduce]
    for &x in xs {
        let mut pile = vec![x, x + 1];
        drawn -= 1;
        if pile.pop().unwrap() > drawn {
            drawn = pile.pop().unwrap();
        }
    }
    #[reduce]
    for i in 1..xs.len() {
        out[i] += {
            out[i] = xs[i];
            out[i - 1]
        };
    }
    (debt, drawn)
}

/// The heap's layout shows unless the sort is sure to run, and a thread cannot keep a `&mut` item.
#[parallel_reduce]
fn open_heaps(xs: &mut [u32], sorts: bool) -> Vec<u32> {
    let (mut heap, mut lent) = (std::collections::BinaryHeap::new(), std::collections::BinaryHeap::new());
    #[reduce]
    for &x in xs.iter() {
        heap.push(x);
        if heap.len() > 3 {
            heap.pop();
        }
    }
    #[reduce]
    for x in xs.iter_mut() {
        lent.push(x);
        if lent.len() > 3 {
            lent.pop();
        }
    }
    let mut items = heap.into_vec();
    if sorts {
        items.sort();
    }
    items
}
