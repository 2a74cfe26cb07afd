use parallel_reduce::parallel_reduce;

#[parallel_reduce]
fn hidden(values: &[i64], labels: &mut Vec<String>) -> i64 {
    let (mut sum, mut other) = (0, 0);
    for &v in values {
        sum += v;
        labels.push(format!("{sum}"));
    }
    for &v in values {
        sum += v;
        std::mem::swap(&mut sum, &mut other);
    }
    for &v in values {
        let mut add = |x| sum += x;
        add(v);
    }
    sum
}

fn main() {}
