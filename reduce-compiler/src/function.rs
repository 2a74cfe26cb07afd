//! Finds the loops of a function, and takes the outermost of each nest that can be.

use crate::analysis::{Conduct, Enclosure, Partners, changes, switches};
use crate::diagnostics::Refusal;
use crate::feeds::Expansions;
use crate::findings::{Finding, Log};
use crate::form::Setting;
use crate::inline::Helpers;
use crate::ir::{ADAPTERS, Extent, Id, Kind, Tree, is_concrete, lower};
use crate::pipeline::{Taken, Trace};
use crate::plan::Surroundings;
use crate::syntax::scope::{Owner, Scope, words};
use crate::syntax::{
    Check, Definitions, Environment, Hygiene, Options, conditions, errors, groups, hygienic, marks, path_of,
};
use crate::{calls, diagnostics, emit, feeds, form};
use proc_macro2::{Ident, LineColumn, Span, TokenStream};
use quote::{ToTokens, quote};
use std::collections::{BTreeMap, BTreeSet};
use syn::ext::IdentExt;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Error, Expr, ImplItemFn, ReturnType, Safety, Stmt, Type};

/// What is known around a function.
#[derive(Clone, Copy)]
pub struct Context<'c> {
    pub scope: &'c Scope,
    pub owner: Option<&'c Owner>,
    /// Whether only an `impl` or a module around the function has the attribute.
    pub is_quiet: bool,
    pub environment: Environment,
}

/// The options of some `attributes`, the innermost last; or `None` if the whole build leaves its loops as written.
pub fn settings(attributes: &[TokenStream], environment: Environment) -> syn::Result<Option<Options>> {
    let check = if environment.switch == "check" { Check::IfPossible } else { Check::Never };
    let options = Options { check, environment, ..Options::default() };
    let options = attributes.iter().try_fold(options, |outer, own| outer.with(own.clone(), false))?;
    match environment.switch {
        "" | "check" => Ok(Some(options)),
        "plain" => Ok(None),
        other => Err(Error::new(
            Span::call_site(),
            format!("the environment variable `PARALLEL_REDUCE` is `{other}`: expected `plain`, `check` or nothing"),
        )),
    }
}

/// The function `item` with its loops taken, under the options of these `attributes`.
pub fn expand(
    attributes: &[TokenStream],
    item: TokenStream,
    context: Context<'_>,
    log: Option<&mut Log>,
) -> TokenStream {
    let Ok(mut function) = syn::parse2::<ImplItemFn>(item.clone()) else { return item };
    let decided = |copy: &ImplItemFn| expand(attributes, copy.to_token_stream(), context, None);
    if let Some(copies) = conditions::split(&function, &decided) {
        return copies;
    }
    groups::make_visible(&mut function.block);
    let outcome = settings(attributes, context.environment).map_err(errors::tokens).and_then(|options| {
        let options = options.map(|options| Options {
            is_quiet: context.is_quiet,
            is_concrete: is_concrete(&function, context.owner, !context.scope.0.is_empty()),
            ..options
        });
        options.map_or(Ok(None), |options| take_loops(&function, options, context, log))
    });
    let verbatim = |tokens| Stmt::Expr(Expr::Verbatim(tokens), None);
    marks::Strip::default().visit_block_mut(&mut function.block);
    match outcome {
        Ok(None) if context.is_quiet && !words(&item).contains("reduce") => return item,
        Ok(None) => {}
        Ok(Some(statements)) => {
            function.block.stmts = vec![verbatim(statements)];
            // The parameters of a chain's closures become variables that are in scope together.
            function.attrs.push(syn::parse_quote!(#[allow(clippy::many_single_char_names)]));
        }
        // In a body that has an error itself, rustc gives literals no default type, and reports what follows from that.
        Err(errors) => function.block.stmts.insert(0, verbatim(quote!(const _: () = { #errors };))),
    }
    function.into_token_stream()
}

/// The statements of `function` with its loops taken, after those that warn, unless nothing changes; or the statements that
/// are errors.
fn take_loops(
    function: &ImplItemFn,
    options: Options,
    context: Context<'_>,
    log: Option<&mut Log>,
) -> Result<Option<TokenStream>, TokenStream> {
    if let Some(keyword) = &function.sig.constness {
        return if context.is_quiet { Ok(None) } else { Err(errors::tokens(errors::constant_function(keyword))) };
    }
    let (mut hygiene, mut definitions) = (Hygiene::of(function), Definitions::default());
    hygiene.captures_whole = options.environment.captures_whole;
    let output = if let ReturnType::Type(_, ty) = &function.sig.output { Some(&**ty) } else { None };
    let mut tree = form::exact::move_sums(lower::function(function, &hygiene), output, &options);
    let (destinations, tree) = (tree.settle_types(output), &tree);
    if context.is_quiet
        && !tree
            .ids()
            .any(|id| tree.is_loop(id) || form::is_chain(tree, id, false) || !tree[id].syntax.marks.is_empty())
    {
        return Ok(None);
    }
    definitions.visit_block(&function.block);
    let helpers = &Helpers::of(function, tree, (context.scope, context.owner), &mut hygiene, &mut definitions);
    let (partners, enclosure) = (&Partners::of(tree), &Enclosure::default());
    let surroundings = &Surroundings { hygiene: &hygiene, partners, enclosure, definitions: &definitions };
    let unsafety = if let Safety::Unsafe(keyword) = &function.sig.safety { Some(keyword.span.into()) } else { None };
    let (words, found) = (words(&function.block), Found::default());
    let mut finder = Finder { tree, helpers, surroundings, output, words, unsafety, is_marked: None, log, found };
    // An option of an `impl` or of a module need not be about this function.
    if context.scope.0.is_empty() {
        finder.check_declared(&options).map_err(errors::tokens)?;
    }
    finder.visit(tree.root(), &options);
    // `f().map(…).sum()` may be an array's methods, so it counts as a chain only if the function has nothing else to take.
    for (id, options) in std::mem::take(&mut finder.found.doubtful).into_iter().filter({
        let is_needed = finder.found.taken == 0 && !context.is_quiet;
        move |_| is_needed
    }) {
        if !tree.ancestors(id).any(|outer| finder.found.expansions.contains_key(&outer)) {
            finder.visit_loop(id, false, true, &options);
        }
    }
    let Found { expansions, taken, mut errors, mut left, reports, .. } = finder.found;
    left.retain(|_| !context.is_quiet);
    if taken == 0 && errors.is_empty() && !context.is_quiet {
        let carries = left.iter().any(|left| left.carries);
        left.retain(|left| left.carries || !carries);
        errors.extend(left.iter().map(|left| left.refusal.error()));
        errors.extend(left.is_empty().then(|| errors::tokens(errors::no_loop(&function.sig.ident))));
    }
    let warnings = left.iter().filter(|left| left.carries && !left.is_explained).map(|left| left.refusal.warning());
    let in_loops =
        BTreeSet::from_iter(expansions.keys().flat_map(|&id| tree.subtree(id)).filter_map(|id| tree.var(id)));
    let foresight = |id: Id| {
        let own = destinations.iter().filter(|it| tree.binder(it.var) == Some(id) && in_loops.contains(&it.var));
        (tree[id].kind == Kind::Let).then(|| own.map(|it| emit::foreseen(tree, it, &options)).collect())
    };
    let expansion = |id: Id| expansions.get(&id).map(|(tokens, _)| tokens.clone());
    let statements = tree[tree.root()].kids.iter().map(|&statement| tree.extended(statement, &expansion, &foresight));
    if errors.is_empty() { Ok(Some(quote!(#(#warnings)* #reports #(#statements)*))) } else { Err(errors) }
}

/// A nest in which no level was taken.
struct Left {
    refusal: Refusal,
    /// Whether it is a `for` loop that changes something outside itself.
    carries: bool,
    is_explained: bool,
}

#[derive(Default)]
struct Found {
    expansions: Expansions,
    taken: usize,
    /// How many of those are too short ever to leave the plain loop.
    trifles: usize,
    errors: TokenStream,
    left: Vec<Left>,
    /// The statements that explain a loop, or warn that it is held back.
    reports: TokenStream,
    /// The causes of those warnings.
    held: BTreeSet<(LineColumn, Box<str>)>,
    /// The calls that end a chain if what they are called on is an iterator.
    doubtful: Vec<(Id, Options)>,
}

struct Finder<'f> {
    tree: &'f Tree,
    helpers: &'f Helpers,
    surroundings: &'f Surroundings<'f>,
    output: Option<&'f Type>,
    /// Every identifier in the body.
    words: BTreeSet<String>,
    /// The `unsafe` keyword that is in force.
    unsafety: Option<Extent>,
    /// Present if the next chain must be taken, with whether the name of an adapter then proves an iterator.
    is_marked: Option<bool>,
    log: Option<&'f mut Log>,
    found: Found,
}

impl Finder<'_> {
    fn traces(&mut self) -> Option<&mut Vec<Trace>> {
        self.log.as_mut()?.traces.as_mut()
    }

    fn record(&mut self, id: Id, taken: Option<&Taken>, refusal: Option<&Refusal>) {
        if let Some(log) = &mut self.log {
            let conduct = Conduct::of(self.tree, id, self.unsafety.is_some());
            log.findings.push(Finding::new(self.tree.keyword(id), taken, refusal, conduct));
        }
    }

    fn check_declared(&self, options: &Options) -> syn::Result<()> {
        if let Some(name) = options.pure.names.iter().find(|&name| !self.words.contains(&name.unraw().to_string())) {
            return Err(Error::new_spanned(name, format!("this function does not call `{name}`")));
        }
        let mut roots = options.declared.iter().filter_map(|declared| Some(path_of(&declared.place)?.0));
        let unknown = roots.find(|&root| self.tree.vars.iter().all(|var| var.ident != *root && *root != var.name.text));
        unknown.map_or(Ok(()), |root| Err(Error::new_spanned(root, format!("this function has no variable `{root}`"))))
    }

    fn visit(&mut self, id: Id, outer: &Options) {
        let (tree, marks) = (self.tree, &self.tree[id].syntax.marks);
        let options = match marks::options(marks, outer)
            .and_then(|own| own.iter().try_for_each(|own| self.check_declared(&own.beyond(outer))).map(|()| own))
        {
            Ok(None) => return self.visit_unmarked(id, outer),
            Ok(Some(options)) if options.skip && !matches!(tree[id].kind, Kind::Item { .. }) => return,
            Ok(Some(options)) => options,
            Err(error) => return self.found.errors.extend(errors::tokens(error)),
        };
        if tree.is_loop(id) {
            return self.visit_loop(id, true, false, &options);
        }
        let outer = self.is_marked.replace(!tree.subtree(id).any(|inner| form::is_chain(tree, inner, false)));
        self.visit_unmarked(id, &options);
        if std::mem::replace(&mut self.is_marked, outer).is_some() {
            self.found.errors.extend(errors::tokens(errors::misplaced(&marks[0])));
        }
    }

    fn visit_unmarked(&mut self, id: Id, options: &Options) {
        let (tree, is_trusted) = (self.tree, self.is_marked == Some(true));
        match tree[id].kind {
            // The option `exact` makes a loop of a marked `sum`.
            Kind::For if tree[id].is_edited => {
                let is_marked = self.is_marked.take().is_some();
                self.visit_loop(id, is_marked, is_trusted, options);
            }
            Kind::For | Kind::While => self.visit_loop(id, false, false, options),
            Kind::Unsafe => {
                let outer = std::mem::replace(&mut self.unsafety, tree[id].syntax.keyword);
                self.visit(tree[id].kids[0], options);
                self.unsafety = outer;
            }
            _ if tree[id].syntax.verbatim.is_some() => {}
            _ if form::is_chain(tree, id, is_trusted) => {
                let is_marked = self.is_marked.take().is_some();
                self.visit_loop(id, is_marked, is_trusted, options);
            }
            _ => {
                self.found
                    .doubtful
                    .extend((self.unsafety.is_none() && form::is_chain(tree, id, true)).then(|| (id, options.clone())));
                self.visit_kids(id, options);
            }
        }
    }

    /// Visits the children of `id` in the order in which they are written.
    fn visit_kids(&mut self, id: Id, options: &Options) {
        self.tree[id].kids.iter().for_each(|&kid| self.visit(kid, options));
    }

    /// The `unsafe` block that has nothing but the loop `id`, if the keyword can move into its body.
    fn unsafe_around(&self, id: Id) -> Option<Id> {
        let tree = self.tree;
        let has_only_it = |&outer: &Id| tree[outer].kind == Kind::Unsafe && tree.sole(tree[outer].kids[0]) == id;
        let block = tree.ancestors(id).take(3).find(has_only_it)?;
        let is_unchecked = |part| tree.callee(part).is_some_and(|callee| callee.name.contains("unchecked"));
        let is_only = !tree.ancestors(block).any(|outer| tree[outer].kind == Kind::Unsafe);
        (is_only && tree[id].kind == Kind::For && !tree.subtree(tree[id].kids[0]).any(is_unchecked)).then_some(block)
    }

    /// The runtime's answer to whether `id` is called on an iterator, if it `is_doubtful` and is a bare `sum` or `product`.
    fn is_iterator(&self, id: Id, is_doubtful: bool, options: &Options) -> Option<TokenStream> {
        let (tree, runtime) = (self.tree, options.runtime(Span::mixed_site()));
        let &[receiver] = tree.method(id, "product sum").filter(|_| is_doubtful)? else { return None };
        (tree.callee(id)?.generics.is_none() && tree.method(receiver, ADAPTERS).is_none()).then_some(())?;
        let (receiver, question) = (tree.tokens(receiver), Ident::new("is_iterator", tree.keyword(id)));
        Some(emit::asked(&quote!(#runtime::ask(&#receiver).#question()), options))
    }

    /// Before the 2021 edition, a closure captures whole variables in any case.
    fn enclosure(&self, id: Id) -> Enclosure {
        if self.surroundings.hygiene.captures_whole { Enclosure::default() } else { Enclosure::of(self.tree, id) }
    }

    fn take(
        &mut self,
        id: Id,
        is_marked: bool,
        trusts_adapters: bool,
        options: &Options,
    ) -> Result<(Id, Taken), Refusal> {
        let (tree, block) = (self.tree, self.unsafe_around(id));
        // A mark inside a loop asks for that inner loop, so the outer one stays as written.
        let inner_marks = (tree[id].first..id).map(|inner| &tree[inner].syntax.marks);
        let mut inner_marks = inner_marks.filter(|marks| !marks::are_skip(marks)).flatten();
        if self.unsafety.is_some()
            && block.is_none()
            && let Some(hazard) = tree.subtree(id).find(|&part| form::may_be_unsafe(tree, id, part, options))
        {
            return Err(diagnostics::unsafe_code(tree[hazard].extent));
        } else if let Some(mark) = inner_marks.next_back() {
            return Err(diagnostics::inner_mark(mark.into()));
        }
        let unsafety = block.map(|block| tree.keyword(block));
        let options = &Options { is_marked, is_unsafe: self.unsafety.is_some() && block.is_none(), ..options.clone() };
        let setting = Setting { trusts_adapters, unsafety, ..Setting::of(tree, id, self.output) };
        let surroundings = &Surroundings { enclosure: &self.enclosure(id), ..*self.surroundings };
        let mut trace =
            self.traces().is_some().then(|| Trace { line: tree.keyword(id).start().line, ..Trace::default() });
        let outcome = match self.is_iterator(id, trusts_adapters && !is_marked, options) {
            Some(answer) => {
                let (setting, written) =
                    (Setting { ty: None, is_iterator: Some(answer.clone()), ..setting }, tree.unparenthesized(id));
                calls::take(tree, id, &setting, self.helpers, surroundings, options, trace.as_mut()).map(|taken| {
                    let expansion = &taken.expansion;
                    Taken {
                        expansion: hygienic!((if !#answer.holds() { #written } else { #answer.total(#expansion) })),
                        ..taken
                    }
                })
            }
            None => calls::take(tree, id, &setting, self.helpers, surroundings, options, trace.as_mut()),
        };
        let text = || outcome.as_ref().map_or_else(Refusal::text, |taken| taken.explanation.clone());
        if let Some((traces, trace)) = self.traces().zip(trace) {
            traces.push(Trace { outcome: text(), ..trace });
        }
        outcome.map(|taken| (block.unwrap_or(id), taken))
    }

    fn fed(&self, id: Id, options: &Options) -> Result<Taken, Option<Refusal>> {
        let options = &Options { is_unsafe: self.unsafety.is_some(), ..options.clone() };
        let surroundings = &Surroundings { enclosure: &self.enclosure(id), ..*self.surroundings };
        feeds::take(self.tree, id, &self.found.expansions, self.helpers, surroundings, options)
    }

    /// Takes the `for` loop `id` without its statements that only report, for when their tests are false.
    fn unswitched(&mut self, id: Id, is_marked: bool, options: &Options) -> Option<Taken> {
        let tree = self.tree;
        let all = switches(tree, id, &|var| tree.is_bound_in(var, id));
        let tests = BTreeMap::from_iter(all.iter().map(|it| (tree.text(it.test), tree.tokens(it.test))));
        let is_left = |top: Id| !all.iter().any(|it| tree.contains(it.branch, top));
        let has_work = tree.subtree(id).any(|part| tree.changer_of(part).is_some() && is_left(part));
        (tree[id].kind == Kind::For && self.unsafety.is_none() && !all.is_empty() && has_work).then_some(())?;
        let switched_off = Vec::from_iter(tests.keys().cloned());
        let caveat = format!("that is unless `{}`", switched_off.join("` or `"));
        let (_, taken) = self.take(id, is_marked, false, &Options { switched_off, ..options.clone() }).ok()?;
        let reporting = tree.faithful(id, &|inner| self.found.expansions.get(&inner).map(|(tokens, _)| tokens.clone()));
        Some(Taken {
            expansion: emit::unless(tests.into_values(), &reporting, &taken.expansion),
            explanation: format!("{}\n{caveat}", taken.explanation),
            ..taken
        })
    }

    fn note(&mut self, id: Id, (replaced, taken): (Id, Taken), is_fed: bool, options: &Options) {
        let found = &mut self.found;
        found.expansions.insert(replaced, (taken.expansion, is_fed));
        (found.taken, found.trifles) = (found.taken + 1, found.trifles + usize::from(taken.is_trifle));
        found
            .reports
            .extend(options.explain.then(|| diagnostics::explanation(self.tree.keyword(id), &taken.explanation)));
    }

    /// Notes that a loop is held back by `refusal`, which is never an error.
    fn hold(&mut self, refusal: &Refusal, options: &Options) {
        let found = &mut self.found;
        found.taken += 1;
        let is_new = !options.is_quiet && found.held.insert(refusal.cause());
        found.reports.extend(is_new.then(|| refusal.warning()));
        found.reports.extend((options.is_quiet && options.explain).then(|| refusal.explanation()));
    }

    fn visit_loop(&mut self, id: Id, is_marked: bool, trusts_adapters: bool, options: &Options) {
        if options.only_marked && !is_marked {
            return self.visit_kids(id, options);
        }
        let options = &Options { only_marked: false, ..options.clone() };
        let (marked, outcome) = (self.is_marked.take(), self.take(id, is_marked, trusts_adapters, options));
        match outcome {
            Ok((replaced, mut taken)) => {
                // A container that turns out not to be one of ours can still be fed.
                if let Some(Ok(Taken { expansion: fed, .. })) = (!taken.doubts.is_empty() && !is_marked)
                    .then(|| self.fed(id, &Options { is_quiet: true, ..options.clone() }))
                {
                    let Taken { expansion, doubts, .. } = &taken;
                    taken.expansion = hygienic!({ if true #(&& #doubts)* #expansion else #fed });
                }
                self.record(id, Some(&taken), None);
                self.note(id, (replaced, taken), false, options);
            }
            Err(refusal) if refusal.is_fatal => {
                self.record(id, None, Some(&refusal));
                self.found.errors.extend(refusal.error());
            }
            Err(refusal) => self.leave(id, refusal, is_marked, options),
        }
        self.is_marked = marked;
    }

    /// Takes what can be taken inside the loop `id`, and then feeds it or leaves it as written.
    fn leave(&mut self, id: Id, refusal: Refusal, is_marked: bool, options: &Options) {
        let carries = self.tree[id].kind == Kind::For && !changes(self.tree, id).is_empty();
        let (taken, trifles, left) = (self.found.taken, self.found.trifles, self.found.left.len());
        let (reports, findings) = (self.found.reports.clone(), self.log.as_ref().map_or(0, |log| log.findings.len()));
        self.visit_kids(id, options);
        let has_marks = (self.tree[id].first..id).any(|inner| !self.tree[inner].syntax.marks.is_empty());
        let refusal = match if has_marks { Err(None) } else { self.fed(id, options) } {
            Ok(fed) => {
                self.found.left.truncate(left);
                let line = self.tree.keyword(id).start().line;
                if let Some(trace) = self.traces().and_then(|traces| traces.iter_mut().rfind(|it| it.line == line)) {
                    trace.outcome.clone_from(&fed.explanation);
                }
                self.record(id, Some(&fed), Some(&refusal));
                if (refusal.is_about_update || refusal.is_held) && !is_marked {
                    self.hold(&refusal.beside_feed(), options);
                }
                return self.note(id, (id, fed), true, options);
            }
            Err(held) => held
                .filter(|_| !refusal.is_held && !refusal.is_about_update && self.found.taken == taken)
                .unwrap_or(refusal),
        };
        if !has_marks && let Some(taken) = self.unswitched(id, is_marked, options) {
            // What became of the loops inside holds only while the reports are on.
            self.found.reports = reports;
            self.found.left.truncate(left);
            self.log.iter_mut().for_each(|log| log.findings.truncate(findings));
            self.record(id, Some(&taken), None);
            return self.note(id, (id, taken), false, options);
        }
        self.record(id, None, Some(&refusal));
        if refusal.is_held {
            self.found.left.truncate(left);
            return self.hold(&refusal, options);
        } else if is_marked {
            return self.found.errors.extend(refusal.error());
        }
        let found = &mut self.found;
        // A `for axis in 0..3` must not hide that the nest runs in order.
        if carries && found.taken - taken == found.trifles - trifles {
            (found.taken, found.trifles) = (taken, trifles);
        }
        if options.explain && !found.left[left..].iter().any(|inner| inner.refusal.cause() == refusal.cause()) {
            found.reports.extend(refusal.explanation());
        }
        // A nest is reported once, at its innermost loop that carries a value.
        if found.taken == taken && !found.left[left..].iter().any(|inner| inner.carries || !carries) {
            found.left.push(Left { refusal, carries, is_explained: options.explain });
        }
    }
}
