//! From the plan of an affine nest to tokens.
//!
//! ```text
//! let type0 = Typed::NEW; …
//! if false { NEST }                          // as the user wrote it, so that rustc infers each type
//! let has_run = 'measure: {
//!     let size0 = …; …
//!     if is_small(OPERATIONS) { break 'measure None }
//!     if !TESTS { break 'measure Some(false) }
//!     OUTLINE.run(|band| KERNEL);
//!     Some(true)
//! };
//! match has_run { None => NEST, Some(false) => OTHERWISE, Some(true) => {} }
//! ```

mod branches;
mod elements;
mod kernel;
mod prologue;
mod run;
mod stagger;
mod tiles;
mod types;
mod waves;

use crate::analysis::nest::{Level, LevelId, Nest};
use crate::analysis::{Affine, Atom};
use crate::emit::names::{allowances, local, numbered};
use crate::ir::{Id, Tree};
use crate::plan::tiling::Tiling;
use crate::syntax::{Options, hygienic};
use proc_macro2::{Literal, Span, TokenStream};
use quote::quote;

struct Emitter<'e> {
    tree: &'e Tree,
    nest: &'e Nest,
    tiling: &'e Tiling,
    /// The path of the runtime, and that of its names for nests.
    runtime: TokenStream,
    names: TokenStream,
}

/// The expression that runs `nest` by `tiling`, or else runs `otherwise`. A small nest runs as `written`, if that is given.
pub fn expansion(
    tree: &Tree,
    nest: &Nest,
    tiling: &Tiling,
    options: &Options,
    written: Option<&TokenStream>,
    otherwise: &TokenStream,
) -> TokenStream {
    let runtime = options.runtime(Span::mixed_site());
    let emitter = Emitter { tree, nest, tiling, names: quote!(#runtime::nest), runtime };
    let (Emitter { names, .. }, has_run) = (&emitter, local("has_run"));
    let (types, outcome) = (emitter.types(), emitter.outcome(&emitter.tiled(), tiling.is_raced()));
    let raced = tiling.is_raced().then(|| local("lap"));
    let lap = raced
        .iter()
        .map(|lap| hygienic!(#[allow(unused_assignments, unused_variables)] let mut #lap = #names::Lap::NONE;));
    let end = raced.iter().map(|lap| hygienic!(#lap.end();));
    let large = hygienic!({ if !#has_run.unwrap_or(false) { #otherwise; } #(#end)* });
    // An extreme that lived across the calls of a large nest would be kept on the stack in a small one too.
    let apart = |large, it| hygienic!({ #it = #names::pinned({ let mut #it = #names::pinned(#it); #large; #it }); });
    let variables = nest.extremes.iter().map(|extreme| tree.tokens(extreme.uses[0]));
    let rest = match written {
        Some(written) => {
            Some(variables.fold(large, apart)).map(|large| hygienic!(if #has_run.is_none() { #written } else #large))
        }
        None => Some(large),
    };
    hygienic!({ #types #(#lap)* #outcome #rest })
}

/// `then` if `nest` is large and the tests before it pass, and else `otherwise`.
pub fn if_tests_pass(
    tree: &Tree,
    nest: &Nest,
    options: &Options,
    then: &TokenStream,
    otherwise: &TokenStream,
) -> TokenStream {
    let (runtime, tiling) = (options.runtime(Span::mixed_site()), &Tiling::untiled(tree, nest));
    let emitter = Emitter { tree, nest, tiling, names: quote!(#runtime::nest), runtime };
    let (domain, arrays, has_run, allowances) = (emitter.domain(), emitter.arrays(), local("has_run"), allowances());
    let (types, outcome) = (emitter.types(), emitter.outcome(&quote!(#domain { #arrays }), false));
    hygienic!({ #types #outcome if !#has_run.unwrap_or(false) { #otherwise } else { #allowances #then } })
}

/// `expansion`, which is passed by if the loop `id` of a function's `tree` has no other in it, and its range is empty. That then
/// costs no more than it does as written.
pub fn unless_empty(tree: &Tree, id: Id, expansion: TokenStream) -> TokenStream {
    let is_one = !(tree[id].first..id).any(|part| tree.is_loop(part));
    let range = tree.forward_source(id).map(|(it, _)| it).filter(|&it| is_one && tree.range(it).is_some());
    range
        .map(|it| tree.unparenthesized(it))
        .map_or(expansion.clone(), |range| quote!({ if !(#range).is_empty() #expansion }))
}

impl Emitter<'_> {
    /// The statement that runs `tiled` unless the nest is small, and notes in `has_run` what has become of it.
    fn outcome(&self, tiled: &TokenStream, is_raced: bool) -> TokenStream {
        let (Self { names, runtime, .. }, has_run, allowances) = (self, local("has_run"), allowances());
        let (typed, measured) = (self.typed_copy(), self.measured(tiled, is_raced));
        hygienic! {
            #allowances
            let #has_run = {
                use #names::{Undense as _, Unordered as _, Unselected as _, Unshared as _, Untabled as _, Untaped as _, Untyped as _};
                use #runtime::GridMut as _;
                if false { #typed }
                #measured
            };
        }
    }

    /// The value of `form` as an `isize`, from the sizes and the counters that are in scope. It wraps where it is not tested.
    fn number(&self, form: &Affine) -> TokenStream {
        let atom = |atom: &Atom| match *atom {
            Atom::Invariant(value) => numbered("size", self.nest.size(value)),
            Atom::Inner(var) | Atom::Counter(var) => {
                numbered("counter", self.nest.level_of(var).expect("a counter is of a level"))
            }
        };
        let terms = form.terms.iter().map(|(atoms, &factor)| {
            let (factor, atoms) = (Literal::isize_suffixed(factor as isize), atoms.iter().map(atom));
            quote!((#factor)#(.wrapping_mul(#atoms))*)
        });
        quote!(0isize #(.wrapping_add(#terms))*)
    }

    /// The exact value of a form that has no counter, as an `i128`.
    fn wide_number(&self, form: &Affine) -> TokenStream {
        let wide = local("wide");
        let terms = form.terms.iter().map(|(atoms, &factor)| {
            let sizes = atoms
                .iter()
                .filter_map(|atom| if let Atom::Invariant(value) = *atom { Some(self.nest.size(value)) } else { None });
            quote!((#factor) #(* #wide[#sizes])*)
        });
        quote!(0i128 #(+ #terms)*)
    }

    /// `form` as the runtime's `Domain` takes it.
    fn factors(&self, form: &Affine) -> TokenStream {
        let slopes = (0..self.nest.levels.len()).map(|level| self.nest.slope(form, level));
        let factors = slopes.chain([form.coefficient(None)]).map(|factor| self.wide_number(&factor));
        quote!(&[#(#factors),*])
    }

    /// The array of the parts of `range`, which is that of `level`.
    fn parts(&self, level: LevelId, range: &TokenStream) -> TokenStream {
        let Level { pivot, is_reversed, .. } = &self.nest.levels[level];
        pivot
            .as_ref()
            .map(|pivot| self.number(pivot))
            .map_or(quote!([#range]), |pivot| quote!((#range).around(#pivot, #is_reversed)))
    }

    /// The runtime's `Span` of the counter of `level`, for the present counters of the loops around it.
    fn range(&self, level: LevelId) -> TokenStream {
        if level == 0 {
            let band = local("band");
            return quote!(#band.counters);
        } else if level == 1 && self.is_wave() {
            let (window, row) = (local("window"), numbered("counter", 0));
            return quote!(#window.clip(#row));
        }
        self.whole_range(level)
    }

    /// The same, whatever the band and the window.
    fn whole_range(&self, level: LevelId) -> TokenStream {
        let (names, [low, high]) = (&self.names, self.nest.levels[level].ends.each_ref().map(|end| self.number(end)));
        quote!(#names::Span { low: #low, high: #high })
    }
}
