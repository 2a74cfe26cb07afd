//! The loads and the stores, which the runtime zips into the source as *columns*.

use crate::analysis::stores::Group;
use crate::analysis::{Places, Reach, Share, Store, Stride};
use crate::emit::Emitter;
use crate::emit::containers::indexed;
use crate::emit::names::{item, local, numbered};
use crate::emit::reach::Reacher;
use crate::ir::{Aggregate, Counter, Id, Kind, VarId};
use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote, quote_spanned};

impl Emitter<'_> {
    /// The variable that holds a column's item. An inner loop can see those of the outer one.
    pub(super) fn column_name(&self, number: usize) -> Ident {
        numbered(if self.is_inner() { "inner_column" } else { "column" }, number)
    }

    fn counter(&self, var: VarId) -> &Counter {
        self.plan.counters.iter().find(|counter| counter.var == var).expect("the loop has this counter")
    }

    fn reach(&self, reaches: &[Reach]) -> TokenStream {
        let (runtime, items) = (self.runtime(), local("items"));
        let counter = &|var| {
            let counter @ Counter { ascending, step, .. } = self.counter(var);
            let first = counter.first(self.tree, self.tree.vars[var].ident.to_token_stream());
            let step = step.clone().unwrap_or(quote!(1));
            quote!(#runtime::Reach::counter(#first, #step, #ascending))
        };
        Reacher { tree: self.tree, runtime: &runtime, iterations: quote!(#items.left()), counter }.union(reaches)
    }

    /// What `base[…] = …` writes to, or a stand-in for it. A warning about that points at the node `site`.
    pub(super) fn container(&self, base: &TokenStream, site: Id) -> TokenStream {
        let (span, dense) = (self.tree.span(site), self.warning("dense", site));
        let indexed = indexed(base, span, self.options);
        quote_spanned!(span=> #indexed.#dense())
    }

    /// What turns the subscripts of the container `base` into positions, unless its declaration shows that they are.
    pub(super) fn subscripts(&self, base: Id) -> Option<TokenStream> {
        let (hints, indexed) =
            (self.tree.hints(base), indexed(&self.tree.tokens(base), self.tree.span(base), self.options));
        (hints.nesting.depth == 0 && !hints.is_sequence).then(|| quote!(#indexed.subscripts()))
    }

    /// The elements of the container `base`, mutably.
    pub(super) fn elements(&self, base: Id) -> TokenStream {
        let (span, runtime) = self.site(base);
        let container = self.container(&self.tree.tokens(base), base);
        quote_spanned!(span=> #runtime::dense_mut(#container))
    }

    /// The runtime's `Subscripted` of the array `base`, which has the tuple or array `index`.
    pub(super) fn subscripted(&self, base: Id, index: Id) -> TokenStream {
        let ((span, runtime), base, axes) = (self.site(base), self.tree.tokens(base), self.tree[index].kids.len());
        let parts = self.tree[index].kids.iter().map(|_| quote!(_));
        let like = if self.tree[index].kind == Kind::Aggregate(Aggregate::Tuple) {
            quote!((#(#parts,)*))
        } else {
            quote!([_; #axes])
        };
        quote_spanned!(span=> #runtime::subscripted::<#axes, _, _>({
            use #runtime::GridMut as _;
            #base.parallel_reduce_grid(::core::option::Option::None::<#like>)
        }))
    }

    /// That array, mutably, or a stand-in for it.
    pub(super) fn array(&self, base: Id, index: Id) -> TokenStream {
        let (subscripted, gridded) = (self.subscripted(base, index), self.warning("gridded", base));
        quote!(#subscripted.#gridded())
    }

    /// The first value of `index`, which has `step`; and the column that walks through `whole` from the variable `first`.
    fn stepping(&self, whole: &TokenStream, index: Id, step: &Stride, first: &Ident) -> (TokenStream, TokenStream) {
        let (runtime, items, direction) =
            (self.runtime(), local("items"), item(if step.ascending { "ascending" } else { "descending" }));
        let start = |id| self.counter(step.counter).first(self.tree, self.tree.hoisted(id));
        let stays = step.narrow.iter().map(|&(part, ascending)| (start(part), ascending));
        let start = start(index);
        let distance = Some(step.distance).filter(|&it| it > 1);
        let (times, every) = distance.map(|it| (quote!(.saturating_mul(#it)), quote!(.every::<#it>()))).unzip();
        let stays =
            stays.map(|(part, ascending)| quote!(#runtime::stays_in_type(#part, #ascending, 0, #items.left() #times)));
        (quote!(#start #(.filter(|_| #stays))*), quote!(#whole.#direction(#first) #every))
    }

    /// What must be computed before anything is borrowed, and the column in terms of that.
    fn store(&self, number: usize, store: &Store, first: &Ident) -> (TokenStream, TokenStream) {
        let base = self.tree[store.accesses[0]].kids[0];
        let index = self.tree.resolve(self.tree[store.accesses[0]].kids[1]);
        let ((span, runtime), elements) = (self.site(base), self.elements(base));
        match &store.share {
            Share::Element(step) => {
                let whole = match self.places.targets.iter().any(|target| target.compacts == Some(number)) {
                    true => numbered("compacted", number).into_token_stream(),
                    false => quote!(#runtime::store_column(#elements)),
                };
                let (start, column) = self.stepping(&whole, index, step, first);
                let subscripts = self.subscripts(base).into_iter();
                (quote!(#start #(.map(|#first| #subscripts.position(#first)))*), column)
            }
            Share::Column(step) => {
                let starts = numbered("starts", number);
                let index = self.tree.resolve(
                    self.tree.indices(self.tree.whole_place(store.accesses[0]))[self.tree.indices(base).len() + 1],
                );
                let (start, column) = self.stepping(
                    &quote_spanned!(span=> #runtime::across(#elements, &mut #starts)),
                    index,
                    step,
                    first,
                );
                (quote!(#start; let mut #starts = #runtime::Starts::new()), column)
            }
            Share::Plane { axis, step } => {
                let (array, axes) = (self.array(base, index), &self.tree[index].kids);
                let count = axes.len();
                let planes = quote_spanned!(span=> #runtime::planes::<#count, _>(#array, #axis));
                let (start, column) = self.stepping(&planes, axes[*axis], step, first);
                (quote!(#start.map(#runtime::position)), column)
            }
            Share::Ragged(ends) => {
                let ends = ends.iter().map(|(read, step)| {
                    let (kids, items) = (&self.tree[*read].kids, local("items"));
                    let (offsets, (start, _)) =
                        (self.tree.hoisted(kids[0]), self.stepping(&quote!(), kids[1], step, first));
                    quote!(#runtime::Offsets(&#offsets).reduce_ends(#start, #items.left()))
                });
                (quote!({ use #runtime::Unranged as _; [#(#ends),*] }), quote!(#runtime::ragged(#elements, #first)))
            }
            Share::Rows(reaches, None) => (self.reach(reaches), quote!(#runtime::rows(#elements, #first))),
            Share::Rows(reaches, Some(Group { stride, width, .. })) => {
                (self.reach(reaches), quote!(#runtime::groups::<{ #stride }, #width, _>(#elements, #first)))
            }
        }
    }

    /// The statements that must come before anything is borrowed, and each column: the loads, and then the stores.
    pub(super) fn columns(&self) -> (TokenStream, Vec<TokenStream>) {
        let (tree, Places { loads, stores, lengths, .. }) = (self.tree, self.places);
        let calls = lengths.iter().map(|&call| tree.tokens(call));
        let lengths = (0..lengths.len()).map(|number| numbered("length", number));
        let firsts = Vec::from_iter((0..loads.len() + stores.len()).map(|number| numbered("first", number)));
        let loaded = loads.iter().zip(&firsts).map(|(load, first)| {
            let kids = &tree[load.accesses[0]].kids;
            let ((_, runtime), base) = (self.site(kids[0]), tree.hoisted(kids[0]));
            let column = quote!({ use #runtime::Probed as _; #base.parallel_reduce_probe() }.column());
            self.stepping(&column, kids[1], &load.step, first)
        });
        let stored = stores
            .iter()
            .zip(&firsts[loads.len()..])
            .enumerate()
            .map(|(number, (store, first))| self.store(number, store, first));
        let (starts, columns): (Vec<_>, Vec<_>) = loaded.chain(stored).unzip();
        (quote!(#(let #lengths = #calls;)* #(let #firsts = #starts;)*), columns)
    }

    /// The pattern of an item with its columns.
    pub(super) fn item_pattern(&self) -> TokenStream {
        let pattern = self.code.pattern.tokens(self.tree);
        let columns = self.places.loads.len() + self.places.stores.len();
        (0..columns)
            .map(|number| self.column_name(number))
            .fold(quote!((#pattern)), |earlier, name| quote!((#earlier, mut #name)))
    }
}
