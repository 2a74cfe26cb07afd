//! Small arrays whose elements have literal subscripts, and are scalars.

use parallel_reduce::parallel_reduce;

cases! {
    close fn second_moments_of_some_points(d) -> [[f64; 3]; 3] {
        let mut moments = [[0.0; 3]; 3];
        for point in d.bytes.chunks_exact(3) {
            if point[0] > 40 {
                for i in 0..3 {
                    for j in i..3 {
                        moments[i][j] += f64::from(point[i]) * 0.1 * f64::from(point[j]);
                    }
                }
            }
        }
        moments
    }

    exact fn counts_in_the_arms_of_a_match(d) -> [usize; 3] {
        let mut counts = [0; 3];
        for &byte in &d.bytes {
            match byte % 5 {
                0 => counts[0] += 1,
                1 | 2 => counts[1] += 2,
                3 => counts[2] += 1,
                _ => {}
            }
        }
        counts
    }

    exact fn a_test_keeps_a_counter_in_range(d) -> [u64; 2] {
        let mut sums = [0; 2];
        for &byte in &d.bytes {
            for i in 0..3 {
                if i > 0 {
                    sums[i - 1] += u64::from(byte);
                }
                if i < 2 {
                    sums[i] += 1;
                }
            }
        }
        sums
    }

    exact fn an_element_that_is_missing_and_never_reached(d) -> Vec<Vec<u64>> {
        let (mut sums, limit) = (vec![vec![0; 2]; 2], std::hint::black_box(255));
        sums[1].clear();
        for &byte in &d.bytes {
            if byte > limit {
                sums[1][1] += 1;
            } else if byte > 9 {
                sums[0][1] += u64::from(byte);
            }
        }
        sums
    }
}

#[test]
#[should_panic = "the len is 2 but the index is 2"]
fn an_element_that_is_missing_and_reached_panics() {
    #[parallel_reduce]
    fn count(counts: &mut [u32], items: &[u32]) {
        for &item in items {
            if item == 70_000 {
                counts[2] += 1;
            } else if item > 5 {
                counts[0] += 1;
            }
        }
    }
    count(&mut [0; 2], &Vec::from_iter(0..100_000));
}

#[test]
fn more_counts_than_a_loop_may_have_scalars_are_a_scatter() {
    macro_rules! counter {
        ($($row:literal)*) => {
            #[parallel_reduce]
            fn count(counts: &mut [u32], items: &[usize]) {
                for &item in items {
                    $(if item == $row {
                        counts[$row] += 1;
                    })*
                }
            }
        };
    }
    counter!(
        10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31 32 33 34 35 36 37 38 39 40 41 42 43 44 45 46
        47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63 64 65 66 67 68 69 70 71 72 73 74 75 76 77 78 79 80 81 82 83
        84 85 86 87 88 89 90 91 92 93 94 95 96 97 98 99 100 101 102 103 104 105 106 107 108 109 110 111 112 113 114
        115 116 117 118 119 120 121 122 123 124 125 126 127 128 129 130 131 132 133 134 135 136 137 138 139
    );
    let mut counts = [0; 140];
    count(&mut counts, &Vec::from_iter((0..140_000).map(|item| item % 140)));
    assert_eq!(counts, std::array::from_fn(|at| if at < 10 { 0 } else { 1000 }));
}
