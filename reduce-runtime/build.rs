//! Finds whether the target can switch stacks.

use std::env::var;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let has = |name: &str| var(format!("CARGO_CFG_{name}")).is_ok();
    let is_supported = match var("CARGO_CFG_TARGET_ARCH").as_deref() {
        Ok("x86_64") => has("UNIX") || has("WINDOWS"),
        Ok("aarch64") => has("UNIX"),
        _ => false,
    };
    if is_supported && !has("MIRI") && !has("REDUCE_LOOM") {
        println!("cargo::rustc-cfg=switches_stacks");
    }
}
