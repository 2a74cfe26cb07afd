//! The attribute, the marks and the dependency that take some loops, as a user would write them.

use crate::edits::{Edits, indentation, newline};
use crate::inventory::{Id, Inventory, Unit};
use crate::manifest::{self, LIBRARY};
use crate::mirror::Changes;
use crate::project::Project;
use anyhow::{Context, Result};
use reduce_compiler::Level;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;

/// Insertions into several files, and the dependencies that those need.
pub struct Draft<'d> {
    project: &'d Project,
    inventory: &'d Inventory,
    /// By file.
    pub edits: BTreeMap<usize, Edits>,
    /// By file.
    needs: BTreeSet<(usize, Need)>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    Library,
    Probe,
}

/// The `loops` by their file and their unit.
pub fn by_unit(inventory: &Inventory, loops: &BTreeSet<Id>) -> BTreeMap<(usize, usize), Vec<Id>> {
    let mut units: BTreeMap<_, Vec<Id>> = BTreeMap::new();
    for (id, (unit, _)) in loops.iter().filter_map(|&id| Some((id, inventory.loops[id].place.as_ref()?))) {
        units.entry((inventory.loops[id].file, *unit)).or_default().push(id);
    }
    units
}

/// Whether the bare attribute takes just the `loops` of one unit, and warns of no other.
fn needs_no_marks(inventory: &Inventory, loops: &[Id]) -> bool {
    let unit = |id: Id| inventory.loops[id].place.as_ref().map(|(unit, _)| (inventory.loops[id].file, *unit));
    let Some(&Unit { is_impl, options: None, .. }) = inventory.unit(loops[0]) else { return false };
    let is_silent =
        |id: Id| is_impl && inventory.loops[id].level == Level::AsWritten && inventory.loops[id].explanation.is_none();
    let is_whole = |id: &Id| inventory.loops[*id].level != Level::Fed;
    loops.iter().all(is_whole)
        && inventory.ids().all(|id| unit(id) != unit(loops[0]) || loops.contains(&id) || is_silent(id))
}

/// The part of `unit` before which the attribute can have a line of its own.
fn head(unit: &Unit, text: &str) -> Option<Range<usize>> {
    [unit.head, unit.code.start].into_iter().find(|&at| indentation(text, at).is_some()).map(|at| at..unit.code.end)
}

/// Those of the `loops` that can be taken by adding lines alone.
pub fn with_own_lines(inventory: &Inventory, loops: &BTreeSet<Id>) -> BTreeSet<Id> {
    let kept = by_unit(inventory, loops).into_iter().flat_map(|((file, unit), loops)| {
        let (file, is_bare) = (&inventory.files[file], needs_no_marks(inventory, &loops));
        let starts_line = |id: &Id| {
            let anchor = inventory.loops[*id].place.iter().map(|(_, anchor)| anchor);
            anchor.into_iter().any(|it| it.is_statement && indentation(&file.text, it.marked.start).is_some())
        };
        let has_head = head(&file.units[unit], &file.text).is_some();
        Vec::from_iter(loops.into_iter().filter(|id| has_head && (is_bare || starts_line(id))))
    });
    kept.collect()
}

impl<'d> Draft<'d> {
    pub fn new(project: &'d Project, inventory: &'d Inventory) -> Self {
        Self { project, inventory, edits: BTreeMap::new(), needs: BTreeSet::new() }
    }

    /// The lines that take the `loops`, which are [`with_own_lines`].
    pub fn of_lines(project: &'d Project, inventory: &'d Inventory, loops: &BTreeSet<Id>) -> Self {
        let mut draft = Self::new(project, inventory);
        for ((file, unit), loops) in by_unit(inventory, loops) {
            let (found, is_bare) = (&inventory.files[file], needs_no_marks(inventory, &loops));
            let attribute = draft.attribute(file, !is_bare);
            let head = head(&found.units[unit], &found.text).filter(|_| found.units[unit].options.is_none());
            head.iter().for_each(|head| draft.add_line(file, head, &attribute));
            for (_, anchor) in loops.iter().filter(|_| !is_bare).flat_map(|&id| &inventory.loops[id].place) {
                draft.add_line(file, &anchor.marked, "#[reduce]");
            }
        }
        draft
    }

    pub fn surround(&mut self, file: usize, code: &Range<usize>, before: impl Into<String>, after: impl Into<String>) {
        self.edits.entry(file).or_default().surround(code, before, after);
    }

    /// Puts `line` above `code`, with the same indentation.
    fn add_line(&mut self, file: usize, code: &Range<usize>, line: &str) {
        let text = &self.inventory.files[file].text;
        self.surround(
            file,
            code,
            format!("{line}{}{}", newline(text), indentation(text, code.start).unwrap_or("")),
            "",
        );
    }

    pub fn require(&mut self, file: usize, need: Need) {
        self.needs.insert((file, need));
    }

    /// The name that the code of `file` has for the library, if that is not its own.
    fn alias(&self, file: usize) -> Option<String> {
        let source = &self.inventory.files[file].source;
        let known = manifest::existing(self.project.package(&source.package), source.is_for_tests)?;
        Some(known.rename.as_ref()?.replace('-', "_"))
    }

    /// The attribute for an item of `file`, which from now on needs the library.
    pub fn attribute(&mut self, file: usize, only_marked: bool) -> String {
        self.require(file, Need::Library);
        let alias = self.alias(file);
        let options = only_marked.then(|| "only_marked".to_owned());
        let options =
            Vec::from_iter(options.into_iter().chain(alias.iter().map(|name| format!("crate = {name}")))).join(", ");
        let options = if options.is_empty() { options } else { format!("({options})") };
        format!("#[{}::parallel_reduce{options}]", alias.as_deref().unwrap_or("parallel_reduce"))
    }

    /// Gives each crate of the 2015 edition that needs the library its `extern crate`.
    fn declare_library(&mut self) {
        let files = &self.inventory.files;
        let users = self.needs.iter().filter(|(_, need)| *need == Need::Library);
        let roots = BTreeSet::from_iter(users.flat_map(|&(file, _)| &files[file].source.old_roots));
        for (number, root) in files.iter().enumerate().filter(|(_, file)| roots.contains(&file.source.path)) {
            let name = format!("extern crate {}", self.alias(number).as_deref().unwrap_or("parallel_reduce"));
            if !root.text.contains(&name) {
                self.add_line(number, &(root.first_item.start..root.text.len()), &format!("{name};"));
            }
        }
    }

    /// The new text of each file, for the user's tree; or for a copy, which has the `probe` at that path.
    pub fn changes(&mut self, probe: Option<&Path>) -> Result<Changes> {
        self.declare_library();
        let (project, files, mut changes, mut wanted) =
            (self.project, &self.inventory.files, Changes::new(), BTreeMap::new());
        for (&file, edits) in &self.edits {
            changes.insert(files[file].source.path.clone(), edits.applied(&files[file].text));
        }
        for &(file, need) in &self.needs {
            *wanted.entry((&files[file].source.package, need)).or_insert(true) &= files[file].source.is_for_tests;
        }
        for ((package, need), is_for_tests) in wanted {
            let (package, table) =
                (project.package(package), if is_for_tests { "dev-dependencies" } else { "dependencies" });
            let path = package.manifest_path.as_std_path();
            let (name, origin) = match (need, probe) {
                (Need::Probe, Some(path)) => {
                    ("parallel-reduce-probe", &manifest::Origin::Path { path: path.to_owned(), is_relative: false })
                }
                _ if manifest::existing(package, is_for_tests).is_some() => continue,
                _ => (LIBRARY, &project.library),
            };
            let value = origin
                .value(&path.with_file_name(""), probe.and(Some(&*project.root)).filter(|_| need == Need::Library));
            let key = path.strip_prefix(&project.root)?.to_owned();
            let text = changes.remove(&key).map_or_else(|| std::fs::read_to_string(path), Ok)?;
            let text =
                manifest::with_dependency(&text, table, name, &value).with_context(|| path.display().to_string())?;
            changes.insert(key, text);
        }
        Ok(changes)
    }
}
