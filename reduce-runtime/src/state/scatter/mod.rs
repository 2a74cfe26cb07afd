//! `a[k] ⊕= e`, where `k` comes from the data.
//!
//! The body sends each [`update`] to the sink of its target: a [`slice`] or a [`keyed`] map. The sink has
//! one [`part`] for each field that is updated, which finds that field by its [`route`]. On another
//! thread, a [`strategy`] keeps the updates until they can be applied.

pub mod choose;
pub mod compacted;
pub mod dealt;
pub mod hashing;
pub mod keyed;
pub mod map;
mod memo;
pub mod multiply;
pub mod numbers;
pub mod part;
mod parts;
pub mod placed;
pub mod route;
pub mod sample;
pub mod slice;
pub mod strategy;
pub mod update;

/// Checks the index of an element that is borrowed, but may not be updated.
#[inline(always)]
#[track_caller]
pub fn in_bounds(index: usize, len: usize) {
    if index >= len {
        out_of_bounds(len, index);
    }
}

/// Fails as indexing does.
#[cold]
#[inline(never)]
#[track_caller]
fn out_of_bounds(len: usize, index: usize) -> ! {
    panic!("index out of bounds: the len is {len} but the index is {index}")
}
