//! A copy of the workspace, which is edited and built in its place.
//!
//! The copy has the whole path of the original below its base, and each folder on that path has a link to everything else in the
//! original folder. So `../shared` and a `.cargo/config.toml` further up mean what they always did.

use crate::project::Project;
use crate::shell;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};
use walkdir::WalkDir;

/// The new text of some files, by their paths from the root of the workspace.
pub type Changes = BTreeMap<PathBuf, String>;

/// A larger file is copied again, as comparing it would take as long and much memory.
const LARGEST_COMPARED: u64 = 64 << 20;

pub struct Mirror<'p> {
    pub project: &'p Project,
    pub base: PathBuf,
    /// The copy of the workspace's root.
    pub root: PathBuf,
    /// Each copy has its own, since cargo would take the builds of one for those of the other.
    pub target: PathBuf,
    /// What the files that have been changed held before.
    originals: Changes,
}

fn below(base: &Path, path: &Path) -> PathBuf {
    base.join(PathBuf::from_iter(path.components().filter(|part| matches!(part, Component::Normal(_)))))
}

fn remove(path: &Path) -> Result<()> {
    match path.symlink_metadata() {
        Ok(found) if found.is_dir() => Ok(fs::remove_dir_all(path)?),
        Ok(_) => Ok(fs::remove_file(path)?),
        Err(_) => Ok(()),
    }
}

fn link(to: &Path, at: &Path) -> Result<()> {
    if fs::read_link(at).is_ok_and(|known| known == to) {
        return Ok(());
    }
    remove(at)?;
    let make = if at.with_file_name(to).is_dir() { symlink::symlink_dir } else { symlink::symlink_file };
    Ok(make(to, at)?)
}

/// Makes `copy` a real folder that has nothing which `original` lacks.
fn prepare_folder(original: &Path, copy: &Path) -> Result<()> {
    if !copy.symlink_metadata().is_ok_and(|found| found.is_dir()) {
        remove(copy)?;
        fs::create_dir_all(copy)?;
    }
    for entry in fs::read_dir(copy)? {
        let entry = entry?;
        // A lock file that only the copy has saves resolving the dependencies again.
        if entry.file_name() != "Cargo.lock" && original.join(entry.file_name()).symlink_metadata().is_err() {
            remove(&entry.path())?;
        }
    }
    Ok(())
}

/// A file that is the same keeps its time, so that cargo does not build it again.
fn copy_file(original: &Path, copy: &Path) -> Result<()> {
    let len = original.metadata()?.len();
    let may_be_same =
        copy.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() == len && len <= LARGEST_COMPARED);
    if !(may_be_same && fs::read(original)? == fs::read(copy)?) {
        remove(copy)?;
        fs::copy(original, copy)?;
    }
    Ok(())
}

impl<'p> Mirror<'p> {
    /// Brings the copy with this `name` up to date.
    pub fn new(project: &'p Project, name: &str) -> Result<Self> {
        let (base, target) = (project.cache.join(name), project.cache.join(format!("{name}-target")));
        let mirror = Self { project, root: below(&base, &project.root), base, target, originals: Changes::new() };
        mirror.link_surroundings().and_then(|()| mirror.copy()).context("cannot copy the workspace")?;
        Ok(mirror)
    }

    fn link_surroundings(&self) -> Result<()> {
        let root = &self.project.root;
        for folder in Vec::from_iter(root.ancestors().skip(1)).into_iter().rev() {
            let copy = below(&self.base, folder);
            prepare_folder(folder, &copy)?;
            // A folder that cannot be listed has nothing that the build could find.
            for entry in fs::read_dir(folder).into_iter().flatten().flatten().filter(|it| !root.starts_with(it.path()))
            {
                link(&entry.path(), &copy.join(entry.file_name()))?;
            }
        }
        Ok(())
    }

    fn copy(&self) -> Result<()> {
        let Project { root, metadata, cache, .. } = self.project;
        let mut entries = WalkDir::new(root).into_iter();
        while let Some(entry) = entries.next().transpose()? {
            shell::check_interrupt()?;
            let (path, kind, copy) = (entry.path(), entry.file_type(), below(&self.base, entry.path()));
            let is_output = || {
                path == metadata.target_directory || Some(path) == cache.parent() || path.join("CACHEDIR.TAG").exists()
            };
            if kind.is_dir() && entry.depth() > 0 && (is_output() || entry.file_name() == ".git") {
                entries.skip_current_dir();
                // A build script may ask git for the version.
                (entry.file_name() == ".git").then(|| link(path, &copy)).transpose()?;
            } else if kind.is_dir() {
                prepare_folder(path, &copy)?;
            } else if kind.is_symlink() && (path.is_dir() || !path.exists()) {
                // An absolute link into the workspace would lead the workload back to the original.
                let to = fs::read_link(path)?;
                link(&if to.starts_with(root) { below(&self.base, &to) } else { to }, &copy)?;
            } else if path.is_file() {
                copy_file(path, &copy).with_context(|| path.display().to_string())?;
            }
        }
        Ok(())
    }

    /// The copy of `path`, if that is in the workspace or above it.
    pub fn of(&self, path: &Path) -> PathBuf {
        let is_copied = path.starts_with(&self.project.root) || self.project.root.starts_with(path);
        if is_copied { below(&self.base, path) } else { path.to_owned() }
    }

    /// The path from the root of a file that rustc names. `None` unless the copy has the file itself, and no link to it.
    pub fn own(&self, named: &Path) -> Option<PathBuf> {
        Some(self.root.join(named).canonicalize().ok()?.strip_prefix(&self.root).ok()?.to_owned())
    }

    /// Makes the copy differ from the workspace by just these `changes`.
    pub fn change(&mut self, changes: &Changes) -> Result<()> {
        for path in changes.keys() {
            if !self.originals.contains_key(path) {
                self.originals.insert(path.clone(), fs::read_to_string(self.root.join(path))?);
            }
        }
        for (path, original) in &self.originals {
            let (text, path) = (changes.get(path).unwrap_or(original), self.root.join(path));
            if fs::read_to_string(&path)? != *text {
                // The original may be read-only, and so then is its copy.
                remove(&path)?;
                fs::write(path, text)?;
            }
        }
        Ok(())
    }
}
