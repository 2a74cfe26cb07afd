//! Lowers syntax to a tree, and resolves names by Rust's rules.
//!
//! Lowering cannot fail. Code that the compiler cannot read becomes a [`Kind::Foreign`] node, which matters only if it
//! ends up in the body of a loop.

use super::declarations::{Declared, Parameters};
use super::edit::Splicer;
use super::macros::Arguments;
use super::template::{Hole, Template, capture_hole, group, pattern_hole, shorthand_hole};
use super::{Pattern, Style, declarations, hole, macros, *};
use crate::syntax::conditions::is_conditional;
use crate::syntax::{Hygiene, at, identifiers, is_in, marks};
use proc_macro2::{Delimiter, Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use syn::parse::Parser;
use syn::visit_mut::VisitMut;
use syn::{AttrStyle, Attribute, BinOp, Block, Expr, FnArg, ImplItemFn, Item, Pat, PatIdent, Stmt, UnOp, visit_mut};

/// The tree of the body of `function`. Its parameters are outer variables.
pub fn function(function: &ImplItemFn, hygiene: &Hygiene) -> Tree {
    let mut lowerer = Lowerer { parameters: Parameters::of(&function.sig.generics), ..Lowerer::new(hygiene) };
    for input in &function.sig.inputs {
        match input {
            FnArg::Typed(typed) => _ = lowerer.bind(&Pat::Type(typed.clone()), None),
            FnArg::Receiver(receiver) => {
                let is_shared =
                    matches!(receiver.kind, syn::ReceiverKind::Value | syn::ReceiverKind::Reference(_, _, None));
                let var =
                    lowerer.declare(&receiver.self_token.into(), receiver.mutability.is_some() || !is_shared, false);
                lowerer.tree.vars.get_mut(var).hints = lowerer.parameters.receiver(&receiver.kind);
            }
        }
    }
    lowerer.block(function.block.clone(), Syntax::default(), Vec::new());
    lowerer.tree.link(None, &[]);
    super::heaps::note_layouts(&mut lowerer.tree);
    lowerer.tree
}

/// A block that has the `tree` of a function, and then some `closures`. The only variable that those can name is its `self`.
pub fn with_closures(tree: &Tree, closures: Vec<Expr>, hygiene: &Hygiene) -> Tree {
    let mut lowerer = Lowerer { tree: tree.clone(), ..Lowerer::new(hygiene) };
    lowerer
        .scope
        .extend(tree.vars.iter().position(|var| var.name.text == "self").map(|var| ("self".to_owned(), vec![var])));
    let kids =
        Vec::from_iter([tree.root()].into_iter().chain(closures.into_iter().map(|closure| lowerer.expr(closure))));
    lowerer.braces(kids, false, Syntax::default(), &[], Span::mixed_site());
    lowerer.tree.link(None, &[]);
    lowerer.tree
}

pub(super) struct Lowerer<'a> {
    pub tree: Tree,
    hygiene: &'a Hygiene,
    parameters: Parameters,
    /// The variables that are in scope under each name, the innermost last.
    scope: BTreeMap<String, Vec<VarId>>,
    /// The same variables, in the order in which they came into scope.
    bound: Vec<VarId>,
    /// The items of the blocks around the current node.
    items: Vec<Declared>,
    blocks: usize,
    /// The innermost block around the current node in which a macro may declare an item, or zero.
    last_expanding: usize,
    /// The variables in scope whose names a `cfg` or a macro may have given to others.
    doubted: Vec<VarId>,
    /// The loops and the closures around the current node.
    repeaters: usize,
    macros: BTreeSet<String>,
    /// Present while the syntax is a rule's, and so has references to the nodes of another tree.
    pub splicer: Option<Splicer<'a>>,
}

/// Replaces the direct children of an expression by holes.
#[derive(Default)]
struct Children(Vec<Expr>);

fn path_to(ident: Ident) -> Expr {
    Expr::Path(syn::ExprPath { attrs: Vec::new(), qself: None, path: ident.into() })
}

impl VisitMut for Children {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.0.push(std::mem::replace(expr, path_to(hole(self.0.len()))));
    }

    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        let hole = if field.colon_token.is_some() { hole(self.0.len()) } else { shorthand_hole(self.0.len()) };
        field.colon_token.get_or_insert_default();
        self.0.push(std::mem::replace(&mut field.expr, path_to(hole)));
    }

    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
}

fn operator(op: &BinOp) -> Kind {
    macro_rules! table {
        ($($plain:ident $($assigning:ident)?),*) => {
            match op {
                $(BinOp::$plain(_) => Kind::Binary(Op::$plain), $(BinOp::$assigning(_) => Kind::Assign(Some(Op::$plain)),)?)*
                _ => Kind::Foreign(Foreign::Other("this operator")),
            }
        };
    }
    table!(Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign, Shl ShlAssign, Shr ShrAssign,
        BitAnd BitAndAssign, BitOr BitOrAssign, BitXor BitXorAssign, And, Or, Eq, Ne, Lt, Le, Gt, Ge)
}

/// The kind of an expression whose children are all plain expressions.
fn plain_kind(expr: &Expr) -> Kind {
    match expr {
        Expr::Lit(literal) => Kind::Literal(literal.lit.clone()),
        Expr::Infer(_) => Kind::Wildcard,
        Expr::Field(field) => Kind::Field(field.member.clone()),
        Expr::Index(_) => Kind::Index,
        Expr::Reference(reference) => Kind::Borrow { mutable: reference.mutability.is_some() },
        Expr::Unary(syn::ExprUnary { op: UnOp::Deref(_), .. }) => Kind::Deref,
        Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), .. }) => Kind::Not,
        Expr::Unary(_) => Kind::Neg,
        Expr::Cast(cast) => Kind::Cast(Rc::new((*cast.ty).clone())),
        Expr::Binary(binary) => operator(&binary.op),
        Expr::Assign(_) => Kind::Assign(None),
        Expr::Tuple(_) => Kind::Aggregate(Aggregate::Tuple),
        Expr::Array(_) => Kind::Aggregate(Aggregate::Array),
        Expr::Repeat(_) => Kind::Aggregate(Aggregate::Repeat),
        Expr::Struct(literal) if literal.fields.iter().flat_map(|field| &field.attrs).any(is_conditional) => {
            Kind::Foreign(Foreign::Other("a struct that has a field under `#[cfg]`"))
        }
        Expr::Struct(literal) => Kind::Aggregate(Aggregate::Struct {
            path: Rc::new(literal.path.clone()),
            members: literal.fields.iter().map(|field| field.member.clone()).collect(),
            has_rest: literal.rest.is_some(),
        }),
        Expr::Range(range) => Kind::Aggregate(Aggregate::Range {
            has_start: range.start.is_some(),
            has_end: range.end.is_some(),
            is_inclusive: matches!(range.limits, syn::RangeLimits::Closed(_)),
        }),
        Expr::Break(_) => Kind::Jump { leaves: true },
        Expr::Continue(_) => Kind::Jump { leaves: false },
        Expr::Return(_) => Kind::Return,
        Expr::Try(_) => Kind::Try,
        Expr::Await(_) => Kind::Foreign(Foreign::Async),
        _ => Kind::Foreign(Foreign::Other("this kind of expression")),
    }
}

fn extent_of(tokens: &dyn ToTokens) -> Option<Extent> {
    let trees = Vec::from_iter(tokens.to_token_stream());
    Some(Extent(trees.first()?.span(), trees.last()?.span()))
}

/// The syntax of a node that has `attributes`. The inner ones are returned apart.
fn attributed(attributes: Vec<Attribute>) -> (Syntax, Vec<Attribute>) {
    let (marks, others): (Vec<_>, Vec<_>) = attributes.into_iter().partition(marks::is_mark);
    let (attributes, inner) = others.into_iter().partition(|attribute| matches!(attribute.style, AttrStyle::Outer));
    (Syntax { attributes, marks, ..Syntax::default() }, inner)
}

impl<'a> Lowerer<'a> {
    pub fn new(hygiene: &'a Hygiene) -> Self {
        let (tree, parameters, scope, bound, items, macros, doubted) = Default::default();
        let (blocks, last_expanding, repeaters, splicer) = Default::default();
        Self {
            tree,
            hygiene,
            parameters,
            scope,
            bound,
            items,
            blocks,
            last_expanding,
            doubted,
            repeaters,
            macros,
            splicer,
        }
    }

    /// Adds a node that is written as `tokens`.
    pub fn push(&mut self, kind: Kind, kids: Vec<Id>, mut syntax: Syntax, tokens: TokenStream) -> Id {
        if !self.items.is_empty() {
            let patterns = syntax.patterns.iter().map(|pattern| pattern.tokens(&self.tree));
            let names = identifiers(patterns.chain([tokens.clone()]).collect());
            let is_named =
                |item: &&Declared| names.iter().any(|name| !name.to_string().starts_with("__") && item.may_be(name));
            syntax.scopes = self.items.iter().filter(is_named).map(|item| item.scope).collect();
        }
        syntax.template = Template::of(tokens);
        let end = |end: Result<Span, Hole>, side: fn(Extent) -> Span| match end {
            Ok(span) => span,
            Err(Hole::Kid(kid)) => side(self.tree[kids[kid]].extent),
            Err(Hole::Pattern(_)) => side(self.tree[kids[0]].extent),
        };
        let extent = match (&self.splicer, syntax.template.ends()) {
            (Some(splicer), _) => splicer.extent(&self.tree, &kind, &kids),
            (None, Some([first, last])) => Extent(end(first, |it| it.0), end(last, |it| it.1)),
            (None, None) => Extent(Span::call_site(), Span::call_site()),
        };
        let is_made = self.splicer.is_some();
        self.attach(kind, kids, Rc::new(Syntax { is_made, ..syntax }), extent, is_made)
    }

    /// Makes a node the parent of `kids`.
    pub fn attach(&mut self, kind: Kind, kids: Vec<Id>, syntax: Rc<Syntax>, extent: Extent, is_edited: bool) -> Id {
        let id = self.tree.size();
        let first = kids.iter().map(|&kid| self.tree[kid].first).min().unwrap_or(id);
        let is_edited = is_edited || kids.iter().any(|&kid| self.tree[kid].is_edited);
        kids.iter().for_each(|&kid| self.tree.nodes[kid].parent = Some(id));
        let (parent, parentheses, repeater, target, written_out) = Default::default();
        self.tree.nodes.push(Node {
            kind,
            kids,
            parent,
            first,
            syntax,
            parentheses,
            extent,
            is_edited,
            repeater,
            target,
            written_out,
        });
        id
    }

    fn enter(&mut self, var: Var) -> VarId {
        let id = self.tree.vars.len();
        self.scope.entry(var.name.text.clone()).or_default().push(id);
        self.bound.push(id);
        self.tree.vars.push(Rc::new(var));
        id
    }

    fn declare(&mut self, ident: &Ident, mutable: bool, borrows_mutably: bool) -> VarId {
        self.enter(Var { mutable, borrows_mutably, ..Var::new(ident.clone(), self.hygiene.name(ident)) })
    }

    /// Brings the variables of `syntax` into scope. A `let` matches it with `value`.
    pub fn bind(&mut self, syntax: &Pat, value: Option<Id>) -> Pattern {
        if let Some(splicer) = &mut self.splicer {
            return splicer.pattern(&mut self.tree, syntax);
        }
        let start = self.tree.vars.len();
        let pattern = Pattern::of(syntax, &mut |PatIdent { ident, by_ref, mutability, .. }| {
            // The cases of an or-pattern bind the same variables.
            let known = (start..self.tree.vars.len()).find(|&var| self.tree.vars[var].name == self.hygiene.name(ident));
            let (by_ref, mutable) = (by_ref.is_some(), mutability.is_some());
            known.unwrap_or_else(|| self.declare(ident, mutable && !by_ref, mutable && by_ref))
        });
        self.hint(&pattern, value, None);
        value.into_iter().for_each(|value| self.note_guards(&pattern, value));
        pattern
    }

    /// Notes that the `g` of a `pattern` such as `Ok(mut g)` is a guard, if its `value` shows that.
    fn note_guards(&mut self, pattern: &Pattern, value: Id) {
        let is_guard = self.splicer.is_none() && declarations::is_guard(&self.tree, value);
        for var in pattern.vars().into_iter().filter(|_| is_guard) {
            self.tree.vars.get_mut(var).hints.is_guard = true;
        }
    }

    /// Notes what the `value` of `pattern` shows, and its own type or else the `outer` one that a tuple gives it.
    fn hint(&mut self, pattern: &Pattern, value: Option<Id>, outer: Option<&syn::Type>) {
        let ty = pattern.ty().or(outer).filter(|ty| pattern.ty().is_some() || !matches!(ty, syn::Type::Infer(_)));
        if let Some(var) = pattern.variable() {
            let hints = value
                .map(|value| declarations::initialised(&self.tree, value, self.tree.vars[var].mutable))
                .unwrap_or_default();
            self.tree.vars.get_mut(var).hints = ty.map_or(hints, |ty| self.parameters.written(ty, hints));
        }
        for (number, part) in pattern.tuple().into_iter().flatten().enumerate() {
            let value =
                value.filter(|&it| self.tree.is_list(it)).and_then(|it| self.tree[it].kids.get(number).copied());
            self.hint(part, value, if let Some(syn::Type::Tuple(all)) = ty { all.elems.get(number) } else { None });
        }
    }

    fn scoped<R>(&mut self, lower: impl FnOnce(&mut Self) -> R) -> R {
        let (bound, items, doubted) = (self.bound.len(), self.items.len(), self.doubted.len());
        let around = (self.last_expanding, self.repeaters);
        let result = lower(self);
        for var in self.bound.split_off(bound) {
            self.scope.entry(self.tree.vars[var].name.text.clone()).or_default().pop();
        }
        self.items.truncate(items);
        self.doubted.truncate(doubted);
        (self.last_expanding, self.repeaters) = around;
        result
    }

    fn variable(&mut self, ident: &Ident) -> Option<VarId> {
        let name = self.hygiene.name(ident);
        let visible = self.scope.get(&name.text)?;
        if let Some(&var) = visible.iter().rfind(|&&var| self.tree.vars[var].name == name) {
            return Some(var);
        }
        // A parameter is written outside the braces, and so looks pasted. So may a variable that a macro binds.
        let var = Var { ident: ident.clone(), name, ..(*self.tree.vars[*visible.last()?]).clone() };
        self.scope.entry(var.name.text.clone()).or_default().insert(0, self.tree.vars.len());
        self.tree.vars.push(Rc::new(var));
        Some(self.tree.vars.len() - 1)
    }

    fn path(&mut self, path: syn::ExprPath, syntax: Syntax) -> Id {
        let (ident, tokens) = (path.path.get_ident().filter(|_| path.qself.is_none()), path.to_token_stream());
        if let Some(id) = ident.and_then(|ident| self.splice(ident)) {
            return id;
        } else if let Some(var) = ident.and_then(|ident| self.variable(ident)) {
            let syntax = Syntax { may_be_rebound: self.doubted.contains(&var), ..syntax };
            return self.push(Kind::Var(var), Vec::new(), syntax, tokens);
        }
        let item =
            path.path.segments.first().and_then(|first| self.items.iter().rfind(|item| item.may_be(&first.ident)));
        let (scope, value) = item.map_or((0, None), |item| (item.scope, item.value));
        let value = value.filter(|_| ident.is_some() && scope >= self.last_expanding);
        self.push(Kind::Constant(Rc::new(Constant { path, scope, value })), Vec::new(), syntax, tokens)
    }

    pub fn block(&mut self, block: Block, syntax: Syntax, inner: Vec<Attribute>) -> Id {
        let has_tail = matches!(
            block.stmts.last(),
            Some(Stmt::Expr(_, None) | Stmt::Macro(syn::StmtMacro { semi_token: None, .. }))
        );
        let (span, last) = (block.brace_token.span.join(), block.stmts.len().wrapping_sub(1));
        let kids = self.scoped(|this| {
            this.blocks += 1;
            let scope = this.blocks;
            this.items.extend(declarations::items(&block, scope));
            if block.stmts.iter().any(|it| matches!(it, Stmt::Macro(call) if macros::may_declare(&call.mac))) {
                this.last_expanding = scope;
            }
            let lower = |(index, statement)| this.statement(statement, has_tail && index == last, scope);
            block.stmts.into_iter().enumerate().flat_map(lower).collect()
        });
        self.braces(kids, has_tail, syntax, &inner, span)
    }

    pub fn braces(&mut self, kids: Vec<Id>, has_tail: bool, syntax: Syntax, inner: &[Attribute], span: Span) -> Id {
        let (holes, label) = ((0..kids.len()).map(hole), syntax.label.iter());
        let braces = group(Delimiter::Brace, span, quote!(#(#inner)* #(#holes)*));
        let tokens = quote!(#(#label:)* #braces);
        self.push(Kind::Block { has_tail }, kids, syntax, tokens)
    }

    /// The nodes for one statement. Only a rule can make several of one.
    pub fn statement(&mut self, mut statement: Stmt, is_tail: bool, scope: usize) -> Vec<Id> {
        if let Some(nodes) = self.splice_statement(&statement) {
            return nodes;
        }
        let is_loop = matches!(statement, Stmt::Expr(Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_), _));
        let own = marks::of_statement(&mut statement).filter(|_| !is_loop);
        let marks =
            own.map_or_else(Vec::new, |attributes| attributes.extract_if(.., |it| marks::is_mark(it)).collect());
        let (inner, semicolon) = match statement {
            Stmt::Local(local) => return vec![self.local(local, marks)],
            Stmt::Item(item) => return vec![self.item(item, scope)],
            Stmt::Expr(Expr::Verbatim(tokens), semicolon) if tokens.is_empty() => {
                let syntax = Syntax { verbatim: Some(tokens), ..Syntax::default() };
                (self.push(Kind::Block { has_tail: false }, Vec::new(), syntax, quote!({})), semicolon)
            }
            Stmt::Expr(expr, semicolon) => (self.expr(expr), semicolon),
            Stmt::Macro(call) => {
                let may_declare = macros::may_declare(&call.mac);
                let id = self.macro_call(call.mac, attributed(call.attrs).0);
                let named = self.tree.subtree(id).filter_map(|part| self.tree.var(part));
                self.doubted.extend(named.filter(|_| may_declare));
                (id, call.semi_token)
            }
        };
        let value = hole(0);
        let id = if is_tail {
            inner
        } else {
            self.push(Kind::Statement, vec![inner], Syntax::default(), quote!(#value #semicolon))
        };
        if !marks.is_empty() {
            Rc::make_mut(&mut self.tree.nodes[id].syntax).marks = marks;
        }
        vec![id]
    }

    fn item(&mut self, mut item: Item, scope: usize) -> Id {
        let mut strip = marks::Strip::default();
        strip.visit_item_mut(&mut item);
        let kind = match &item {
            Item::Static(_) | Item::Macro(_) => {
                Kind::Foreign(Foreign::Other("a `static` or a macro that is declared in the body"))
            }
            _ => Kind::Item { scope },
        };
        if let Item::Macro(syn::ItemMacro { ident: Some(name), .. }) = &item {
            self.macros.insert(name.to_string());
        }
        self.push(kind, Vec::new(), Syntax { marks: strip.found, ..Syntax::default() }, item.into_token_stream())
    }

    /// Forgets what the declaration of `var` shows, if a build without it would leave the name to an earlier variable.
    fn doubt(&mut self, var: VarId) {
        if let [.., earlier, _] = self.scope[&self.tree.vars[var].name.text][..] {
            let may_be_exclusive = [earlier, var].iter().any(|&it| self.tree.vars[it].may_change());
            self.tree.vars.get_mut(var).hints = TypeHints { may_be_exclusive, ..TypeHints::default() };
            self.doubted.push(var);
        }
    }

    fn local(&mut self, local: syn::Local, marks: Vec<Attribute>) -> Id {
        let syn::Local { attrs, let_token, pat, init, semi_token, .. } = local;
        let (mut kids, mut rest) = (Vec::new(), TokenStream::new());
        if let Some(init) = init {
            kids.push(self.expr(*init.expr));
            rest.extend([init.eq_token.to_token_stream(), hole(0).into_token_stream()]);
            if let Some((else_token, otherwise)) = init.diverge {
                kids.push(self.expr(*otherwise));
                rest.extend([else_token.to_token_stream(), hole(1).into_token_stream()]);
            }
        }
        let (pattern, place) = (self.bind(&pat, kids.first().copied()), pattern_hole(0));
        for var in pattern.vars().into_iter().filter(|_| kids.is_empty()) {
            self.tree.vars.get_mut(var).is_deferred = true;
        }
        if self.splicer.is_none() && attrs.iter().any(is_conditional) {
            pattern.vars().into_iter().for_each(|var| self.doubt(var));
        }
        let syntax = Syntax { patterns: vec![pattern], marks, ..attributed(attrs).0 };
        self.push(Kind::Let, kids, syntax, quote!(#let_token #place #rest #semi_token))
    }

    fn macro_call(&mut self, call: syn::Macro, syntax: Syntax) -> Id {
        let name = call.path.segments.last().map(|segment| segment.ident.to_string()).unwrap_or_default();
        let (verbatim, is_standard) = (call.to_token_stream(), !self.macros.contains(&name));
        let syntax = Syntax { keyword: extent_of(&call.path), verbatim: Some(verbatim.clone()), ..syntax };
        if is_standard
            && name == "matches"
            && let Ok(choice) = macros::as_match.parse2(call.tokens.clone())
        {
            let id = self.expr(choice);
            let node = &mut self.tree.nodes[id];
            node.extent = extent_of(&verbatim).unwrap_or(node.extent);
            let (own, wrapped) = (Rc::make_mut(&mut node.syntax), std::mem::take(&mut node.parentheses));
            own.template = own.template.parenthesized(wrapped[0]);
            (own.verbatim, own.attributes, own.marks) = (syntax.verbatim, syntax.attributes, syntax.marks);
            return id;
        } else if is_standard && is_in(macros::CONSTANTS, &name) {
            return self.push(Kind::ConstBlock, Vec::new(), syntax, verbatim);
        }
        let parsed = Arguments::parse.parse2(call.tokens.clone());
        let is_readable = is_standard && parsed.is_ok();
        let effect = macros::effect(&name).filter(|_| is_readable);
        let arguments = parsed.unwrap_or_else(|_| Arguments::naming(identifiers(call.tokens).into_iter().map(path_to)));
        let captured = if name == "vec" { Vec::new() } else { arguments.captures() };
        let Arguments { values, mut template, repeats, .. } = arguments;
        let mut kids = Vec::from_iter(values.into_iter().map(|value| self.expr(value)));
        let count = kids.len();
        for name in captured {
            if self.variable(&name).is_some() {
                let place = capture_hole(kids.len());
                template.extend(quote!(, #name = #place));
                kids.push(self.expr(path_to(name)));
            }
        }
        let callee =
            effect.map(|effect| Callee::new(&name, Style::Macro { captures: kids.len() - count, repeats }, effect));
        let has_holes = callee.is_some() || is_readable && is_in(macros::PRINTING, &name);
        let kind = callee.map_or(Kind::Foreign(Foreign::Macro(name)), |callee| Kind::Call(Rc::new(callee)));
        let (path, bang, parentheses) =
            (call.path, call.bang_token, group(Delimiter::Parenthesis, call.delimiter.span().join(), template));

        self.push(kind, kids, syntax, if has_holes { quote!(#path #bang #parentheses) } else { verbatim })
    }

    fn arm(&mut self, arm: syn::Arm) -> Id {
        self.scoped(|this| {
            let (pattern, guard) = match arm.pat {
                Pat::Guard(guarded) => (*guarded.pat, Some((guarded.if_token, *guarded.guard))),
                pattern => (pattern, None),
            };
            let syntax = Syntax { patterns: vec![this.bind(&pattern, None)], ..attributed(arm.attrs).0 };
            let (if_token, guard) = guard.unzip();
            let kids = Vec::from_iter(guard.into_iter().chain([*arm.body]).map(|expr| this.expr(expr)));
            let (place, test, arrow, value) =
                (pattern_hole(0), if_token.map(|_| hole(0)), arm.fat_arrow_token, hole(kids.len() - 1));
            this.push(Kind::Arm, kids, syntax, quote!(#place #if_token #test #arrow #value,))
        })
    }

    fn closure(&mut self, mut closure: syn::ExprClosure, mut syntax: Syntax) -> Id {
        self.scoped(|this| {
            let (is_repeated, outer) = (this.repeaters > 0, this.tree.vars.len());
            this.repeaters += 1;
            for (index, input) in closure.inputs.iter_mut().enumerate() {
                syntax.patterns.push(this.bind(input, None));
                *input = Pat::Verbatim(pattern_hole(index).into_token_stream());
            }
            let (output, value) = (std::mem::replace(&mut closure.output, syn::ReturnType::Default), hole(0));
            let body = this.expr(std::mem::replace(&mut *closure.body, Expr::Verbatim(quote!(#output #value))));
            syntax.output = if let syn::ReturnType::Type(_, ty) = output { Some(*ty) } else { None };
            // The expansion may borrow another field meanwhile. With the compiler's span, a closure captures fields one by one.
            let is_field = |id: Id| {
                let var = this.tree.var(this.tree.base(id)).filter(|&var| var < outer);
                matches!(this.tree[id].kind, Kind::Field(_)) && var.is_some_and(|var| this.tree.vars[var].may_change())
            };
            if this.hygiene.captures_whole
                && is_repeated
                && closure.capture.is_none()
                && this.tree.subtree(body).any(is_field)
            {
                closure.inputs_begin.spans = closure.inputs_begin.spans.map(at);
            }
            let kind = if closure.asyncness.is_some() {
                Kind::Foreign(Foreign::Async)
            } else {
                Kind::Closure { moves: closure.capture.is_some() }
            };
            this.push(kind, vec![body], syntax, closure.into_token_stream())
        })
    }

    /// Lowers the body of a loop, whose braces do not stay the loop's and so cannot keep its `inner` attributes.
    fn repeated(
        &mut self,
        kind: Kind,
        head: Option<Id>,
        body: Block,
        mut syntax: Syntax,
        inner: Vec<Attribute>,
        tokens: TokenStream,
    ) -> Id {
        syntax.attributes.extend(inner.into_iter().map(|attribute| Attribute { style: AttrStyle::Outer, ..attribute }));
        syntax.keyword = tokens.clone().into_iter().next().and_then(|keyword| extent_of(&keyword));
        self.repeaters += 1;
        let kids = Vec::from_iter(head.into_iter().chain([self.block(body, Syntax::default(), Vec::new())]));
        self.repeaters -= 1;
        let (label, body) = (syntax.label.iter(), hole(kids.len() - 1));
        let tokens = quote!(#(#label:)* #tokens #body);
        self.push(kind, kids, syntax, tokens)
    }

    pub fn expr(&mut self, mut expr: Expr) -> Id {
        let (mut syntax, inner) = attributed(marks::of_expr(&mut expr).map(std::mem::take).unwrap_or_default());
        syntax.label = match &expr {
            Expr::Block(syn::ExprBlock { label, .. })
            | Expr::ForLoop(syn::ExprForLoop { label, .. })
            | Expr::While(syn::ExprWhile { label, .. })
            | Expr::Loop(syn::ExprLoop { label, .. }) => label.as_ref().map(|label| label.name.clone()),
            Expr::Break(syn::ExprBreak { label, .. }) | Expr::Continue(syn::ExprContinue { label, .. }) => {
                label.clone()
            }
            _ => None,
        };
        match expr {
            Expr::Paren(syn::ExprParen { expr, paren_token, .. }) => {
                let (id, span) = (self.expr(*expr), paren_token.span.join());
                let node = &mut self.tree.nodes[id];
                node.parentheses.push(span);
                if self.splicer.is_none() {
                    let own = Rc::make_mut(&mut node.syntax);
                    own.marks.extend(syntax.marks);
                    own.attributes.extend(syntax.attributes);
                    node.extent = Extent(span, span);
                }
                id
            }
            Expr::Group(group) => self.expr(*group.expr),
            Expr::Path(path) => self.path(path, syntax),
            Expr::Macro(call) => self.macro_call(call.mac, syntax),
            Expr::Block(block) => self.block(block.block, syntax, inner),
            Expr::Closure(closure) => self.closure(closure, syntax),
            Expr::Const(_) => self.push(Kind::ConstBlock, Vec::new(), syntax, expr.into_token_stream()),
            Expr::TryBlock(_) | Expr::Verbatim(_) => {
                self.push(plain_kind(&expr), Vec::new(), syntax, expr.into_token_stream())
            }
            Expr::Unsafe(_)
            | Expr::Async(_)
            | Expr::Let(_)
            | Expr::If(_)
            | Expr::Match(_)
            | Expr::ForLoop(_)
            | Expr::While(_)
            | Expr::Loop(_) => self.control(expr, syntax, inner),
            _ => self.plain(expr, syntax),
        }
    }

    /// Lowers an expression that has a block or a pattern.
    fn control(&mut self, expr: Expr, mut syntax: Syntax, inner: Vec<Attribute>) -> Id {
        let ([first, second, third], place) = ([0, 1, 2].map(hole), pattern_hole(0));
        match expr {
            Expr::Unsafe(syn::ExprUnsafe { unsafe_token, block, .. }) => {
                let kids = vec![self.block(block, Syntax::default(), inner)];
                syntax.keyword = extent_of(&unsafe_token);
                self.push(Kind::Unsafe, kids, syntax, quote!(#unsafe_token #first))
            }
            Expr::Async(syn::ExprAsync { async_token, capture, block, .. }) => {
                let kids = vec![self.block(block, Syntax::default(), inner)];
                self.push(Kind::Foreign(Foreign::Async), kids, syntax, quote!(#async_token #capture #first))
            }
            Expr::Let(syn::ExprLet { let_token, pat, eq_token, expr, .. }) => {
                let kids = vec![self.expr(*expr)];
                syntax.patterns.push(self.bind(&pat, None));
                self.note_guards(&syntax.patterns[0], kids[0]);
                self.push(Kind::Matches, kids, syntax, quote!(#let_token #place #eq_token #first))
            }
            Expr::If(syn::ExprIf { if_token, cond, then_branch, else_branch, .. }) => {
                let mut kids =
                    self.scoped(|this| vec![this.expr(*cond), this.block(then_branch, Syntax::default(), inner)]);
                let mut tokens = quote!(#if_token #first #second);
                if let Some((else_token, otherwise)) = else_branch {
                    kids.push(self.expr(*otherwise));
                    tokens.extend(quote!(#else_token #third));
                }
                self.push(Kind::If, kids, syntax, tokens)
            }
            Expr::Match(syn::ExprMatch { match_token, expr, brace_token, arms, .. }) => {
                let mut kids = vec![self.expr(*expr)];
                kids.extend(arms.into_iter().map(|arm| self.arm(arm)));
                for &arm in &kids[1..] {
                    let patterns = self.tree[arm].syntax.patterns.clone();
                    patterns.iter().for_each(|pattern| self.note_guards(pattern, kids[0]));
                }
                let holes = (1..kids.len()).map(hole);
                let arms = group(Delimiter::Brace, brace_token.span.join(), quote!(#(#inner)* #(#holes)*));
                self.push(Kind::Match, kids, syntax, quote!(#match_token #first #arms))
            }
            Expr::ForLoop(syn::ExprForLoop { for_token, pat, in_token, expr, body, .. }) => {
                let source = self.expr(*expr);
                self.scoped(|this| {
                    syntax.patterns.push(this.bind(&pat, None));
                    let head = quote!(#for_token #place #in_token #first);
                    this.repeated(Kind::For, Some(source), body, syntax, inner, head)
                })
            }
            Expr::While(syn::ExprWhile { while_token, cond, body, .. }) => self.scoped(|this| {
                let condition = this.expr(*cond);
                this.repeated(Kind::While, Some(condition), body, syntax, inner, quote!(#while_token #first))
            }),
            Expr::Loop(syn::ExprLoop { loop_token, body, .. }) => {
                self.repeated(Kind::While, None, body, syntax, inner, quote!(#loop_token))
            }
            _ => self.plain(expr, syntax),
        }
    }

    /// Lowers an expression whose children are all plain expressions.
    fn plain(&mut self, mut expr: Expr, mut syntax: Syntax) -> Id {
        let mut children = Children::default();
        if let Expr::Call(call) = &mut expr {
            call.args.iter_mut().chain([&mut *call.func]).for_each(|child| children.visit_expr_mut(child));
        } else {
            visit_mut::visit_expr_mut(&mut children, &mut expr);
        }
        let kids = Vec::from_iter(children.0.into_iter().map(|child| self.expr(child)));
        let kind = match &expr {
            Expr::MethodCall(call) => {
                syntax.keyword = extent_of(&call.method);
                Kind::Call(Rc::new(Callee::method(&self.tree, call, &kids)))
            }
            Expr::Call(_) => {
                syntax.keyword = Some(self.tree[kids[kids.len() - 1]].extent);
                Kind::Call(Rc::new(Callee::function(&self.tree, kids[kids.len() - 1])))
            }
            _ => plain_kind(&expr),
        };
        self.push(kind, kids, syntax, expr.into_token_stream())
    }
}
