//! The compiler's folders use each other in one direction.

use std::path::{Path, PathBuf};

const FOLDERS: [&str; 9] = ["syntax", "ir", "diagnostics", "analysis", "form", "simplify", "classify", "plan", "emit"];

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

#[test]
fn no_folder_uses_a_later_one() {
    for (position, folder) in FOLDERS.into_iter().enumerate() {
        for file in files(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)) {
            let text = std::fs::read_to_string(&file).unwrap();
            for used in text.split("crate::").skip(1).flat_map(first_segments) {
                assert!(FOLDERS[..=position].contains(&used), "{} uses `{used}`", file.display());
            }
        }
    }
}
