//! The bounds that the manual has no entry of its own for. Each gives one error.

use parallel_reduce::parallel_reduce;
use std::collections::BinaryHeap;
use std::task::Poll;

struct Owned(String);

#[parallel_reduce]
fn lagged(out: &mut [String], words: &[&str]) {
    for i in 1..out.len() {
        out[i] = if words[i].is_empty() { out[i - 1].clone() } else { words[i].to_owned() };
    }
}

#[parallel_reduce]
fn pushed(heaps: &mut [BinaryHeap<usize>], keys: &[usize]) {
    for &k in keys {
        heaps[k].push(k);
    }
}

#[parallel_reduce]
fn inserted(slots: &mut [Option<usize>], keys: &[usize]) {
    for &k in keys {
        slots[k].insert(k);
    }
}

#[parallel_reduce(pure(make))]
fn taped(out: &mut [Owned], make: fn(usize) -> Owned) {
    for i in 0..out.len() {
        let made = make(i);
        if made.0.is_empty() {
            break;
        }
        out[i] = made;
    }
}

#[parallel_reduce]
fn tried(polls: &[Poll<Result<u32, ()>>], mut ready: u32) -> Result<u32, ()> {
    for &poll in polls {
        ready += u32::from(poll?.is_ready());
    }
    Ok(ready)
}

#[parallel_reduce]
fn handed(words: &[&str], mut previous: String, mut repeats: u32) {
    for &word in words {
        repeats += u32::from(word == previous);
        previous = word.to_owned();
    }
}

#[parallel_reduce(strategy = ordered)]
fn handed_in_order(words: &[&str], text: &mut (String,)) {
    for word in words {
        text.0 += word;
    }
}

#[parallel_reduce]
fn remainder(turns: &[f64], mut angle: f64, full: f64) {
    for turn in turns {
        angle = (angle + turn) % full;
    }
}

#[parallel_reduce]
fn bits(words: &[glam::UVec2], mut state: glam::UVec2) {
    for &word in words {
        state = (state ^ word) & word;
    }
}

#[parallel_reduce]
fn running(steps: &[glam::Vec2], path: &mut [glam::Vec2], mut at: glam::Vec2) {
    for i in 0..steps.len() {
        at += steps[i];
        path[i] = at;
    }
}

#[parallel_reduce]
fn grid(matrix: &mut nalgebra::DMatrix<f64>, n: usize) {
    for i in 0..n {
        matrix[(i, 0)] = 1.0;
    }
}

#[parallel_reduce(sum(at))]
fn term(steps: &[f32], mut at: glam::Vec2) {
    for &step in steps {
        at += step;
    }
}

#[parallel_reduce(exact)]
fn joined(words: &[&str], named: &mut (u8, String)) {
    for word in words {
        named.1 += word;
    }
}

fn main() {}
