//! A loop whose parallel part feeds an ordered one.
//!
//! ```text
//! let mut feed = feed(SOURCE);
//! loop {
//!     for PATTERN in &mut feed { BODY }          // as the user wrote it
//!     if !feed.resume() { break }
//!     let mut round = feed.round(|PATTERN, tape| PARALLEL PART);
//!     while let Some(tape) = round.advance() { ORDERED PART }
//! }
//! ```

use super::names::{allowances, local};
use super::sharing::{asked, crosses, is_lent, passed};
use crate::ir::{Id, Kind, Tree, VarId};
use crate::plan::feed::Feed;
use crate::syntax::{Options, at, hygienic};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Index, Lifetime};

struct Emitter<'e> {
    tree: &'e Tree,
    id: Id,
    feed: &'e Feed,
    options: &'e Options,
    /// The expansions of the loops inside.
    inner: &'e dyn Fn(Id) -> Option<TokenStream>,
    /// The label of the loop in which the user's own and the rounds take turns.
    whole: Lifetime,
}

impl Emitter<'_> {
    fn slots(&self) -> usize {
        self.feed.taped.len() + self.feed.shared.len() + self.feed.handed.len()
    }

    /// The queue of the expression, the test or the loop `id`.
    fn queue(&self, id: Id) -> TokenStream {
        let position = self.feed.taped.iter().chain(&self.feed.shared).position(|&it| it == id);
        let (tape, position) = (local("tape"), Index::from(position.expect("the node has a queue")));
        quote!(#tape.#position)
    }

    /// The variables that change parts at `statement`, each with its queue.
    fn handed(&self, statement: Id) -> impl Iterator<Item = (VarId, TokenStream)> {
        let (tape, first) = (local("tape"), self.feed.taped.len() + self.feed.shared.len());
        let numbered = self.feed.handed.iter().zip(first..).filter(move |&((_, &at), _)| at == statement);
        numbered.map(move |((&var, _), position)| {
            (var, Some(Index::from(position)).map(|it| quote!(#tape.#it)).unwrap_or_default())
        })
    }

    /// A `break` of the loop leaves the whole, so that rustc sees that a value which is moved before it is not used again.
    fn redirected(&self, id: Id) -> Option<TokenStream> {
        let (tree, whole) = (self.tree, &self.whole);
        (tree.is_break(id) && tree[id].target == Some(self.id))
            .then(|| syn::Token![break](tree[id].extent.0))
            .map(|it| quote!(#it #whole))
    }

    fn written(&self, id: Id) -> TokenStream {
        self.tree.faithful(id, &|id| (self.inner)(id).or_else(|| self.redirected(id)))
    }

    /// The node `id` as the parallel part has it.
    fn ahead(&self, id: Id) -> TokenStream {
        let argument = |id: Id| self.feed.arguments.contains(&id).then(|| passed(&self.tree.tokens(id), self.options));
        self.tree.faithful(id, &|id| (self.inner)(id).or_else(|| argument(id)))
    }

    fn has_work(&self, id: Id) -> bool {
        let Feed { produced, taped, shared, .. } = self.feed;
        [produced, taped, shared].iter().any(|all| all.range(self.tree.subtree(id)).next().is_some())
    }

    /// The statements of the parallel part for `block`.
    fn produce_all(&self, block: Id) -> TokenStream {
        let (tree, holds) = (self.tree, local("holds"));
        let statement = |&statement: &Id| {
            let puts = self
                .handed(statement)
                .map(|(var, queue)| (&tree.vars[var].ident, queue))
                .map(|(name, queue)| quote!(#queue.put(#name);));
            let Some(&skip) = self.feed.skips.get(&tree.sole(statement)) else {
                return [self.produce(statement)].into_iter().chain(puts).collect();
            };
            let (test, queue) = (self.ahead(tree[skip].kids[0]), self.queue(skip));
            let jump = if tree[block].parent == Some(self.id) { quote!(return) } else { quote!(continue) };
            hygienic!(let #holds = #test; #(#puts)* if #queue.tested(#holds) { #jump; })
        };
        tree[block].kids.iter().map(statement).collect::<Vec<TokenStream>>().into_iter().collect()
    }

    /// Those for any node.
    fn produce(&self, id: Id) -> TokenStream {
        let (tree, kids, feed) = (self.tree, &self.tree[id].kids, self.feed);
        match &tree[id].kind {
            _ if feed.produced.contains(&id) => {
                Some(self.ahead(id)).map(|statement| quote!(#statement;)).unwrap_or_default()
            }
            _ if feed.taped.contains(&id) => {
                let (queue, value) = (self.queue(id), self.ahead(id));
                quote!(#queue.put(#value);)
            }
            _ if !self.has_work(id) => TokenStream::new(),
            Kind::Block { .. } => {
                Some(self.produce_all(id)).map(|statements| quote!({ #statements })).unwrap_or_default()
            }
            Kind::If if feed.shared.contains(&id) => {
                let (queue, test, then) = (self.queue(id), self.ahead(kids[0]), self.produce(kids[1]));
                let otherwise = kids.get(2).map(|&arm| self.produce(arm));
                quote!(if #queue.tested(#test) { #then } else { #otherwise })
            }
            Kind::For if feed.shared.contains(&id) => {
                let (queue, pattern, source) = (self.queue(id), tree.pattern(id).tokens(tree), self.ahead(kids[0]));
                let body = self.produce_all(kids[1]);
                quote!(for #pattern in #source { #queue.put(true); #body } #queue.put(false);)
            }
            Kind::Assign(_) => kids.iter().rev().map(|&kid| self.produce(kid)).collect(),
            _ => kids.iter().map(|&kid| self.produce(kid)).collect(),
        }
    }

    /// The node `id` as the ordered part has it.
    fn consume(&self, id: Id) -> TokenStream {
        let (tree, feed) = (self.tree, self.feed);
        let takes = self.handed(id).map(|(var, queue)| {
            let (name, keyword) = (&tree.vars[var].ident, tree.vars[var].mutable.then(|| quote!(mut)));
            quote!(let #keyword #name = #queue.take();)
        });
        let has_takes = feed.handed.values().any(|&at| at != id && tree.contains(id, at));
        let taken = |id: Id| Some(self.queue(id)).map(|queue| quote!(#queue.take())).unwrap_or_default();
        let own = match tree[id].kind {
            _ if feed.produced.contains(&id) => TokenStream::new(),
            _ if feed.taped.contains(&id) => taken(id),
            _ if !self.has_work(id) && !has_takes => self.written(id),
            Kind::For if feed.shared.contains(&id) => {
                let (goes_on, body) = (taken(id), self.consume(tree[id].kids[1]));
                quote!(while #goes_on #body)
            }
            _ => tree.fill(id, &mut |kid| {
                if feed.shared.contains(&id) && kid == tree[id].kids[0] { taken(id) } else { self.consume(kid) }
            }),
        };
        quote!(#(#takes)* #own)
    }
}

/// The expression that runs the `for` loop `id` of a function's `tree` by `feed`. `inner` gives the expansions of the loops inside.
pub fn expansion(
    tree: &Tree,
    id: Id,
    feed: &Feed,
    inner: &dyn Fn(Id) -> Option<TokenStream>,
    options: &Options,
) -> TokenStream {
    let whole = Lifetime { apostrophe: Span::mixed_site(), ident: local(&format!("fed{id}")) };
    let (emitter, runtime) =
        (Emitter { tree, id, feed, options, inner, whole: whole.clone() }, options.runtime(Span::mixed_site()));
    let (&[source, body], [items, round, tape, is_stored]) =
        (&tree[id].kids[..], ["feed", "round", "tape", "is_stored"].map(local))
    else {
        unreachable!("a `for` has a source and a body")
    };
    let (pattern, source, label) =
        (tree.pattern(id).tokens(tree), emitter.written(source), tree[id].syntax.label.iter());
    let (label, span, allowances) = (quote!(#(#label:)*), at(tree.keyword(id)), allowances());
    let (written, produce, consume) = (emitter.written(body), emitter.produce_all(body), emitter.consume(body));
    let queues = (0..emitter.slots()).map(|_| quote!(#runtime::Queue::EMPTY));
    let (method, silence) = (Ident::new("fed_by_threads", tree.keyword(id)), super::names::silence(options.is_quiet));
    let answer = crosses(tree, &quote!(#round), &feed.captured, &method, options);
    let lent = feed.arguments.iter().map(|&id| is_lent(tree, id, options));
    let stored = asked(&hygienic!(#runtime::ask(&#items).is_stored()), options);
    let [short, long] = [quote!(#items.rest()), quote!(&mut #items)]
        .map(|items| quote_spanned!(span=> #label for #pattern in #items #written));
    let (closure, sites) = (quote_spanned!(span=> |#pattern, #tape| { #produce }), super::names::sites(&runtime));
    hygienic! {
        {
            #[allow(unused_labels, unused_parens)]
            match #runtime::feed(#source, #sites) {
                mut #items => #whole: loop {
                    if #items.is_whole() {
                        #short
                        break;
                    }
                    #allowances #silence
                    {
                        #long
                        if !#items.resume() { break #whole; }
                        let #is_stored = #stored.holds() #(&& !#lent)*;
                        let mut #round = #items.round(#is_stored, || (#(#queues,)*), #closure);
                        #answer.produce(&mut #round);
                        #label while let ::core::option::Option::Some(#tape) = #round.advance() #consume
                        if #round.has_ended() { break #whole; }
                    }
                },
            };
        }
    }
}
