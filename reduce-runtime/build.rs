//! Finds the settings of the profile that no stable `cfg` tells.

use std::hint::black_box;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // Without optimization, vectors and lanes only cost time.
    if std::env::var("OPT_LEVEL").is_ok_and(|level: String| level == "0") {
        println!("cargo::rustc-cfg=unoptimized");
    }
    // Cargo builds this script with the `overflow-checks` of the profile.
    std::panic::set_hook(Box::new(|_| ()));
    if std::panic::catch_unwind(|| black_box(u8::MAX) + 1).is_err() {
        println!("cargo::rustc-cfg=checks_overflow");
    }
}
