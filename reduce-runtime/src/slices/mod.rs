//! For the functions over slices: the loops that the macro has no syntax for, written as it would expand them, and
//! a way to fill a vector from several threads.

pub mod combine;
pub mod costly;
pub mod out;
pub mod relay;

use crate::shape::Shape;
use crate::source::{Indexed, IntoSource, keep};

fn source<T>(items: &[T]) -> Indexed<&[T]> {
    items.into_source(&mut keep(false))
}

pub const SLICES: Shape = Shape { only_sums: true, is_stepwise: true, ..Shape::PLAIN };
