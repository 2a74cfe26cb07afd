use parallel_reduce::parallel_reduce;
use std::sync::atomic::{AtomicU32, Ordering};

#[parallel_reduce]
fn not_linear(x: &[f64], words: &[u32], mut s: f64, mut h: u32) {
    for v in x {
        s = s * s + v;
    }
    for v in x {
        s = v / s;
    }
    for &v in x {
        s = s.powf(v);
    }
    for w in words {
        h = (h + w) >> 1;
    }
    for &w in words {
        h = (h + w) as u8 as u32 + 1;
    }
}

#[parallel_reduce]
fn effects(words: &[u32], sender: std::sync::mpsc::Sender<u32>, shared: &AtomicU32, mut sum: u32) {
    for &w in words {
        sum += w;
        sender.send(w).unwrap();
    }
    for &w in words {
        sum += shared.fetch_add(w, Ordering::Relaxed);
    }
    for _ in words {
        sum += rand::random::<u32>();
    }
}

static mut COUNT: u32 = 0;

#[parallel_reduce]
fn races(words: &[u32], pointer: *mut u32, mut sum: u32) {
    for w in words {
        sum += w;
        unsafe { COUNT += 1 }
    }
    for w in words {
        sum += w;
        unsafe { *pointer += 1 }
    }
}

#[derive(Clone, Copy)]
struct Score(u32);

impl Score {
    fn max(self, other: Score) -> Score {
        Score(self.0 / 2 + other.0)
    }
}

#[parallel_reduce]
fn own_method(words: &[u32], mut best: Score) -> Score {
    for &w in words {
        best = best.max(Score(w));
    }
    best
}

#[parallel_reduce]
fn another_value_is_assigned(x: &[f64], y: &[f64], mut best: f64) {
    for i in 0..x.len() {
        if x[i] < best {
            best = y[i];
        }
    }
}

fn main() {}
