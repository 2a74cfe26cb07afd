//! A loop in its one form, whether it is written as a `for`, a `while` or an iterator chain.

use super::{Counter, Fresh, Path, Pattern, Source, Tree, VarId};
use crate::syntax::Claim;
use proc_macro2::{Span, TokenStream};
use syn::Lifetime;

/// A loop. Its inner loops are nodes of its body.
#[derive(Clone)]
pub struct Loop {
    /// Where messages about the whole loop point.
    pub keyword: Span,
    pub label: Option<Lifetime>,
    pub pattern: Pattern,
    pub source: Source,
    /// The body that is analysed. It does what the plain one does, once the setups are in place.
    pub body: Tree,
    /// Statements that follow the evaluation of the source.
    pub before: TokenStream,
    /// The variables that those statements declare, and that the body changes.
    pub state: Vec<VarId>,
    /// The code that runs the iterations that the executor leaves.
    pub plain: Plain,
    /// The code around each run of the executor, from the outermost in.
    pub setups: Vec<Setup>,
    pub result: Option<ChainResult>,
    /// What the user vouches for, about the places that the body mentions.
    pub claims: Vec<(Path, Claim)>,
    /// A condition under which the source is not the loop's, and the loop as it was written, which then runs.
    pub exception: Option<(TokenStream, TokenStream)>,
    /// An opaque call that a rule has taken to give one value wherever it is written.
    pub assumption: Option<Assumption>,
}

/// An opaque call that would have to be pure.
#[derive(Clone)]
pub struct Assumption {
    pub extent: super::Extent,
    /// The name that the option `pure` would need.
    pub name: String,
}

/// The value of an iterator chain.
#[derive(Clone)]
pub struct ChainResult {
    pub accumulator: Fresh,
    /// The value in terms of the accumulator, if it is not the accumulator itself.
    pub value: Option<TokenStream>,
    /// The label by which the plain loop gives another value.
    pub escape: Option<Lifetime>,
    /// Whether its type is known before the loop.
    pub has_type: bool,
}

/// The user's own loop. A chain keeps its internal iteration, which many iterators need in order to be fast.
#[derive(Clone)]
pub enum Plain {
    For(Tree),
    /// A block that updates the accumulator, if there is one.
    Fold(Tree),
    /// A block whose value is appended to the accumulator.
    Extend(Tree),
    /// A block that gives an array, whose items are appended. std fills a `Vec` from arrays with no test of its capacity.
    Flatten(Tree),
}

impl Plain {
    pub fn tree(&self) -> &Tree {
        let (Self::For(tree) | Self::Fold(tree) | Self::Extend(tree) | Self::Flatten(tree)) = self;
        tree
    }
}

#[derive(Clone)]
pub enum Setup {
    /// Statements. Those after may use the name `progress`.
    Around { before: TokenStream, after: TokenStream },
    /// The condition of an `if`. The plain loop runs until it holds.
    Once(TokenStream),
}

impl Loop {
    /// The loop that runs `body`, as its plain loop does too.
    pub fn new(keyword: Span, label: Option<Lifetime>, source: Source, (body, pattern): (Tree, Pattern)) -> Self {
        let (before, state, setups, result, claims, exception, assumption) = Default::default();
        let plain = Plain::For(body.clone());
        Self {
            keyword,
            label,
            pattern,
            source,
            body,
            before,
            state,
            plain,
            setups,
            result,
            claims,
            exception,
            assumption,
        }
    }

    pub fn counters(&self) -> Vec<Counter> {
        self.source.counters(&self.pattern, &self.body)
    }

    /// The claim on `path`, or on what it is part of.
    pub fn claim(&self, path: &Path) -> Option<&Claim> {
        self.claims.iter().find(|(claimed, _)| path.is_within(claimed)).map(|(_, claim)| claim)
    }

    /// Whether the user has said that each batch gets its own `path`.
    pub fn is_private(&self, path: &Path) -> bool {
        self.claim(path).is_some_and(|claim| !matches!(claim, Claim::Sum))
    }
}

impl Assumption {
    /// The opaque `call` is held back for its own function, or for the one that it is given.
    pub fn of(tree: &Tree, call: super::Id) -> Self {
        let name = tree.callee(call).map(|callee| callee.given.last().unwrap_or(&callee.name).clone());
        Self { extent: tree[call].extent, name: name.unwrap_or_default() }
    }
}
