//! A constant is no variable, so hygiene does not keep it apart from a binding of the expansion.

#![deny(warnings)]
#![allow(non_upper_case_globals, dead_code, clippy::needless_range_loop)]

use parallel_reduce::parallel_reduce;
use std::collections::HashMap;

macro_rules! constants {
    ($($name:ident)*) => {$(const $name: usize = 2;)*};
}
constants! {
    k d at state value values items item tape steps step sinks cursors outcome progress winner
    left right key held kind parts element like later earlier range index base operand findings patience
    first audit shape number drawn link verdict variables local column length private used
    held0 kind0 first0 column0 local0 private0 saved0 winner0 payload1 variables0 verdict0
}

#[parallel_reduce(check, block = 64)]
fn classes(xs: &[usize], bins: &mut [(usize, usize)], out: &mut [usize]) -> (usize, usize, usize, Vec<usize>, usize) {
    let (mut sum, mut most, mut place, mut odd, mut map) = (0, 0, 0, Vec::new(), HashMap::new());
    for i in 0..xs.len() {
        if xs[xs[i]] > xs.len() / k {
            break;
        }
        sum += state;
        out[i] = sum;
        if xs[i] % at == 1 {
            odd.push(i);
        }
        *map.entry(i % d).or_insert(0) += 1;
        if i > bins[i % 2].0 {
            bins[i % 2] = (i, i);
        }
    }
    for (i, &x) in xs.iter().enumerate() {
        if x > most {
            (most, place) = (x, i);
        }
    }
    (sum, most, place, odd, map[&0])
}

#[test]
fn constants_may_have_any_name() {
    let (xs, mut bins) = (Vec::from_iter(0..2000), [(0, 0); 2]);
    let expected = (2002, 1999, 1999, Vec::from_iter((1..1000).step_by(2)), 501);
    assert!((classes(&xs, &mut bins, &mut [0; 2000]), bins) == (expected, [(1000, 1000), (999, 999)]));
}
