//! Tests before operations that may panic, for code that runs past an exit.
//!
//! A panic there would reach the panic hook even if it were caught. So a stage leaves an iteration to the plain loop
//! unless it is sure to pass. Nothing is sure of a type that is not known.

use super::{Ask, Otherwise};
use crate::source::Dense;
use std::borrow::Borrow;
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hash::{BuildHasher, Hash};
use std::num::Wrapping;
use std::slice::SliceIndex;

/// Leaves a stage from inside a closure, with no message. Where a panic aborts, nothing runs past an exit, so the
/// operation itself may follow.
#[cold]
pub fn give_up() {
    if cfg!(panic = "unwind") {
        std::panic::resume_unwind(Box::new(()));
    }
}

/// An operand that shows whether its operation can panic.
pub trait Guarded {
    fn passes(&self) -> bool;
}

impl<T: Guarded + ?Sized> Ask<'_, T> {
    #[inline(always)]
    pub fn passes(&self) -> bool {
        self.0.passes()
    }
}

impl Otherwise {
    #[inline(always)]
    pub fn passes(&self) -> bool {
        false
    }
}

macro_rules! guarded {
    (|$it:ident| $passes:expr; $([$($generics:tt)*] $t:ty),* $(,)?) => {$(
        impl<$($generics)*> Guarded for $t {
            #[inline(always)]
            fn passes(&self) -> bool {
                let $it = self;
                $passes
            }
        }
    )*};
}

// A number is a divisor or a length. The least signed integer cannot be divided by -1.
guarded!(|it| *it != 0; [] u8, [] u16, [] u32, [] u64, [] u128, [] usize);
guarded!(|it| *it != 0 && *it != -1; [] i8, [] i16, [] i32, [] i64, [] i128, [] isize);
guarded!(|_it| true; [] f32, [] f64);
#[cfg(feature = "num-complex")]
guarded!(|_it| true; [] num_complex::Complex<f32>, [] num_complex::Complex<f64>);
guarded!(|it| it.0.passes(); [T: Guarded] Wrapping<T>);
guarded!(|it| T::passes(it); [T: Guarded] &T, [T: Guarded] &mut T);
guarded!(|it| it.is_some(); [T] Option<T>);
guarded!(|it| it.is_ok(); [T, E] Result<T, E>);

/// A container and an index into it.
pub struct Subscript<'s, C: ?Sized, I>(pub &'s C, pub &'s I);

guarded!(|it| it.0.elements().is_some_and(|all| all.get(it.1.clone()).is_some());
    [C: Dense + ?Sized, I: SliceIndex<[C::Element]> + Clone] Subscript<'_, C, I>,
);
guarded!(|it| it.0.get(it.1.clone()).is_some();
    [I: SliceIndex<str> + Clone] Subscript<'_, str, I>, [I: SliceIndex<str> + Clone] Subscript<'_, &str, I>,
    [I: SliceIndex<str> + Clone] Subscript<'_, &&str, I>, [I: SliceIndex<str> + Clone] Subscript<'_, String, I>,
    [I: SliceIndex<str> + Clone] Subscript<'_, &String, I>,
);
guarded!(|it| *it.1 < it.0.len(); [T] Subscript<'_, VecDeque<T>, usize>, [T] Subscript<'_, &VecDeque<T>, usize>);
guarded!(|it| it.0.contains_key(*it.1);
    [K: Borrow<Q> + Hash + Eq, Q: Hash + Eq + ?Sized, V, S: BuildHasher] Subscript<'_, HashMap<K, V, S>, &Q>,
    [K: Borrow<Q> + Hash + Eq, Q: Hash + Eq + ?Sized, V, S: BuildHasher] Subscript<'_, &HashMap<K, V, S>, &Q>,
    [K: Borrow<Q> + Ord, Q: Ord + ?Sized, V] Subscript<'_, BTreeMap<K, V>, &Q>,
    [K: Borrow<Q> + Ord, Q: Ord + ?Sized, V] Subscript<'_, &BTreeMap<K, V>, &Q>,
);
