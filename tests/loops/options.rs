use crate::harness::{Data, hash, pool};
use parallel_reduce::parallel_reduce;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

/// Welford's running mean and variance.
#[derive(Clone, Debug, Default)]
struct Moments {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn add(&mut self, x: f64) {
        self.count += 1.0;
        let delta = x - self.mean;
        self.mean += delta / self.count;
        self.squares += delta * (x - self.mean);
    }

    fn merge(a: Self, b: Self) -> Self {
        let (count, delta) = (a.count + b.count, b.mean - a.mean);
        let share = b.count / count.max(1.0);
        Self { count, mean: a.mean + delta * share, squares: a.squares + b.squares + delta * delta * a.count * share }
    }
}

cases! {
    exact fn ordered_scalars_have_the_plain_bits [strategy = ordered] (d) -> (f32, f64, f64, f64, Vec<f32>, [f64; 50]) {
        let (mut sum, mut level, mut product, mut rows, mut out, mut bins) = (0.0, 0.0f64, 1.0, 0.0, vec![0.0; d.n], [0.0; 50]);
        for i in 0..d.n {
            sum += d.singles[i];
            sum -= d.singles[i].sin();
            level = level.mul_add(0.99, f64::from(sum));
            product *= 1.0 + d.x[i] * 1e-3;
            out[i] = sum;
            bins[d.keys[i]] += level;
        }
        for row in d.x.chunks(100) {
            let mut own = 0.0;
            for x in row {
                own += x;
                rows += x * x;
            }
            rows += own;
            if rows > 5000.0 {
                break;
            }
        }
        (sum, level, product, rows, out, bins)
    }

    close fn a_custom_merge [custom(moments, identity = Moments::default(), merge = Moments::merge)] (d) -> (Moments, f64) {
        let (mut moments, mut sum) = (Moments { count: 2.0, mean: 5.0, squares: 1.0 }, 0.0);
        for &x in &d.x {
            moments.add(x);
            sum += x;
        }
        for i in 0..d.n {
            moments.add(hash(i) as f64 * 1e-19);
        }
        for y in std::collections::VecDeque::from(d.y.clone()) {
            moments.add(y);
        }
        (moments, sum)
    }

    exact fn scratch_ends_as_the_last_iteration_left_it [scratch(buffer)] (d) -> (Vec<i64>, i64, usize) {
        let (mut buffer, mut best, mut at) = (vec![1], i64::MIN, 0);
        for (i, chunk) in d.ints.chunks(5).enumerate() {
            if i > d.n / 10 {
                continue;
            }
            buffer.clear();
            buffer.extend_from_slice(chunk);
            buffer.sort_unstable();
            let median = buffer[buffer.len() / 2];
            if median > best {
                (best, at) = (median, i);
            }
        }
        (buffer, best, at)
    }
}

#[test]
fn per_block_gives_each_block_its_own_stream() {
    #[parallel_reduce(block = 1000)]
    fn hits(n: usize) -> u32 {
        let (mut rng, mut hits) = (StdRng::seed_from_u64(99), 0);
        #[reduce(per_block(rng = |block| StdRng::seed_from_u64(block as u64)))]
        for _ in 0..n {
            let (x, y): (f64, f64) = (rng.random(), rng.random());
            hits += u32::from(x * x + y * y < 1.0);
        }
        hits
    }
    let by_hand = |n: usize| {
        let block = |block: usize| {
            let mut rng = StdRng::seed_from_u64(block as u64);
            let mut hit = || rng.random::<f64>().powi(2) + rng.random::<f64>().powi(2) < 1.0;
            (block * 1000..n.min(block * 1000 + 1000)).filter(|_| hit()).count() as u32
        };
        (0..n.div_ceil(1000)).map(block).sum::<u32>()
    };
    for (threads, n) in [(1, 5), (2, 1000), (1, 50_001), (3, 50_001), (3, 50_001)] {
        assert_eq!(pool(threads).install(|| hits(n)), by_hand(n));
    }
}

#[test]
fn without_threads_the_bits_are_the_same_and_nothing_is_sent() {
    #[parallel_reduce]
    fn shared(values: &[f32], scale: f32) -> f32 {
        values.iter().map(|v| v * scale).sum()
    }
    #[parallel_reduce(threads = false)]
    fn alone(values: &[f32], scale: std::rc::Rc<f32>) -> f32 {
        values.iter().map(|v| v * *scale).sum()
    }
    let values = Data::new(100_000).singles;
    assert_eq!(alone(&values, 3.0.into()).to_bits(), pool(2).install(|| shared(&values, 3.0)).to_bits());
}

spreads! {
    fn an_ordered_sum_spreads(w) = 1770.0, {
        let mut sum = 0.0;
        #[reduce(strategy = ordered)]
        for i in 0..60 {
            sum += w.see(i);
        }
        sum
    }

    fn a_custom_merge_spreads(w) = 60.0, {
        let mut moments = Moments::default();
        #[reduce(custom(moments, identity = Moments::default(), merge = Moments::merge))]
        for i in 0..60 {
            moments.add(w.see(i));
        }
        moments.count
    }
}

#[derive(Clone, Debug)]
struct Word(String);

impl std::ops::Add for Word {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self(self.0 + &other.0)
    }
}

cases! {
    exact fn an_update_may_move_a_custom_value [custom(word, identity = Word(String::new()), merge = |a, b| a + b)] (d) -> Word {
        let mut word = Word("<".into());
        for key in &d.keys {
            word = word + Word(key.to_string());
        }
        word
    }

    exact fn an_update_may_clone_its_accumulator(d) -> Option<String> {
        let mut last = None;
        for key in &d.keys {
            last = last.clone().max(Some(key.to_string()));
        }
        last
    }
}
