//! The user's workspace, the packages that are chosen in it, and where the command keeps its copies.

use crate::cli::{Library, Selection};
use crate::manifest::Origin;
use anyhow::{Context, Result, anyhow, bail, ensure};
use cargo_metadata::{Metadata, MetadataCommand, Package};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

pub struct Project {
    pub metadata: Metadata,
    pub selection: Selection,
    /// The root of the workspace. The paths of source files start from it.
    pub root: PathBuf,
    /// The manifest that cargo would start from.
    pub manifest: PathBuf,
    pub current: PathBuf,
    pub library: Origin,
    /// The directory for the copies of this workspace.
    pub cache: PathBuf,
    /// Another run of the command would change the copies under this one.
    _lock: File,
}

fn cache_of(root: &Path, target_dir: Option<&Path>) -> Result<(PathBuf, File)> {
    let base = target_dir.map(Path::to_owned).or_else(dirs::cache_dir);
    let base = base.context("there is no cache directory: name one with `--target-dir`")?.join("cargo-parallel-reduce");
    let mut hasher = DefaultHasher::new();
    root.hash(&mut hasher);
    let cache = base.join(format!("{:016x}", hasher.finish()));
    fs::create_dir_all(&cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let lock = File::create(cache.join("lock"))?;
    lock.try_lock().context("another `cargo parallel-reduce` is at work on this workspace")?;
    Ok((cache.canonicalize()?, lock))
}

impl Project {
    pub fn find(selection: Selection, library: Library) -> Result<Self> {
        let current = std::env::current_dir()?;
        let manifest = match &selection.manifest_path {
            Some(path) => path.canonicalize().with_context(|| format!("cannot find {}", path.display()))?,
            None => (current.ancestors().map(|folder| folder.join("Cargo.toml")).find(|path| path.exists()))
                .with_context(|| format!("there is no `Cargo.toml` in {} or above it", current.display()))?,
        };
        // Without dependencies, cargo writes no lock file.
        let metadata =
            MetadataCommand::new().manifest_path(&manifest).no_deps().exec().map_err(|error| match error {
                cargo_metadata::Error::CargoMetadata { stderr } => {
                    anyhow!("cargo cannot read the package\n{}", stderr.trim_end())
                }
                other => other.into(),
            })?;
        let is_member = |name: &&String| metadata.packages.iter().any(|package| package.name == **name);
        if let Some(name) = selection.package.iter().find(|name| !is_member(name)) {
            bail!("the workspace has no package `{name}`");
        }
        let root = metadata.workspace_root.clone().into_std_path_buf();
        ensure!(
            manifest.starts_with(&root),
            "the package is outside the directory of its workspace, {}",
            root.display()
        );
        let library = Origin::choose(library, &metadata)?;
        let (cache, _lock) = cache_of(&root, selection.target_dir.as_deref())?;
        Ok(Self { metadata, selection, root, manifest, current, library, cache, _lock })
    }

    /// The packages that the command line chooses. If it names none, they are cargo's default ones, or else `all`.
    pub fn packages(&self, all: bool) -> Vec<&Package> {
        let mut flags = clap_cargo::Workspace::default();
        flags.workspace = self.selection.workspace || all && self.selection.package.is_empty();
        (flags.package, flags.exclude) = (self.selection.package.clone(), self.selection.exclude.clone());
        flags.partition_packages(&self.metadata).0
    }

    pub fn package(&self, name: &str) -> &Package {
        self.metadata.packages.iter().find(|package| package.name == name).expect("files belong to members")
    }

    /// The flags that choose the same packages for cargo.
    pub fn package_flags(&self) -> Vec<String> {
        let Selection { package, workspace, exclude, .. } = &self.selection;
        let excluded = exclude.iter().filter(|_| *workspace).map(|name| format!("--exclude={name}"));
        let named = package.iter().map(|name| format!("--package={name}"));
        named.chain(workspace.then(|| "--workspace".to_owned())).chain(excluded).collect()
    }

    pub fn feature_flags(&self) -> Vec<String> {
        let Selection { features, all_features, no_default_features, .. } = &self.selection;
        let switches = [(all_features, "--all-features"), (no_default_features, "--no-default-features")];
        let switches = switches.into_iter().filter(|(is_on, _)| **is_on).map(|(_, flag)| flag.to_owned());
        features.iter().map(|list| format!("--features={list}")).chain(switches).collect()
    }
}
