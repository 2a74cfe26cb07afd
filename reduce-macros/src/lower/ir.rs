//! The tree of a loop's body. Nodes are numbered children first, so that outside inner loops a lower
//! number runs earlier, and a subtree is a range of numbers.

use super::calls::{Callee, Effect};

use crate::syntax::names::Name;
use proc_macro2::{Span, TokenStream};
use std::ops::{Index, RangeInclusive};
use syn::{Ident, Member};

pub type Id = usize;
pub type VarId = usize;

/// A variable with a longer value is not looked through. Each `let t = t + t` doubles that length.
const LONGEST_DEFINITION: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    BitAnd,
    BitOr,
    BitXor,
    And,
    Or,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

impl Op {
    /// The comparison that holds with its operands swapped.
    pub fn mirrored(self) -> Option<Self> {
        match self {
            Self::Lt => Some(Self::Gt),
            Self::Gt => Some(Self::Lt),
            Self::Le => Some(Self::Ge),
            Self::Ge => Some(Self::Le),
            _ => None,
        }
    }
}

/// The children of each kind are listed in brackets.
#[derive(Clone, PartialEq, Debug)]
pub enum Kind {
    Var(VarId),
    Literal(syn::Lit),
    /// A path that cannot be a variable.
    Constant,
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
    /// `[operand]`, and the type as text.
    Cast(String),
    /// `[left, right]`
    Binary(Op),
    /// `[place, value]`
    Assign(Option<Op>),
    /// `[receiver, arguments…]`, `[arguments…, function]`, or a macro's `[arguments…, captures…]`
    Call(Callee),
    /// `[statements…, tail]`
    Block {
        has_tail: bool,
    },
    /// `[expression]`
    Statement,
    /// `[]`, `[value]` or `[value, else]`. The other template leaves out the type.
    Let {
        untyped: Tokens,
    },
    Item,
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
    /// `continue`, or a `break` that stays inside the body: `[]` or `[value]`
    Jump {
        target: Target,
        leaves: bool,
    },
    /// `break` out of the loop, a jump past it, `return`, or a block that ends in one of these
    Exit,
    /// `?` outside a closure: `[operand]`
    Try,
    /// `[body]`
    Closure,
    /// A tuple, array, struct or range: `[parts…]`
    Aggregate,
    /// `return` or `?` inside a closure.
    Other,
}

/// Tokens that take no part in comparing kinds.
#[derive(Clone, Debug)]
pub struct Tokens(pub TokenStream);

impl PartialEq for Tokens {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What a jump ends.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Target {
    Iteration,
    /// The inner loop or labelled block that is this many such constructs out from the jump.
    Inner(usize),
}

pub struct Node {
    pub kind: Kind,
    pub kids: Vec<Id>,
    pub parent: Option<Id>,
    /// The lowest number in the subtree.
    pub first: Id,
    pub template: TokenStream,
    pub parentheses: Option<Span>,
    /// Whether a `break` can leave this node.
    pub is_breakable: bool,
    /// Whether it may name an item that the body declares or imports, and so mean something else outside it.
    pub names_item: bool,
    /// The nodes in it, with each variable replaced by its [`definition`](Body::definition).
    pub written_out: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Origin {
    /// Declared before the loop, or not a variable at all.
    Outer,
    /// Bound by the loop's pattern.
    Item,
    /// Bound by the node `binder`, to all or part of `value`.
    Local { binder: Id, value: Option<Id>, whole: bool },
}

pub struct Var {
    pub name: Name,
    pub ident: Ident,
    pub origin: Origin,
    /// Whether it may be `mut`.
    pub mutable: bool,
    /// Whether it is bound by `ref mut`.
    pub borrows_mutably: bool,
    /// For an outer variable: whether a change to it goes through a `&mut`.
    pub is_reference: bool,
    /// For an outer variable: whether it is declared as a `String`.
    pub is_string: bool,
    /// The uses that may change it, each with the node at which that happens.
    pub changes: Vec<(Id, Id)>,
}

pub struct Body {
    pub nodes: Vec<Node>,
    pub vars: Vec<Var>,
}

impl Index<Id> for Body {
    type Output = Node;
    fn index(&self, id: Id) -> &Node {
        &self.nodes[id]
    }
}

impl Body {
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

    /// Each ancestor, nearest first, with its child on the way to `id`.
    pub fn ancestry(&self, id: Id) -> impl Iterator<Item = (Id, Id)> {
        let up = |child: Id| self[child].parent.map(|parent: Id| (parent, child));
        std::iter::successors(up(id), move |&(parent, _): &(Id, Id)| up(parent))
    }

    /// The inner loops and closures that may run `id` more than once, nearest first.
    pub fn repeaters(&self, id: Id) -> impl Iterator<Item = Id> {
        let repeats = |&(parent, child): &(Id, Id)| match self[parent].kind {
            Kind::For => child != self[parent].kids[0],
            Kind::While | Kind::Closure => true,
            _ => false,
        };
        self.ancestry(id).filter(repeats).map(|(parent, _): (Id, Id)| parent)
    }

    /// Whether `a` may run before `b` in one iteration.
    pub fn may_precede(&self, a: Id, b: Id) -> bool {
        a < b || self.repeaters(a).any(|repeater: Id| self.contains(repeater, b))
    }

    /// The outermost closure around `id`.
    pub fn closure_around(&self, id: Id) -> Option<Id> {
        self.repeaters(id).filter(|&repeater: &Id| self[repeater].kind == Kind::Closure).last()
    }

    /// The node that a jump ends: the root for the iteration.
    pub fn target(&self, jump: Id) -> Option<Id> {
        match self[jump].kind {
            Kind::Jump { target: Target::Iteration, .. } => Some(self.root()),
            Kind::Jump { target: Target::Inner(depth), .. } => {
                let is_around = |&(parent, child): &(Id, Id)| {
                    self[parent].is_breakable && (self[parent].kind != Kind::For || child != self[parent].kids[0])
                };
                self.ancestry(jump).filter(is_around).nth(depth).map(|(parent, _): (Id, Id)| parent)
            }
            _ => None,
        }
    }

    /// The place that has `id` as its base: `id.field`, `*id` or `id[index]`.
    pub fn projection_of(&self, id: Id) -> Option<Id> {
        let projects = |&parent: &Id| {
            matches!(self[parent].kind, Kind::Field(_) | Kind::Deref | Kind::Index) && self[parent].kids[0] == id
        };
        self[id].parent.filter(projects)
    }

    /// The longest place that starts with `id`.
    pub fn whole_place(&self, id: Id) -> Id {
        self.projection_of(id).map_or(id, |parent: Id| self.whole_place(parent))
    }

    /// The place `id` and its bases, down to the variable or value that it starts with.
    pub fn bases(&self, id: Id) -> Vec<Id> {
        let base =
            |&id: &Id| matches!(self[id].kind, Kind::Field(_) | Kind::Deref | Kind::Index).then(|| self[id].kids[0]);
        std::iter::successors(Some(id), base).collect()
    }

    /// The `&mut` in front of `id`.
    pub fn lender_of(&self, id: Id) -> Option<Id> {
        self[id].parent.filter(|&parent: &Id| self[parent].kind == Kind::Borrow { mutable: true })
    }

    /// The assignment whose left side is `id`.
    pub fn assignment_to(&self, id: Id) -> Option<Id> {
        self[id]
            .parent
            .filter(|&parent: &Id| matches!(self[parent].kind, Kind::Assign(_)) && self[parent].kids[0] == id)
    }

    /// The method call whose receiver is `id`.
    pub fn method_on(&self, id: Id) -> Option<(Id, &Callee)> {
        let parent: Id = self[id].parent?;
        match &self[parent].kind {
            Kind::Call(callee) if callee.is_method && self[parent].kids[0] == id => Some((parent, callee)),
            _ => None,
        }
    }

    /// The receiver and arguments of `id`, if it calls the method `name`.
    pub fn call(&self, id: Id, name: &str) -> Option<&[Id]> {
        matches!(&self[id].kind, Kind::Call(callee) if callee.is_method && callee.name == name).then(|| &*self[id].kids)
    }

    /// Whether `id` is a call that must run exactly when the plain loop runs it.
    pub fn is_opaque(&self, id: Id) -> bool {
        matches!(&self[id].kind, Kind::Call(callee) if callee.is_opaque)
    }

    /// The one expression that is in some blocks, statements, arms or closures.
    pub fn sole(&self, id: Id) -> Id {
        match (&self[id].kind, self[id].kids.as_slice()) {
            (Kind::Block { .. } | Kind::Statement | Kind::Arm | Kind::Closure, &[only]) => self.sole(only),
            _ => id,
        }
    }

    /// Whether nothing uses the value of `id`.
    pub fn is_discarded(&self, id: Id) -> bool {
        let Some(parent) = self[id].parent else { return true };
        let is_head: bool = self[parent].kids[0] == id && self[parent].kids.len() > 1;
        match self[parent].kind {
            Kind::Statement => true,
            Kind::For | Kind::While => !is_head,
            Kind::Block { .. } => self.is_discarded(parent),
            Kind::If | Kind::Match | Kind::Arm => !is_head && self.is_discarded(parent),
            _ => false,
        }
    }

    /// The method call on `id` that seems to change it. One whose value is thrown away is there for that.
    pub fn mutator_on(&self, id: Id) -> Option<Id> {
        let (call, callee): (Id, &Callee) = self.method_on(id)?;
        (callee.mutates_receiver() || (self.is_discarded(call) && !callee.is_check())).then_some(call)
    }

    /// The node at which the use `id` of `var` may change it.
    pub(super) fn change_at(&self, id: Id, var: VarId) -> Option<Id> {
        let place: Id = self.whole_place(id);
        let is_local: bool = self.vars[var].origin != Origin::Outer;
        let is_called: bool = self.mutator_on(place).is_some()
            || self.method_on(place).is_some_and(|(_, callee)| is_local && callee.effect == Effect::Unknown);
        self.assignment_to(place)
            .or((self.lender_of(place).is_some() || is_called && self.vars[var].mutable).then_some(id))
    }

    /// Whether `id` is a variable that a format string names.
    pub fn is_captured(&self, id: Id) -> bool {
        self[id].parent.is_some_and(|parent: Id| match &self[parent].kind {
            Kind::Call(callee) => self[parent].kids.iter().rev().take(callee.captures).any(|&kid: &Id| kid == id),
            _ => false,
        })
    }

    /// The value of `id`, if it is a variable that a plain `let` binds and nothing changes, or a block that
    /// has only `let`s before its value.
    pub fn definition(&self, id: Id) -> Option<Id> {
        if let (Kind::Block { has_tail: true }, Some((&tail, lets))) = (&self[id].kind, self[id].kids.split_last()) {
            let is_plain = |&id: &Id| matches!(self[id].kind, Kind::Let { .. }) && self[id].kids.len() == 1;
            return (!self[id].is_breakable && lets.iter().all(is_plain)).then_some(tail);
        }
        let Kind::Var(var) = self[id].kind else { return None };
        match self.vars[var].origin {
            Origin::Local { value, whole: true, .. } if !self.vars[var].mutable => {
                value.filter(|&value: &Id| self[value].written_out <= LONGEST_DEFINITION)
            }
            _ => None,
        }
    }

    /// `id`, with such variables replaced by their values.
    pub fn resolve(&self, id: Id) -> Id {
        self.definition(id).map_or(id, |value: Id| self.resolve(value))
    }
}
