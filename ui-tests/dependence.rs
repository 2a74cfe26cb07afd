use parallel_reduce::parallel_reduce;

#[parallel_reduce]
fn reads_its_target(depth: &mut [f64], parent: &[usize]) {
    for i in 0..parent.len() {
        depth[parent[i]] += depth[i];
    }
}

#[parallel_reduce]
fn kahan(values: &[f64]) -> f64 {
    let (mut sum, mut lost) = (0.0, 0.0);
    for &v in values {
        let y = v - lost;
        let t = sum + y;
        lost = (t - sum) - y;
        sum = t;
    }
    sum
}

struct System {
    force: Vec<f64>,
}

impl System {
    fn pair(&self, i: usize) -> f64 {
        self.force[i / 2]
    }

    #[parallel_reduce]
    fn update(&mut self) {
        for i in 0..self.force.len() {
            self.force[i] += self.pair(i);
        }
    }
}

#[parallel_reduce]
fn only_the_axes_are_independent(steps: &[[f64; 3]]) -> [f64; 3] {
    let (mut at, mut scale) = ([0.0; 3], 1.0f64);
    for step in steps {
        scale = (scale + step[0]).sqrt();
        for axis in 0..3 {
            at[axis] += scale * step[axis];
        }
    }
    at
}

fn main() {}

#[parallel_reduce]
fn whole_array(steps: &[[f64; 2]], path: &mut Vec<[f64; 2]>) {
    let mut at = [0.0; 2];
    for step in steps {
        at[0] += step[0];
        at[1] += step[1];
        path.push(at);
    }
}

#[parallel_reduce]
fn scan_adapter(x: &[u32]) -> Vec<u32> {
    x.iter().scan(0, |sum, v| Some(*sum + v)).collect()
}

#[parallel_reduce]
fn branchless_compaction(values: &mut [i32]) -> usize {
    let mut kept = 0;
    for i in 0..values.len() {
        let value = values[i];
        values[kept] = value;
        kept += usize::from(value > 0);
    }
    kept
}
