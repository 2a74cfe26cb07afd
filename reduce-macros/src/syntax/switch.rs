//! The environment variable `PARALLEL_REDUCE`, which holds for a whole build. Cargo builds this crate again, and so
//! all that use it, when the variable changes.

use proc_macro2::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Switch {
    Off,
    /// Leave every loop as written.
    Plain,
    /// Check every loop that can be.
    Check,
}

pub fn read() -> syn::Result<Switch> {
    match option_env!("PARALLEL_REDUCE").unwrap_or_default() {
        "" => Ok(Switch::Off),
        "plain" => Ok(Switch::Plain),
        "check" => Ok(Switch::Check),
        other => Err(syn::Error::new(
            Span::call_site(),
            format!("the environment variable `PARALLEL_REDUCE` is `{other}`: expected `plain`, `check` or nothing"),
        )),
    }
}
