use parallel_reduce::parallel_reduce;

struct Bodies {
    at: Vec<f64>,
    force: Vec<f64>,
}

impl Bodies {
    fn pair(&self, i: usize) -> f64 {
        self.at[i]
    }

    #[parallel_reduce]
    fn whole_self(&mut self) {
        for i in 0..self.at.len() {
            self.force[i] += self.pair(i);
        }
    }
}

#[parallel_reduce]
fn shared_generator(n: usize, rng: &mut impl rand::Rng) -> f64 {
    let mut sum = 0.0;
    for _ in 0..n {
        sum += rng.random::<f64>();
    }
    sum
}

#[parallel_reduce]
fn stateful_function(n: usize, mut next: impl FnMut() -> f64) -> f64 {
    let mut sum = 0.0;
    for _ in 0..n {
        sum += next();
    }
    sum
}

#[parallel_reduce]
fn reads_what_it_appends(values: &[u32], kept: &mut Vec<u32>) {
    for &v in values {
        if !kept.contains(&v) {
            kept.push(v);
        }
    }
}

#[parallel_reduce(custom(most, identity = 0, merge = u32::max))]
fn reads_a_partial_result(values: &[u32], out: &mut [u32]) {
    let mut most = 0;
    for i in 0..values.len() {
        most = most.max(values[i]);
        out[i] = most;
    }
}

#[parallel_reduce]
fn reads_another_element(depth: &mut [u32], edges: &[(usize, usize)]) {
    let (mut from, mut to);
    for edge in edges {
        (from, to) = *edge;
        depth[to] = depth[from] + 1;
    }
}

#[parallel_reduce]
fn uncounted(values: &[usize]) -> usize {
    let (mut i, mut hops) = (0, 0);
    while i < values.len() {
        hops += 1;
        i += values[i];
    }
    hops
}

#[parallel_reduce]
fn stops_at_an_error(words: &[&str]) -> Option<u32> {
    words.iter().map(|word| word.parse::<u32>().ok()).sum()
}

fn main() {}
