//! No `cfg` tells whether a build is optimized, and without that vectors and lanes only cost time.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("OPT_LEVEL").is_ok_and(|level: String| level == "0") {
        println!("cargo::rustc-cfg=unoptimized");
    }
}
