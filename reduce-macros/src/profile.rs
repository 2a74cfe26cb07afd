//! Whether the user's crate is optimized, whether it checks integers for overflow, and its edition.
//!
//! No stable `cfg` tells that. But the macro runs inside the rustc that compiles the crate, and so can read its arguments.

use reduce_compiler::Environment;
use std::sync::LazyLock;

pub static PROFILE: LazyLock<Environment> = LazyLock::new(|| {
    let arguments = std::env::args_os().map(|argument| argument.to_string_lossy().into_owned());
    read(arguments.flat_map(expanded))
});

/// rustc reads `@path` as the lines of that file, which is how cargo passes a long command.
fn expanded(argument: String) -> Vec<String> {
    match argument.strip_prefix('@').and_then(|path| std::fs::read_to_string(path).ok()) {
        Some(text) => text.lines().map(str::to_owned).collect(),
        None => vec![argument],
    }
}

/// As in rustc, the last of each option counts. Overflow checks default to debug assertions, and those to being
/// unoptimized.
fn read(mut arguments: impl Iterator<Item = String>) -> Environment {
    let (mut checks, mut assertions, mut is_unoptimized) = (None, None, true);
    let mut edition = None;
    while let Some(argument) = arguments.next() {
        if let Some(rest) = argument.strip_prefix("--edition") {
            edition = rest.strip_prefix('=').map(str::to_owned).or_else(|| arguments.next());
        }
        let option = match argument.as_str() {
            "-O" => Some("opt-level=3".to_owned()),
            "-C" | "--codegen" => arguments.next(),
            joined => joined.strip_prefix("-C").or(joined.strip_prefix("--codegen=")).map(str::to_owned),
        };
        let Some(option) = option else { continue };
        let (name, value) = option.split_once('=').unwrap_or((&option, "yes"));
        let is_on = matches!(value, "y" | "yes" | "on" | "true");
        match name.replace('_', "-").as_str() {
            "overflow-checks" => checks = Some(is_on),
            "debug-assertions" => assertions = Some(is_on),
            "opt-level" => is_unoptimized = value == "0",
            _ => {}
        }
    }
    Environment {
        checks_overflow: checks.or(assertions).unwrap_or(is_unoptimized),
        is_unoptimized,
        captures_whole: matches!(edition.as_deref(), None | Some("2015" | "2018")),
        ..Environment::default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_arguments_are_read_as_rustc_reads_them() {
        for (line, expected) in [
            ("rustc main.rs", true),
            ("rustc -O main.rs", false),
            ("rustc -C opt-level=s", false),
            ("rustc -O -Copt-level=0", true),
            ("rustc -C opt-level=1 -C debug-assertions=on", true),
            ("rustc -C debug-assertions=off", false),
            ("rustc -C debug-assertions=off -C overflow-checks=on", true),
            ("rustc -O --codegen overflow_checks", true),
            ("rustc -Coverflow-checks=yes --codegen=overflow-checks=n -Cdebug-assertions", false),
        ] {
            assert_eq!(read(line.split(' ').map(str::to_owned)).checks_overflow, expected, "{line}");
        }
    }

    #[test]
    fn a_file_of_arguments_is_read() {
        let path = std::env::temp_dir().join(format!("parallel-reduce-arguments-{}", std::process::id()));
        std::fs::write(&path, "-C\nopt-level=3\n").unwrap();
        assert_eq!(expanded(format!("@{}", path.display())), ["-C", "opt-level=3"]);
        std::fs::remove_file(path).unwrap();
    }
}
