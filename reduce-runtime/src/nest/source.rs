//! The arrays that a nest only reads.

use super::domain::{Span, fit};
use super::line::{Fixed, Line, Walk, strayed};
use super::typed::{Shared, copies};
use crate::source::dense::Dense;
use std::marker::PhantomData;

/// The item of a slice that takes `N` subscripts in all.
pub trait Rows<const N: usize>: Sized {
    type Element;

    /// The row of `items` that all but the last subscript choose.
    fn row<'i>(items: &'i [Self], at: &[isize]) -> Option<&'i [Self::Element]>;

    /// Whether `items` has every element whose subscripts are in `spans`.
    fn cover(items: &[Self], spans: &[Span]) -> bool;
}

impl<T> Rows<1> for T {
    type Element = T;

    #[inline(always)]
    fn row<'i>(items: &'i [T], _: &[isize]) -> Option<&'i [T]> {
        Some(items)
    }

    fn cover(items: &[T], spans: &[Span]) -> bool {
        spans[0].indices().is_some_and(|indices| items.get(indices).is_some())
    }
}

macro_rules! ranks {
    ($($rank:literal $lower:literal),*) => {$(
        impl<C: Dense<Element: Rows<$lower>>> Rows<$rank> for C {
            type Element = <C::Element as Rows<$lower>>::Element;

            #[inline(always)]
            fn row<'i>(items: &'i [C], at: &[isize]) -> Option<&'i [Self::Element]> {
                Rows::<$lower>::row(items.get(at[0] as usize)?.elements()?, &at[1..])
            }

            fn cover(items: &[C], spans: &[Span]) -> bool {
                let covers = |item: &C| item.elements().is_some_and(|inner| Rows::<$lower>::cover(inner, &spans[1..]));
                spans[0].indices().and_then(|indices| items.get(indices)).is_some_and(|items| items.iter().all(covers))
            }
        }
    )*};
}
ranks!(2 1, 3 2, 4 3);

/// Asks whether a container with `N` subscripts is [`Dense`] at every level.
pub struct Container<'s, C: ?Sized, const N: usize>(pub &'s C);

impl<'s, C: Dense<Element: Rows<N> + Sync> + ?Sized, const N: usize> Container<'s, C, N> {
    /// The source, if it has every element whose subscripts are in `spans`.
    #[inline(always)]
    pub fn reduce_source(self, spans: [Span; N]) -> Option<Direct<'s, C::Element, N>> {
        self.0.elements().filter(|items| Rows::cover(items, &spans)).map(Direct)
    }
}

/// An array whose one subscript has `N` parts, as in `a[[i, j]]`.
pub trait Matrix<const N: usize> {
    type Element;

    /// The elements and the shape, if the last subscript changes fastest and there are no gaps.
    fn in_order(&self) -> Option<(&[Self::Element], [usize; N])>;
}

#[cfg(feature = "ndarray")]
mod arrays {
    use super::Matrix;
    use ndarray::{ArrayBase, ArrayRef, Data, Dim, Dimension};

    macro_rules! arrays {
        ($([$($generics:tt)*] $element:ty, $array:ty;)*) => {$(
            impl<$($generics)*, const N: usize> Matrix<N> for $array
            where
                Dim<[usize; N]>: Dimension,
            {
                type Element = $element;
                fn in_order(&self) -> Option<(&[$element], [usize; N])> {
                    Some((self.as_slice()?, self.shape().try_into().ok()?))
                }
            }
        )*};
    }
    arrays! {
        [S: Data] S::Elem, ArrayBase<S, Dim<[usize; N]>>;
        [S: Data] S::Elem, &ArrayBase<S, Dim<[usize; N]>>;
        [T] T, ArrayRef<T, Dim<[usize; N]>>;
        [T] T, &ArrayRef<T, Dim<[usize; N]>>;
    }
}

impl<'s, C: Matrix<N, Element: Sync> + ?Sized, const N: usize> Container<'s, C, N> {
    /// As `reduce_source`, for a [`Matrix`].
    #[inline(always)]
    pub fn reduce_grid_source(self, spans: [Span; N]) -> Option<Shaped<'s, C::Element, N>> {
        self.0.in_order().filter(|(_, shape)| fit(&spans, shape)).map(|(elements, shape)| Shaped(elements, shape))
    }
}

/// The answers for any other container.
pub trait Undense<const N: usize>: Sized {
    fn reduce_grid_source(self, _: [Span; N]) -> Option<Opaque> {
        Some(Opaque)
    }

    fn reduce_source(self, _: [Span; N]) -> Option<Opaque> {
        Some(Opaque)
    }
}

impl<C: ?Sized, const N: usize> Undense<N> for Container<'_, C, N> {}

/// The methods of an array whose layout is known.
macro_rules! tested {
    () => {
        /// Whether its elements have been found to be there.
        #[inline(always)]
        pub fn is_tested(self) -> bool {
            true
        }

        /// What the kernel keeps of the container, if it only takes its elements.
        #[inline(always)]
        pub fn keeping<'c, C: ?Sized>(self, _: Shared<'c, C>) -> Absent<'c, C> {
            Absent(PhantomData)
        }
    };
}

/// An array whose rows are slices.
pub struct Direct<'s, R, const N: usize>(&'s [R]);

copies!([R, const N: usize] Direct<'_, R, N>);

impl<'s, R: Rows<N>, const N: usize> Direct<'s, R, N> {
    tested!();

    #[inline(always)]
    pub fn line(self, first: [isize; N], walk: Walk) -> Line<'s, R::Element, Fixed> {
        let Some(row) = R::row(self.0, &first) else { strayed() };
        Line::over(row, first[N - 1], walk)
    }
}

/// The elements of a [`Matrix`], and its shape.
pub struct Shaped<'s, T, const N: usize>(&'s [T], [usize; N]);

copies!([T, const N: usize] Shaped<'_, T, N>);

impl<'s, T, const N: usize> Shaped<'s, T, N> {
    tested!();

    #[inline(always)]
    pub fn line(self, first: [isize; N], walk: Walk) -> Line<'s, T, Fixed> {
        let offset = |offset: isize, (at, len): (isize, usize)| offset.wrapping_mul(len as isize).wrapping_add(at);
        Line::over(self.0, first.into_iter().zip(self.1).fold(0, offset), walk)
    }
}

/// Stands for a container in expressions that never run, as its lines give the elements. Its address then goes nowhere.
pub struct Absent<'c, C: ?Sized>(PhantomData<fn() -> &'c C>);

impl<'c, C: ?Sized> Absent<'c, C> {
    pub fn get(&self) -> &'c C {
        unreachable!("a line has the element")
    }
}

/// An array with an `Index` of its own, or a line of it. The user's own expression gives each element.
#[derive(Clone, Copy)]
pub struct Opaque;

impl Opaque {
    #[inline(always)]
    pub fn is_tested(self) -> bool {
        false
    }

    #[inline(always)]
    pub fn keeping<'c, C: ?Sized>(self, container: Shared<'c, C>) -> Shared<'c, C> {
        container
    }

    #[inline(always)]
    pub fn line<const N: usize>(self, _: [isize; N], _: Walk) -> Self {
        self
    }

    #[inline(always)]
    pub fn at<'s, T: ?Sized>(&self, _step: usize, _lane: usize, written: impl FnOnce() -> &'s T) -> &'s T {
        written()
    }
}
