//! The options of `#[parallel_reduce(…)]` and of `#[reduce(…)]`.

use super::groups::bare;
use super::{Environment, errors};
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote_spanned};
use syn::ext::IdentExt;
use syn::meta::ParseNestedMeta;
use syn::parse::Parser;
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{Error, Expr, Ident, LitBool, LitInt, Member, Path, Result, Token};

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub enum Strategy {
    #[default]
    Auto,
    Privatized,
    Atomic,
    Ordered,
}

impl Strategy {
    pub fn name(self) -> &'static str {
        STRATEGIES[self as usize].0
    }

    /// For maps and parts of elements, which no atomic operation reaches.
    pub fn without_atomics(self) -> Self {
        if self == Self::Atomic { Self::Auto } else { self }
    }
}

const STRATEGIES: [(&str, Strategy); 4] = [
    ("auto", Strategy::Auto),
    ("privatized", Strategy::Privatized),
    ("atomic", Strategy::Atomic),
    ("ordered", Strategy::Ordered),
];

const OPTIONS: [&str; 16] = [
    "block",
    "check",
    "comm",
    "strategy",
    "exact",
    "threads",
    "pure",
    "sum",
    "custom",
    "scratch",
    "per_block",
    "explain",
    "only_marked",
    "helpers",
    "crate",
    "skip",
];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Check {
    #[default]
    Never,
    /// By the switch for the whole build, which must not break it.
    IfPossible,
    Always,
}

/// What the user vouches for about a variable.
#[derive(Clone)]
pub enum Claim {
    Sum,
    /// Not the user's: an accumulator that the option `exact` has brought in.
    Exact,
    /// Not the user's either: the best few candidates, for a heap or a cascade.
    Shortlist,
    Scratch,
    PerBlock(Box<Expr>),
    /// `exact` if every grouping gives the same value, as for the `max_by` of a chain.
    Custom {
        identity: Box<Expr>,
        merge: Box<Expr>,
        exact: bool,
    },
}

#[derive(Clone)]
pub struct Declaration {
    pub place: Expr,
    pub claim: Claim,
}

/// The calls that the user vouches for: each returns on every item, and has no effects.
#[derive(Clone, Default)]
pub struct Pure {
    pub all: bool,
    /// The last segments of functions' paths, and the names of methods.
    pub names: Vec<Ident>,
}

impl Pure {
    pub fn covers(&self, name: &str) -> bool {
        self.all || self.names.iter().any(|known| known.unraw() == name)
    }

    fn read(&mut self, meta: &ParseNestedMeta<'_>) -> Result<()> {
        if !meta.input.peek(syn::token::Paren) {
            self.all = flag("pure", meta)?;
            self.names.retain(|_| self.all);
            return Ok(());
        }
        let expected =
            |span| Error::new(span, "expected `pure`, or `pure(f, …)` with the names of functions or methods");
        let content;
        syn::parenthesized!(content in meta.input);
        let arguments =
            Punctuated::<Expr, Token![,]>::parse_terminated(&content).map_err(|error| expected(error.span()))?;
        for argument in &arguments {
            self.names.push(match bare(argument) {
                Expr::Path(path) => path.path.segments[path.path.segments.len() - 1].ident.clone(),
                Expr::Field(syn::ExprField { member: Member::Named(name), .. }) => name.clone(),
                _ => return Err(expected(argument.span())),
            });
        }
        if arguments.is_empty() { Err(expected(meta.path.span())) } else { Ok(()) }
    }
}

/// The variable and the fields of `place`, if it has nothing else.
pub fn path_of(place: &Expr) -> Option<(&Ident, Vec<Member>)> {
    match bare(place) {
        Expr::Path(path) => Some((path.path.get_ident()?, Vec::new())),
        Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), expr, .. }) => path_of(expr),
        Expr::Field(field) => {
            path_of(&field.base).map(|(root, fields)| (root, [fields, vec![field.member.clone()]].concat()))
        }
        _ => None,
    }
}

/// An option that is written alone, or as `name = false`.
fn flag(name: &str, meta: &ParseNestedMeta<'_>) -> Result<bool> {
    if meta.input.is_empty() || meta.input.peek(Token![,]) {
        return Ok(true);
    }
    let value: Result<LitBool> = meta.value().and_then(|value| value.parse());
    value
        .map(|value| value.value)
        .map_err(|error| Error::new(error.span(), format!("expected `{name}` or `{name} = false`")))
}

/// Lanes count their rounds in 32 bits.
const LONGEST_BLOCK: usize = 1 << 30;

#[derive(Clone, Default)]
pub struct Options {
    pub block: Option<usize>,
    pub strategy: Strategy,
    pub exact: bool,
    /// The communicator whose ranks share the iterations.
    pub comm: Option<Expr>,
    pub explain: bool,
    pub check: Check,
    pub skip: bool,
    /// Whether a loop needs a mark to be taken, unless it is inside one that has.
    pub only_marked: bool,
    /// Whether a function sees into the others of its module.
    pub helpers: bool,
    /// Whether the user has asked for neither this loop nor its function, and so gets no warning about it.
    pub is_quiet: bool,
    /// Whether the user has asked for this very loop.
    pub is_marked: bool,
    /// Whether the loop is in an `unsafe` block or function, where rustc does not check it.
    pub is_unsafe: bool,
    /// Whether no type in the function is a generic parameter.
    pub is_concrete: bool,
    /// The tests that have been found false before the loop, as they are written.
    pub switched_off: Vec<String>,
    /// `threads = false`.
    pub alone: bool,
    pub pure: Pure,
    pub declared: Vec<Declaration>,
    /// The path of this library in the user's crate.
    pub library: Option<Path>,
    pub environment: Environment,
}

impl Options {
    /// These options, overridden by those in `tokens`.
    pub fn with(&self, tokens: TokenStream, on_loop: bool) -> Result<Self> {
        let mut options = self.clone();
        let mut seen: Vec<String> = Vec::new();
        let parser = syn::meta::parser(|meta: ParseNestedMeta<'_>| {
            let name = meta.path.to_token_stream().to_string();
            if seen.contains(&name) && !["pure", "sum", "custom", "scratch", "per_block"].contains(&name.as_str()) {
                return Err(meta.error(format!("the option `{name}` is given twice")));
            }
            if !seen.is_empty() && (name == "skip" || seen[0] == "skip") {
                return Err(meta.error("`skip` leaves the loop as written, so it takes no other option"));
            }
            options.set(&name, &meta, on_loop)?;
            seen.push(name);
            Ok(())
        });
        parser.parse2(tokens)?;
        options.is_quiet &= !on_loop;
        Ok(options)
    }

    /// These options, less the names that the `outer` ones have too.
    pub fn beyond(&self, outer: &Self) -> Self {
        let mut own = self.clone();
        own.pure.names.retain(|name| !outer.pure.names.contains(name));
        own.declared.retain(|it| outer.declared.iter().all(|other| other.place != it.place));
        own
    }

    /// What the user vouches for about the variable `name`, or about its fields.
    pub fn claims_on(&self, name: &str) -> impl Iterator<Item = &Claim> {
        let is_on_it = move |it: &&Declaration| path_of(&it.place).is_some_and(|(root, _)| root == name);
        self.declared.iter().filter(is_on_it).map(|it| &it.claim)
    }

    /// The path of `name` in this library. A trait bound that fails is reported at `span`.
    pub fn path(&self, name: &str, span: Span) -> TokenStream {
        let span = Span::mixed_site().located_at(span);
        let name = Ident::new(name, span);
        match &self.library {
            Some(path) => quote_spanned!(span=> #path::#name),
            None => quote_spanned!(span=> ::parallel_reduce::#name),
        }
    }

    pub fn runtime(&self, span: Span) -> TokenStream {
        self.path("__private", span)
    }

    /// The runtime's name for `+` and `-` in the user's crate.
    pub fn sum(&self) -> Ident {
        Ident::new(if self.environment.checks_overflow { "CheckedSum" } else { "Sum" }, Span::call_site())
    }

    fn declare(&mut self, name: &str, meta: &ParseNestedMeta<'_>) -> Result<()> {
        let form = match name {
            "custom" => "x, identity = EXPR, merge = FN",
            "per_block" => "x = FN",
            _ => "x",
        };
        let expected =
            |span: Span| Error::new(span, format!("expected `{name}({form})`, where `x` is a variable or a field"));
        if !meta.input.peek(syn::token::Paren) {
            return Err(expected(meta.path.span()));
        }
        let content;
        syn::parenthesized!(content in meta.input);
        let arguments: Vec<Expr> = Punctuated::<Expr, Token![,]>::parse_terminated(&content)?.into_iter().collect();
        let named = |key: &str| {
            arguments.iter().find_map(|argument| match argument {
                Expr::Assign(pair) if matches!(&*pair.left, Expr::Path(name) if name.path.is_ident(key)) => {
                    Some(pair.right.clone())
                }
                _ => None,
            })
        };
        let each = |argument: &Expr| match (name, argument) {
            ("per_block", Expr::Assign(pair)) => Some(((*pair.left).clone(), Claim::PerBlock(pair.right.clone()))),
            ("sum", _) => Some((argument.clone(), Claim::Sum)),
            ("scratch", _) => Some((argument.clone(), Claim::Scratch)),
            ("custom", _) if arguments.len() == 3 => Some((
                argument.clone(),
                Claim::Custom { identity: named("identity")?, merge: named("merge")?, exact: false },
            )),
            _ => None,
        };
        for argument in arguments.iter().take(if name == "custom" { 1 } else { usize::MAX }) {
            let (place, claim) = each(argument)
                .filter(|(place, _)| path_of(place).is_some())
                .ok_or_else(|| expected(argument.span()))?;
            self.declared.retain(|earlier| path_of(&earlier.place) != path_of(&place));
            self.declared.push(Declaration { place, claim });
        }
        if arguments.is_empty() { Err(expected(meta.path.span())) } else { Ok(()) }
    }

    fn set(&mut self, name: &str, meta: &ParseNestedMeta<'_>, on_loop: bool) -> Result<()> {
        match name {
            "block" => {
                let expected = |span| {
                    Error::new(span, format!("expected `block = N`, with a literal `N` from 1 to {LONGEST_BLOCK}"))
                };
                let literal: LitInt =
                    meta.value().and_then(|value| value.parse()).map_err(|error| expected(error.span()))?;
                let block: Option<usize> =
                    literal.base10_parse().ok().filter(|block| (1..=LONGEST_BLOCK).contains(block));
                self.block = Some(block.ok_or_else(|| expected(literal.span()))?);
            }
            "strategy" => {
                let names = STRATEGIES.map(|(name, _)| name);
                let expected =
                    |error: Error| Error::new(error.span(), format!("expected `strategy = {}`", names.join(" | ")));
                let value: Ident = meta.value().and_then(|value| value.parse()).map_err(expected)?;
                let known = STRATEGIES.iter().find(|(name, _)| value == name);
                self.strategy = known.ok_or_else(|| errors::unknown_name("strategy", &value, &names))?.1;
            }
            "crate" => self.library = Some(meta.value()?.call(Path::parse_mod_style)?),
            "threads" => {
                let message =
                    "expected `threads = false` or `threads = true`: the number of threads is that of rayon's pool";
                let expected = |error: Error| Error::new(error.span(), message);
                self.alone = !meta.value().and_then(|value| value.parse::<LitBool>()).map_err(expected)?.value;
            }
            "sum" | "custom" | "scratch" | "per_block" => self.declare(name, meta)?,
            "pure" => self.pure.read(meta)?,
            "exact" => self.exact = flag(name, meta)?,
            "check" => self.check = if flag(name, meta)? { Check::Always } else { Check::Never },
            "comm" if self.environment.has_mpi => self.comm = Some(meta.value()?.parse()?),
            "comm" => return Err(meta.error("`comm` needs the feature `mpi` of parallel-reduce")),
            "explain" => self.explain = flag(name, meta)?,
            "only_marked" | "helpers" if on_loop => {
                return Err(meta.error(format!("`{name}` belongs in `#[parallel_reduce(…)]`")));
            }
            "helpers" => self.helpers = flag(name, meta)?,
            "only_marked" => self.only_marked = flag(name, meta)?,
            "skip" if on_loop => self.skip = true,
            "skip" => return Err(meta.error("`skip` belongs on a statement, as `#[reduce(skip)]`")),
            _ => return Err(errors::unknown_name("option", &meta.path, &OPTIONS)),
        }
        Ok(())
    }
}
