//! Functions of each item and the number of its segment.

use super::Segments;
use crate::error::Error;
use reduce_runtime::primitives::Out;
use std::ops::Range;

impl Segments<'_> {
    #[inline(always)]
    fn fill_mapped<'a, T: Sync, U: Send>(
        &self,
        items: &'a [T],
        out: &mut Out<'_, U>,
        f: impl Fn(usize, &'a T) -> U + Sync,
    ) {
        self.by_item(out, |segment: usize, range: Range<usize>, out: &mut Out<'_, U>| {
            out.extend(items[range].iter(), |x: &'a T| f(segment, x));
        });
    }

    #[inline(always)]
    fn fill_zipped<'a, A: Sync, B: Sync, U: Send>(
        &self,
        left: &'a [A],
        right: &'a [B],
        out: &mut Out<'_, U>,
        f: impl Fn(usize, &'a A, &'a B) -> U + Sync,
    ) {
        self.by_item(out, |segment: usize, range: Range<usize>, out: &mut Out<'_, U>| {
            out.extend(left[range.clone()].iter().zip(&right[range]), |(a, b): (&'a A, &'a B)| f(segment, a, b));
        });
    }

    /// Applies `f` to the number of each item's segment, and the item.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// assert_eq!(rows.map(&[1, 2, 3], |row, x| 10 * row + x)?, [1, 2, 23]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn map<'a, T: Sync, U: Send>(
        &self,
        items: &'a [T],
        f: impl Fn(usize, &'a T) -> U + Sync,
    ) -> Result<Vec<U>, Error> {
        self.check("items", items)?;
        Ok(Out::collect(items.len(), |out: &mut Out<'_, U>| self.fill_mapped(items, out, f)))
    }

    /// As [`map`](Self::map), into `out`.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// let mut out = [9; 3];
    /// rows.map_into(&[(); 3], &mut out, |row, ()| row)?;
    /// assert_eq!(out, [0, 0, 2]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn map_into<'a, T: Sync, U: Send>(
        &self,
        items: &'a [T],
        out: &mut [U],
        f: impl Fn(usize, &'a T) -> U + Sync,
    ) -> Result<(), Error> {
        self.check("items", items)?;
        self.check("out", out)?;
        Out::overwrite(out, |out: &mut Out<'_, U>| self.fill_mapped(items, out, f));
        Ok(())
    }

    /// As [`map`](Self::map), for each pair of items at the same index.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// assert_eq!(rows.zip_with(&[1, 2, 3], &[4, 5, 6], |row, a, b| row + a * b)?, [4, 10, 20]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn zip_with<'a, A: Sync, B: Sync, U: Send>(
        &self,
        left: &'a [A],
        right: &'a [B],
        f: impl Fn(usize, &'a A, &'a B) -> U + Sync,
    ) -> Result<Vec<U>, Error> {
        self.check("left", left)?;
        self.check("right", right)?;
        Ok(Out::collect(left.len(), |out: &mut Out<'_, U>| self.fill_zipped(left, right, out, f)))
    }

    /// As [`zip_with`](Self::zip_with), into `out`.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// let mut out = [0; 3];
    /// rows.zip_with_into(&[1, 2, 3], &[4, 5, 6], &mut out, |row, a, b| row + a * b)?;
    /// assert_eq!(out, [4, 10, 20]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn zip_with_into<'a, A: Sync, B: Sync, U: Send>(
        &self,
        left: &'a [A],
        right: &'a [B],
        out: &mut [U],
        f: impl Fn(usize, &'a A, &'a B) -> U + Sync,
    ) -> Result<(), Error> {
        self.check("left", left)?;
        self.check("right", right)?;
        self.check("out", out)?;
        Out::overwrite(out, |out: &mut Out<'_, U>| self.fill_zipped(left, right, out, f));
        Ok(())
    }
}
