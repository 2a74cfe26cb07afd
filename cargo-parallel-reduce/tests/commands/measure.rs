use crate::sample::{PROGRAM, Sample};
use std::time::Duration;

#[test]
fn calls_lengths_shares_and_answers() {
    let sample = Sample::new(&[("src/main.rs", PROGRAM)]);
    let ran = sample.look("measure --rounds 1 --message-format json -- run");
    let (gaining, held) = (ran.about("src/main.rs", 8), ran.about("src/main.rs", 16));
    assert!(
        gaining["calls"] == 1 && gaining["length"] == 32.0 && gaining["answers"] == "agree" && gaining["gains"] == true
    );
    assert!(gaining["remarks"][0].as_str().unwrap().contains("`thread::sleep`, which is not in the workspace"));
    assert!(
        held["length"] == 3.0 && held["level"] == "sequential" && held["share"].as_f64() < gaining["share"].as_f64()
    );
    assert!(ran.messages().last().unwrap()["speed_up"]["median"].is_f64());
}

/// The first loop prints what the order of its calls has made, and the second only keeps it.
#[test]
fn a_loop_whose_answer_differs_is_found() {
    let program = "use std::sync::atomic::{AtomicU64, Ordering};
static NEXT: AtomicU64 = AtomicU64::new(0);
fn wait(i: u64) -> u64 { std::thread::sleep(std::time::Duration::from_millis(5)); i }
fn ticket(i: u64) -> u64 { wait(i) * NEXT.fetch_add(1, Ordering::Relaxed) }
fn main() {
    let (mut a, mut b, mut c) = (0, 0, 0);
    for i in 0..32 { a += ticket(i); }
    for i in 0..32 { b += ticket(i); }
    for i in 0..16 { c += wait(i); }
    println!(\"{a} {c}\");
    std::hint::black_box(b);
}";
    let ran = Sample::new(&[("src/main.rs", program)]).look("measure --rounds 1 --message-format json -- run");
    assert_eq!([7, 8, 9].map(|line| ran.about("src/main.rs", line)["answers"].clone()), ["differ", "differ", "agree"]);
    assert_eq!(ran.messages().last().unwrap()["gaining"], 1);
}

#[test]
fn tests_and_chains_and_a_program_that_exits() {
    let library = "pub fn wait(i: &u64) -> u64 { std::thread::sleep(std::time::Duration::from_millis(5)); *i }
pub fn total(x: &[u64]) -> u64 {
    x.iter().filter(|x| **x > 0).map(wait).sum()
}
#[test]
fn sum() { assert_eq!(total(&[1; 40]) + total(&[0; 20]), 40); std::process::exit(0) }";
    let ran = Sample::new(&[("src/lib.rs", library)]).look("measure --rounds 1 -- test --lib");
    let row = Vec::from_iter(ran.stdout.lines().nth(1).unwrap().split_whitespace());
    assert_eq!((&row[..3], row[row.len() - 1]), (&["src/lib.rs:3", "2", "30"][..], "agree"));
    assert!(ran.stdout.contains("the whole run, with 1 loop: ") && ran.stderr.contains("no `--release`"));
}

#[test]
fn a_workload_that_is_missing_fails_or_hangs() {
    let sample = Sample::new(&[("src/main.rs", "fn main() { panic!(\"no input\") }")]);
    sample.refuse("measure", "no workload is given");
    sample.refuse("measure -- build", "must be `run`, `test` or `bench`");
    sample.refuse("measure -- run", "no input");
    sample.refuse("measure -- run --bin other", "no bin target named `other`");
    sample.write("src/main.rs", "fn main() { loop { std::thread::park() } }");
    sample.refuse("measure --timeout 1 -- run", "has not ended after 1 s");
    sample.write("src/main.rs", "fn main() { 1 }");
    sample.refuse("measure -- run", "the crate does not compile");
    sample.write("src/main.rs", "fn main() { std::fs::write(\"made\", \"\").unwrap() }");
    assert_eq!(sample.look("measure -- run").stdout, "no loops in 1 file\n");
}

/// The build script stops in the user's own tree, and so the signal comes when the files have been written.
#[cfg(unix)]
#[test]
fn an_interrupt_puts_every_file_back() {
    let script = "fn main() { if !std::env::var(\"OUT_DIR\").unwrap().contains(\"applied\") { return } loop { std::thread::park() } }";
    let sample = Sample::new(&[("src/main.rs", PROGRAM), ("build.rs", script)]);
    let (before, mut child) =
        (sample.files(), sample.command("apply --allow-dirty --trust-calls --rounds 1 -- run").spawn().unwrap());
    while !sample.root.join("Cargo.lock").exists() {
        assert!(child.try_wait().unwrap().is_none(), "the command has ended");
        std::thread::sleep(Duration::from_millis(20));
    }
    assert!(sample.read("src/main.rs").contains("parallel_reduce"));
    std::process::Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(130));
    assert!(before == sample.files());
}
