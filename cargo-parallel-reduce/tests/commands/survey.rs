use crate::sample::{MANIFEST, Sample};

const KINDS: &str = r#"#![deny(warnings)]
pub fn histogram(keys: &[usize], bins: &mut [u32]) {
    for &key in keys { bins[key] += 1; }
}
pub fn logistic(rates: &[f64], mut x: f64) -> f64 {
    for r in rates { x = r * x * (1.0 - x); }
    x
}
pub fn scaled(x: &[f64], scale: std::rc::Rc<f64>) -> f64 {
    x.iter().map(|v| v * *scale).sum()
}
pub fn total(rows: &[Vec<f64>], mut sum: f64) -> f64 {
    for row in rows {
        for x in row { sum += x * x; }
    }
    sum
}
#[cfg(feature = "extra")]
pub fn extra(x: &[u32]) -> u32 { if x.iter().any(|v| *v > 9) { 1 } else { 0 } }
pub fn queue(keys: &[usize], bins: &mut std::collections::VecDeque<f64>) {
    for &key in keys { bins[key] += 1.0; }
}
#[macro_export]
macro_rules! repeat { ($n:expr, $body:block) => { for _ in 0..$n $body } }
pub const fn fixed(mut i: u32) -> u32 { while i < 9 { i += 2 } i }
#[path = "odd place/é.rs"]
pub mod odd;
"#;

const ODD: &str = "\u{feff}// é\r\npub struct Mean(f64);\r\nimpl Mean {\r\n\tfn add(&mut self, x: f64) { self.0 = 0.5 * self.0 + x }\r\n\
    \tpub fn all(&mut self, x: &[f64]) {\r\n\t\tfor &v in x { self.add(v) }\r\n\t}\r\n}";

#[test]
fn each_loop_has_its_level_or_its_reason() {
    let manifest = format!("{MANIFEST}[features]\nextra = []\n");
    let sample = Sample::new(&[("Cargo.toml", &manifest), ("src/lib.rs", KINDS), ("src/odd place/é.rs", ODD)]);
    let ran = sample.look("survey --message-format json");
    let levels = [3, 6, 10, 13, 14, 19, 21, 24, 25].map(|line| ran.about("src/lib.rs", line)["level"].clone());
    let sequential = "sequential";
    assert_eq!(
        levels,
        ["threads", sequential, "lanes", "threads", "inner", "not-compiled", sequential, sequential, sequential]
    );
    assert_eq!(ran.about("src/lib.rs", 3)["classes"][0], "scatter");
    assert_eq!(ran.about("src/odd place/é.rs", 6)["classes"][0], "recurrence");
    for (line, words) in [(6, "not associative"), (10, "`Send`"), (21, "container"), (24, "macro"), (25, "const fn")] {
        assert!(ran.about("src/lib.rs", line)["why"]["message"].as_str().unwrap().contains(words), "line {line}");
    }

    let ran = sample.look("survey -q --features extra");
    assert!(ran.stdout.starts_with("src/lib.rs:13 ") && ran.stderr.is_empty());
    assert!(ran.stdout.ends_with("10 loops: 4 on threads, 1 on lanes only, 4 sequential, 1 inside those\n"));
    assert!(sample.look("survey --color always").stdout.contains('\u{1b}'));
}

#[test]
fn a_workspace_with_old_editions_a_build_script_and_a_path_outside() {
    let sum = "pub fn sum(x: &[u64]) -> u64 {\n    let mut s = 0;\n    for v in x { s += *v; }\n    s\n}\n";
    let sample = Sample::new(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"old\", \"new\"]\nresolver = \"2\"\n"),
        ("old/Cargo.toml", "[package]\nname = \"old\"\nedition = \"2015\"\n"),
        ("old/src/lib.rs", "//! Old.\n#![deny(warnings)]\npub mod inner;\n"),
        ("old/src/inner.rs", sum),
        (
            "new/Cargo.toml",
            "[package]\nname = \"new\"\nedition = \"2018\"\n[dependencies]\nold.path = \"../old\"\nfar.path = \"../../far\"\n",
        ),
        ("new/build.rs", "fn main() { for name in [\"A\"] { println!(\"cargo:rustc-env={}=1\", name); } }"),
        ("new/src/lib.rs", &format!("{sum}pub const A: &str = env!(\"A\");\npub use far::sum as far;\n")),
        ("new/tests/test.rs", sum),
        ("../far/Cargo.toml", &MANIFEST.replace("sample", "far")),
        ("../far/src/lib.rs", sum),
    ]);
    let count = |line| sample.look(line).stdout.lines().last().unwrap().to_owned();
    assert_eq!(count("survey --workspace"), "2 loops: 2 on threads");
    assert_eq!(count("survey -p new --all-targets"), "2 loops: 2 on threads");
    assert_eq!(count("survey --manifest-path old/Cargo.toml"), "1 loop: 1 on threads");
    sample.refuse("survey -p none", "no package `none`");
}

#[test]
fn a_crate_with_no_loops_or_with_an_error() {
    let sample = Sample::new(&[("src/lib.rs", "pub fn one() -> u8 { 1 }")]);
    assert_eq!(sample.look("survey").stdout, "no loops in 1 file\n");
    sample.write("src/lib.rs", "pub fn one() -> u8 { \"\" }");
    sample.refuse("survey", "the crate does not compile\n\nerror[E0308]");
    sample.refuse("survey --path .", "no checkout of parallel-reduce");
    sample.write("Cargo.toml", "[package");
    sample.refuse("survey", "cargo cannot read the package");
}
