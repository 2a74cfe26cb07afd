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
mod macros;
pub mod source;
mod spelling;
pub mod template;

use crate::diagnostics::Refusal;
use crate::syntax::names::Names;
pub use build::operator;
use ir::Body;
use source::Source;
use syn::ExprForLoop;

pub struct Loop {
    pub source: Source,
    pub counters: Vec<source::Counter>,
    /// Whether the items may be `&mut`.
    pub mutability: source::Mutability,
    pub body: Body,
}

pub fn lower(syntax: &ExprForLoop, names: &Names) -> Result<Loop, Refusal> {
    let source: Source = Source::parse(&syntax.expr)?;
    let body: Body = build::body(syntax, names)?;
    Ok(Loop {
        counters: source.counters(&syntax.pat, &body, names),
        mutability: source.mutability(names),
        source,
        body,
    })
}
