use crate::sample::{PROGRAM, Sample};

#[test]
fn a_plan_a_refusal_and_the_generated_code() {
    let sample = Sample::new(&[("src/main.rs", PROGRAM)]);
    let plan = sample.look("explain src/main.rs:9").stdout;
    assert!(
        plan.contains("this loop runs in parallel")
            && plan.contains("`sum` is a sum")
            && plan.contains("src/main.rs:8:5")
    );
    assert!(sample.look("explain src/main.rs:16:5").stdout.contains("no known number of iterations"));
    let expanded = sample.look("explain src/main.rs:8 --expand").stdout;
    assert!(expanded.contains("\nfn total(n: u64) -> u64 {\n    let mut sum = 0;\n") && expanded.contains("__private"));
    sample.refuse("explain src/main.rs:2", "the nearest is at src/main.rs:8");
    sample.refuse("explain src/none.rs:2", "cannot read src/none.rs");
    sample.refuse("explain src/main.rs", "expected `FILE:LINE`");
}
