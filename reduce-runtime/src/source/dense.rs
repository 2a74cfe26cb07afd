//! Containers whose `c[i]` is element `i` of a slice. A type with its own `Index` is not one.

use std::ops::IndexMut;

pub trait Dense {
    type Element;
    fn elements(&self) -> &[Self::Element];
}

#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written in parallel: it is not known to be a plain run of elements",
    note = "a target is a slice, a `Vec` or an array; a type with its own `Index` may number its elements in any way",
    note = "borrow its storage as a slice before the loop, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait DenseMut {
    type Element;
    fn elements_mut(&mut self) -> &mut [Self::Element];
}

macro_rules! storage {
    ($([$($generics:tt)*] $container:ty;)*) => {$(
        impl<T, $($generics)*> Dense for $container {
            type Element = T;
            #[inline(always)]
            fn elements(&self) -> &[T] {
                self
            }
        }
        #[diagnostic::do_not_recommend]
        impl<T, $($generics)*> DenseMut for $container {
            type Element = T;
            #[inline(always)]
            fn elements_mut(&mut self) -> &mut [T] {
                self
            }
        }
    )*};
}
storage! {
    [] [T];
    [] Vec<T>;
    [const N: usize] [T; N];
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<C: Dense + ?Sized> Dense for $pointer {
            type Element = C::Element;
            #[inline(always)]
            fn elements(&self) -> &[C::Element] {
                C::elements(self)
            }
        }
    )*};
}
pointers!(&C, &mut C, Box<C>, std::rc::Rc<C>, std::sync::Arc<C>);

/// Finds the container that `c[i] = …` writes to: a method call looks through references, boxes and
/// guards just as indexing does, and stops at the first type that can be indexed.
pub trait IndexedMut {
    #[inline(always)]
    fn parallel_reduce_target(&mut self) -> &mut Self {
        self
    }
}

impl<C: IndexMut<usize> + ?Sized> IndexedMut for C {}

/// The elements of a target.
#[inline(always)]
pub fn dense_mut<C: DenseMut + ?Sized>(container: &mut C) -> &mut [C::Element] {
    container.elements_mut()
}
