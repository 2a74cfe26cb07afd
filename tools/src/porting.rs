//! Puts the attribute all over a copy of a published crate, as a user who ports it would, and asks rustc and the crate's tests.

use crate::compiler::{is_ours, json_lines};
use serde_json::Value;
use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Block, Signature};
use walkdir::WalkDir;

const ATTRIBUTE: &str = "#[::parallel_reduce::parallel_reduce] ";

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Verdict {
    Compiles,
    /// The macro has found no loop that it can take.
    Refused,
    /// A bound of the runtime has failed, with a message of ours.
    TypeError,
    RustcError,
}

/// A function that has a `for` loop, or an `impl` that has such a function.
pub struct Site {
    pub file: PathBuf,
    pub lines: [usize; 2],
    /// The character of the first line at which the attribute goes.
    column: usize,
    pub verdict: Verdict,
    pub message: String,
}

struct Finder<'f> {
    file: &'f Path,
    takes_impls: bool,
    loops: usize,
    sites: Vec<Site>,
}

impl Finder<'_> {
    /// Notes `item`, if `search` finds a loop in it.
    fn note(&mut self, item: &dyn Spanned, is_wanted: bool, search: impl FnOnce(&mut Self)) {
        let (before, span) = (self.loops, item.span());
        search(self);
        if is_wanted && self.loops > before {
            let (file, lines, column) =
                (self.file.to_owned(), [span.start().line, span.end().line], span.start().column);
            self.sites.push(Site { file, lines, column, verdict: Verdict::Compiles, message: String::new() });
        }
    }

    fn function(&mut self, item: &dyn Spanned, signature: &Signature, body: &Block) {
        let before = self.loops;
        self.note(item, !self.takes_impls && signature.constness.is_none(), |this| this.visit_block(body));
        // The loops of a function are not those of one around it.
        self.loops = if self.takes_impls { self.loops } else { before };
    }
}

impl Visit<'_> for Finder<'_> {
    fn visit_expr_for_loop(&mut self, found: &syn::ExprForLoop) {
        self.loops += 1;
        visit::visit_expr_for_loop(self, found);
    }

    fn visit_item_fn(&mut self, function: &syn::ItemFn) {
        self.function(function, &function.sig, &function.block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.function(function, &function.sig, &function.block);
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        function.default.iter().for_each(|body| self.function(function, &function.sig, body));
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        self.note(block, self.takes_impls, |this| visit::visit_item_impl(this, block));
    }
}

/// A copy of a crate that depends on this checkout.
pub struct Port {
    original: PathBuf,
    copy: PathBuf,
    pub sites: Vec<Site>,
}

impl Port {
    pub fn new(original: &Path, takes_impls: bool) -> Result<Self, Box<dyn Error>> {
        let copy = std::env::temp_dir().join("reduce-corpus").join(original.file_name().ok_or("a crate has a name")?);
        let mut sites = Vec::new();
        for entry in WalkDir::new(original).sort_by_file_name() {
            let entry = entry?;
            let file = entry.path().strip_prefix(original)?;
            if entry.file_type().is_dir() {
                fs::create_dir_all(copy.join(file))?;
                continue;
            }
            fs::write(copy.join(file), fs::read(entry.path())?)?;
            let is_source = file.starts_with("src") && file.extension().is_some_and(|it| it == "rs");
            if let Some(Ok(syntax)) =
                is_source.then(|| fs::read_to_string(entry.path())).transpose()?.map(|it| syn::parse_file(&it))
            {
                let mut finder = Finder { file, takes_impls, loops: 0, sites: Vec::new() };
                finder.visit_file(&syntax);
                sites.extend(finder.sites);
            }
        }
        let library = Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
        let manifest = fs::read_to_string(copy.join("Cargo.toml"))?;
        fs::write(
            copy.join("Cargo.toml"),
            format!("{manifest}\n[dependencies.parallel-reduce]\npath = {library:?}\n"),
        )?;
        Ok(Self { original: original.to_owned(), copy, sites })
    }

    /// Writes the sources with `attribute` at each site that is `wanted`. No line moves.
    fn annotate(&self, attribute: &str, wanted: impl Fn(&Site) -> bool) -> std::io::Result<()> {
        let root = Path::new("src/lib.rs");
        for file in BTreeSet::from_iter(self.sites.iter().map(|site| &*site.file).chain([root])) {
            // A crate that denies warnings would make errors of ours.
            let text = fs::read_to_string(self.original.join(file))?.replace("deny(warnings)", "warn(warnings)");
            let mut lines = Vec::from_iter(text.lines().map(str::to_owned));
            for site in self.sites.iter().filter(|site| site.file == file && wanted(site)) {
                let line = &mut lines[site.lines[0] - 1];
                line.insert_str(line.char_indices().nth(site.column).map_or(0, |(at, _)| at), attribute);
            }
            // The 2015 edition needs this.
            lines.extend((file == root).then(|| "extern crate parallel_reduce;".to_owned()));
            fs::write(self.copy.join(file), lines.join("\n"))?;
        }
        Ok(())
    }

    fn cargo(&self, arguments: &[&str]) -> std::io::Result<Output> {
        let mut command = Command::new(env!("CARGO"));
        command
            .args(arguments)
            .current_dir(&self.copy)
            .env("CARGO_TARGET_DIR", self.copy.with_file_name("target"))
            .output()
    }

    /// The innermost site that has `span`, or the code that it was expanded from.
    fn site_of(&self, span: &Value) -> Option<usize> {
        let (file, line) =
            (Path::new(span["file_name"].as_str()?), usize::try_from(span["line_start"].as_u64()?).ok()?);
        let has_it = |site: &Site| {
            site.file == file && (site.lines[0]..=site.lines[1]).contains(&line) && site.verdict == Verdict::Compiles
        };
        self.sites.iter().position(has_it).or_else(|| self.site_of(&span["expansion"]["span"]))
    }

    /// Forgets the sites that a `cfg` leaves out of the library. rustc does not report an unknown attribute there.
    fn keep_compiled(&mut self) -> std::io::Result<()> {
        self.annotate("#[no_such_attribute] ", |_| true)?;
        let messages = json_lines(&self.cargo(&["check", "--lib", "--message-format=json"])?.stdout);
        let errors = messages.iter().map(|line| &line["message"]).filter(|it| it["level"] == "error");
        let compiled = BTreeSet::from_iter(errors.filter_map(|error| self.site_of(&error["spans"][0])));
        let sites = std::mem::take(&mut self.sites);
        // This also takes the attribute out of the files that have no site left.
        sites
            .iter()
            .try_for_each(|site| fs::copy(self.original.join(&site.file), self.copy.join(&site.file)).map(drop))?;
        self.sites =
            sites.into_iter().enumerate().filter(|(number, _)| compiled.contains(number)).map(|it| it.1).collect();
        Ok(())
    }

    /// Gives each site its verdict. One that fails loses its attribute, until the crate compiles.
    pub fn check(&mut self) -> Result<(), Box<dyn Error>> {
        self.keep_compiled()?;
        loop {
            self.annotate(ATTRIBUTE, |site| site.verdict == Verdict::Compiles)?;
            let output = self.cargo(&["check", "--lib", "--message-format=json"])?;
            if output.status.success() {
                return Ok(());
            }
            let mut failures = Vec::new();
            for error in
                json_lines(&output.stdout).iter().map(|line| &line["message"]).filter(|it| it["level"] == "error")
            {
                let verdict = match (is_ours(error), error["code"].is_null()) {
                    (true, true) => Verdict::Refused,
                    (true, false) => Verdict::TypeError,
                    (false, _) => Verdict::RustcError,
                };
                let site = error["spans"].as_array().into_iter().flatten().find_map(|span| self.site_of(span));
                failures.extend(
                    site.map(|site| (site, verdict, error["rendered"].as_str().unwrap_or_default().to_owned())),
                );
            }
            if failures.is_empty() {
                return Err(format!("the crate does not compile: {}", String::from_utf8_lossy(&output.stderr)).into());
            }
            for (site, verdict, message) in failures {
                if verdict > self.sites[site].verdict {
                    (self.sites[site].verdict, self.sites[site].message) = (verdict, message);
                }
            }
        }
    }

    /// The unit tests that pass, with the attribute at the sites that compile or at none.
    pub fn passing_tests(&self, is_annotated: bool) -> std::io::Result<BTreeSet<String>> {
        self.annotate(ATTRIBUTE, |site| is_annotated && site.verdict == Verdict::Compiles)?;
        let output = self.cargo(&["test", "--lib", "--tests", "--no-fail-fast"])?;
        let lines = String::from_utf8_lossy(&output.stdout);
        Ok(lines
            .lines()
            .filter_map(|line| line.strip_prefix("test ")?.strip_suffix(" ... ok"))
            .map(str::to_owned)
            .collect())
    }
}
