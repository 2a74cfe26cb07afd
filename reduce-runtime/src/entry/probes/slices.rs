//! The elements of a container, taken once before an inner loop that reads them beside its stores.
//!
//! For all the compiler knows, a store may change the address and the length that a `Vec` keeps in memory. It would load both
//! again for each element, and could use no vectors.

use crate::source::column::Opaque;
use std::ops::Deref;

/// One of std's containers, which a slice of its elements can stand for under any integer subscript.
pub trait Sliced {
    type Element;

    fn slice(&self) -> &[Self::Element];
}

macro_rules! sliced {
    ($([$($generics:tt)*] $container:ty, $element:ty, |$it:ident| $slice:expr;)*) => {$(
        impl<$($generics)*> Sliced for $container {
            type Element = $element;

            #[inline(always)]
            fn slice(&self) -> &[$element] {
                let $it = self;
                $slice
            }
        }
    )*};
}
sliced! {
    [T] [T], T, |it| it;
    [T] Vec<T>, T, |it| it;
    [C: Sliced + ?Sized] &C, C::Element, |it| C::slice(it);
    [C: Sliced + ?Sized] &mut C, C::Element, |it| C::slice(it);
    [C: Sliced + ?Sized] Box<C>, C::Element, |it| C::slice(it);
    [C: Sliced + ?Sized] std::sync::Arc<C>, C::Element, |it| C::slice(it);
}

/// A container, unless naming it before the loop might have panicked. `sliced()` finds the inherent method if it is `Sliced`,
/// and that of `Opaque` through `Deref` if not.
pub struct Found<'a, C: ?Sized>(pub Option<&'a C>);

pub struct Elements<'a, T>(Option<&'a [T]>);

impl<'a, C: Sliced + ?Sized> Found<'a, C> {
    #[inline(always)]
    pub fn sliced(&self) -> Elements<'a, C::Element> {
        Elements(if let Some(container) = self.0 { Some(container.slice()) } else { None })
    }
}

impl<C: ?Sized> Deref for Found<'_, C> {
    type Target = Opaque;

    #[inline(always)]
    fn deref(&self) -> &Opaque {
        &Opaque
    }
}

impl Opaque {
    #[inline(always)]
    pub fn sliced(&self) -> Self {
        Self
    }
}

impl<'a, T> Elements<'a, T> {
    /// The elements. The closure names the container as the user does, which gives the same or panics.
    #[inline(always)]
    pub fn or<C: Sliced<Element = T> + ?Sized + 'a>(&self, container: impl FnOnce() -> &'a C) -> &'a [T] {
        if let Some(elements) = self.0 { elements } else { container().slice() }
    }
}
