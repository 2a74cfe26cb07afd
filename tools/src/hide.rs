//! Hides parts of a function's loops in closures, functions and methods, or its inputs behind type parameters with few bounds.

use quote::{ToTokens, format_ident, quote};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Expr, ItemFn, Stmt, Type, parse_quote};

/// The chance that a part which can be moved is.
const CHANCE: f64 = 0.4;

/// The variables that a moved part may have, with their types.
const INPUTS: [(&str, &str); 10] = [
    ("i", "usize"),
    ("n", "usize"),
    ("v", "i64"),
    ("limit", "i64"),
    ("scale", "f64"),
    ("ints", "&[i64]"),
    ("xs", "&[f64]"),
    ("words", "&[u32]"),
    ("keys", "&[usize]"),
    ("flags", "&[bool]"),
];

/// The other words that it may have.
const WORDS: &str = "abs as counted else f64 fold i64 if mix rem_euclid u32 usize wrapping_add wrapping_mul";

/// The type of `expr`, if its form shows it.
fn type_of(expr: &Expr) -> Option<Type> {
    match expr {
        Expr::Path(path) => syn::parse_str(INPUTS.iter().find(|(name, _)| path.path.is_ident(name))?.1).ok(),
        Expr::Index(index) if !matches!(*index.index, Expr::Range(_)) => {
            syn::parse_str(type_of(&index.expr)?.to_token_stream().to_string().trim_matches(['&', ' ', '[', ']'])).ok()
        }
        Expr::Cast(cast) => Some((*cast.ty).clone()),
        Expr::Paren(inner) => type_of(&inner.expr),
        Expr::Unary(unary) => type_of(&unary.expr),
        Expr::MethodCall(call) => type_of(&call.receiver),
        Expr::Call(call) => type_of(call.args.first()?),
        Expr::Binary(binary) => match binary.op {
            BinOp::Lt(_) | BinOp::Le(_) | BinOp::Gt(_) | BinOp::Ge(_) | BinOp::Eq(_) | BinOp::Ne(_) => {
                Some(parse_quote!(bool))
            }
            _ => type_of(&binary.left),
        },
        _ => None,
    }
}

/// The inputs that `expr` reads, if it has no other variables and changes none.
fn inputs(expr: &Expr) -> Option<Vec<(&'static str, &'static str)>> {
    let text = expr.to_token_stream().to_string();
    let words = Vec::from_iter(
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|it| it.starts_with(char::is_alphabetic)),
    );
    let is_known = |word: &&str| INPUTS.iter().any(|(name, _)| name == word) || WORDS.split(' ').any(|it| it == *word);
    let assigns = text.split(' ').any(|token| token.ends_with('=') && !["==", "!=", "<=", ">="].contains(&token));
    (words.iter().all(is_known) && !assigns)
        .then(|| INPUTS.into_iter().filter(|(name, _)| words.contains(name)).collect())
}

struct Hider {
    random: StdRng,
    /// Whether the function is a method, beside which others may be.
    is_method: bool,
    locals: Vec<Stmt>,
    methods: Vec<ItemFn>,
    /// Whether the walk is in the body of a loop, and not in a closure or a place.
    is_inside: bool,
}

impl Hider {
    /// A call of a new helper with this `body`, which reads what `value` does, and may update `*target`.
    fn helper(&mut self, value: &Expr, target: Option<&Expr>, body: &Expr) -> Option<Expr> {
        let ty = type_of(value).filter(|it| !matches!(it, Type::Reference(_)))?;
        let inputs = inputs(value).filter(|_| self.is_inside && self.random.random_bool(CHANCE))?;
        let name = format_ident!("helper{}", self.locals.len() + self.methods.len());
        let typed = inputs.iter().map(|(name, ty)| Some((format_ident!("{name}"), syn::parse_str::<Type>(ty).ok()?)));
        let (names, types): (Vec<_>, Vec<_>) = typed.collect::<Option<_>>()?;
        let (lent, loan) = target.map(|place| (quote!(target: &mut #ty,), quote!(&mut #place,))).unzip();
        let (parameters, result) = (quote!(#lent #(#names: #types),*), target.is_none().then(|| quote!(-> #ty)));
        if self.is_method && self.random.random() {
            self.methods.push(parse_quote!(fn #name(&self, #parameters) #result { #body }));
            return Some(parse_quote!(self.#name(#loan #(#names),*)));
        }
        self.locals.push(match self.random.random() {
            true => parse_quote!(let #name = |#parameters| #body;),
            false => parse_quote!(fn #name(#parameters) #result { #body }),
        });
        Some(parse_quote!(#name(#loan #(#names),*)))
    }

    fn moved(&mut self, expr: &Expr) -> Option<Expr> {
        match expr {
            Expr::Binary(syn::ExprBinary {
                left,
                op: op @ (BinOp::AddAssign(_) | BinOp::SubAssign(_) | BinOp::BitXorAssign(_)),
                right,
                ..
            }) if inputs(left).is_none() && !matches!(**left, Expr::Index(_) | Expr::Unary(_)) => {
                self.helper(right, Some(left), &parse_quote!(*target #op #right))
            }
            Expr::Paren(inner) => self.helper(expr, None, &inner.expr),
            Expr::Call(_) => self.helper(expr, None, expr),
            _ => None,
        }
    }
}

impl VisitMut for Hider {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let was_inside = self.is_inside;
        match expr {
            Expr::ForLoop(syn::ExprForLoop { body, .. }) | Expr::While(syn::ExprWhile { body, .. }) => {
                self.is_inside = true;
                self.visit_block_mut(body);
            }
            Expr::Closure(_) => {}
            _ => match self.moved(expr) {
                Some(call) => *expr = call,
                None => visit_mut::visit_expr_mut(self, expr),
            },
        }
        self.is_inside = was_inside;
    }
}

/// The annotated `function` on one line, with parts of its loops in helpers. Some seeds make it a method.
pub fn in_helpers(function: &str, seed: u64) -> syn::Result<String> {
    let (mut function, random) = (syn::parse_str::<ItemFn>(function)?, StdRng::seed_from_u64(seed));
    let mut hider =
        Hider { random, is_method: seed.is_multiple_of(2), locals: Vec::new(), methods: Vec::new(), is_inside: false };
    hider.visit_block_mut(&mut function.block);
    function.block.stmts.splice(..0, hider.locals);
    let (ItemFn { attrs, sig, block, .. }, methods) = (&function, hider.methods);
    let result = &sig.output;
    let method = quote!(#sig {
        struct Own;
        #(#attrs)* impl Own { fn run(&self, input: &Input) #result #block #(#methods)* }
        Own.run(input)
    });
    Ok(if hider.is_method { method } else { function.into_token_stream() }.to_string())
}

/// The annotated `function`, whose loops are not marked, with slices that are not known to be `Sync`.
pub fn unbounded(function: &str) -> syn::Result<String> {
    let ItemFn { attrs, sig, block, .. } = syn::parse_str(function)?;
    let (result, (prologue, rest)) = (&sig.output, block.stmts.split_at(1));
    let generic = quote!(#sig {
        #(#attrs)* fn run<W, K>(input: &Input, any_words: W, any_keys: &K) #result
        where W: std::ops::Deref<Target = [u32]> + Copy, K: std::ops::Deref<Target = [usize]>
        { #(#prologue)* let (words, keys) = (any_words, any_keys); #(#rest)* }
        run(input, input.parts().5, &input.parts().6)
    });
    Ok(generic.to_string())
}
