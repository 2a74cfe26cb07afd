//! Finds the loops of a function, and takes the outermost of each nest that can be.

use crate::diagnostics::{self, Refusal};
use crate::syntax::marks::{self, Strip};
use crate::syntax::names::Names;
use crate::syntax::options::Options;
use crate::{analysis, codegen, lower, plan, syntax};
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Block, Error, Expr, ExprForLoop, ImplItemFn, Item, Safety, Stmt};

/// The function with its loops taken; or, if there are errors, as it was and with them.
pub fn function(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut function: ImplItemFn = match syn::parse2(item.clone()) {
        Ok(function) => function,
        Err(_) if syn::parse2::<Item>(item.clone()).is_ok() || syn::parse2::<syn::TraitItem>(item.clone()).is_ok() => {
            let error: Error = Error::new(
                proc_macro2::Span::call_site(),
                "`#[parallel_reduce]` belongs on a function or method that has a body",
            );
            return [error.into_compile_error(), item].into_iter().collect();
        }
        // rustc has reported the syntax error.
        Err(_) => return item,
    };
    syntax::groups::make_visible(&mut function.block);
    let mut block: Block = function.block.clone();
    let prelude: TokenStream = match take_loops(&function, options, &mut block) {
        Ok(reports) => {
            function.block = block;
            reports
        }
        Err(errors) => errors,
    };
    Strip::default().visit_block_mut(&mut function.block);
    if !prelude.is_empty() {
        function.block.stmts.insert(0, Stmt::Expr(Expr::Verbatim(prelude), None));
    }
    function.into_token_stream()
}

/// Rewrites `block`, and returns the statements that warn. The `Err` has those that are errors.
fn take_loops(function: &ImplItemFn, options: TokenStream, block: &mut Block) -> Result<TokenStream, TokenStream> {
    let options: Options = Options::default().with(options, false).map_err(Error::into_compile_error)?;
    if let Some(keyword) = &function.sig.constness {
        return Err(Error::new_spanned(
            keyword,
            "a `const fn` cannot use threads, so `#[parallel_reduce]` does not apply to it",
        )
        .into_compile_error());
    }
    let names: Names = Names::of(&function.sig, block);
    let unsafety: Option<TokenStream> =
        if let Safety::Unsafe(keyword) = &function.sig.safety { Some(keyword.to_token_stream()) } else { None };
    let mut finder: Finder<'_> = Finder {
        names: &names,
        options,
        unsafety,
        taken: 0,
        errors: TokenStream::new(),
        left: Vec::new(),
        explanations: TokenStream::new(),
    };
    finder.visit_block_mut(block);

    let Finder { taken, mut errors, mut left, explanations, .. } = finder;
    let mut strip: Strip = Strip::default();
    strip.visit_block_mut(block);
    errors.extend(strip.found.iter().map(|mark: &Attribute| misplaced(mark)));
    if taken == 0 && errors.is_empty() {
        if left.iter().any(|left: &Left| left.carries) {
            left.retain(|left: &Left| left.carries);
        }
        errors.extend(left.iter().map(|left: &Left| left.refusal.error()));
        errors.extend(left.is_empty().then(|| diagnostics::no_loop(&function.sig.ident).into_compile_error()));
    }
    if !errors.is_empty() {
        return Err(errors);
    }
    let warnings =
        left.iter().filter(|left: &&Left| left.carries && !left.explained).map(|left: &Left| left.refusal.warning());
    Ok(quote!(#(#warnings)* #explanations))
}

fn misplaced(mark: &Attribute) -> TokenStream {
    Error::new_spanned(mark, "`#[reduce]` belongs on a `for` loop; only `#[reduce(skip)]` goes on other statements")
        .into_compile_error()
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
    errors: TokenStream,
    left: Vec<Left>,
    explanations: TokenStream,
}

impl Finder<'_> {
    /// The whole pipeline, for one loop.
    fn take(&mut self, syntax: &ExprForLoop, options: &Options) -> Result<Expr, Refusal> {
        if let Some(keyword) = &self.unsafety {
            return Err(diagnostics::unsafe_code(keyword));
        }
        let lowered: lower::Loop = lower::lower(syntax, self.names)?;
        let analysis: analysis::Analysis<'_> = analysis::analyse(&lowered)?;
        let plan: plan::Plan = plan::plan(&analysis, syntax.for_token.span)?;
        if options.explain {
            self.explanations.extend(diagnostics::explanation(
                syntax.for_token.span,
                &crate::explain::describe(&analysis, &plan, options),
            ));
        }
        Ok(codegen::emit(syntax, &analysis, &plan, options))
    }

    fn visit_loop(&mut self, expr: &mut Expr, is_marked: bool, options: &Options) {
        let outcome: Result<Expr, Refusal> = match &*expr {
            Expr::ForLoop(syntax) => self.check_inner_marks(syntax, options).and_then(|()| self.take(syntax, options)),
            Expr::While(syntax) => Err(diagnostics::not_a_for_loop(&syntax.while_token)),
            Expr::Loop(syntax) => Err(diagnostics::not_a_for_loop(&syntax.loop_token)),
            _ => return,
        };
        let refusal: Refusal = match outcome {
            Ok(replacement) => return (*expr, self.taken) = (replacement, self.taken + 1),
            Err(refusal) if is_marked => {
                Strip::default().visit_expr_mut(expr);
                return self.errors.extend(refusal.error());
            }
            Err(refusal) => refusal,
        };
        let carries: bool = matches!(&*expr, Expr::ForLoop(syntax) if syntax::carries::carries(syntax, self.names));
        let (taken, left): (usize, usize) = (self.taken, self.left.len());
        visit_mut::visit_expr_mut(self, expr);
        if options.explain && !self.left[left..].iter().any(|inner: &Left| inner.refusal.cause() == refusal.cause()) {
            self.explanations.extend(refusal.explanation());
        }
        // A nest is reported once, at its innermost loop that carries a value.
        let is_covered: bool = self.left[left..].iter().any(|inner: &Left| inner.carries || !carries);
        if self.taken == taken && !is_covered {
            self.left.push(Left { refusal, carries, explained: options.explain });
        }
    }

    /// A mark inside a loop asks for that inner loop, so the outer one stays as written.
    fn check_inner_marks(&self, syntax: &ExprForLoop, options: &Options) -> Result<(), Refusal> {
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
        visit::visit_block(&mut found, &syntax.body);
        found.1.map_or(Ok(()), |mark: Attribute| Err(diagnostics::inner_mark(&mark)))
    }

    /// Takes the mark out of `attributes`. Returns `None` if what it marks must be left alone.
    fn read_mark(&mut self, attributes: Option<&mut Vec<Attribute>>) -> Option<Option<(Attribute, Options)>> {
        match attributes.map_or(Ok(None), |attributes: &mut Vec<Attribute>| marks::take(attributes, &self.options)) {
            Ok(Some((_, options))) if options.skip => None,
            Ok(mark) => Some(mark),
            Err(error) => {
                self.errors.extend(error.into_compile_error());
                None
            }
        }
    }
}

fn is_loop(expr: &Expr) -> bool {
    matches!(expr, Expr::ForLoop(_) | Expr::While(_) | Expr::Loop(_))
}

impl VisitMut for Finder<'_> {
    fn visit_stmt_mut(&mut self, statement: &mut Stmt) {
        if matches!(statement, Stmt::Expr(expr, _) if is_loop(expr)) {
            return visit_mut::visit_stmt_mut(self, statement);
        }
        match self.read_mark(marks::of_statement(statement)) {
            None => Strip::default().visit_stmt_mut(statement),
            Some(Some((mark, _))) => self.errors.extend(misplaced(&mark)),
            Some(None) => visit_mut::visit_stmt_mut(self, statement),
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        match expr {
            _ if is_loop(expr) => match self.read_mark(marks::of_expr(expr)) {
                None => Strip::default().visit_expr_mut(expr),
                Some(Some((_, options))) => self.visit_loop(expr, true, &options),
                Some(None) => self.visit_loop(expr, false, &self.options.clone()),
            },
            Expr::Unsafe(block) => {
                let outer: Option<TokenStream> = self.unsafety.replace(block.unsafe_token.to_token_stream());
                self.visit_block_mut(&mut block.block);
                self.unsafety = outer;
            }
            Expr::Const(_) => {}
            _ => visit_mut::visit_expr_mut(self, expr),
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
