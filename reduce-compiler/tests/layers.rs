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

#[test]
fn no_folder_uses_a_later_one() {
    for (position, folder) in FOLDERS.into_iter().enumerate() {
        for file in files(Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(folder)) {
            let text = std::fs::read_to_string(&file).unwrap();
            for used in text.split("crate::").skip(1).filter_map(|rest| rest.split(|c: char| !c.is_alphabetic()).next())
            {
                assert!(FOLDERS[..=position].contains(&used), "{} uses `{used}`", file.display());
            }
        }
    }
}
