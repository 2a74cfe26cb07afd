//! Reductions and scans of each segment.

use super::Segments;
use crate::error::{Error, check_len};
use crate::reduce;
use crate::scan::{exclusive, running};
use reduce_runtime::primitives::Out;
use std::ops::Range;

impl Segments<'_> {
    #[inline(always)]
    fn fill_totals<T: Clone + Send + Sync>(
        &self,
        items: &[T],
        empty: &T,
        out: &mut Out<'_, T>,
        op: impl Fn(T, T) -> T + Sync,
    ) {
        self.by_segment(false, out, |run: Range<usize>, out: &mut Out<'_, T>| {
            out.extend(self.ranges(run), |range: Range<usize>| {
                reduce(&items[range], &op).unwrap_or_else(|| empty.clone())
            });
        });
    }

    /// The scan is exclusive if it has an `initial` value.
    #[inline(always)]
    fn fill_scans<T: Clone + Send + Sync>(
        &self,
        items: &[T],
        initial: Option<&T>,
        out: &mut Out<'_, T>,
        op: impl Fn(T, T) -> T + Sync,
    ) {
        self.by_segment(true, out, |run: Range<usize>, out: &mut Out<'_, T>| {
            for segment in self.ranges(run).map(|range: Range<usize>| &items[range]) {
                match initial {
                    Some(initial) => exclusive(segment, initial.clone(), out, &op),
                    None => running(None, segment, segment.len(), out, &op),
                }
            }
        });
    }

    /// What [`reduce`] gives for each segment, or `empty` for one that has no items.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// assert_eq!(rows.reduce(&[1, 2, 4], -1, |a, b| a + b)?, [3, -1, 4]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn reduce<T: Clone + Send + Sync>(
        &self,
        items: &[T],
        empty: T,
        op: impl Fn(T, T) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        self.check("items", items)?;
        Ok(Out::collect(self.len(), |out: &mut Out<'_, T>| self.fill_totals(items, &empty, out, op)))
    }

    /// As [`reduce`](Self::reduce), into `out`, which has a place for each segment.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// let mut peaks = [9; 3];
    /// rows.reduce_into(&[1, 2, 4], 0, &mut peaks, i32::max)?;
    /// assert_eq!(peaks, [2, 0, 4]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn reduce_into<T: Clone + Send + Sync>(
        &self,
        items: &[T],
        empty: T,
        out: &mut [T],
        op: impl Fn(T, T) -> T + Sync,
    ) -> Result<(), Error> {
        self.check("items", items)?;
        check_len("out", out.len(), self.len())?;
        Out::overwrite(out, |out: &mut Out<'_, T>| self.fill_totals(items, &empty, out, op));
        Ok(())
    }

    /// What [`scan`](crate::scan()) gives for each segment, one after another.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// assert_eq!(rows.scan(&[1, 2, 4], |a, b| a + b)?, [1, 3, 4]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn scan<T: Clone + Send + Sync>(&self, items: &[T], op: impl Fn(T, T) -> T + Sync) -> Result<Vec<T>, Error> {
        self.check("items", items)?;
        Ok(Out::collect(items.len(), |out: &mut Out<'_, T>| self.fill_scans(items, None, out, op)))
    }

    /// As [`scan`](Self::scan), into `out`.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// let mut out = [0; 3];
    /// rows.scan_into(&[1, 2, 4], &mut out, |a, b| a + b)?;
    /// assert_eq!(out, [1, 3, 4]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn scan_into<T: Clone + Send + Sync>(
        &self,
        items: &[T],
        out: &mut [T],
        op: impl Fn(T, T) -> T + Sync,
    ) -> Result<(), Error> {
        self.check("items", items)?;
        self.check("out", out)?;
        Out::overwrite(out, |out: &mut Out<'_, T>| self.fill_scans(items, None, out, op));
        Ok(())
    }

    /// What [`exclusive_scan`](crate::exclusive_scan) gives for each segment, one after another.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// assert_eq!(rows.exclusive_scan(&[1, 2, 4], 10, |a, b| a + b)?, [10, 11, 10]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn exclusive_scan<T: Clone + Send + Sync>(
        &self,
        items: &[T],
        initial: T,
        op: impl Fn(T, T) -> T + Sync,
    ) -> Result<Vec<T>, Error> {
        self.check("items", items)?;
        Ok(Out::collect(items.len(), |out: &mut Out<'_, T>| self.fill_scans(items, Some(&initial), out, op)))
    }

    /// As [`exclusive_scan`](Self::exclusive_scan), into `out`.
    ///
    /// ```
    /// let rows = parallel_reduce::Segments::from_lengths(&[2, 0, 1])?;
    /// let mut out = [9; 3];
    /// rows.exclusive_scan_into(&[1, 2, 4], 0, &mut out, |a, b| a + b)?;
    /// assert_eq!(out, [0, 1, 0]);
    /// # Ok::<(), parallel_reduce::Error>(())
    /// ```
    ///
    /// # Errors
    /// If a slice has the wrong length.
    #[inline]
    pub fn exclusive_scan_into<T: Clone + Send + Sync>(
        &self,
        items: &[T],
        initial: T,
        out: &mut [T],
        op: impl Fn(T, T) -> T + Sync,
    ) -> Result<(), Error> {
        self.check("items", items)?;
        self.check("out", out)?;
        Out::overwrite(out, |out: &mut Out<'_, T>| self.fill_scans(items, Some(&initial), out, op));
        Ok(())
    }
}
