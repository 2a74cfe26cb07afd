//! Makes a new tree from an old one.
//!
//! A rule says what takes the place of a node by quoting Rust, in which [`node`] stands for a subtree of the old tree:
//!
//! ```text
//! edit.replace(call, quote!({ let #old = #place; #place = #value; #old }));
//! ```
//!
//! Only the quotation is parsed. The subtrees are copied with their tokens and their resolved names, and with the other
//! replacements inside them. Braces and parentheses are added where the grammar needs them, and a variable that would
//! hide another from its use is renamed.

use super::Vars;
use super::lower::Lowerer;
use super::template::{Hole, Template, group};
use super::{Pattern, hole, *};
use crate::syntax::{Hygiene, Name, PREFIX, at, own, substituted};
use proc_macro2::{Delimiter, Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use syn::parse::Parser;
use syn::{Block, Expr, Lifetime, Pat, Stmt};

const NODE: &str = "__node_";
const PATTERN: &str = "__pattern_";
const BUILT: &str = "__built_";
const ORIGINAL: &str = "__original_";

/// Stands for the subtree `id` in a quotation.
pub fn node(id: Id) -> TokenStream {
    format_ident!("{NODE}{id}").into_token_stream()
}

fn number_in(ident: &Ident, prefix: &str) -> Option<usize> {
    ident.to_string().strip_prefix(prefix)?.parse().ok()
}

/// A variable that a rule has brought in. It is quoted as its name.
#[derive(Clone)]
pub struct Fresh {
    pub var: VarId,
    ident: Ident,
}

impl ToTokens for Fresh {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.ident.to_tokens(tokens);
    }
}

/// A node that has no syntax of its own in Rust.
struct Built {
    kind: Kind,
    template: TokenStream,
    kids: Vec<TokenStream>,
}

pub struct Edit<'t> {
    pub tree: &'t Tree,
    /// Where messages point about a node that replaces none.
    site: Span,
    vars: Vars,
    replacements: BTreeMap<Id, TokenStream>,
    /// The replaced nodes at which messages about all of the replacement point.
    relocated: BTreeSet<Id>,
    patterns: Vec<Pattern>,
    built: Vec<Built>,
}

impl<'t> Edit<'t> {
    pub fn new(tree: &'t Tree, site: Span) -> Self {
        let (replacements, relocated, patterns, built) = Default::default();
        Self { tree, site, vars: tree.vars.clone(), replacements, relocated, patterns, built }
    }

    pub fn is_empty(&self) -> bool {
        self.replacements.is_empty()
    }

    /// Whether a node in the subtree `id`, or one around it, has been replaced.
    pub fn touches(&self, id: Id) -> bool {
        self.replacements.range(self.tree.subtree(id)).next().is_some()
            || self.tree.ancestors(id).any(|outer| self.replacements.contains_key(&outer))
    }

    /// Puts `quoted` in the place of `id`. A statement may be replaced by any number of statements. Within `quoted`,
    /// `id` stands for the node as it was.
    pub fn replace(&mut self, id: Id, quoted: impl ToTokens) {
        self.replacements.insert(id, quoted.into_token_stream());
    }

    /// As [`replace`](Self::replace), where `id` may have been replaced already. `quoted` then stands for `id` within that.
    pub fn replace_inner(&mut self, id: Id, quoted: TokenStream) {
        let outer = self.replacements.remove(&id).unwrap_or_else(|| node(id));
        self.replace(id, substituted(outer, &|ident| (number_in(ident, NODE) == Some(id)).then(|| quote!((#quoted)))));
    }

    /// As [`replace`](Self::replace), where messages about the subtrees in `quoted` should point at `id` too.
    pub fn relocate(&mut self, id: Id, quoted: impl ToTokens) {
        self.replace(id, quoted);
        self.relocated.insert(id);
    }

    /// Stands for the node `id` as it was, even if it is replaced. The replacements below it still hold.
    pub fn original(&self, id: Id) -> Ident {
        format_ident!("{ORIGINAL}{id}")
    }

    /// Stands for the node `id` as it was, with the variables of the tree's `let`s written out.
    pub fn written_out(&mut self, id: Id) -> TokenStream {
        let (tree, id) = (self.tree, self.tree.resolve(id));
        if tree[id].kids.is_empty() {
            return self.original(id).into_token_stream();
        }
        let kids = tree[id].kids.iter().map(|&kid| self.written_out(kid)).collect();
        let template = tree[id].syntax.template.fill(&mut |part| match part {
            Hole::Kid(index) | Hole::Pattern(index) => hole(index).into_token_stream(),
        });
        self.built(tree[id].kind.clone(), template, kids).into_token_stream()
    }

    /// Stands for the closure `id`, less any `move`.
    pub fn borrowing(&mut self, id: Id) -> TokenStream {
        let (tree, body) = (self.tree, node(self.tree[id].kids[0]));
        let inputs = Vec::from_iter(tree[id].syntax.patterns.iter().map(|input| self.pattern(input)));
        let body = tree[id].syntax.output.as_ref().map_or_else(|| quote!(#body), |ty| quote!(-> #ty { #body }));
        quote!(|#(#inputs),*| #body)
    }

    /// A new variable, which messages show as `shown` at `site`.
    pub fn fresh(&mut self, shown: &str, site: Span) -> Fresh {
        let var = self.vars.len();
        let ident = own(&var.to_string(), site);
        let name = Name { text: ident.to_string(), is_pasted: false };
        self.vars.push(Var { shown: shown.to_owned(), site, is_ours: true, ..Var::new(ident.clone(), name) });
        Fresh { var, ident }
    }

    /// A new variable that stands for the node `id`.
    pub fn fresh_for(&mut self, id: Id) -> Fresh {
        self.fresh_shown(&self.tree.text(id), id)
    }

    /// The same, where messages call it `shown`.
    pub fn fresh_shown(&mut self, shown: &str, id: Id) -> Fresh {
        let (tree, fresh) = (self.tree, self.fresh(shown, self.tree[id].extent.0));
        let path = tree.bases(id).find_map(|base| tree.path(base));
        self.vars.get_mut(fresh.var).stands_for =
            path.map(|path| tree.vars[path.var].stands_for.clone().unwrap_or(path));
        fresh
    }

    /// Notes that `fresh`, which is declared outside the tree, can be changed.
    pub fn mutable(&mut self, fresh: Fresh) -> Fresh {
        self.vars.get_mut(fresh.var).mutable = true;
        fresh
    }

    /// What is known of `fresh`, to be added to.
    pub fn var_mut(&mut self, fresh: &Fresh) -> &mut Var {
        self.vars.get_mut(fresh.var)
    }

    /// A new variable that is declared outside the tree, and that the tree changes.
    pub fn variable(&mut self, shown: &str, site: Span) -> Fresh {
        let fresh = self.fresh(shown, site);
        self.mutable(fresh)
    }

    /// A new variable that messages show as they do `other`.
    pub fn fresh_like(&mut self, other: &Fresh) -> Fresh {
        let other = self.vars[other.var].clone();
        self.fresh(&other.shown, other.site)
    }

    /// A new label.
    pub fn label(&mut self, site: Span) -> Lifetime {
        Lifetime { apostrophe: at(site), ident: self.fresh("the label", site).ident }
    }

    /// Stands for `pattern`, with its variables and its type, in a quotation.
    pub fn pattern(&mut self, pattern: &Pattern) -> Ident {
        self.patterns.push(pattern.clone());
        format_ident!("{PATTERN}{}", self.patterns.len() - 1)
    }

    /// Stands for a new node of `kind`. Its `template` has a [`hole`] for each of `kids`, which are quotations.
    pub fn built(&mut self, kind: Kind, template: TokenStream, kids: Vec<TokenStream>) -> Ident {
        self.built.push(Built { kind, template, kids });
        format_ident!("{BUILT}{}", self.built.len() - 1)
    }

    /// Stands for a call of the runtime's `function`.
    pub fn intrinsic(&mut self, intrinsic: Intrinsic, function: TokenStream, kids: Vec<TokenStream>) -> Ident {
        let holes = (0..kids.len()).map(hole);
        self.step(intrinsic, quote!(#function(#(#holes),*)), kids)
    }

    /// Stands for an `intrinsic` that is written as `template`.
    pub fn step(&mut self, intrinsic: Intrinsic, template: TokenStream, kids: Vec<TokenStream>) -> Ident {
        self.built(Kind::Call(Rc::new(Callee::intrinsic("", callee::Style::Runtime, intrinsic))), template, kids)
    }

    /// The tokens that `quoted` stands for, where it has only subtrees that no rule replaces.
    pub fn printed(&self, quoted: &dyn ToTokens) -> TokenStream {
        substituted(quoted.to_token_stream(), &|ident| number_in(ident, NODE).map(|id| self.tree.tokens(id)))
    }

    /// The body of `code`, which is the old tree, with the replacements made.
    pub fn apply(&mut self, code: &Loop) -> Tree {
        let pattern = self.pattern(&code.pattern).into_token_stream();
        self.body(node(self.tree.root()), code.label.as_ref(), pattern).0
    }

    /// The function, which is the old tree, and its loop `id` with the replacements made. `None` if there are none, or if a variable
    /// from outside the loop would have to be renamed.
    pub fn function(&self, id: Id) -> Option<(Tree, Id)> {
        let old = self.tree;
        let (tree, _) = (!self.is_empty()).then(|| self.body(node(old.root()), None, quote!(_)))?;
        let id = tree.ids().find(|&new| Rc::ptr_eq(&tree[new].syntax, &old[id].syntax))?;
        let is_renamed = |var: usize| tree.vars[var].is_ours != old.vars[var].is_ours && !tree.is_bound_in(var, id);
        (!(0..old.vars.len()).any(is_renamed)).then_some((tree, id))
    }

    /// The tree of the block `quoted`, as the body of a loop that has `label`, and a pattern that is quoted too.
    pub fn body(&self, quoted: TokenStream, label: Option<&Lifetime>, pattern: TokenStream) -> (Tree, Pattern) {
        let hygiene = Hygiene::default();
        let mut lowerer = Lowerer::new(&hygiene);
        lowerer.tree.vars = self.vars.clone();
        let (active, bound, copies, moved) = Default::default();
        lowerer.splicer = Some(Splicer { edit: self, active, bound, copies, moved });
        let pattern = lowerer.bind(&Pat::parse_multi.parse2(pattern).expect("a rule quotes a pattern"), None);
        let root = lowerer.quotation(quoted);
        if lowerer.tree.is_breakable(root) || !lowerer.tree.is_block(root) {
            lowerer.braces(vec![root], true, Syntax::default(), &[], at(self.site));
        }
        let Lowerer { mut tree, splicer, .. } = lowerer;
        splicer.into_iter().flat_map(|splicer| splicer.moved).for_each(|id| tree.parenthesize(id));
        tree.link(label, &pattern.vars());
        for var in verify::hiding(&tree, &pattern) {
            let var_mut = tree.vars.get_mut(var);
            var_mut.ident = own(&format!("renamed{var}"), var_mut.site);
            var_mut.is_ours = true;
        }
        (tree, pattern)
    }
}

/// The state of lowering a quotation.
pub(super) struct Splicer<'e> {
    edit: &'e Edit<'e>,
    /// The nodes whose replacements are being lowered, the innermost last.
    active: Vec<Id>,
    bound: BTreeSet<VarId>,
    /// For each variable whose binding has been copied more than once, that of the latest copy.
    copies: BTreeMap<VarId, VarId>,
    /// The new nodes that have another parent than they had.
    moved: Vec<Id>,
}

impl Splicer<'_> {
    /// Where messages point about a node that the quotation itself has.
    pub fn extent(&self, tree: &Tree, kind: &Kind, kids: &[Id]) -> Extent {
        match (self.active.last(), kind, kids) {
            (Some(&replaced), ..) => self.edit.tree[replaced].extent,
            (_, Kind::Var(var), _) => Extent(tree.vars[*var].site, tree.vars[*var].site),
            (.., [.., last]) => tree[*last].extent,
            _ => Extent(self.edit.site, self.edit.site),
        }
    }

    pub fn pattern(&mut self, tree: &mut Tree, syntax: &Pat) -> Pattern {
        let mut pattern = Pattern::of(syntax, &mut |binding| match number_in(&binding.ident, PREFIX) {
            Some(var) => {
                tree.vars.get_mut(var).mutable = binding.mutability.is_some();
                var
            }
            None => usize::MAX - number_in(&binding.ident, PATTERN).expect("a rule binds only its own variables"),
        });
        pattern.splice(&|var| self.edit.patterns.get(usize::MAX - var));
        self.rebound(tree, &pattern).unwrap_or(pattern)
    }

    /// `pattern` with variables of its own, if another copy of it has been bound already.
    fn rebound(&mut self, tree: &mut Tree, pattern: &Pattern) -> Option<Pattern> {
        let mut copy = None;
        for var in pattern.vars().into_iter().filter(|&var| !self.bound.insert(var)) {
            self.copies.insert(var, tree.vars.len());
            copy.get_or_insert_with(|| pattern.clone())
                .for_each_var(&mut |it| *it = if *it == var { tree.vars.len() } else { *it });
            tree.vars.push(tree.vars[var].clone());
        }
        copy
    }
}

impl<'a> Lowerer<'a> {
    fn editing(&mut self) -> &mut Splicer<'a> {
        self.splicer.as_mut().expect("only a quotation has splices")
    }

    fn quotation(&mut self, quoted: TokenStream) -> Id {
        self.expr(syn::parse2(quoted).expect("a rule quotes an expression"))
    }

    /// The node that `ident` stands for, if it is a splice or a variable of a rule.
    pub(super) fn splice(&mut self, ident: &Ident) -> Option<Id> {
        let edit = self.splicer.as_ref()?.edit;
        let id = if let Some(old) = number_in(ident, NODE) {
            self.replaced(old)
        } else if let Some(old) = number_in(ident, ORIGINAL) {
            self.copy(old)
        } else if let Some(Built { kind, template, kids }) = number_in(ident, BUILT).map(|number| &edit.built[number]) {
            let kids = kids.iter().map(|kid| self.quotation(kid.clone())).collect();
            self.push(kind.clone(), kids, Syntax::default(), template.clone())
        } else {
            let var = number_in(ident, PREFIX)?;
            let var = self.editing().copies.get(&var).copied().unwrap_or(var);
            self.push(Kind::Var(var), Vec::new(), Syntax::default(), ident.to_token_stream())
        };
        self.editing().moved.push(id);
        Some(id)
    }

    /// The nodes that `statement` stands for, if it is a splice of a statement.
    pub(super) fn splice_statement(&mut self, statement: &Stmt) -> Option<Vec<Id>> {
        let (tree, Stmt::Expr(Expr::Path(path), Some(_))) = (self.splicer.as_ref()?.edit.tree, statement) else {
            return None;
        };
        let old = number_in(path.path.get_ident()?, NODE).filter(|&old| tree.is_statement(old))?;
        Some(self.statements(old))
    }

    /// Runs `lower` on the replacement of `old`, unless it has none or that is being lowered already.
    fn with_replacement<R>(&mut self, old: Id, lower: impl FnOnce(&mut Self, TokenStream) -> R) -> Option<R> {
        let splicer = self.editing();
        let quoted = splicer.edit.replacements.get(&old).filter(|_| !splicer.active.contains(&old))?.clone();
        splicer.active.push(old);
        let result = lower(self, quoted);
        self.editing().active.pop();
        Some(result)
    }

    fn statements(&mut self, old: Id) -> Vec<Id> {
        let lower = |this: &mut Self, quoted| {
            let statements = Block::parse_within.parse2(quoted).expect("a rule quotes statements");
            statements.into_iter().flat_map(|statement| this.statement(statement, false, 0)).collect()
        };
        self.with_replacement(old, lower).unwrap_or_else(|| vec![self.copy(old)])
    }

    fn replaced(&mut self, old: Id) -> Id {
        let Some(id) = self.with_replacement(old, Self::quotation) else { return self.copy(old) };
        self.editing().moved.push(id);
        self.tree.nodes[id].is_edited = true;
        let edit = self.editing().edit;
        if edit.relocated.contains(&old) {
            self.tree.subtree(id).for_each(|part| self.tree.nodes[part].extent = edit.tree[old].extent);
        }
        id
    }

    fn copy(&mut self, old: Id) -> Id {
        let tree = self.editing().edit.tree;
        let Node { kind, kids: old_kids, syntax, parentheses, extent, is_edited, .. } = &tree[old];
        let mut syntax = syntax.clone();
        for (index, pattern) in tree[old].syntax.patterns.iter().enumerate() {
            if let Some(pattern) = self.splicer.as_mut().and_then(|splicer| splicer.rebound(&mut self.tree, pattern)) {
                Rc::make_mut(&mut syntax).patterns[index] = pattern;
            }
        }
        let mut kids = Vec::new();
        for &kid in old_kids {
            if tree.is_statement(kid) {
                kids.extend(self.statements(kid));
                continue;
            }
            let id = self.replaced(kid);
            let is_else_if = old_kids.get(2) == Some(&kid) && self.tree[id].kind == Kind::If;
            let is_bare = self.tree[id].parentheses.is_empty()
                && (self.tree.is_block(id) && !self.tree.is_breakable(id) || is_else_if);
            kids.push(if tree.must_be_block(kid) && !is_bare {
                self.braces(vec![id], true, Syntax::default(), &[], at(extent.0))
            } else {
                id
            });
        }
        if kids.len() != old_kids.len() {
            let (holes, label) = ((0..kids.len()).map(hole), syntax.label.iter());
            let braces = group(Delimiter::Brace, at(extent.0), quote!(#(#holes)*));
            Rc::make_mut(&mut syntax).template = Template::of(quote!(#(#label:)* #braces));
        }
        let kind = match *kind {
            Kind::Var(var) => Kind::Var(self.editing().copies.get(&var).copied().unwrap_or(var)),
            _ => kind.clone(),
        };
        let id = self.attach(kind, kids, syntax, *extent, *is_edited);
        self.tree.nodes[id].parentheses.clone_from(parentheses);
        id
    }
}

impl Tree {
    pub fn is_statement(&self, id: Id) -> bool {
        let is_last =
            |block: Id| self[block].kind == (Kind::Block { has_tail: true }) && self[block].kids.last() == Some(&id);
        self[id].parent.is_some_and(|block| self.is_block(block) && !is_last(block))
    }

    /// Whether `id` stands where only a block may.
    pub fn must_be_block(&self, id: Id) -> bool {
        self[id].parent.is_some_and(|parent| match self[parent].kind {
            Kind::If | Kind::Let | Kind::For => self[parent].kids[0] != id,
            Kind::While | Kind::Unsafe | Kind::Foreign(Foreign::Async) => {
                self[parent].kids.last() == Some(&id) && self.is_block(id)
            }
            Kind::Closure { .. } => self[parent].syntax.output.is_some(),
            _ => false,
        })
    }

    /// Puts parentheses around `id` if its parent could otherwise take it apart.
    fn parenthesize(&mut self, id: Id) {
        let Some(parent) = self[id].parent.filter(|_| self[id].parentheses.is_empty()) else { return };
        let is_tight = match self[id].kind {
            Kind::Aggregate(Aggregate::Struct { .. } | Aggregate::Range { .. }) => false,
            Kind::Field(_) => {
                self.callee(parent).is_none_or(|callee| callee.is_method() || self[parent].kids.last() != Some(&id))
            }
            Kind::Binary(Op::And) => self.subtree(id).any(|part| self[part].kind == Kind::Matches),
            Kind::Var(_) | Kind::Literal(_) | Kind::Constant(_) | Kind::Wildcard | Kind::Index | Kind::Call(_) => true,
            Kind::Aggregate(_) | Kind::Matches | Kind::Try => true,
            _ => false,
        };
        let is_operand = match &self[parent].kind {
            Kind::Field(_) | Kind::Index | Kind::If | Kind::Match | Kind::For | Kind::Assign(_) => {
                self[parent].kids[0] == id
            }
            Kind::While => self[parent].kids.len() == 2 && self[parent].kids[0] == id,
            Kind::Call(_) => self.method_on(id).is_some() || !self.arguments(parent).contains(&id),
            Kind::Let => self[parent].kids.len() == 2 && self[parent].kids[0] == id,
            Kind::Aggregate(Aggregate::Range { .. }) | Kind::Deref | Kind::Borrow { .. } | Kind::Neg | Kind::Not => {
                true
            }
            Kind::Cast(_) | Kind::Binary(_) | Kind::Matches | Kind::Try => true,
            _ => false,
        };
        if is_operand && !is_tight {
            let span = at(self[id].extent.0);
            self.nodes[id].parentheses.push(span);
        }
    }
}
