//! Brings `for` loops, `while` loops and iterator chains to one form, the [`Loop`].
//!
//! `v.iter().filter(|x| p(x)).count()` becomes a loop over `v.iter()` with the body
//! `if { let x = &item; p(x) } { count += 1 }`, a `let mut count = 0` before it and `count` after it.

mod adapters;
mod admit;
mod chain;
mod closures;
mod counted;
pub mod exact;
mod searches;
mod standard;
mod subscripts;
mod unsafety;

use crate::analysis::changes;
use crate::diagnostics;
use crate::diagnostics::Refusal;
use crate::ir::{Edit, Id, Intrinsic, Kind, Leaf, Loop, Path, Source, Tree, VarId, node};
use crate::syntax::{Claim, Declaration, Options, identifiers, path_of};
use adapters::{Pipeline, Work};
use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Lifetime, Type};

pub use admit::admit;
pub use chain::is_chain;
pub use closures::substitution;
pub use searches::outcomes;
pub use unsafety::may_be_unsafe;

/// What the code around a loop says about it.
#[derive(Clone, Default)]
pub struct Setting {
    /// The type of a chain's value.
    pub ty: Option<Type>,
    /// The variable that a chain initialises.
    pub name: Option<String>,
    /// Whether any call with the name of an adapter is taken to give an iterator.
    pub trusts_adapters: bool,
    /// The runtime's answer to whether the receiver of a `sum` is an iterator, if that is not known.
    pub is_iterator: Option<TokenStream>,
    /// Whether the loop is inside one that has the threads.
    pub is_inner: bool,
    /// The keyword of an `unsafe` block that has nothing but the loop.
    pub unsafety: Option<Span>,
}

impl Setting {
    /// The setting of the value of `id`, in a function that returns `output`.
    pub fn of(tree: &Tree, id: Id, output: Option<&Type>) -> Self {
        let is_nameable = |ty: &&Type| !identifiers(quote!(#ty)).iter().any(|word| word == "impl");
        let (ty, name) = match tree[id].parent {
            Some(binder) if tree[binder].kind == Kind::Let && tree[binder].kids[0] == id => {
                let pattern = tree.pattern(binder);
                (pattern.ty(), pattern.variable().map(|var| tree.vars[var].shown.clone()))
            }
            parent => (output.filter(|_| parent == Some(tree.root())), None),
        };
        Self { ty: ty.filter(is_nameable).cloned(), name, ..Self::default() }
    }
}

/// The state of forming one loop.
struct Former<'f, 't> {
    edit: &'f mut Edit<'t>,
    tree: &'t Tree,
    /// The loop, or the last call of the chain.
    id: Id,
    setting: &'f Setting,
    options: &'f Options,
    /// The variables from outside it that it changes.
    changed: Vec<VarId>,
}

impl<'f, 't> Former<'f, 't> {
    fn new(edit: &'f mut Edit<'t>, id: Id, setting: &'f Setting, options: &'f Options) -> Self {
        let tree = edit.tree;
        let changed = changes(tree, id).iter().map(|change| change.path.var).collect();
        Self { edit, tree, id, setting, options, changed }
    }

    fn keyword(&self) -> Span {
        self.tree.keyword(self.id)
    }

    /// The statements of the block `id`, which then share a scope with those that are quoted around them.
    fn statements(&self, id: Id) -> TokenStream {
        let statements = self.tree[id].kids.iter().map(|&statement| node(statement));
        let keyword = self.setting.unsafety.map(syn::Token![unsafe]);
        if keyword.is_some() || self.tree[id].kids.iter().any(|&it| matches!(self.tree[it].kind, Kind::Item { .. })) {
            return quote!(#keyword { #(#statements;)* };);
        }
        quote!(#(#statements;)*)
    }

    fn for_loop(&mut self) -> Loop {
        let (tree, id) = (self.tree, self.id);
        let (source, block, mut label) = (tree[id].kids[0], tree[id].kids[1], tree[id].syntax.label.clone());
        let mut pipeline = self.pipeline(source);
        if pipeline.is_bare() {
            let (pattern, statements, block) =
                (self.edit.pattern(tree.pattern(id)), self.statements(block), node(block));
            let body = if self.setting.unsafety.is_some() { quote!({ #statements }) } else { quote!(#block) };
            let body = self.edit.body(body, label.as_ref(), quote!(#pattern));
            return Loop::new(self.keyword(), label, Source::of(tree, source), body);
        } else if pipeline.is_nested() {
            label = Some(self.relabel(&mut pipeline));
        }
        let (bound, statements) = (self.bind(&mut pipeline, tree.pattern(id), false), self.statements(block));
        self.finish(&pipeline, label, quote!(#bound #statements))
    }

    /// Under `flat_map`, a `continue` ends an iteration of the innermost loop and a `break` leaves the outermost.
    /// Returns the label for the latter.
    fn relabel(&mut self, pipeline: &mut Pipeline) -> Lifetime {
        let (tree, outermost) = (self.tree, self.edit.label(self.keyword()));
        for jump in tree.subtree(self.id).filter(|&jump| tree[jump].target == Some(self.id)) {
            if tree.is_break(jump) {
                self.edit.replace(jump, quote!(break #outermost));
            } else if tree[jump].syntax.label.is_some() {
                pipeline.work.innermost_label.clone_from(&tree[self.id].syntax.label);
            }
        }
        outermost
    }
}

/// Declares in the body of `code` each `scratch` variable that has no value before the loop `id`. No later code can read it.
fn declare_scratch(tree: &Tree, id: Id, code: &mut Loop, options: &Options) {
    let is_unset = |&binder: &Id| {
        let Some(var) =
            Some(binder).filter(|&it| tree[it].kind == Kind::Let).and_then(|it| tree.pattern(it).variable())
        else {
            return false;
        };
        tree.vars[var].is_deferred
            && options.claims_on(&tree.vars[var].name.text).any(|claim| matches!(claim, Claim::Scratch))
            && (0..=id).find(|&used| tree.var(used) == Some(var)).is_some_and(|first| tree.contains(id, first))
    };
    let mut edit = Edit::new(&code.body, code.keyword);
    let patterns =
        Vec::from_iter((0..tree[id].first).filter(is_unset).map(|binder| edit.pattern(tree.pattern(binder))));
    if !patterns.is_empty() {
        let body = node(code.body.root());
        edit.replace(code.body.root(), quote!({ #(let #patterns;)* #body }));
        code.body = edit.apply(code);
    }
}

/// The loop `id` of `tree`, which is a `for`, a `while` or a chain.
pub fn of(tree: &Tree, id: Id, setting: &Setting, options: &Options) -> Result<Loop, Refusal> {
    let mut edit = Edit::new(tree, tree.keyword(id));
    let mut former = Former::new(&mut edit, id, setting, options);
    let mut code = match (&tree[id].kind, tree[id].kids.len()) {
        (Kind::For, _) => former.for_loop(),
        (Kind::While, 1) => return Err(diagnostics::not_counted(former.keyword().into(), "it ends only by a `break`")),
        (Kind::While, _) => former.counted()?,
        _ => former.chain()?,
    };
    code.before.extend(standard::proofs(tree, id, options));
    if let (Source::Leaf(Leaf { tokens, .. }), Some(answer)) = (&mut code.source, &setting.is_iterator) {
        *tokens = quote!(#answer.items(#tokens));
    }
    declare_scratch(tree, id, &mut code, options);
    let body = &code.body;
    // The function's attribute is outside its body, so a name in an option is matched by its text.
    let claim = |declared: &Declaration| {
        let (root, fields) = path_of(&declared.place)?;
        let is_named = |path: &Path| root == &body.vars[path.var].name.text && !body.vars[path.var].is_ours;
        let var = body.ids().filter_map(|id| body.outer_path(id)).find(is_named)?.var;
        Some((Path { var, fields }, declared.claim.clone()))
    };
    let accumulates = body.ids().filter(|&id| body.intrinsic(id) == Some(Intrinsic::Accumulate));
    let exact = accumulates.filter_map(|id| Some((body.outer_path(body[id].kids[0])?, Claim::Exact)));
    for (path, claim) in Vec::from_iter(options.declared.iter().filter_map(claim).chain(exact)) {
        if code.claim(&path).is_none() {
            code.claims.push((path, claim));
        }
    }
    Ok(code)
}

/// A loop of one iteration whose body is the `for` loop `id`. Every loop of the nest is then an inner one, with its bounds in
/// the tree.
pub fn around(tree: &Tree, id: Id) -> Loop {
    let (whole, edit) = (node(id), Edit::new(tree, tree.keyword(id)));
    let body = edit.body(quote!({ #whole; }), None, quote!(_));
    Loop::new(tree.keyword(id), None, Source::of(tree, tree[id].kids[0]), body)
}

/// A `for` loop that does what the `for_each` at `id` does, so that its writes can be seen.
pub fn inner_for(edit: &mut Edit<'_>, id: Id, options: &Options) -> Option<TokenStream> {
    let setting = Setting::default();
    let mut former = Former::new(edit, id, &setting, options);
    let mut pipeline = former.pipeline(former.tree[id].kids[0]);
    let function = former.function(former.tree[id].kids[1], 1)?;
    let call = former.apply(&mut pipeline, &function, false);
    let body = pipeline.around(&quote!(#call;));
    let Pipeline { pattern, quoted, work: Work { before, returns, .. }, .. } = pipeline;
    returns.into_iter().for_each(|(id, jump)| edit.replace(id, jump));
    Some(quote!({ #before for #pattern in (#quoted) { #body } }))
}
