//! Containers whose `c[i]` is element `i` of a slice. A type with its own `Index` is not one.

/// Declares that `c[i]` is element `i` of a slice, so that a loop can check its bounds once and read
/// it with vectors. Without this, a container is simply indexed where the loop does it.
pub trait Dense {
    /// The type of `c[i]`.
    type Element;

    /// The elements. `None` if this value does not have them side by side: the loop then runs in order.
    fn elements(&self) -> Option<&[Self::Element]>;
}

/// Declares that `c[i]` is element `i` of a slice, so that a loop can store and scatter into it.
///
/// ```
/// use parallel_reduce::{DenseMut, parallel_reduce};
/// use std::ops::{Index, IndexMut};
///
/// struct Field(Vec<f64>);
/// # impl Index<usize> for Field {
/// #     type Output = f64;
/// #     fn index(&self, i: usize) -> &f64 { &self.0[i] }
/// # }
/// # impl IndexMut<usize> for Field {
/// #     fn index_mut(&mut self, i: usize) -> &mut f64 { &mut self.0[i] }
/// # }
///
/// impl DenseMut for Field {
///     type Element = f64;
///     fn elements_mut(&mut self) -> Option<&mut [f64]> {
///         Some(&mut self.0)
///     }
/// }
///
/// #[parallel_reduce]
/// fn deposit(field: &mut Field, cells: &[usize]) {
///     for &cell in cells {
///         field[cell] += 1.0;
///     }
/// }
///
/// let mut field = Field(vec![0.0; 2]);
/// deposit(&mut field, &[1; 1000]);
/// assert_eq!(field.0, [0.0, 1000.0]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be written in parallel: it is not known to be a plain run of elements",
    note = "a target is a slice, a `Vec` or an array; a type with its own `Index` may number its elements in any way",
    note = "borrow its storage as a slice before the loop, implement `parallel_reduce::DenseMut`, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait DenseMut {
    /// The type of `c[i]`.
    type Element;

    /// The length of every value of the type.
    #[doc(hidden)]
    const FIXED_LEN: Option<usize> = None;

    /// The elements. `None` if this value does not have them side by side: the loop then runs in order.
    fn elements_mut(&mut self) -> Option<&mut [Self::Element]>;
}

macro_rules! storage {
    ($([$($generics:tt)*] $container:ty, $len:expr;)*) => {$(
        impl<T, $($generics)*> Dense for $container {
            type Element = T;
            #[inline(always)]
            fn elements(&self) -> Option<&[T]> {
                Some(self)
            }
        }
        #[diagnostic::do_not_recommend]
        impl<T, $($generics)*> DenseMut for $container {
            type Element = T;
            const FIXED_LEN: Option<usize> = $len;
            #[inline(always)]
            fn elements_mut(&mut self) -> Option<&mut [T]> {
                Some(self)
            }
        }
    )*};
}
storage! {
    [] [T], None;
    [] Vec<T>, None;
    [const N: usize] [T; N], Some(N);
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<C: Dense + ?Sized> Dense for $pointer {
            type Element = C::Element;
            #[inline(always)]
            fn elements(&self) -> Option<&[C::Element]> {
                C::elements(self)
            }
        }
    )*};
}
pointers!(&C, &mut C, Box<C>, std::rc::Rc<C>, std::sync::Arc<C>);

/// The elements of a target.
#[inline(always)]
pub fn dense_mut<C: DenseMut + ?Sized>(container: &mut C) -> Option<&mut [C::Element]> {
    container.elements_mut()
}

#[diagnostic::on_unimplemented(
    message = "an inner loop cannot update these items in parallel: they are not those of a slice",
    note = "borrow the storage as a slice before the loop, or keep the loop sequential with `#[reduce(skip)]`"
)]
pub trait ByIndex {}

#[diagnostic::do_not_recommend]
impl<T> ByIndex for std::slice::IterMut<'_, T> {}

#[cfg(feature = "ndarray")]
#[diagnostic::do_not_recommend]
impl<T> ByIndex for ndarray::iter::IterMut<'_, T, ndarray::Ix1> {}

/// The number of some items, and where the first is.
pub struct Layout<T>(usize, Option<*const T>);

#[inline(always)]
pub fn layout<'a, T: 'a, I: IntoIterator<Item = &'a mut T, IntoIter: ByIndex>>(items: I) -> Layout<T> {
    let mut items = items.into_iter();
    Layout(items.size_hint().0, items.next().map(|first| &raw const *first))
}

impl<T> Layout<T> {
    /// Whether the items are the `len` elements from `first` on.
    #[inline(always)]
    pub fn is<'a>(self, len: usize, first: impl FnOnce() -> &'a T) -> bool
    where
        T: 'a,
    {
        self.0 == len && self.1.is_none_or(|item| std::ptr::eq(item, first()))
    }
}
