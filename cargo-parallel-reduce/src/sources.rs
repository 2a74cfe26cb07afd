//! The source files that a build has read. rustc lists them, so `#[path]`, `cfg` and modules from macros need no rules here.

use crate::mirror::Mirror;
use cargo_metadata::{Artifact, Edition, Package, Target};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

#[derive(Clone, Default)]
pub struct Source {
    /// From the root of the workspace.
    pub path: PathBuf,
    pub package: String,
    /// Whether only tests, benchmarks and examples have it.
    pub is_for_tests: bool,
    /// The roots of the crates of the 2015 edition that have it. Those need an `extern crate`.
    pub old_roots: BTreeSet<PathBuf>,
}

/// The files that the makefile rule beside `artifact` depends on.
fn inputs(artifact: &Artifact) -> Vec<PathBuf> {
    let rules = artifact.filenames.iter().flat_map(|file| {
        let stem = file.file_stem().unwrap_or_default();
        [stem, stem.strip_prefix("lib").unwrap_or(stem)].map(|stem| file.with_file_name(format!("{stem}.d")))
    });
    let text = rules.filter_map(|path| fs::read_to_string(path).ok()).next().unwrap_or_default().replace("\\ ", "\0");
    let list = text.lines().next().and_then(|rule| rule.split_once(": ")).map_or("", |(_, list)| list);
    list.split(' ').filter(|name| name.ends_with(".rs")).map(|name| name.replace('\0', " ").into()).collect()
}

/// Whether the code of `target` runs while other code is built.
fn is_tool(target: &Target) -> bool {
    target.is_custom_build() || target.is_proc_macro()
}

/// The package that has the file `path`, which is read for `user`. The list of a program has the files of its libraries too.
fn owner<'p>(mirror: &Mirror<'p>, path: &Path, user: &'p Package) -> Option<&'p Package> {
    let project = mirror.project;
    let manifests = path.ancestors().map(|folder| project.root.join(folder).join("Cargo.toml"));
    let nearest = manifests.into_iter().find(|manifest| manifest.exists())?;
    let member = project.metadata.packages.iter().find(|package| package.manifest_path == nearest);
    member.or((nearest.parent() == Some(&project.root)).then_some(user))
}

/// The files of these `packages` that have gone into the `artifacts`.
pub fn of(mirror: &Mirror<'_>, artifacts: &[Artifact], packages: &[&Package]) -> Vec<Source> {
    let (mut sources, members) = (BTreeMap::new(), &mirror.project.metadata.packages);
    for artifact @ Artifact { target, .. } in artifacts.iter().filter(|it| !is_tool(&it.target)) {
        let is_it = |member: &&Package| mirror.of(member.manifest_path.as_std_path()) == artifact.manifest_path;
        let Some(user) = members.iter().find(is_it) else { continue };
        for path in inputs(artifact).iter().filter_map(|path| mirror.own(path)) {
            let Some(package) = owner(mirror, &path, user).filter(|it| packages.iter().any(|other| other.id == it.id))
            else {
                continue;
            };
            let is_script = |it: &Target| it.is_custom_build() && it.src_path == mirror.project.root.join(&path);
            if package.targets.iter().any(|it| it.is_proc_macro() || is_script(it)) {
                continue;
            }
            let new = Source {
                path: path.clone(),
                package: package.name.to_string(),
                is_for_tests: true,
                ..Source::default()
            };
            let source = sources.entry(path).or_insert(new);
            source.is_for_tests &= target.is_test() || target.is_bench() || target.is_example();
            let is_old = target.edition == Edition::E2015 && package.id == user.id;
            source.old_roots.extend(mirror.own(target.src_path.as_std_path()).filter(|_| is_old));
        }
    }
    sources.into_values().collect()
}
