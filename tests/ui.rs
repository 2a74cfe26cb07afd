//! Refusals, warnings and explanations, word for word. `TRYBUILD=overwrite` records them again.

#[test]
fn messages() {
    trybuild::TestCases::new().compile_fail("ui-tests/*.rs");
}
