//! The forms of an inner loop or a block in a stage: with lanes, with fuel, written out, or in two versions.

use super::Stage;
use crate::emit::Emitter;
use crate::emit::containers::is_in_range;
use crate::emit::names::{local, numbered, numbered_at};
use crate::ir::Id;
use crate::plan::{Inner, Versioned};
use crate::syntax::{hygienic, substituted};
use proc_macro2::TokenStream;
use quote::quote;

impl Stage<'_> {
    /// The node `id` with lanes, if it is an inner loop that has them; and otherwise `plain`.
    pub(super) fn with_lanes(&self, id: Id, plain: &dyn Fn() -> TokenStream) -> TokenStream {
        let Some(Inner { code, plan, links, options }) = self.plan.inner.get(&id) else { return plain() };
        let symbols = links.iter().filter_map(|&(var, id)| Some((var, self.emitter.places.symbol(id)?)));
        let inner = Emitter { links: symbols.collect(), ..Emitter::new(code, plan, options) }.expansion();
        let laned = substituted(inner, &|ident| {
            let &(_, id) = links.iter().find(|(var, _)| code.body.vars[*var].ident == *ident)?;
            Some(
                self.emitter
                    .places
                    .scalar_at(id)
                    .filter(|_| self.number.is_some())
                    .map_or_else(|| self.written(id), |scalar| self.step(scalar)),
            )
        });
        if !self.is_last() || !self.plan.cost.measures_rows() {
            return laned;
        }
        let (short_rows, plain) = (local("short_rows"), plain());
        quote!((if #short_rows { #plain } else { #laned }))
    }

    /// As [`Tree::fill`], in the form that the plan has for `id`.
    pub(super) fn fill(&self, id: Id, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        match (self.plan.tuning.unrolled.get(&id), self.plan.tuning.versioned.get(&id)) {
            _ if self.slice.fueled.contains(&id) => self.fueled(id, child),
            (Some(&trips), _) if self.is_last() => self.unrolled(id, trips, child),
            (_, Some(end)) if self.is_last() => self.versioned(id, end, child),
            _ if self.is_last() && self.plan.tuning.sliced.values().any(|&inner| inner == id) => {
                self.slicing(id, child)
            }
            _ => self.tree.fill(id, child),
        }
    }

    /// The inner loop `id`, after the slices that it takes. Each container is named only if its subscripts are in range.
    fn slicing(&self, id: Id, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        let (tree, runtime) = (self.tree, self.emitter.runtime());
        let in_range = |access: Id| {
            let [base, index] = [0, 1].map(|kid| tree.tokens(tree[access].kids[kid]));
            is_in_range(&runtime, &base, index)
        };
        let slices = self.plan.tuning.sliced.iter().filter(|&(_, &inner)| inner == id).map(|(&container, _)| {
            let (name, place) = (numbered("sliced", container), tree.tokens(container));
            let tests = tree.accesses(container).into_iter().map(in_range);
            let found = quote!(if true #(&& #tests)* { ::core::option::Option::Some(&#place) } else { ::core::option::Option::None });
            hygienic!(let #name = #runtime::Found(#found).sliced();)
        });
        let whole = tree.fill(id, child);
        hygienic!({ #(#slices)* #whole })
    }

    /// `value`, which is the node `id`; or the slice that stands for it.
    pub(super) fn as_sliced(&self, id: Id, value: TokenStream) -> TokenStream {
        if !self.is_last() || !self.plan.tuning.sliced.contains_key(&id) {
            return value;
        }
        let name = numbered("sliced", id);
        hygienic!((*#name.or(|| &#value)))
    }

    /// The loop or closure `id`, whose steps are counted.
    fn fueled(&self, id: Id, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        let fuel = local("fuel");
        self.tree.fill(id, &mut |kid| match (self.require(kid, &hygienic!(#fuel.step())), child(kid)) {
            (step, body) if self.tree[id].kids.last() == Some(&kid) => {
                hygienic!({ #step #body })
            }
            (_, head) => head,
        })
    }

    /// The inner loop `id` as `trips` loops of one iteration, in which its pattern, its types and `continue` mean what they
    /// did.
    fn unrolled(&self, id: Id, trips: usize, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        let (source, counter) = (self.tree[id].kids[0], numbered_at("counter", id, self.tree.span(id)));
        let (range, next) = (child(source), quote!(::core::iter::Iterator::take(&mut #counter, 1)));
        let copy = self.tree.fill(id, &mut |kid| if kid == source { next.clone() } else { child(kid) });
        let copies = std::iter::repeat_n(&copy, trips);
        quote!({ let mut #counter = #range; #(#copies;)* })
    }

    /// The block `id`, with its `end` under the test. The two copies are the same tokens, so the test changes no result.
    fn versioned(&self, id: Id, end: &Versioned, child: &mut dyn FnMut(Id) -> TokenStream) -> TokenStream {
        let statements =
            TokenStream::from_iter(self.tree[id].kids.iter().filter(|&&kid| kid >= end.from).map(|&kid| child(kid)));
        let tests = Vec::from_iter(end.tested.iter().map(|&(part, index)| self.is_near(part, index)));
        self.tree.fill(id, &mut |kid| match kid.cmp(&end.from) {
            std::cmp::Ordering::Less => child(kid),
            std::cmp::Ordering::Equal => quote!(if #((#tests))&* { #statements } else { #statements }),
            std::cmp::Ordering::Greater => TokenStream::new(),
        })
    }
}
