//! The floats that the plain loop adds up, which bound what another order can change.

use super::difference::floats;
use std::cell::Cell;
use std::fmt::Debug;

#[derive(Clone, Copy, Default)]
pub struct Terms {
    pub count: usize,
    /// The sum of the finite ones, without their signs.
    pub magnitude: f64,
    pub has_singles: bool,
}

thread_local!(static SEEN: Cell<Terms> = Cell::default());

impl Terms {
    /// Those that this thread has seen. It starts again from none.
    pub(super) fn take() -> Self {
        SEEN.take()
    }

    pub(super) fn put(self) -> Self {
        SEEN.replace(self)
    }
}

/// `term(&x).note()` finds the inherent method if `x` can be shown, and that of [`Opaque`] if not.
pub struct Term<'x, T>(&'x T);

pub struct Opaque;

pub fn term<T>(value: &T) -> Term<'_, T> {
    Term(value)
}

impl<T: Debug> Term<'_, T> {
    pub fn note(&self) {
        let ty = std::any::type_name::<T>().trim_start_matches('&');
        if ty.starts_with(['i', 'u']) && !ty.contains(':') {
            return;
        }
        let mut terms = SEEN.get();
        for float in floats(&format!("{:?}", self.0)) {
            terms.count += 1;
            terms.magnitude += float.abs();
        }
        terms.has_singles |= ty.contains("f32");
        SEEN.set(terms);
    }
}

impl<T> std::ops::Deref for Term<'_, T> {
    type Target = Opaque;
    fn deref(&self) -> &Opaque {
        &Opaque
    }
}

impl Opaque {
    pub fn note(&self) {}
}
