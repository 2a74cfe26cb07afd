//! Refusals, warnings and explanations, word for word. `TRYBUILD=overwrite` records them again.

use std::fs;

/// The heading of each entry in the manual, and its refused code.
fn entries() -> impl Iterator<Item = (&'static str, String)> {
    include_str!("../docs/refusals.md").split("\n### ").skip(1).map(|entry| {
        let lines = entry.lines().skip_while(|&line| line != "```rust,compile_fail").skip(1);
        let code = lines.take_while(|&line| line != "```").map(|line| line.trim_start_matches("# "));
        (entry.lines().next().unwrap(), Vec::from_iter(code).join("\n"))
    })
}

#[test]
fn messages() {
    let modules = entries().enumerate().map(|(number, (_, code))| format!("mod entry{number} {{\n{code}\n}}\n"));
    fs::write("ui-tests/manual.rs", format!("#![allow(unused)]\n{}fn main() {{}}\n", String::from_iter(modules)))
        .unwrap();
    trybuild::TestCases::new().compile_fail("ui-tests/*.rs");

    // A `compile_fail` example passes on any error. Each must have one, and that of its heading.
    let recorded = fs::read_to_string("ui-tests/manual.stderr").unwrap();
    let errors = recorded.lines().filter_map(|line| Some(line.strip_prefix("error")?.split_once(": ")?.1));
    // A warning comes through the lint `deprecated`, which the example denies.
    let errors =
        errors.map(|text| text.strip_prefix("use of deprecated").map_or(text, |it| it.split_once("`: ").unwrap().1));
    let (mut errors, mut headings) = (Vec::from_iter(errors), Vec::from_iter(entries().map(|(heading, _)| heading)));
    errors.sort_unstable();
    headings.sort_unstable();
    assert_eq!(errors, headings);
}

#[cfg(feature = "mpi")]
#[test]
fn across_ranks() {
    trybuild::TestCases::new().compile_fail("ui-tests/ranks/*.rs");
}
