//! A loop as plain data.
//!
//! ```text
//! for i in 0..n { s += a[i]; }
//! ```
//!
//! becomes a source, `0..n` with the counter `i`, and the nodes `s`, `a`, `i`, `□[□]`, `□ += □`, `□;`
//! and `{ □ }`. Every name is resolved, and every node keeps the user's tokens around its holes.

mod build;
pub mod calls;
pub mod ir;
mod items;
mod macros;
pub mod opacity;
mod quoting;
pub mod source;
mod spelling;
pub mod template;

use crate::analysis::places::Path;
use crate::desugar::Form;
use crate::diagnostics::Refusal;
use crate::syntax::names::Names;
use crate::syntax::options::{Claim, Declaration, Options, path_of};
pub use build::operator;
use ir::{Body, Origin};
use source::Source;

pub struct Loop {
    pub source: Source,
    pub counters: Vec<source::Counter>,
    /// Whether the items may be `&mut`.
    pub mutability: source::Mutability,
    /// The variables of the pattern that are sure to hold a `&mut`.
    pub lent: Vec<ir::VarId>,
    pub body: Body,
    /// What the user vouches for, about the places that the body mentions.
    pub claims: Vec<(Path, Claim)>,
}

pub fn lower(form: &Form, names: &Names, options: &Options) -> Result<Loop, Refusal> {
    let source: Source = Source::parse(&form.source, form.is_chain, names);
    let body: Body = build::body(form, names, &options.pure)?;
    let claim = |declared: &Declaration| {
        let (root, fields) = path_of(&declared.place)?;
        // The function's attribute is outside its body, where a name would count as one that a macro has pasted in.
        let name = names.name(root);
        let outer =
            body.vars.iter().enumerate().filter(|(_, var)| var.origin == Origin::Outer && var.name.text == name.text);
        let (var, _) = outer.min_by_key(|(_, var)| var.name != name)?;
        Some((Path { var, fields }, declared.claim.clone()))
    };
    Ok(Loop {
        counters: source.counters(&form.pattern, &body, names),
        mutability: source.mutability(names),
        lent: source.lent(&form.pattern, &body, names),
        claims: options.declared.iter().chain(&form.declared).filter_map(claim).collect(),
        source,
        body,
    })
}

impl Loop {
    /// The claim on `path`, or on what it is part of.
    pub fn claim(&self, path: &Path) -> Option<&Claim> {
        self.claims.iter().find(|(claimed, _)| path.is_within(claimed)).map(|(_, claim)| claim)
    }
}
