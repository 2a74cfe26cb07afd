//! Walks the syntax of one file, and joins each loop to the compiler's finding.

use super::{Anchor, File, Function, Loop, Steps, Unit, aliases, macros, work};
use crate::shell;
use crate::sources::Source;
use proc_macro2::{Span, TokenStream, TokenTree};
use quote::ToTokens;
use reduce_compiler::{Conduct, Environment, Finding, Level, Reason};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Attribute, Block, Expr, ImplItem, Item, Meta, Signature, Stmt};

/// A literal range with more steps is worth timing.
const LONGEST_TRIFLE: f64 = 16.0;
/// The traits whose methods run without being named.
const IMPLICIT: &str = "Add AddAssign BitAnd BitAndAssign BitOr BitOrAssign BitXor BitXorAssign Clone Debug Default Deref \
    DerefMut Display Div DivAssign Drop From Hash Index IndexMut IntoIterator Iterator Mul MulAssign Neg Not Ord PartialEq \
    PartialOrd Product Rem RemAssign Shl ShlAssign Shr ShrAssign Sub SubAssign Sum";
/// After these adapters a chain has other items than its source.
const RESHAPING: [&str; 5] = ["filter", "filter_map", "flat_map", "flatten", "take_while"];

/// What is known of the item that the walk is in.
#[derive(Clone, Default)]
struct Scope {
    unit: Option<usize>,
    /// The name of the type whose `impl` this is, and whether its trait is implicit.
    owner: Option<(String, bool)>,
    function: Option<String>,
    types: BTreeSet<String>,
    is_const: bool,
    /// The loop that the walk is in.
    outer: Option<usize>,
}

/// A statement that the walk is in.
struct Statement<'s> {
    syntax: &'s Stmt,
    is_tail: bool,
    /// Whether a mark on it would go to an earlier loop.
    is_claimed: bool,
}

struct Walk<'s> {
    file: File,
    loops: Vec<Loop>,
    reads_calls: bool,
    /// By the offset of the keyword.
    findings: BTreeMap<usize, Finding>,
    scope: Scope,
    statements: Vec<Statement<'s>>,
}

fn bytes(code: &dyn ToTokens) -> Range<usize> {
    code.span().byte_range()
}

/// The options of the attribute, if it is among `attributes`, perhaps under a `cfg_attr`.
fn options(attributes: &[Attribute]) -> Option<TokenStream> {
    attributes.iter().find_map(|attribute| {
        let is_ours = attribute.path().segments.last().is_some_and(|last| last.ident == "parallel_reduce");
        match &attribute.meta {
            Meta::List(list) if is_ours => Some(list.tokens.clone()),
            Meta::List(list) if list.path.is_ident("cfg_attr") => {
                list.tokens.to_string().contains("parallel_reduce").then(TokenStream::new)
            }
            _ => is_ours.then(TokenStream::new),
        }
    })
}

/// Adds each capitalized word in `tokens` to `types`.
fn type_names(tokens: TokenStream, types: &mut BTreeSet<String>) {
    for tree in tokens {
        match tree {
            TokenTree::Group(group) => type_names(group.stream(), types),
            TokenTree::Ident(word) => {
                types.extend(Some(word.to_string()).filter(|it| it.starts_with(char::is_uppercase)))
            }
            _ => {}
        }
    }
}

/// The part of a chain that gives each item of its source.
fn counted(receiver: &Expr) -> Option<&Expr> {
    let links = std::iter::successors(Some(receiver), |link| match link {
        Expr::MethodCall(call) => Some(&*call.receiver),
        _ => None,
    });
    let before = links.filter_map(|link| match link {
        Expr::MethodCall(call) if RESHAPING.iter().any(|name| call.method == name) => Some(&*call.receiver),
        _ => None,
    });
    // An iterator in a variable may be used again, so it must not be moved.
    Some(before.last().unwrap_or(receiver)).filter(|it| matches!(it, Expr::MethodCall(_) | Expr::Paren(_)))
}

impl<'s> Walk<'s> {
    /// Makes a unit of `item`, and has the compiler read it.
    fn open_unit(&mut self, item: &dyn ToTokens, options: Option<TokenStream>, is_impl: bool) -> usize {
        let is_hash = |tree: &TokenTree| matches!(tree, TokenTree::Punct(mark) if mark.as_char() == '#');
        let mut trees = item.to_token_stream().into_iter().peekable();
        while trees.next_if(is_hash).is_some() {
            trees.next();
        }
        let (tokens, options) = (TokenStream::from_iter(trees), options.map(|it| it.to_string()));
        // The loops that have no mark yet are read too, as they may get one.
        let all = Vec::from_iter(options.iter().flat_map(|it| it.split(',')));
        let others = Vec::from_iter(all.iter().copied().filter(|it| it.trim() != "only_marked"));
        let (only_marked, others) = (others.len() < all.len(), others.join(",").parse().unwrap_or_default());
        self.file.units.push(Unit { code: bytes(item), head: bytes(&tokens).start, is_impl, options, only_marked });
        let findings = reduce_compiler::survey(others, tokens, Environment::default());
        self.findings.extend(findings.into_iter().map(|finding| (finding.keyword, finding)));
        self.file.units.len() - 1
    }

    fn under(&mut self, scope: Scope, inside: impl FnOnce(&mut Self)) {
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::take(&mut self.statements));
        inside(self);
        (self.scope, self.statements) = outer;
    }

    /// The unit of the `impl` or the module around an item. That of a function does not reach the items in it.
    fn inherited(&self) -> Option<usize> {
        self.scope.unit.filter(|_| self.scope.function.is_none())
    }

    fn function(&mut self, item: &dyn ToTokens, attributes: &[Attribute], signature: &Signature, body: &'s Block) {
        let unit = self.inherited().unwrap_or_else(|| self.open_unit(item, options(attributes), false));
        let (name, owner) = (signature.ident.to_string(), self.scope.owner.clone());
        let mut types = BTreeSet::from_iter(owner.iter().map(|(name, _)| name.clone()));
        if self.reads_calls {
            type_names(item.to_token_stream(), &mut types);
            let unread = || Conduct::unreadable("is too large to be read");
            let conduct = reduce_compiler::conduct(item.to_token_stream()).unwrap_or_else(unread);
            let implicit = owner.iter().filter(|(_, is_implicit)| *is_implicit).map(|(name, _)| (name.clone(), true));
            for (name, is_implicit) in implicit.chain([(name.clone(), false)]) {
                let line = signature.ident.span().start().line;
                self.file.functions.push(Function {
                    name,
                    is_implicit,
                    line,
                    conduct: conduct.clone(),
                    types: types.clone(),
                });
            }
        }
        let function = Some(owner.map_or(name.clone(), |(owner, _)| format!("{owner}::{name}")));
        let scope =
            Scope { unit: Some(unit), function, types, is_const: signature.constness.is_some(), ..Scope::default() };
        self.under(scope, |this| this.visit_block(body));
    }

    fn anchor(&mut self, expr: &Expr, steps: Option<Steps>) -> Anchor {
        let is_chain = matches!(expr, Expr::MethodCall(_));
        let fits = |statement: &&mut Statement<'_>| match statement.syntax {
            Stmt::Expr(whole, _) if std::ptr::eq(whole, expr) => true,
            // A mark on a branch would time all that is in it.
            Stmt::Expr(Expr::If(_) | Expr::Match(_) | Expr::ForLoop(_) | Expr::While(_), _) => false,
            _ => is_chain && !statement.is_claimed,
        };
        let own = self.statements.last_mut().filter(fits).map(|statement| (bytes(statement.syntax), statement.is_tail));
        self.statements.iter_mut().for_each(|statement| statement.is_claimed = true);
        let around = self.statements.iter().rev().nth(1).filter(|outer| {
            let Stmt::Expr(Expr::Unsafe(block), _) = outer.syntax else { return false };
            matches!(&block.block.stmts[..], [Stmt::Expr(sole, _)] if std::ptr::eq(sole, expr))
        });
        let (is_statement, (marked, is_tail)) = (own.is_some(), own.unwrap_or_else(|| (bytes(expr), true)));
        let (timed, is_tail) = around.map_or((marked.clone(), is_tail), |outer| (bytes(outer.syntax), outer.is_tail));
        Anchor { marked, is_statement, timed, is_tail, steps }
    }

    /// A loop that stays as written for this `reason`.
    fn left(&self, keyword: Span, code: Range<usize>, reason: &str) -> Loop {
        Loop {
            file: 0,
            line: keyword.start().line,
            keyword: keyword.byte_range().start,
            column: keyword.start().column + 1,
            code,
            function: self.scope.function.clone().unwrap_or_default(),
            place: None,
            outer: self.scope.outer.map(|outer| self.loops.len() - outer),
            is_inner: false,
            is_trifle: false,
            work: 0.0,
            level: Level::AsWritten,
            classes: Vec::new(),
            explanation: None,
            reason: Some(Reason::new(keyword.byte_range(), reason)),
            conduct: Conduct::default(),
            types: self.scope.types.clone(),
        }
    }

    /// A loop of which the compiler says nothing.
    fn unread(&self, expr: &Expr, keyword: Span) -> Loop {
        let outer = self.scope.outer.map(|outer| &self.loops[outer]);
        let reason = match outer
            .filter(|outer| outer.is_inner || outer.explanation.is_some() && outer.level != Level::Fed)
        {
            Some(_) => return Loop { is_inner: true, reason: None, ..self.left(keyword, bytes(expr), "") },
            None if self.scope.is_const => "it is in a `const fn`, which may run at compile time",
            None if self.scope.function.is_none() => "it is in no function\nhelp: move it to a function",
            None => {
                "the attribute does not reach it: it is skipped, is in an `async` block, or its item is past a size limit"
            }
        };
        self.left(keyword, bytes(expr), reason)
    }

    fn note(&mut self, expr: &Expr, keyword: Span, steps: Option<Steps>) {
        let mut found = match self.findings.remove(&keyword.byte_range().start) {
            Some(Finding { summary, explanation, reason, conduct, .. }) => {
                let place = self.scope.unit.map(|unit| (unit, self.anchor(expr, steps)));
                let (level, classes) = (summary.level, summary.classes);
                Loop { place, level, classes, explanation, reason, conduct, ..self.left(keyword, bytes(expr), "") }
            }
            None => self.unread(expr, keyword),
        };
        let trips = if let Expr::ForLoop(it) = expr { work::literal_trips(it) } else { None };
        (found.work, found.is_trifle) =
            (work::of(expr), self.scope.outer.is_some() && trips.is_some_and(|trips| trips <= LONGEST_TRIFLE));
        if !found.is_trifle {
            let mut outer = self.scope.outer;
            while let Some(at) = outer {
                (self.loops[at].is_trifle, outer) = (false, self.loops[at].outer.map(|back| at - back));
            }
        }
        self.loops.push(found);
    }
}

impl<'s> Visit<'s> for Walk<'s> {
    fn visit_item(&mut self, item: &'s Item) {
        use Item::{Enum, Mod, Struct, Trait, Type, Union};
        if let Enum(syn::ItemEnum { ident, .. })
        | Mod(syn::ItemMod { ident, .. })
        | Struct(syn::ItemStruct { ident, .. })
        | Trait(syn::ItemTrait { ident, .. })
        | Type(syn::ItemType { ident, .. })
        | Union(syn::ItemUnion { ident, .. }) = item
        {
            self.file.declared.insert(ident.to_string());
        }
        if let Item::Const(syn::ItemConst { ident, ty, expr, .. })
        | Item::Static(syn::ItemStatic { ident, ty, expr, .. }) = item
        {
            self.file.functions.extend(aliases::of_constant(ident, ty, expr));
        }
        let unit = match item {
            Item::Fn(_) | Item::Impl(_) => self.inherited(),
            Mod(it) => self.inherited().or_else(|| Some(self.open_unit(item, Some(options(&it.attrs)?), true))),
            _ => None,
        };
        self.under(Scope { unit, ..Scope::default() }, |this| visit::visit_item(this, item));
    }

    fn visit_item_impl(&mut self, block: &'s syn::ItemImpl) {
        let own = options(&block.attrs);
        let is_annotated = |item: &ImplItem| matches!(item, ImplItem::Fn(it) if options(&it.attrs).is_some());
        // On the `impl` the attribute sees into the methods. But there it would change one that has its own.
        let is_unit = || !block.items.iter().any(is_annotated) && reduce_compiler::fits(&block.to_token_stream());
        if self.scope.unit.is_none() && (own.is_some() || is_unit()) {
            self.scope.unit = Some(self.open_unit(block, own, true));
        }
        let last = |path: &syn::Path| path.segments.last().map(|segment| segment.ident.to_string());
        let implemented = block.trait_.as_ref().and_then(|(path, _)| last(path));
        let is_implicit = implemented.is_some_and(|name| IMPLICIT.split_whitespace().any(|it| it == name));
        let ty = if let syn::Type::Reference(it) = &*block.self_ty { &it.elem } else { &block.self_ty };
        self.scope.owner =
            if let syn::Type::Path(it) = &**ty { last(&it.path).map(|it| (it, is_implicit)) } else { None };
        visit::visit_item_impl(self, block);
    }

    fn visit_use_rename(&mut self, rename: &'s syn::UseRename) {
        self.file.functions.extend(aliases::of_rename(rename));
    }

    fn visit_item_fn(&mut self, it: &'s syn::ItemFn) {
        self.function(it, &it.attrs, &it.sig, &it.block);
    }

    fn visit_impl_item_fn(&mut self, it: &'s syn::ImplItemFn) {
        self.function(it, &it.attrs, &it.sig, &it.block);
    }

    fn visit_trait_item_fn(&mut self, it: &'s syn::TraitItemFn) {
        it.default.iter().for_each(|body| self.function(it, &it.attrs, &it.sig, body));
    }

    fn visit_block(&mut self, block: &'s Block) {
        for (at, syntax) in block.stmts.iter().enumerate() {
            let is_tail = at + 1 == block.stmts.len() && matches!(syntax, Stmt::Expr(_, None));
            self.statements.push(Statement { syntax, is_tail, is_claimed: false });
            self.visit_stmt(syntax);
            self.statements.pop();
        }
    }

    fn visit_expr_closure(&mut self, closure: &'s syn::ExprClosure) {
        // The statement that makes a closure does not run it.
        self.statements.iter_mut().for_each(|statement| statement.is_claimed = true);
        visit::visit_expr_closure(self, closure);
    }

    fn visit_expr(&mut self, expr: &'s Expr) {
        let inside = |body: &Block| {
            body.brace_token.span.open().byte_range().end..body.brace_token.span.close().byte_range().start
        };
        let (keyword, steps) = match expr {
            Expr::ForLoop(it) => (it.for_token.span, Some(Steps::Body(inside(&it.body)))),
            Expr::While(it) => (it.while_token.span, Some(Steps::Body(inside(&it.body)))),
            Expr::Loop(it) => (it.loop_token.span, Some(Steps::Body(inside(&it.body)))),
            Expr::MethodCall(it) if self.findings.contains_key(&it.method.span().byte_range().start) => {
                (it.method.span(), counted(&it.receiver).map(|iterator| Steps::Chain(bytes(iterator))))
            }
            _ => return visit::visit_expr(self, expr),
        };
        self.note(expr, keyword, steps);
        let outer = self.scope.outer.replace(self.loops.len() - 1);
        visit::visit_expr(self, expr);
        self.scope.outer = outer;
    }

    fn visit_macro(&mut self, call: &'s syn::Macro) {
        let mut keywords = Vec::new();
        macros::loops(call.tokens.clone(), &mut keywords);
        for keyword in keywords {
            let reason =
                "it is inside a macro\nhelp: move it to a function, or write the attribute on one in the macro";
            self.loops.push(self.left(keyword, keyword.byte_range(), reason));
        }
    }
}

/// `text` as Rust code, with the same offsets. A byte-order mark and a shebang become spaces.
fn parse(text: &str) -> syn::Result<syn::File> {
    let code = text.trim_start_matches('\u{feff}');
    let has_shebang = code.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('['));
    let code = if has_shebang { code.trim_start_matches(|letter| letter != '\n') } else { code };
    syn::parse_str(&(" ".repeat(text.len() - code.len()) + code))
}

pub fn file(source: Source, text: String, reads_calls: bool) -> (File, Vec<Loop>) {
    // The spans of a thread share 32 bits, and nothing is left of the last file.
    proc_macro2::extra::invalidate_current_thread_spans();
    let syntax = parse(&text);
    let first_item = syntax.iter().flat_map(|it| it.items.first()).next().map_or(0..0, |item| bytes(item));
    let file = File { source, text, units: Vec::new(), functions: Vec::new(), declared: BTreeSet::new(), first_item };
    let (loops, findings, statements) = (Vec::new(), BTreeMap::new(), Vec::new());
    let mut walk = Walk { file, loops, reads_calls, findings, scope: Scope::default(), statements };
    match &syntax {
        Ok(syntax) => walk.visit_file(syntax),
        // A file that is `include!`d may be an expression.
        Err(_) if syn::parse_str::<Expr>(&walk.file.text).is_ok() => {}
        Err(error) => {
            let (path, line) = (walk.file.source.path.display(), error.span().start().line);
            shell::warn(format!("{path} is left out, as line {line} cannot be parsed: {error}"));
        }
    }
    (walk.file, walk.loops)
}
