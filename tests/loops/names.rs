//! Names resolve as rustc resolves them.
#![forbid(unsafe_code)]

use parallel_reduce::parallel_reduce;

cases! {
    exact fn a_shadowed_accumulator(d) -> i64 {
        let mut r#sum = 0;
        for &v in &d.ints {
            let doubled = {
                let mut sum = v;
                sum *= 2;
                sum
            };
            sum += doubled;
        }
        sum
    }

    exact fn names_that_the_expansion_uses(d) -> (i64, Vec<i64>) {
        const SITE: i64 = 3;
        let (items, shape, mut steps, mut column0) = (&d.ints, 2, 0, vec![0; d.n]);
        for value in 0..items.len() {
            let (tape, cursors) = (items[value], shape * SITE);
            steps += tape * cursors;
            column0[value] = steps;
        }
        (steps, column0)
    }
}

#[test]
fn macro_arguments_keep_their_grouping_and_hygiene() {
    macro_rules! define {
        ($theirs:ident, $weight:expr) => {
            #[parallel_reduce]
            fn both(n: i64) -> (i64, i64) {
                let (mut sum, mut $theirs) = (0, 0);
                for i in 0..n {
                    sum += $weight * i;
                    $theirs += 1;
                }
                (sum, $theirs)
            }
        };
    }
    define!(sum, 1 + 2);
    assert_eq!(both(1000), (3 * 499_500, 1000));
}

#[test]
fn marks_methods_and_a_renamed_dependency() {
    mod renamed {
        pub use ::parallel_reduce as library;
    }
    struct Ledger {
        rate: i64,
        total: i64,
    }
    impl Ledger {
        #[renamed::library::parallel_reduce(crate = renamed::library)]
        fn post(&mut self, n: i64) {
            #[reduce(skip)]
            for _ in 0..3 {
                self.rate = self.rate * self.rate + 1;
            }
            #[reduce(block = 8)]
            for amount in 0..n {
                self.total += self.rate * amount;
            }
        }
    }
    let mut ledger = Ledger { rate: 1, total: 5 };
    ledger.post(1000);
    assert_eq!(ledger.total, 5 + 26 * 499_500);
}
