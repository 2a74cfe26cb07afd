//! Questions that an expansion asks of the user's types.
//!
//! `ask(&value).question()` finds the inherent method if the type has the question's trait, and that of [`Otherwise`]
//! through `Deref` if not.

pub mod findings;
pub mod guards;

pub struct Ask<'v, T: ?Sized>(&'v T);

#[inline(always)]
pub fn ask<T: ?Sized>(value: &T) -> Ask<'_, T> {
    Ask(value)
}

/// The answers for a type that nothing is known of.
pub struct Otherwise;

impl<T: ?Sized> std::ops::Deref for Ask<'_, T> {
    type Target = Otherwise;
    #[inline(always)]
    fn deref(&self) -> &Otherwise {
        &Otherwise
    }
}
