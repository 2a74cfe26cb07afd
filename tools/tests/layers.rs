//! The folders of the compiler, and those of the runtime, use each other in one direction.

use std::path::{Path, PathBuf};

const COMPILER: &str = "syntax ir diagnostics analysis inline form simplify classify plan emit";
const RUNTIME: &str = "lean.rs wire.rs order.rs tuning.rs shape.rs cpu.rs report.rs algebra pool source state schedule nest kernel entry slices ranks";

fn files(path: PathBuf) -> Vec<PathBuf> {
    if path.is_dir() {
        path.read_dir().unwrap().flat_map(|entry| files(entry.unwrap().path())).collect()
    } else {
        vec![path]
    }
}

/// The names that a path starts with, or that a group of plain names has.
fn first_segments(path: &str) -> impl Iterator<Item = &str> {
    let end = if path.starts_with('{') { path.find('}') } else { path.find(|c: char| !c.is_alphabetic()) };
    path[..end.unwrap()].split(['{', ',', ' ']).filter(|name| !name.is_empty())
}

fn check(package: &str, layers: &str) {
    let layers = Vec::from_iter(layers.split(' '));
    for (position, layer) in layers.iter().enumerate() {
        for file in files(Path::new(env!("CARGO_MANIFEST_DIR")).join("..").join(package).join("src").join(layer)) {
            let text = std::fs::read_to_string(&file).unwrap();
            for line in text.lines().filter(|line| !line.trim_start().starts_with("//")) {
                for used in line.split("crate::").skip(1).flat_map(first_segments) {
                    let is_earlier = layers[..=position].iter().any(|layer| layer.trim_end_matches(".rs") == used);
                    assert!(is_earlier, "{} uses `{used}`", file.display());
                }
            }
        }
    }
}

#[test]
fn no_folder_of_the_compiler_uses_a_later_one() {
    check("reduce-compiler", COMPILER);
}

#[test]
fn no_folder_of_the_runtime_uses_a_later_one() {
    check("reduce-runtime", RUNTIME);
}
