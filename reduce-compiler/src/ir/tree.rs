//! The tree of a function or of a loop's body.
//!
//! Nodes are numbered children first. So outside inner loops a lower number runs earlier, and a subtree is a range.

use super::Pattern;
use super::callee::Callee;
use super::template::Template;
use crate::syntax::{Name, Pure};
use proc_macro2::{Ident, Span, TokenStream};
use std::ops::{Index, RangeInclusive};
use std::rc::Rc;
use syn::{Attribute, ExprPath, Lifetime, Lit, Member, Type};

/// The number of a node.
pub type Id = usize;
/// The number of a variable. It is the same in a function's tree and in those of its loops.
pub type VarId = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[rustfmt::skip]
pub enum Op { Add, Sub, Mul, Div, Rem, Shl, Shr, BitAnd, BitOr, BitXor, And, Or, Eq, Ne, Lt, Le, Gt, Ge }

impl Op {
    /// The test of order that holds with its operands swapped.
    pub fn mirrored(self) -> Option<Self> {
        match self {
            Self::Lt => Some(Self::Gt),
            Self::Gt => Some(Self::Lt),
            Self::Le => Some(Self::Ge),
            Self::Ge => Some(Self::Le),
            _ => None,
        }
    }

    pub fn is_arithmetic(self) -> bool {
        matches!(self, Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Rem | Self::Shl | Self::Shr)
    }

    pub fn is_comparison(self) -> bool {
        self.mirrored().is_some() || matches!(self, Self::Eq | Self::Ne)
    }
}

impl quote::ToTokens for Op {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        const SYMBOLS: [&str; 18] =
            ["+", "-", "*", "/", "%", "<<", ">>", "&", "|", "^", "&&", "||", "==", "!=", "<", "<=", ">", ">="];
        tokens.extend(SYMBOLS[*self as usize].parse::<TokenStream>());
    }
}

/// What a node is. The children of each kind are listed in brackets.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Var(VarId),
    Literal(Lit),
    /// A path that names no variable.
    Constant(Rc<Constant>),
    /// `const { … }`
    ConstBlock,
    /// `_`
    Wildcard,
    /// `[base]`
    Field(Member),
    /// `[base]`
    Deref,
    /// `[base, index]`
    Index,
    /// `[place]`
    Borrow {
        mutable: bool,
    },
    /// `[operand]`
    Neg,
    /// `[operand]`
    Not,
    /// `[operand]`
    Cast(Rc<Type>),
    /// `[left, right]`
    Binary(Op),
    /// `[place, value]`
    Assign(Option<Op>),
    /// `[receiver, arguments…]`, `[arguments…, function]`, or a macro's `[arguments…, captures…]`
    Call(Rc<Callee>),
    /// `[parts…]`
    Aggregate(Aggregate),
    /// `[statements…, tail]`
    Block {
        has_tail: bool,
    },
    /// `[block]`
    Unsafe,
    /// `[expression]`
    Statement,
    /// `[]`, `[value]` or `[value, else]`
    Let,
    /// An item, with the number of the block that declares it.
    Item {
        scope: usize,
    },
    /// `[condition, then]` or `[condition, then, else]`
    If,
    /// `let pattern = value` in a condition: `[value]`
    Matches,
    /// `[scrutinee, arms…]`
    Match,
    /// `[value]` or `[guard, value]`
    Arm,
    /// `[source, body]`
    For,
    /// `[condition, body]`, or `[body]` for `loop`
    While,
    /// `break` or `continue`: `[]` or `[value]`
    Jump {
        leaves: bool,
    },
    /// `[]` or `[value]`
    Return,
    /// Code that ends by leaving the loop. Only the user's own loop runs it, so it has no children.
    Exit,
    /// `[operand]`
    Try,
    /// `[body]`
    Closure {
        moves: bool,
    },
    /// Code that the compiler cannot read. Its children are the expressions that it is seen to have.
    Foreign(Foreign),
}

impl Kind {
    /// Whether the node is a name or a literal.
    pub fn is_leaf(&self) -> bool {
        matches!(self, Self::Var(_) | Self::Literal(_) | Self::Constant(_))
    }

    /// Whether the node applies one of Rust's operators that neither assign nor borrow.
    pub fn is_operator(&self) -> bool {
        matches!(
            self,
            Self::Field(_) | Self::Deref | Self::Index | Self::Neg | Self::Not | Self::Cast(_) | Self::Binary(_)
        )
    }

    /// Whether the node is a statement, a block, a branch or a loop.
    pub fn is_structure(&self) -> bool {
        matches!(
            self,
            Self::Block { .. } | Self::Statement | Self::Let | Self::If | Self::Match | Self::For | Self::While
        )
    }
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Constant {
    pub path: ExprPath,
    /// The number of the function's block that declares it, or zero.
    pub scope: usize,
    pub value: Option<usize>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Aggregate {
    Tuple,
    Array,
    /// `[value; length]`
    Repeat,
    /// A `..rest` is the last child.
    Struct {
        path: Rc<syn::Path>,
        members: Vec<Member>,
        has_rest: bool,
    },
    Range {
        has_start: bool,
        has_end: bool,
        is_inclusive: bool,
    },
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Foreign {
    Macro(String),
    Async,
    /// Anything else, as a message calls it.
    Other(&'static str),
}

/// The spans of the first and the last token of some code that the user wrote.
#[derive(Clone, Copy, Debug)]
pub struct Extent(pub Span, pub Span);

/// How a node is written.
#[derive(Clone, Default)]
pub struct Syntax {
    pub template: Template,
    pub patterns: Vec<Pattern>,
    pub attributes: Vec<Attribute>,
    /// The `#[reduce]` attributes, which are never printed.
    pub marks: Vec<Attribute>,
    /// The label that a block or a loop has, or that a jump names.
    pub label: Option<Lifetime>,
    /// The keyword of a loop, or the name of what is called.
    pub keyword: Option<Extent>,
    /// A closure's return type.
    pub output: Option<Type>,
    /// The tokens of a macro call, which are printed for as long as no rule has changed its arguments.
    pub verbatim: Option<TokenStream>,
    /// The numbers of the blocks whose items the template may name.
    pub scopes: Vec<usize>,
    /// Whether this use of a variable may be of another binding than it seems, because of a `cfg` or a macro.
    pub may_be_rebound: bool,
    /// Whether a rule has written it.
    pub is_made: bool,
}

#[derive(Clone)]
pub struct Node {
    pub kind: Kind,
    pub kids: Vec<Id>,
    pub parent: Option<Id>,
    /// The lowest number in the subtree.
    pub first: Id,
    pub syntax: Rc<Syntax>,
    /// The spans of the parentheses around it, the innermost first.
    pub parentheses: Vec<Span>,
    /// Where messages about it point. A node that a rule has made has the extent of what it replaces.
    pub extent: Extent,
    /// Whether a rule has made this node or one below it.
    pub is_edited: bool,
    /// The nearest inner loop or closure that may run it more than once.
    pub repeater: Option<Id>,
    /// The node that a jump ends. That is the root for a `continue` of the tree's own loop, and nothing for an exit.
    pub target: Option<Id>,
    /// The nodes in it, with each variable replaced by its [`definition`](Tree::definition).
    pub written_out: usize,
}

/// What a variable's declaration shows about its type.
#[derive(Clone, Copy, Default)]
pub struct TypeHints {
    /// Whether the type is written out.
    pub is_written: bool,
    /// Whether nothing but its later uses tells rustc the type, as after `let mut sum = 0.into()`.
    pub is_inferred: bool,
    /// Whether it is a `&mut`.
    pub is_exclusive: bool,
    /// Whether it may be one, as an unknown method has made it from a place that can be changed.
    pub may_be_exclusive: bool,
    /// Whether it is the guard of a lock or of a `RefCell`, whose fields cannot be borrowed apart.
    pub is_guard: bool,
    /// Whether it is made by `Vec::new()` or the like, and so is no reference.
    pub is_owned: bool,
    pub is_iterator: bool,
    /// Whether it is an `FnMut`.
    pub is_stateful: bool,
    pub is_closure: bool,
    /// Whether its type is spelled like a generic parameter.
    pub is_generic: bool,
    /// Whether it starts as a variant of an enum that has no fields.
    pub is_variant: bool,
    /// Whether it is a `BinaryHeap`, and whether the order in which that holds its items may be seen.
    pub is_heap: bool,
    pub shows_layout: bool,
    pub is_string: bool,
    /// Whether `insert` takes a position, where that of a map takes a key.
    pub is_sequence: bool,
    /// Whether it is one of the maps or the sets of std.
    pub is_map: bool,
    pub is_range: bool,
    pub is_integer: bool,
    pub is_float: bool,
    pub nesting: Nesting,
    pub indirection: Indirection,
}

/// How a variable leads to its fields.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Indirection {
    #[default]
    Unknown,
    /// It is the struct itself, or a `&mut` to that.
    Direct,
    /// It is a shared reference.
    Shared,
    /// It seems to be an `Rc`, a guard or the like.
    Pointer,
}

/// The slices, `Vec`s and arrays that a type is sure to consist of.
#[derive(Clone, Copy, Default)]
pub struct Nesting {
    pub depth: usize,
    /// Whether the innermost has primitive numbers.
    pub has_numbers: bool,
    /// Whether the type is a shared reference.
    pub is_shared: bool,
}

impl Nesting {
    /// That of a sequence of such values.
    pub(super) fn sequence(self) -> Self {
        Self { depth: self.depth + 1, is_shared: false, ..self }
    }
}

/// What the compiler knows of the value of a variable that it has made.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// A part of a container starts there. No subscript that it is taken from is below it.
    Origin,
    /// A range starts there that is all on one side of this variable.
    Side(VarId),
}

#[derive(Clone)]
pub struct Var {
    pub ident: Ident,
    pub name: Name,
    /// What messages call it, and where they point.
    pub shown: String,
    pub site: Span,
    /// Whether the compiler has made it, or has given it another name than the user's tokens have.
    pub is_ours: bool,
    pub mutable: bool,
    /// Whether it is bound by `ref mut`.
    pub borrows_mutably: bool,
    /// Whether it is declared with no value.
    pub is_deferred: bool,
    pub hints: TypeHints,
    pub role: Option<Role>,
    /// For a variable of the compiler's: the user's place that it holds, or holds an element of.
    pub stands_for: Option<super::Path>,
}

/// The variables of a tree. Trees share them until one is changed.
#[derive(Clone, Default)]
pub struct Vars(Rc<Vec<Rc<Var>>>);

impl std::ops::Deref for Vars {
    type Target = [Rc<Var>];

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl Vars {
    pub(super) fn push(&mut self, var: impl Into<Rc<Var>>) {
        Rc::make_mut(&mut self.0).push(var.into());
    }

    pub(super) fn get_mut(&mut self, var: VarId) -> &mut Var {
        Rc::make_mut(&mut Rc::make_mut(&mut self.0)[var])
    }
}

impl Var {
    pub(super) fn new(ident: Ident, name: Name) -> Self {
        let (shown, site) = (name.text.clone(), ident.span());
        let (is_ours, mutable, borrows_mutably, is_deferred, hints, role, stands_for) = Default::default();
        Self { ident, name, shown, site, is_ours, mutable, borrows_mutably, is_deferred, hints, role, stands_for }
    }

    /// Whether it, or what it refers to, can be changed.
    pub fn may_change(&self) -> bool {
        self.mutable || self.hints.is_exclusive || self.hints.may_be_exclusive || self.borrows_mutably
    }

    /// Whether a variable that is changed must be a `&mut` to what is changed.
    pub fn is_reference(&self) -> bool {
        self.hints.is_exclusive || !self.is_ours && (self.name.text == "self" || !(self.mutable || self.hints.is_owned))
    }
}

/// Where a variable comes from, as one tree sees it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    /// It is declared before the tree.
    Outer,
    /// The pattern of the tree's own loop binds it.
    Item,
    /// The node `binder` binds it, to all or part of `value`.
    Local { binder: Id, value: Option<Id>, whole: bool },
}

#[derive(Clone, Default)]
pub struct Tree {
    pub(super) nodes: Vec<Node>,
    pub vars: Vars,
    pub(super) origins: Vec<Origin>,
}

impl Index<Id> for Tree {
    type Output = Node;

    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Tree {
    pub fn size(&self) -> usize {
        self.nodes.len()
    }

    pub fn root(&self) -> Id {
        self.nodes.len() - 1
    }

    pub fn ids(&self) -> RangeInclusive<Id> {
        0..=self.root()
    }

    pub fn subtree(&self, id: Id) -> RangeInclusive<Id> {
        self[id].first..=id
    }

    pub fn contains(&self, outer: Id, inner: Id) -> bool {
        self.subtree(outer).contains(&inner)
    }

    pub fn origin(&self, var: VarId) -> Origin {
        self.origins.get(var).copied().unwrap_or(Origin::Outer)
    }

    /// Changes what some nodes are, and leaves their children and tokens.
    pub fn retag(&mut self, new: impl Fn(&Kind) -> Option<Kind>) {
        for node in &mut self.nodes {
            if let Some(kind) = new(&node.kind) {
                node.kind = kind;
            }
        }
    }

    /// Notes that the calls which `pure` covers are not opaque.
    pub fn vouch(&mut self, pure: &Pure) {
        self.retag(|kind| match kind {
            Kind::Call(callee) if callee.is_opaque && callee.is_vouched(pure) => {
                Some(Kind::Call(Rc::new(Callee { is_opaque: false, ..(**callee).clone() })))
            }
            _ => None,
        });
    }

    /// Fills in what depends on a node's surroundings. The tree is the body of a loop with `label` and `items`.
    pub(super) fn link(&mut self, label: Option<&Lifetime>, items: &[VarId]) {
        self.origins = vec![Origin::Outer; self.vars.len()];
        items.iter().for_each(|&item| self.origins[item] = Origin::Item);
        for id in self.ids().rev() {
            let Some(parent) = self[id].parent else { continue };
            let repeats = match self[parent].kind {
                Kind::For => id != self[parent].kids[0],
                ref kind => matches!(kind, Kind::While | Kind::Closure { .. }),
            };
            self.nodes[id].repeater = if repeats { Some(parent) } else { self[parent].repeater };
        }
        for id in self.ids() {
            let node = &self.nodes[id];
            let value = match node.kind {
                Kind::Closure { .. } => None,
                Kind::Arm => node.parent.map(|choice| self.nodes[choice].kids[0]),
                _ => node.kids.first().copied(),
            };
            for pattern in &node.syntax.patterns {
                let whole = node.kind == Kind::Let && node.kids.len() < 2 && pattern.variable().is_some();
                let origin = Origin::Local { binder: id, value, whole };
                pattern.vars().into_iter().for_each(|var| self.origins[var] = origin);
            }
            let parts = match self.definition(id) {
                Some(value) if self.var(id).is_some() => self[value].written_out,
                _ => self[id].kids.iter().map(|&kid| self[kid].written_out).sum(),
            };
            self.nodes[id].written_out = parts + 1;
            self.nodes[id].target = self.find_target(id, label);
        }
    }

    fn find_target(&self, jump: Id, own: Option<&Lifetime>) -> Option<Id> {
        let (Kind::Jump { leaves }, label) = (&self[jump].kind, self[jump].syntax.label.as_ref()) else { return None };
        let is_target = |&(parent, child): &(Id, Id)| {
            let is_named = label.is_some() && label == self[parent].syntax.label.as_ref();
            match self[parent].kind {
                Kind::For if child == self[parent].kids[0] => false,
                Kind::For | Kind::While => is_named || label.is_none(),
                Kind::Block { .. } => is_named,
                _ => false,
            }
        };
        let iteration = (!leaves && (label.is_none() || label == own)).then(|| self.root());
        self.ancestry(jump).find(is_target).map(|(parent, _)| parent).or(iteration)
    }
}

impl From<Span> for Extent {
    fn from(span: Span) -> Self {
        Self(span, span)
    }
}

impl From<&Attribute> for Extent {
    fn from(attribute: &Attribute) -> Self {
        Self(attribute.pound_token.span, attribute.bracket_token.span.join())
    }
}
