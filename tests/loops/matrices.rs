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
