//! Every loop of some source files, with what the compiler finds of it and where text can be put around it.

mod aliases;
mod macros;
mod walk;
mod work;

use crate::shell;
use crate::sources::Source;
use anyhow::{Context, Result};
use rayon::prelude::*;
use reduce_compiler::{Conduct, Level, Reason};
use std::collections::BTreeSet;
use std::ops::Range;
use std::path::Path;

/// The position of a loop in the inventory.
pub type Id = usize;

pub struct File {
    pub source: Source,
    pub text: String,
    /// The function, or the `impl`, that the attribute would go on for each loop.
    pub units: Vec<Unit>,
    pub functions: Vec<Function>,
    /// The names of the types, traits and modules that it declares.
    pub declared: BTreeSet<String>,
    pub first_item: Range<usize>,
}

pub struct Unit {
    pub code: Range<usize>,
    /// Where its own attributes and comments end.
    pub head: usize,
    pub is_impl: bool,
    /// The options of the attribute, if it has that already.
    pub options: Option<String>,
    /// Whether those leave every loop that has no mark.
    pub only_marked: bool,
}

pub struct Function {
    /// Code gets to an operator or a destructor by the name of its type, which then stands here.
    pub name: String,
    pub is_implicit: bool,
    pub line: usize,
    pub conduct: Conduct,
    /// The names of types that it has.
    pub types: BTreeSet<String>,
}

/// The code around a loop that can take a mark and a probe.
#[derive(Clone)]
pub struct Anchor {
    /// The statement that a mark on it would apply to the loop; or else the loop itself, which then needs braces.
    pub marked: Range<usize>,
    pub is_statement: bool,
    /// The same, or the `unsafe` block that has nothing else and must keep it so.
    pub timed: Range<usize>,
    /// Whether `timed` gives the value of its block.
    pub is_tail: bool,
    pub steps: Option<Steps>,
}

/// Where the iterations can be counted.
#[derive(Clone)]
pub enum Steps {
    /// In this block, from after its brace.
    Body(Range<usize>),
    /// After this iterator.
    Chain(Range<usize>),
}

pub struct Loop {
    pub file: usize,
    pub line: usize,
    pub column: usize,
    /// The offset of its keyword, or of the last method of a chain.
    pub keyword: usize,
    pub code: Range<usize>,
    pub function: String,
    /// Its unit in the file and its anchor, unless no attribute could reach it.
    pub place: Option<(usize, Anchor)>,
    /// How many positions earlier the loop around it is.
    pub outer: Option<usize>,
    /// Whether it is part of a loop that is taken whole.
    pub is_inner: bool,
    /// Whether it has a literal range of a few steps, a loop around it, and no longer one in it.
    pub is_trifle: bool,
    /// A guess at how much it does, for ranking.
    pub work: f64,
    pub level: Level,
    pub classes: Vec<&'static str>,
    pub explanation: Option<String>,
    pub reason: Option<Reason>,
    pub conduct: Conduct,
    /// The names of types that its function has.
    pub types: BTreeSet<String>,
}

#[derive(Default)]
pub struct Inventory {
    pub files: Vec<File>,
    /// In the order of the text, each before those inside it.
    pub loops: Vec<Loop>,
}

impl Inventory {
    /// Reads the `sources` below `root`. Their functions are only read if their `calls` will be followed.
    pub fn read(root: &Path, sources: Vec<Source>, calls: bool) -> Result<Self> {
        let read = |source: Source| {
            shell::check_interrupt()?;
            let text = std::fs::read_to_string(root.join(&source.path));
            let text = text.with_context(|| format!("cannot read {}", source.path.display()))?;
            Ok(walk::file(source, text, calls))
        };
        let mut inventory = Self::default();
        for (file, loops) in sources.into_par_iter().map(read).collect::<Result<Vec<_>>>()? {
            inventory.loops.extend(loops.into_iter().map(|found| Loop { file: inventory.files.len(), ..found }));
            inventory.files.push(file);
        }
        Ok(inventory)
    }

    pub fn ids(&self) -> Range<Id> {
        0..self.loops.len()
    }

    pub fn file(&self, id: Id) -> &File {
        &self.files[self.loops[id].file]
    }

    pub fn unit(&self, id: Id) -> Option<&Unit> {
        self.loops[id].place.as_ref().map(|(unit, _)| &self.file(id).units[*unit])
    }

    /// The loops around `id`, from the inside.
    pub fn around(&self, id: Id) -> impl Iterator<Item = Id> {
        std::iter::successors(Some(id), |&id| Some(id - self.loops[id].outer?)).skip(1)
    }

    pub fn is_annotated(&self, id: Id) -> bool {
        let is_marked = |id: Id| {
            let found = &self.loops[id];
            let before = |(_, anchor): &(usize, Anchor)| &self.file(id).text[anchor.marked.start..found.keyword];
            found.place.iter().map(before).any(|text| text.contains("#[reduce") || text.contains(", reduce"))
        };
        let is_reached = |unit: &Unit| !unit.only_marked || is_marked(id) || self.around(id).any(is_marked);
        self.unit(id).is_some_and(|unit| unit.options.is_some() && is_reached(unit))
    }

    /// Whether the attribute would take `id`, and does not yet.
    pub fn is_candidate(&self, id: Id) -> bool {
        self.loops[id].level != Level::AsWritten && self.loops[id].place.is_some() && !self.is_annotated(id)
    }

    /// `file:line`
    pub fn name(&self, id: Id) -> String {
        format!("{}:{}", self.file(id).source.path.display(), self.loops[id].line)
    }

    /// Notes what rustc has said against `id`.
    pub fn hold_back(&mut self, id: Id, reason: Reason) {
        let found = &mut self.loops[id];
        found.level = match found.level {
            _ if reason.message.contains("stays on one thread") && found.level != Level::Fed => Level::Lanes,
            Level::Fed if reason.message.starts_with("part of") => Level::Fed,
            _ => Level::AsWritten,
        };
        found.reason = Some(reason);
    }
}
