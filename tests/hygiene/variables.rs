//! As many carried variables as the manual allows.

macro_rules! with {
    ($($name:ident)*) => {
        #[test]
        fn sums() {
            #[parallel_reduce::parallel_reduce(block = 64)]
            fn run(n: u64) -> [u64; 128] {
                $(let mut $name = 0;)*
                for i in 0..n {
                    $($name += i;)*
                }
                [$($name),*]
            }
            assert_eq!(run(1000), [499_500; 128]);
        }

        #[test]
        fn scans_of_calls() {
            #[parallel_reduce::parallel_reduce(block = 64)]
            fn run(out: &mut [u64], term: fn() -> u64) {
                $(let mut $name = 0;)*
                for total in out {
                    $($name += term();)*
                    *total = [$($name),*].iter().fold(0, |all, one| all | one);
                }
            }
            let mut out = [0; 1000];
            run(&mut out, || 1);
            assert_eq!(out, std::array::from_fn(|i| i as u64 + 1));
        }
    };
}

with! {
    a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 a10 a11 a12 a13 a14 a15
    b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 b10 b11 b12 b13 b14 b15
    c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 c10 c11 c12 c13 c14 c15
    d0 d1 d2 d3 d4 d5 d6 d7 d8 d9 d10 d11 d12 d13 d14 d15
    e0 e1 e2 e3 e4 e5 e6 e7 e8 e9 e10 e11 e12 e13 e14 e15
    f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15
    g0 g1 g2 g3 g4 g5 g6 g7 g8 g9 g10 g11 g12 g13 g14 g15
    h0 h1 h2 h3 h4 h5 h6 h7 h8 h9 h10 h11 h12 h13 h14 h15
}
