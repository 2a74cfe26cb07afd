use parallel_reduce::parallel_reduce;

#[parallel_reduce]
fn hidden(values: &[i64], labels: &mut Vec<String>) -> i64 {
    let mut sum = 0;
    for &v in values {
        sum += v;
        labels.push(format!("{sum}"));
    }
    for &v in values {
        sum += v;
        halve(&mut sum);
    }
    for &v in values {
        let mut add = |x| sum += x;
        add(v);
    }
    sum
}

fn halve(value: &mut i64) {
    *value /= 2;
}

fn main() {}
