//! Adds a dependency to a manifest, as a line of its own.

use crate::cli::Library;
use crate::edits::{line_end, newline};
use anyhow::{Context, Result, ensure};
use cargo_metadata::{Dependency, DependencyKind, Metadata, Package};
use std::path::{Path, PathBuf};
use toml_edit::{Document, Item, Value};

pub const LIBRARY: &str = "parallel-reduce";

/// Where a dependency comes from.
#[derive(Clone)]
pub enum Origin {
    /// The path is absolute. The user's manifest gets a relative one if that `is_relative`.
    Path {
        path: PathBuf,
        is_relative: bool,
    },
    Git(String),
    Registry(String),
}

/// The dependency on the library that the code of `package` can use, or its tests if it `is_for_tests`.
pub fn existing(package: &Package, is_for_tests: bool) -> Option<&Dependency> {
    let is_usable = |kind| kind == DependencyKind::Normal || is_for_tests && kind == DependencyKind::Development;
    package.dependencies.iter().find(|it| it.name == LIBRARY && is_usable(it.kind))
}

impl Origin {
    fn checkout(path: &Path, is_relative: bool) -> Result<Self> {
        let is_ours = path.join("reduce-macros/Cargo.toml").exists();
        ensure!(
            is_ours,
            "{} is no checkout of parallel-reduce: name one with `--path`, or use `--git`",
            path.display()
        );
        Ok(Self::Path { path: path.canonicalize()?, is_relative })
    }

    /// That of the library: the one that is asked for, the one that the workspace has already, or this command's own.
    pub fn choose(Library { path, git }: Library, metadata: &Metadata) -> Result<Self> {
        match (path, git, metadata.packages.iter().find_map(|package| existing(package, true))) {
            (Some(path), ..) => Self::checkout(&path, path.is_relative()),
            (_, Some(url), _) => Ok(Self::Git(url)),
            (.., Some(Dependency { path: Some(path), .. })) => Self::checkout(path.as_std_path(), true),
            (.., Some(known)) => Ok(match known.source.as_ref().and_then(|it| it.repr.strip_prefix("git+")) {
                Some(url) => Self::Git(url.split('?').next().unwrap_or(url).to_owned()),
                None => Self::Registry(known.req.to_string()),
            }),
            // A command that was installed from a package has no checkout around it.
            _ => Self::checkout(&Path::new(env!("CARGO_MANIFEST_DIR")).join(".."), false)
                .or_else(|_| Ok(Self::Registry(env!("CARGO_PKG_VERSION").to_owned()))),
        }
    }

    /// The value for a manifest in `folder`. A copy of that is elsewhere, so it needs absolute paths out of `copied`.
    pub fn value(&self, folder: &Path, copied: Option<&Path>) -> String {
        let (key, text) = match self {
            Self::Path { path, is_relative } => {
                let is_relative = copied.map_or(*is_relative, |root| path.starts_with(root));
                let relative = pathdiff::diff_paths(path, folder).filter(|_| is_relative);
                ("path", relative.as_ref().unwrap_or(path).display().to_string())
            }
            Self::Git(url) => ("git", url.clone()),
            Self::Registry(version) => ("version", version.clone()),
        };
        format!("{{ {key} = {} }}", Value::from(text))
    }
}

/// The manifest `text` with the line `name = value` at the end of its `table`.
pub fn with_dependency(text: &str, table: &str, name: &str, value: &str) -> Result<String> {
    let (document, newline) = (Document::parse(text)?, newline(text));
    let end = document.get(table).and_then(Item::as_table).filter(|it| !it.is_implicit()).and_then(|table| {
        let values = table.get_values().into_iter().filter_map(|(_, value)| value.span());
        values.map(|span| span.end).max().or(table.span().map(|span| span.start))
    });
    let header = if end.is_some() { String::new() } else { format!("{newline}[{table}]{newline}") };
    let (before, after) = text.split_at(end.map_or(text.len(), |end| line_end(text, end)));
    let closer = if before.ends_with('\n') { "" } else { newline };
    let changed = format!("{before}{closer}{header}{name} = {value}{newline}{after}");
    Document::parse(&changed).with_context(|| format!("a line cannot be added to `[{table}]` as it is written"))?;
    Ok(changed)
}

#[cfg(test)]
mod tests {
    use super::with_dependency;

    #[test]
    fn a_dependency_is_one_more_line() {
        for (text, expected) in [
            ("[package]", "[package]\n\n[dependencies]\nx = 1\n"),
            ("[dependencies] # none\r\n[lib]\r\n", "[dependencies] # none\r\nx = 1\r\n[lib]\r\n"),
            ("[dependencies]\na.b = [\n1,\n] # a\n\n[lib]\n", "[dependencies]\na.b = [\n1,\n] # a\nx = 1\n\n[lib]\n"),
            ("\u{feff}[dependencies]\na = 2", "\u{feff}[dependencies]\na = 2\nx = 1\n"),
            ("[dependencies.a]\nb = 2\n", "[dependencies.a]\nb = 2\n\n[dependencies]\nx = 1\n"),
        ] {
            assert_eq!(with_dependency(text, "dependencies", "x", "1").unwrap(), expected);
        }
        assert!(with_dependency("dependencies = {}\n", "dependencies", "x", "1").is_err());
    }
}
