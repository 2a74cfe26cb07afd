//! Brings `for` loops, `while` loops and iterator chains to one form.
//!
//! `v.iter().filter(|x| p(x)).count()` becomes a loop over `v.iter()` with the body
//! `if { let x = &item; p(x) } { count += 1 }`, a `let mut count = 0` before it and `count` after it.

pub mod adapters;
pub mod chain;
pub mod closures;
pub mod counter;
pub mod exact;
pub mod jumps;
mod sums;

use crate::syntax::groups::bare;
use crate::syntax::names::Names;
use crate::syntax::options::Declaration;
use adapters::Pipeline;
use proc_macro2::{Ident, Span, TokenStream};
use syn::{Attribute, Block, Expr, ExprForLoop, Label, Pat, parse_quote};

#[derive(Clone)]
pub struct Form {
    /// Where messages about the whole loop point.
    pub keyword: Span,
    pub attributes: Vec<Attribute>,
    pub label: Option<Label>,
    pub pattern: Pat,
    pub source: Expr,
    /// Whether the source was taken to be an `Iterator`, which rustc must then confirm.
    pub is_chain: bool,
    /// Statements that follow the evaluation of the source.
    pub before: TokenStream,
    /// Runs the iterations that the executor leaves.
    pub plain: Plain,
    /// The body that is analysed. It does what the plain one does, once the setups are in place.
    pub body: Block,
    /// From the outermost in.
    pub setups: Vec<Setup>,
    /// A chain's accumulator, and its value in terms of that.
    pub result: Option<(Ident, TokenStream)>,
    pub declared: Vec<Declaration>,
    /// A condition under which the source is not the loop's, and the loop as it was written, which then runs.
    pub exception: Option<(TokenStream, Expr)>,
}

/// A chain keeps its internal iteration, which many iterators need in order to be fast.
#[derive(Clone)]
pub enum Plain {
    For(Block),
    /// Statements that update the accumulator, if there is one.
    Fold(TokenStream),
    /// The item to append to the accumulator.
    Extend(TokenStream),
}

/// Code around each run of the executor.
#[derive(Clone)]
pub enum Setup {
    /// Statements. Those after may use the name `progress`.
    Around { before: TokenStream, after: TokenStream },
    /// The condition of an `if`. The plain loop runs until it holds.
    Once(TokenStream),
}

impl Form {
    pub fn new(keyword: Span, pattern: Pat, source: Expr, body: Block) -> Self {
        Self {
            keyword,
            attributes: Vec::new(),
            label: None,
            pattern,
            source,
            is_chain: false,
            before: TokenStream::new(),
            plain: Plain::For(body.clone()),
            body,
            setups: Vec::new(),
            result: None,
            declared: Vec::new(),
            exception: None,
        }
    }

    pub fn of_for(syntax: &ExprForLoop, names: &Names) -> Self {
        let (keyword, attributes): (Span, Vec<Attribute>) = (syntax.for_token.span, syntax.attrs.clone());
        let mut pipeline: Pipeline =
            Pipeline::of(&closures::sealed(&syntax.expr, &Expr::ForLoop(syntax.clone()), names), names);
        if pipeline.is_bare() {
            let form: Self = Self::new(keyword, (*syntax.pat).clone(), bare(&syntax.expr).clone(), syntax.body.clone());
            return Self { attributes, label: syntax.label.clone(), ..form };
        }
        let (mut body, mut label): (Block, Option<Label>) = (syntax.body.clone(), syntax.label.clone());
        if pipeline.is_nested() {
            label = Some(jumps::relabel(&mut body, &label, &mut pipeline));
        }
        // The braces are no longer those of a loop, which a lint would notice.
        body.brace_token = syn::token::Brace(Span::mixed_site().located_at(body.brace_token.span.join()));
        let bound: TokenStream = pipeline.bind(&syntax.pat, false);
        Self { attributes, label, ..pipeline.form(keyword, parse_quote!({ #bound #body })) }
    }
}
