//! Where the elements of other crates' arrays are.

#[cfg(feature = "ndarray")]
mod arrays {
    use crate::source::dense::{Dense, DenseMut};
    use crate::source::planes::{Grid, Gridded};
    use ndarray::{Array1, ArrayBase, ArrayRef, DataMut, Dim, Dimension, Ix1};
    use std::marker::PhantomData;

    /// A view is often not contiguous, and is then better indexed in place by several threads.
    impl<T> Dense for Array1<T> {
        type Element = T;
        #[inline(always)]
        fn elements(&self) -> Option<&[T]> {
            self.as_slice()
        }
    }

    macro_rules! arrays {
        ($([$($generics:tt)*] $element:ty, $line:ty, $array:ty;)*) => {$(
            #[diagnostic::do_not_recommend]
            impl<$($generics)*> DenseMut for $line {
                type Element = $element;
                #[inline(always)]
                fn elements_mut(&mut self) -> Option<&mut [$element]> {
                    self.as_slice_mut()
                }
            }

            #[diagnostic::do_not_recommend]
            impl<$($generics)*, const N: usize> Gridded<N> for $array
            where
                Dim<[usize; N]>: Dimension,
            {
                type Element = $element;
                #[inline(always)]
                fn grid(&mut self) -> Grid<'_, $element, N> {
                    // Taking a view makes shared storage unique, which may move it.
                    let mut view = self.view_mut();
                    let shape: [usize; N] = std::array::from_fn(|axis: usize| view.shape()[axis]);
                    let strides: [isize; N] = std::array::from_fn(|axis: usize| view.strides()[axis]);
                    Grid { first: view.as_mut_ptr(), shape, strides, library: "ndarray: ", borrow: PhantomData }
                }
            }
        )*};
    }
    arrays! {
        [S: DataMut] S::Elem, ArrayBase<S, Ix1>, ArrayBase<S, Dim<[usize; N]>>;
        [T] T, ArrayRef<T, Ix1>, ArrayRef<T, Dim<[usize; N]>>;
    }
}

#[cfg(feature = "nalgebra")]
mod matrices {
    use crate::source::dense::{Dense, DenseMut};
    use crate::source::planes::{Grid, Gridded};
    use nalgebra::{Dim, IsContiguous, Matrix, RawStorage, RawStorageMut};
    use std::marker::PhantomData;

    /// One subscript counts down the columns, which is the order of contiguous storage.
    impl<T, R: Dim, C: Dim, S: RawStorage<T, R, C> + IsContiguous> Dense for Matrix<T, R, C, S> {
        type Element = T;
        #[inline(always)]
        fn elements(&self) -> Option<&[T]> {
            self.data.is_contiguous().then(|| self.as_slice())
        }
    }

    #[diagnostic::do_not_recommend]
    impl<T, R: Dim, C: Dim, S: RawStorageMut<T, R, C> + IsContiguous> DenseMut for Matrix<T, R, C, S> {
        type Element = T;
        #[inline(always)]
        fn elements_mut(&mut self) -> Option<&mut [T]> {
            self.data.is_contiguous().then(|| self.as_mut_slice())
        }
    }

    /// The constructors of a mutable view check that no two of its elements are one.
    impl<T, R: Dim, C: Dim, S: RawStorageMut<T, R, C>> Gridded<2> for Matrix<T, R, C, S> {
        type Element = T;
        #[inline(always)]
        fn grid(&mut self) -> Grid<'_, T, 2> {
            let (shape, strides) = (self.shape().into(), <[usize; 2]>::from(self.strides()).map(usize::cast_signed));
            Grid { first: self.data.ptr_mut(), shape, strides, library: "Matrix ", borrow: PhantomData }
        }
    }
}

#[cfg(feature = "image")]
mod images {
    use crate::source::planes::{Grid, Gridded};
    use image::{ImageBuffer, Luma, LumaA, Pixel, Rgb, Rgba};
    use std::marker::PhantomData;
    use std::ops::DerefMut;

    macro_rules! images {
        ($($pixel:ident $channels:literal),*) => {$(
            impl<T, C: DerefMut<Target = [T]>> Gridded<2> for ImageBuffer<$pixel<T>, C>
            where
                $pixel<T>: Pixel<Subpixel = T>,
            {
                type Element = $pixel<T>;
                #[inline(always)]
                fn grid(&mut self) -> Grid<'_, $pixel<T>, 2> {
                    let shape = [self.width() as usize, self.height() as usize];
                    let Grid { first, strides, .. } = Grid::column_major(self.as_chunks_mut::<$channels>().0, shape);
                    // A pixel is a transparent wrapper around the array of its channels.
                    Grid { first: first.cast(), shape, strides, library: "Image ", borrow: PhantomData }
                }
            }
        )*};
    }
    images!(Luma 1, LumaA 2, Rgb 3, Rgba 4);
}
