use crate::sample::{MANIFEST, PROGRAM, Sample};

const APPLY: &str = "apply --allow-dirty --trust-calls --rounds 1 -- run";

#[test]
fn a_clean_tree_gets_the_attribute_once() {
    let sample = Sample::new(&[("src/main.rs", PROGRAM)]);
    sample.git("init");
    sample.refuse("apply -- run", "uncommitted changes");
    sample.git("add .");
    sample.git("commit -m first");

    let ran = sample.look("apply --rounds 1 -- run");
    assert!(
        ran.stdout.contains("not cleared: it calls `slow` (src/main.rs:1), which calls")
            && ran.stdout.contains("--trust-calls")
    );
    let diff = sample.look("apply --dry-run --trust-calls --rounds 1 -- run").stdout;
    assert!(
        diff.contains("\n+#[parallel_reduce::parallel_reduce]\n fn total(n: u64)") && diff.contains("+++ b/Cargo.toml")
    );

    assert_eq!(sample.run("apply --trust-calls --rounds 1 -- run").code, Some(0));
    assert_eq!(
        sample.read("src/main.rs"),
        PROGRAM.replace("fn total", "#[parallel_reduce::parallel_reduce]\nfn total")
    );
    assert!(
        sample.read("Cargo.toml").starts_with(&format!("{MANIFEST}\n[dependencies]\nparallel-reduce = {{ path = "))
    );
    assert!(sample.look(APPLY).stdout.contains("it has the attribute already"));
}

#[test]
fn only_lines_are_added_and_only_for_the_loop_that_gains() {
    let program = "\u{feff}//! Old.\r\nstruct Work;\r\n\r\n/// Döc.\r\nimpl Work {\r\n\tfn run(n: u64) -> u64 {\r\n\t\tlet mut sum = 0;\r\n\
        \t\tfor i in 0..n { sum += i }\r\n\t\t// Slow.\r\n\t\t'all: for i in 0..n {\r\n\t\t\tsum += slow(i);\r\n\t\t}\r\n\t\tsum\r\n\t}\r\n}\r\n\
        fn slow(i: u64) -> u64 { std::thread::sleep(std::time::Duration::from_millis(10)); i }\r\n\
        fn main() { println!(\"{}\", Work::run(32)) }";
    let manifest = "[package]\r\nname = \"sample\"\r\nedition = \"2015\"\r\n[dependencies] # None.\r\n\r\n[workspace]";
    let sample = Sample::new(&[("src/main.rs", program), ("Cargo.toml", manifest)]);
    assert_eq!(sample.run(APPLY).code, Some(0));
    let expected = program
        .replace("struct Work", "extern crate parallel_reduce;\r\nstruct Work")
        .replace("impl Work", "#[parallel_reduce::parallel_reduce(only_marked)]\r\nimpl Work")
        .replace("'all: for", "#[reduce]\r\n\t\t'all: for");
    assert_eq!(sample.read("src/main.rs"), expected);
    let second = |mark| {
        expected.replace("\t\tfor i in 0..n { sum += i }", &format!("{mark}\t\tfor i in 0..n {{ sum += slow(i) }}"))
    };
    sample.write("src/main.rs", &second(""));
    assert_eq!(sample.run(APPLY).code, Some(0));
    assert_eq!(sample.read("src/main.rs"), second("\t\t#[reduce]\r\n"));
    let changed = sample.read("Cargo.toml");
    let (added, kept): (Vec<_>, Vec<_>) =
        changed.split_inclusive('\n').partition(|line| line.starts_with("parallel-reduce"));
    assert!(kept.concat() == manifest && added.len() == 1 && added[0].ends_with(" }\r\n"));
}

#[test]
fn calls_are_cleared_by_reading_the_functions() {
    let program = "static CALLS: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
fn spin(mut x: u64) -> u64 { while x % 9973 != 1 { x = x.wrapping_mul(x | 1) % 1_000_003 + 1; if x % 5000 == 0 { break } } x }
fn calm(x: u64) -> u64 { (0..9).fold(x, |x, _| spin(x % 7 * 9973 + 1)) }
fn count() { CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed); }
fn noisy(x: u64) -> u64 { count(); calm(x) }
fn main() {
    let (mut sum, f): (u64, fn(u64) -> u64) = (0, calm);
    for i in 0..20_000 { sum += calm(i); }
    for i in 0..20_000 { sum += noisy(i); }
    for i in 0..20_000 { sum += f(i); }
    for i in 0..20_000 { sum += HOOK(i); }
    for i in 0..20_000 { sum += other::calm2(i); }
    println!(\"{}\", sum + guarded());
}
const HOOK: fn(u64) -> u64 = noisy;
mod other { pub(crate) use super::noisy as calm2; }
struct Guard(u64);
impl Drop for Guard { fn drop(&mut self) { use std::fmt::Write; _ = write!(String::new(), \"x\"); CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed); } }
fn guarded() -> u64 { (0..20_000).map(|i| calm(Guard(i).0)).sum() }";
    let ran = Sample::new(&[("src/main.rs", program)]).look("apply --dry-run --rounds 1 --message-format json -- run");
    let remarks = [8, 9, 10].map(|line| ran.about("src/main.rs", line)["remarks"].to_string());
    assert!(remarks[0] == "[]" && ran.about("src/main.rs", 8)["speed_up"].is_object());
    assert!(
        remarks[1].contains("`noisy` (src/main.rs:5), which calls `count` (src/main.rs:4), which uses `fetch_add`")
    );
    assert!(remarks[2].contains("calls `f`, which may be any function"));
    for (line, words) in [(11, "holds a function"), (12, "uses `fetch_add`"), (19, "method for `Guard`")] {
        assert!(ran.about("src/main.rs", line)["remarks"].to_string().contains(words), "line {line}");
    }
}

#[test]
fn a_test_or_a_build_that_breaks_leaves_every_file() {
    let test = "#[test]\nfn unchanged() { assert!(!include_str!(\"../Cargo.toml\").contains(\"reduce\")) }\n#[test]\nfn broken() { panic!() }";
    let sample = Sample::new(&[("src/main.rs", PROGRAM), ("tests/test.rs", test)]);
    sample.refuse(APPLY, "no longer pass, so nothing is changed:\n    unchanged\nhelp");
    sample.write("tests/test.rs", "");
    sample.write("build.rs", "fn main() { assert!(!std::env::var(\"OUT_DIR\").unwrap().contains(\"applied\")) }");
    sample.refuse(APPLY, "every file is restored");
}
