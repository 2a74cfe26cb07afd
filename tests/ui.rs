//! Refusals, warnings and explanations, word for word. `TRYBUILD=overwrite` records them again.

#[test]
fn messages() {
    trybuild::TestCases::new().compile_fail("ui-tests/*.rs");
}

#[cfg(feature = "mpi")]
#[test]
fn across_ranks() {
    trybuild::TestCases::new().compile_fail("ui-tests/ranks/*.rs");
}
