//! Bad input names both values, and changes nothing.

use parallel_reduce::*;

#[test]
fn arguments_that_do_not_fit_are_refused() {
    let (rows, add) = (Segments::from_lengths(&[1, 2]).unwrap(), |a: i32, b: i32| a + b);
    let (mut out, mut groups) = ([9; 3], vec![(9, 9)]);
    let cases = [
        (map_into(&[1], &mut out, |&x| x), "`out` has length 3, but must have length 1"),
        (zip_with_into(&[1; 3], &[1], &mut out, |a, b| a + b), "`right` has length 1, but must have length 3"),
        (dot(&[1; 3], &[1]).map(drop), "`right` has length 1, but must have length 3"),
        (exact_dot(&[1.0], &[]).map(drop), "`right` has length 0, but must have length 1"),
        (scan_into(&[1; 4], &mut out, add), "`out` has length 3, but must have length 4"),
        (permute_into(&[1; 3], &[0, 3, 7], &mut out, add), "`indices[1]` is 3, but must be below 3"),
        (permute_into(&[1; 3], &[0], &mut out, add), "`indices` has length 1, but must have length 3"),
        (backpermute_into(&[1], &[0, 0, 1], &mut out), "`indices[2]` is 1, but must be below 1"),
        (reduce_by_key_into(&[1], &[1, 2], &mut groups, add), "`items` has length 2, but must have length 1"),
        (reduce_axis_into(&[1; 5], &[2, 3], 0, &mut out, add), "`items` has length 5, but must have length 6"),
        (reduce_axis_into(&[1; 6], &[2, 3], 1, &mut out, add), "`out` has length 3, but must have length 2"),
        (reduce_axis_into(&[1; 6], &[2, 3], 2, &mut out, add), "there is no axis 2 in an array with 2 axes"),
        (reduce_axis_into(&[], &[0, 3], 0, &mut out, add), "axis 0 has length 0, so there is nothing to reduce"),
        (rows.scan_into(&[1; 4], &mut out, add), "`items` has length 4, but must have length 3"),
        (rows.reduce_into(&[1; 3], 0, &mut out, add), "`out` has length 3, but must have length 2"),
        (Segments::from_offsets(&[0, 5, 4]).map(drop), "`offsets[2]` is 4, which is below the offset 5 before it"),
        (Segments::from_offsets(&[2, 5]).map(drop), "the first offset is 2, but must be 0"),
    ];
    for (result, message) in cases {
        assert_eq!(result.unwrap_err().to_string(), message);
    }
    assert_eq!((out, groups), ([9; 3], vec![(9, 9)]));
    assert_eq!(Segments::from_lengths(&[2, usize::MAX]), Err(Error::TooLong { items: 2, len: usize::MAX }));
    assert_eq!(reduce_axis(&[], &[2, usize::MAX], 0, add), Err(Error::TooLong { items: 2, len: usize::MAX }));
    assert_eq!(reduce_axis(&[], &[3, 0], 0, add), Ok(vec![]));
}
