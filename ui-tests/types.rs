use parallel_reduce::parallel_reduce;

#[derive(Clone, Copy)]
struct Blend(i64);

impl std::ops::AddAssign for Blend {
    fn add_assign(&mut self, other: Blend) {
        self.0 = (self.0 + other.0) / 2;
    }
}

#[parallel_reduce]
fn own_operator(values: &[i64]) -> Blend {
    let mut blend = Blend(0);
    for &v in values {
        blend += Blend(v);
    }
    blend
}

#[parallel_reduce]
fn generic<T: Copy + Sync + std::ops::AddAssign>(values: &[T], mut sum: T) -> T {
    for &v in values {
        sum += v;
    }
    sum
}

#[parallel_reduce]
fn integer_division(values: &[i64], mut quotient: i64) -> i64 {
    for &v in values {
        quotient /= v;
    }
    quotient
}

fn max(a: i64, b: i64) -> i64 {
    a - b
}

#[parallel_reduce]
fn own_max(values: &[i64], mut most: i64) -> i64 {
    for &v in values {
        most = max(most, v);
    }
    most
}

#[parallel_reduce]
fn own_index(target: &mut std::collections::VecDeque<f64>, keys: &[usize]) {
    for &k in keys {
        target[k] += 1.0;
    }
}

#[parallel_reduce(strategy = atomic)]
fn no_atomics(target: &mut [u128], keys: &[usize]) {
    for &k in keys {
        target[k] += 1;
    }
}

#[parallel_reduce]
fn not_sync(values: &[f64], scale: std::rc::Rc<f64>) -> f64 {
    let mut sum = 0.0;
    for v in values {
        sum += v * *scale;
    }
    sum
}

fn main() {}

mod namesakes {
    mod mem {
        pub fn take(count: &mut i64) -> i64 {
            *count += 1;
            *count
        }
    }

    mod iter {
        pub fn zip<'a>(left: &'a [i64], right: &'a [i64]) -> impl Iterator<Item = (&'a i64, &'a i64)> {
            left.iter().zip(right.iter().rev())
        }
    }

    #[parallel_reduce::parallel_reduce]
    fn of_standard_functions(values: &[i64]) -> i64 {
        let (mut count, mut sum) = (0, 0);
        for v in values {
            sum += mem::take(&mut count) + v;
        }
        for (a, b) in iter::zip(values, values) {
            sum += a * b;
        }
        sum
    }
}
