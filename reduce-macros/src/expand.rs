//! Finds the loops of a function, and takes the outermost of each nest that can be.

use crate::desugar::chain::Hint;
use crate::desugar::exact::{self, Moved};
use crate::diagnostics::{self, Refusal};
use crate::pipeline::{self, Taken, is_loop};
use crate::syntax;
use crate::syntax::marks::{self, Strip};
use crate::syntax::names::Names;
use crate::syntax::options::{Check, Declaration, Options, path_of};
use crate::syntax::switch::Switch;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use std::collections::BTreeSet;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Error, Expr, ImplItemFn, Item, Local, Pat, ReturnType, Safety, Stmt, Type};

/// The function with its loops taken; or, if there are errors, as it was and with them.
pub fn function(options: TokenStream, item: TokenStream, switch: syn::Result<Switch>) -> TokenStream {
    if let Err(error) = syntax::size::check(&item) {
        return [diagnostics::tokens(error), marks::stripped(item)].into_iter().collect();
    }
    let mut function: ImplItemFn = match syn::parse2(item.clone()) {
        Ok(function) => function,
        Err(_) if syn::parse2::<Item>(item.clone()).is_ok() || syn::parse2::<syn::TraitItem>(item.clone()).is_ok() => {
            return [diagnostics::tokens(diagnostics::not_a_function()), marks::stripped(item)].into_iter().collect();
        }
        // rustc has reported the syntax error.
        Err(_) => return item,
    };
    let settings: syn::Result<(Switch, Options)> = switch.and_then(|switch: Switch| {
        let check: Check = if switch == Switch::Check { Check::IfPossible } else { Check::Never };
        Ok((switch, Options { check, ..Options::default() }.with(options.clone(), false)?))
    });
    let library: Options = settings.as_ref().map_or_else(|_| Options::default(), |(_, options)| options.clone());
    let path: TokenStream = library.path("parallel_reduce", Span::call_site());
    if let Some(copies) = syntax::conditions::split(&function, &quote!(#[#path(#options)])) {
        return copies;
    }
    syntax::fresh::reset();
    syntax::groups::make_visible(&mut function.block);
    let prelude: TokenStream = match settings {
        Ok((Switch::Plain, _)) => TokenStream::new(),
        Ok((_, options)) => rewrite(&mut function, &options),
        Err(error) => diagnostics::tokens(error),
    };
    Strip::default().visit_block_mut(&mut function.block);
    if !prelude.is_empty() {
        function.block.stmts.insert(0, Stmt::Expr(Expr::Verbatim(prelude), None));
    }
    function.into_token_stream()
}

/// Returns the statements that are errors or warnings.
fn rewrite(function: &mut ImplItemFn, options: &Options) -> TokenStream {
    let attempt = |trusts_adapters: bool| {
        let mut block: Block = function.block.clone();
        let names: Names = Names::of(&function.sig, &block, trusts_adapters);
        take_loops(function, options.clone(), &names, &mut block).map(|reports: TokenStream| (reports, block))
    };
    // `f().map(…).sum()` may be an array's methods, so it counts as a chain only if the function would fail otherwise.
    match attempt(false).or_else(|_| attempt(true)) {
        Ok((reports, block)) => {
            function.block = block;
            // The parameters of a chain's closures become variables that are in scope together.
            function.attrs.push(syn::parse_quote!(#[allow(clippy::many_single_char_names)]));
            reports
        }
        Err(errors) => errors,
    }
}

/// Rewrites `block`, and returns the statements that warn. The `Err` has those that are errors.
fn take_loops(
    function: &ImplItemFn,
    options: Options,
    names: &Names,
    block: &mut Block,
) -> Result<TokenStream, TokenStream> {
    if let Some(keyword) = &function.sig.constness {
        return Err(diagnostics::tokens(diagnostics::constant_function(keyword)));
    }
    check_declared(&options, names).map_err(diagnostics::tokens)?;
    let unsafety: Option<TokenStream> =
        if let Safety::Unsafe(keyword) = &function.sig.safety { Some(keyword.to_token_stream()) } else { None };
    let mut finder: Finder<'_> = Finder {
        names,
        options,
        unsafety,
        taken: 0,
        trifles: 0,
        errors: TokenStream::new(),
        left: Vec::new(),
        reports: TokenStream::new(),
        held: BTreeSet::new(),
        is_marked: false,
    };
    match (block.stmts.split_last_mut(), &function.sig.output) {
        (Some((Stmt::Expr(tail, None), rest)), ReturnType::Type(_, ty)) if matches!(&*tail, Expr::MethodCall(call) if call.attrs.is_empty()) =>
        {
            rest.iter_mut().for_each(|statement: &mut Stmt| finder.visit_stmt_mut(statement));
            finder.visit_value(tail, &Hint { ty: nameable(ty), name: None });
        }
        _ => finder.visit_block_mut(block),
    }

    let Finder { taken, mut errors, mut left, reports, .. } = finder;
    let mut strip: Strip = Strip::default();
    strip.visit_block_mut(block);
    errors.extend(strip.found.iter().map(|mark: &Attribute| misplaced(mark)));
    if taken == 0 && errors.is_empty() {
        if left.iter().any(|left: &Left| left.carries) {
            left.retain(|left: &Left| left.carries);
        }
        errors.extend(left.iter().map(|left: &Left| left.refusal.error()));
        errors.extend(left.is_empty().then(|| diagnostics::tokens(diagnostics::no_loop(&function.sig.ident))));
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let warnings =
        left.iter().filter(|left: &&Left| left.carries && !left.explained).map(|left: &Left| left.refusal.warning());
    Ok(quote!(#(#warnings)* #reports))
}

/// `ty`, if it can be written inside the function.
fn nameable(ty: &Type) -> Option<Type> {
    (!ty.to_token_stream().to_string().contains("impl ")).then(|| ty.clone())
}

fn check_declared(options: &Options, names: &Names) -> syn::Result<()> {
    if let Some(name) = options.pure.names.iter().find(|name| !names.has_word(name)) {
        return Err(Error::new_spanned(name, format!("this function does not call `{name}`")));
    }
    let mut roots = options.declared.iter().filter_map(|declared: &Declaration| Some(path_of(&declared.place)?.0));
    roots
        .find(|root| !names.declares(root) && !syntax::fresh::is_ours(root))
        .map_or(Ok(()), |root| Err(Error::new_spanned(root, format!("this function has no variable `{root}`"))))
}

fn misplaced(mark: &Attribute) -> TokenStream {
    diagnostics::tokens(Error::new_spanned(
        mark,
        "`#[reduce]` belongs on a loop, or on a statement with an iterator chain; only `#[reduce(skip)]` goes on other statements",
    ))
}

/// A nest in which no level was taken.
struct Left {
    refusal: Refusal,
    /// Whether it is a `for` loop that changes something outside itself.
    carries: bool,
    explained: bool,
}

struct Finder<'n> {
    names: &'n Names,
    options: Options,
    /// The `unsafe` keyword that is in force.
    unsafety: Option<TokenStream>,
    taken: usize,
    /// How many of those are too short ever to leave the plain loop.
    trifles: usize,
    errors: TokenStream,
    left: Vec<Left>,
    /// The statements that explain a loop, or warn that it is held back.
    reports: TokenStream,
    /// The causes of those warnings.
    held: BTreeSet<String>,
    /// Whether the next loop must be taken.
    is_marked: bool,
}

impl Finder<'_> {
    fn take(&mut self, expr: &Expr, hint: &Hint, options: &Options) -> Result<Expr, Refusal> {
        if let Some(keyword) = &self.unsafety {
            return Err(diagnostics::unsafe_code(keyword));
        }
        self.check_inner_marks(expr, options)?;
        let Taken { expansion, keyword, explanation, is_trifle } = pipeline::take(expr, hint, self.names, options)?;
        self.trifles += usize::from(is_trifle);
        self.reports.extend(options.explain.then(|| diagnostics::explanation(keyword, &explanation)));
        Ok(expansion)
    }

    fn visit_value(&mut self, expr: &mut Expr, hint: &Hint) {
        match expr {
            Expr::MethodCall(_) if is_loop(expr, self.names) => {
                let is_marked: bool = std::mem::take(&mut self.is_marked);
                self.visit_loop(expr, hint, is_marked, &self.options.clone());
            }
            _ => self.visit_expr_mut(expr),
        }
    }

    fn visit_loop(&mut self, expr: &mut Expr, hint: &Hint, is_marked: bool, options: &Options) {
        if !options.exact {
            let outcome: Result<Expr, Refusal> = self.take(expr, hint, options);
            return self.settle(expr, outcome, is_marked, options);
        }
        let mut moved: Moved = Moved::of(expr, hint, self.names, options);
        let outcome: Result<Expr, Refusal> = self.take(&moved.throughout(self.names), hint, &moved.options);
        // If the loop is left, those inside it share its accumulators.
        let outer: Options = std::mem::replace(&mut self.options, moved.options.clone());
        self.settle(&mut moved.inner, outcome, is_marked, options);
        self.options = outer;
        *expr = moved.around(&moved.inner);
    }

    /// Puts the expansion in the place of `expr`, or looks inside it.
    fn settle(&mut self, expr: &mut Expr, outcome: Result<Expr, Refusal>, is_marked: bool, options: &Options) {
        let refusal: Refusal = match outcome {
            Ok(replacement) => return (*expr, self.taken) = (replacement, self.taken + 1),
            Err(refusal) if refusal.is_held => return self.hold(expr, &refusal, options),
            Err(refusal) if is_marked || refusal.is_fatal => {
                Strip::default().visit_expr_mut(expr);
                return self.errors.extend(refusal.error());
            }
            Err(refusal) => refusal,
        };
        let carries: bool =
            matches!(&*expr, Expr::ForLoop(_)) && !syntax::carries::changes(expr, self.names).is_empty();
        let (taken, trifles, left): (usize, usize, usize) = (self.taken, self.trifles, self.left.len());
        visit_mut::visit_expr_mut(self, expr);
        // A `for axis in 0..3` must not hide that the nest runs in order.
        if carries && self.taken - taken == self.trifles - trifles {
            (self.taken, self.trifles) = (taken, trifles);
        }
        if options.explain && !self.left[left..].iter().any(|inner: &Left| inner.refusal.cause() == refusal.cause()) {
            self.reports.extend(refusal.explanation());
        }
        // A nest is reported once, at its innermost loop that carries a value.
        let is_covered: bool = self.left[left..].iter().any(|inner: &Left| inner.carries || !carries);
        if self.taken == taken && !is_covered {
            self.left.push(Left { refusal, carries, explained: options.explain });
        }
    }

    /// Leaves `expr` as written with a warning, and takes what can be taken inside it.
    fn hold(&mut self, expr: &mut Expr, refusal: &Refusal, options: &Options) {
        let (left, outer) = (self.left.len(), std::mem::replace(&mut self.options.pure, options.pure.clone()));
        visit_mut::visit_expr_mut(self, expr);
        self.left.truncate(left);
        (self.options.pure, self.taken) = (outer, self.taken + 1);
        if self.held.insert(refusal.cause()) {
            self.reports.extend(refusal.warning());
        }
    }

    /// A mark inside a loop asks for that inner loop, so the outer one stays as written.
    fn check_inner_marks(&self, expr: &Expr, options: &Options) -> Result<(), Refusal> {
        struct Marks<'o>(&'o Options, Option<Attribute>);
        impl Visit<'_> for Marks<'_> {
            fn visit_attribute(&mut self, attribute: &Attribute) {
                let is_skip = || matches!(marks::take(&mut vec![attribute.clone()], self.0), Ok(Some((_, options))) if options.skip);
                if marks::is_mark(attribute) && !is_skip() {
                    self.1 = Some(attribute.clone());
                }
            }
            fn visit_item(&mut self, _: &Item) {}
        }
        let mut found: Marks<'_> = Marks(options, None);
        visit::visit_expr(&mut found, expr);
        found.1.map_or(Ok(()), |mark: Attribute| Err(diagnostics::inner_mark(&mark)))
    }

    /// Takes the mark out of `attributes`. Returns `None` if what it marks must be left alone.
    fn read_mark(&mut self, attributes: Option<&mut Vec<Attribute>>) -> Option<Option<(Attribute, Options)>> {
        match attributes.map_or(Ok(None), |attributes: &mut Vec<Attribute>| marks::take(attributes, &self.options)) {
            Ok(Some((_, options))) if options.skip => None,
            Ok(Some((_, options))) if let Err(error) = check_declared(&options, self.names) => {
                self.errors.extend(diagnostics::tokens(error));
                None
            }
            Ok(mark) => Some(mark),
            Err(error) => {
                self.errors.extend(diagnostics::tokens(error));
                None
            }
        }
    }
}

/// `unsafe { for … { BODY } }` as `for … { unsafe { BODY } }`.
fn unsafe_inside(block: &syn::ExprUnsafe) -> Option<Expr> {
    let [Stmt::Expr(Expr::ForLoop(only), _)] = block.block.stmts.as_slice() else { return None };
    let (keyword, body) = (&block.unsafe_token, &only.body);
    let is_safe: bool = !only.expr.to_token_stream().to_string().contains("unchecked");
    is_safe.then(|| Expr::ForLoop(syn::ExprForLoop { body: syn::parse_quote!({ #keyword #body }), ..only.clone() }))
}

fn has_keyword(expr: &Expr) -> bool {
    matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_))
}

impl VisitMut for Finder<'_> {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if matches!(statement, Stmt::Expr(expr, _) if has_keyword(expr)) {
            return visit_mut::visit_stmt_mut(self, statement);
        }
        match self.read_mark(marks::of_statement(statement)) {
            None => Strip::default().visit_stmt_mut(statement),
            Some(Some((mark, options))) => {
                let outer: Options = std::mem::replace(&mut self.options, options);
                self.is_marked = true;
                visit_mut::visit_stmt_mut(self, statement);
                self.errors.extend(std::mem::take(&mut self.is_marked).then(|| misplaced(&mark)));
                self.options = outer;
            }
            Some(None) => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    fn visit_local_mut(&mut self, local: &mut Local) {
        let (pattern, ty): (&Pat, Option<Type>) =
            if let Pat::Type(typed) = &local.pat { (&typed.pat, nameable(&typed.ty)) } else { (&local.pat, None) };
        let hint: Hint =
            Hint { ty, name: if let Pat::Ident(binding) = pattern { Some(binding.ident.clone()) } else { None } };
        if let Some(init) = &mut local.init {
            self.visit_value(&mut init.expr, &hint);
            init.diverge.iter_mut().for_each(|(_, otherwise)| self.visit_expr_mut(otherwise));
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            Expr::MethodCall(_) if is_loop(expr, self.names) => self.visit_value(expr, &Hint::default()),
            _ if has_keyword(expr) => match self.read_mark(marks::of_expr(expr)) {
                None => Strip::default().visit_expr_mut(expr),
                Some(Some((_, options))) => self.visit_loop(expr, &Hint::default(), true, &options),
                Some(None) => self.visit_loop(expr, &Hint::default(), false, &self.options.clone()),
            },
            Expr::Unsafe(block)
                if self.unsafety.is_none()
                    && let Some(mut inward) = unsafe_inside(block)
                    && pipeline::take(&inward, &Hint::default(), self.names, &self.options)
                        .err()
                        .is_none_or(|it| it.is_held) =>
            {
                self.visit_expr_mut(&mut inward);
                *expr = syn::parse_quote!({ #inward });
            }
            Expr::Unsafe(block) => {
                let outer: Option<TokenStream> = self.unsafety.replace(block.unsafe_token.to_token_stream());
                self.visit_block_mut(&mut block.block);
                self.unsafety = outer;
            }
            Expr::Const(_) => {}
            _ => {
                visit_mut::visit_expr_mut(self, expr);
                if self.options.exact {
                    exact::guard_call(expr, &self.options);
                }
            }
        }
    }

    fn visit_macro_mut(&mut self, call: &mut syn::Macro) {
        if self.options.exact {
            exact::guard_macro(call);
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
