//! The code that borrows the parts of a container before a loop.

use crate::analysis::parts::Parted;
use crate::emit::containers::{holds, indexed, is_dense, is_doubtful, sliced};
use crate::emit::findings::users_span;
use crate::emit::names::{allowances, item, local, numbered, silence};
use crate::emit::reach::Reacher;
use crate::ir::{Fresh, Id, Tree};
use crate::syntax::{Options, hygienic};
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

/// What the variable of a part refers to.
pub enum Shape {
    /// One element of the container.
    Row,
    /// The same, as a slice if it is a `Vec`.
    Elements,
    /// A slice of the container, which starts at `origin`.
    Range { origin: Fresh },
}

pub struct Name {
    pub variable: Fresh,
    pub shape: Shape,
}

/// How the parts of one container are borrowed.
pub struct Borrowing {
    statements: TokenStream,
    /// The variables that those declare, and the one that they use up if it is of another borrowing.
    declared: Vec<Fresh>,
    container: Option<usize>,
    /// What `explain` adds.
    pub caveat: Option<String>,
    /// The constant condition that the container can be split, unless its declaration shows that.
    pub doubt: Option<TokenStream>,
}

fn label() -> syn::Lifetime {
    syn::Lifetime { apostrophe: Span::mixed_site(), ident: local("parts") }
}

impl Borrowing {
    /// The borrowing of `parted`, which is in `body`, under these `names`. The container's `length` may have a variable too.
    pub fn of(body: &Tree, parted: &Parted, names: &[Name], length: Option<&Fresh>, options: &Options) -> Self {
        let (runtime, Parted { container, parts, .. }) = (&options.runtime(Span::mixed_site()), parted);
        let (base, reaches, label) = (body.tokens(*container), local("reaches"), label());
        let counter = &|_| unreachable!("the loop around a nest has no counter");
        let reacher = Reacher { tree: body, runtime, iterations: quote!(1), counter };
        let unions = parts.iter().map(|part| reacher.union(&part.reaches));
        let slices = Vec::from_iter((0..parts.len()).map(|number| numbered("part", number)));
        let mut declared = Vec::from_iter(length.cloned());
        let lets = names.iter().zip(parts).zip(&slices).map(|((Name { variable, shape }, part), slice)| {
            let mutability = part.is_changed.then(|| quote!(mut));
            declared.push(variable.clone());
            match shape {
                Shape::Row => hygienic!(let #variable = &#mutability #slice.1[0];),
                Shape::Elements => {
                    let elements = sliced(runtime, &quote!(&mut #slice.1[0]));
                    hygienic!(let #variable = &#mutability *#elements;)
                }
                Shape::Range { origin } => {
                    declared.push(origin.clone());
                    hygienic!(let (#origin, #variable) = (#slice.0, &#mutability *#slice.1);)
                }
            }
        });
        let (lets, length) = (TokenStream::from_iter(lets), length.map(|name| hygienic!(let #name = #base.len();)));
        let (indexed, dense) = (
            indexed(&base, Span::mixed_site(), options),
            Ident::new("dense", users_span(body, *container).unwrap_or(body.span(*container))),
        );
        let statements = hygienic! {
            #length
            let #reaches = [#(#unions),*];
            let ::core::option::Option::Some([#(#slices),*]) = #runtime::parts(#runtime::dense_mut(#indexed.#dense()), #reaches) else {
                break #label ::core::option::Option::None;
            };
            #lets
        };
        let texts = Vec::from_iter(parts.iter().map(|part| format!("`{}`", body.text(part.accesses[0]))));
        let var = body.var(body.base(*container)).filter(|&var| body.vars[var].is_ours);
        Self {
            statements,
            declared,
            container: var,
            caveat: (parts.len() > 1)
                .then(|| format!("that is if {} never overlap, which is tested before the loop", texts.join(" and "))),
            doubt: is_doubtful(body, *container).then(|| holds(&is_dense(&base, Span::mixed_site(), options), options)),
        }
    }
}

/// The condition that a range with these `ends` is shorter than the runtime's constant of this `name`. One of characters counts
/// as short.
pub fn has_fewer(tree: &Tree, ends: [Id; 2], name: &str, options: &Options) -> TokenStream {
    let ([start, end], runtime, name) =
        (ends.map(|it| tree.tokens(it)), options.runtime(Span::mixed_site()), item(name));
    let [start, end] = [start, end].map(|it| quote!(#runtime::ask(&{ #it }).reach().index()));
    quote!(#end.wrapping_sub(#start) < #runtime::#name)
}

/// `expansion` after the `borrowings`, or the loop `id` of a function's `tree` if one fails. That comes first, and so decides the
/// types and gets the lints. It also runs if it `is_short`.
pub fn expansion(
    tree: &Tree,
    id: Id,
    borrowings: &[Borrowing],
    is_short: Option<TokenStream>,
    expansion: &TokenStream,
    options: &Options,
) -> TokenStream {
    let ([parts, value], written, label) = (["parts", "value"].map(local), tree.unparenthesized(id), label());
    let (allowances, statements) = (allowances(), borrowings.iter().map(|it| &it.statements));
    let warnings = silence(options.is_quiet).or(options.is_marked.then(|| quote!(#[deny(deprecated)])));
    let is_left = |name: &&Fresh| borrowings.iter().all(|it| it.container != Some(name.var));
    let names = Vec::from_iter(borrowings.iter().flat_map(|it| &it.declared).filter(is_left));
    let some = hygienic!(::core::option::Option::Some((#(#names,)*)));
    let unless_short = is_short.map(|test| hygienic!(if #test { break #label ::core::option::Option::None; }));
    let whole = hygienic!({
        #allowances #warnings
        let #parts = #label: { #unless_short #(#statements)* #some };
        match #parts {
            ::core::option::Option::None => { #written }
            #allowances
            #some => { let #value = #expansion; #value }
        }
    });
    if tree.is_loop(id) { whole } else { hygienic!((#whole)) }
}
