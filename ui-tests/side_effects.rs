use parallel_reduce::parallel_reduce;

static mut CALLS: u64 = 0;

macro_rules! double {
    ($x:ident) => {
        $x *= 2.0
    };
}

#[parallel_reduce]
fn effects(values: &[f64], log: &std::sync::Mutex<Vec<f64>>) -> f64 {
    let mut sum = 0.0;
    for &x in values {
        println!("{x}");
        sum += x;
    }
    for &x in values {
        log.lock().unwrap().push(x);
        sum += x;
    }
    for &x in values {
        unsafe { CALLS += 1 };
        sum += x;
    }
    for &x in values {
        sum += x;
        double!(sum);
    }
    for &x in values {
        #[cfg(test)]
        let x = 2.0 * x;
        sum += x;
    }
    sum
}

fn main() {}
