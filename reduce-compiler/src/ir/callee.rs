//! What the compiler knows about the function that a call runs.

use super::library::*;
use super::{Id, Kind, Op, Tree};
use crate::syntax::{Pure, is_in};
use syn::ext::IdentExt;
use syn::{AngleBracketedGenericArguments, ExprMethodCall};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Effect {
    /// The call takes a few instructions and cannot panic.
    Trivial,
    /// The call takes a few instructions.
    Cheap,
    /// The call takes tens of instructions and cannot panic.
    Math,
    /// The call copies or rearranges its receiver, so it takes any time but can be run again.
    Copy,
    /// The call panics if a condition fails.
    Assert,
    /// The call always panics.
    Panic,
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Style {
    Method,
    Function,
    /// The last `captures` children are variables that a format string names.
    Macro {
        captures: usize,
        repeats: bool,
    },
    /// A function of the runtime, whose children are only its arguments.
    Runtime,
}

/// How a remainder is taken.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Remaining {
    Operator,
    Euclid,
    /// `if x >= m { x -= m }`
    SubtractOnce,
    /// `if x < 0 { x += m }`
    AddOnce,
    /// `if x == m { x = 0 }`
    Restart,
}

/// An operation that a rule has brought in, and that the runtime implements.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Intrinsic {
    /// `[default, candidate]`: the candidate if `candidate OP default`, and otherwise the default.
    Pick(Op),
    /// `[value, modulus]`: a remainder that is taken by a test.
    Remainder(Remaining),
    /// `[&mut list, …]`: a step of a shortlist.
    Shortlist,
    /// `[map, key, initial]`: the index of the key's value. `initial` is a function, unless it `is_ready`. If the lookup
    /// `modifies`, the update that follows is dropped for a key that turns out to be new.
    Entry { modifies: bool, is_ready: bool },
    /// `[map, key, value]`
    Insert,
    /// `[index, length]`: panics as indexing does.
    InBounds,
    /// `[&mut best, item, comparator]`: a step of `max_by` or its kin.
    Offer,
    /// `[start, count]`: a variable that has taken `count` steps of this size.
    Induction(i8),
    /// `[start, end]`: the number of items in a range that has a `step_by`.
    Steps { step: usize, is_inclusive: bool },
    /// `[arguments…]`: the runtime's function of this name, which counts the items of an iterator.
    Count(&'static str),
    /// `[index, length, room]`: the index of an element of a slicing, which is tested as that would be.
    Within,
    /// `[]`: what a `sum` starts from.
    NoTerms,
    /// `[sum, term]`: a step of one.
    Summed,
    /// `[accumulator, terms…]`: an update of a sum under the option `exact`.
    Accumulate,
    /// `[&witness, value]`: the value, whose type is then the same in every stage.
    Tie,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct Callee {
    /// The last segment of the path, or the name of the method or the macro. It is empty for any other function.
    pub name: String,
    /// The segment before it.
    pub owner: Option<String>,
    pub generics: Option<AngleBracketedGenericArguments>,
    pub style: Style,
    pub effect: Effect,
    /// Whether the call may have effects, so that it must run just when the plain loop runs it.
    pub is_opaque: bool,
    /// The opaque functions that it is given, if it has no effects of its own. One with no name is an empty string.
    pub given: Vec<String>,
    pub intrinsic: Option<Intrinsic>,
}

/// Whether `name` is spelled as a struct or a variant is. One such as `STEP` may be a constant or a static that holds a function.
fn is_type_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

fn effect_by_name(name: &str) -> Effect {
    let lists = [(TRIVIAL, Effect::Trivial), (CHEAP, Effect::Cheap), (MATH, Effect::Math), (COPIES, Effect::Copy)];
    lists.into_iter().find(|(list, _)| is_in(list, name)).map_or(Effect::Unknown, |(_, effect)| effect)
}

impl Callee {
    pub fn new(name: &str, style: Style, effect: Effect) -> Self {
        let name = name.to_owned();
        Self { name, owner: None, generics: None, style, effect, is_opaque: false, given: Vec::new(), intrinsic: None }
    }

    pub fn intrinsic(name: &str, style: Style, intrinsic: Intrinsic) -> Self {
        let effect = match intrinsic {
            Intrinsic::Pick(_) | Intrinsic::Induction(_) | Intrinsic::Steps { .. } | Intrinsic::Tie => Effect::Trivial,
            Intrinsic::Count(_) | Intrinsic::NoTerms => Effect::Trivial,
            Intrinsic::Remainder(_) => Effect::Trivial,
            Intrinsic::Shortlist => Effect::Cheap,
            Intrinsic::InBounds | Intrinsic::Accumulate | Intrinsic::Within | Intrinsic::Summed => Effect::Cheap,
            Intrinsic::Offer => Effect::Copy,
            Intrinsic::Entry { .. } | Intrinsic::Insert => Effect::Unknown,
        };
        Self { intrinsic: Some(intrinsic), ..Self::new(name, style, effect) }
    }

    /// The callee of `call`, whose receiver and arguments are the nodes `kids`.
    pub(super) fn method(tree: &Tree, call: &ExprMethodCall, kids: &[Id]) -> Self {
        let (name, receiver, arguments) = (call.method.unraw().to_string(), kids[0], &kids[1..]);
        // No such method of std's takes more than two arguments, and `get` takes one.
        let is_standard = arguments.len() <= if name == "get" { 1 } else { 2 };
        let effect = if is_standard { effect_by_name(&name) } else { Effect::Unknown };
        let callee = Self { generics: call.turbofish.clone(), ..Self::new(&name, Style::Method, effect) };
        let functions = &arguments[arguments.len().saturating_sub(if name == "map_or_else" { 2 } else { 1 })..];
        let is_opaque = match tree.is_iterator(receiver, false) {
            _ if callee.effect != Effect::Unknown => false,
            _ if tree.var(receiver).is_some_and(|var| tree.vars[var].name.text == "self") => true,
            _ if EFFECT_FREE.get(arguments.len()).is_some_and(|methods| is_in(methods, &name)) => false,
            is_iterator
                if !arguments.is_empty() && (is_in(HIGHER_ORDER, &name) || is_iterator && is_in(ITERATING, &name)) =>
            {
                return callee.calling(tree, functions);
            }
            is_iterator => !(is_iterator && is_in(CONSUMING, &name)),
        };
        Self { is_opaque, ..callee }
    }

    /// This callee, which has no effects of its own but calls `functions`. The calls in a closure are judged where they
    /// stand.
    pub fn calling(self, tree: &Tree, functions: &[Id]) -> Self {
        let opaque = |&function: &Id| {
            let function = tree.borrowed(function).unwrap_or(function);
            let is_seen = tree.is_closure(function) || tree.is_literal(function);
            Some(Self::function(tree, function)).filter(|callee| callee.is_opaque && !is_seen).map(|callee| callee.name)
        };
        let given = Vec::from_iter(functions.iter().filter_map(opaque));
        Self { is_opaque: !given.is_empty(), given, ..self }
    }

    /// The callee of a call of the node `function`.
    pub fn function(tree: &Tree, function: Id) -> Self {
        let opaque = |name: &str| Self { is_opaque: true, ..Self::new(name, Style::Function, Effect::Unknown) };
        let constant = match &tree[function].kind {
            Kind::Constant(constant) => constant,
            Kind::Var(var) => return opaque(&tree.vars[*var].shown),
            Kind::Field(syn::Member::Named(field)) => return opaque(&field.to_string()),
            _ => return opaque(""),
        };
        let mut segments = constant.path.path.segments.iter().rev().map(|segment| segment.ident.unraw().to_string());
        let callee = opaque(&segments.next().unwrap_or_default());
        let mut callee = Self { owner: segments.next(), ..callee };
        callee.effect = match callee.owner.as_deref() {
            owner if is_type_name(&callee.name) || owner == Some("cmp") => Effect::Trivial,
            Some("__private" | "mem") => Effect::Copy,
            _ if callee.is_of_number() && is_in(NUMBER_FUNCTIONS, &callee.name) => Effect::Trivial,
            _ if callee.is_of_primitive() => effect_by_name(&callee.name),
            _ => Effect::Unknown,
        };
        Self { is_opaque: callee.effect == Effect::Unknown && !callee.is_standard_function(), ..callee }
    }

    fn is_standard_function(&self) -> bool {
        let (name, Some(owner)) = (&self.name, &self.owner) else { return false };
        let is_method =
            effect_by_name(name) != Effect::Unknown || EFFECT_FREE.iter().any(|methods| is_in(methods, name));
        name == "default"
            || is_in(FUNCTIONS, &format!("{owner}::{name}"))
            || is_in(PRIMITIVES, owner) && is_in("from_str_radix from_u32 try_from", name)
            || is_method && (is_in(PRIMITIVES, owner) || is_in("Option Result String Vec str", owner))
    }

    /// Whether the option `pure` vouches for this call.
    pub fn is_vouched(&self, pure: &Pure) -> bool {
        pure.covers(&self.name) || !self.given.is_empty() && self.given.iter().all(|name| pure.covers(name))
    }

    /// How many of the call's last children are no arguments.
    pub fn trailing(&self) -> usize {
        match self.style {
            Style::Method | Style::Runtime => 0,
            Style::Function => 1,
            Style::Macro { captures, .. } => captures,
        }
    }

    pub fn is_method(&self) -> bool {
        self.style == Style::Method
    }

    pub fn is_macro(&self) -> bool {
        matches!(self.style, Style::Macro { .. })
    }

    pub fn is_constructor(&self) -> bool {
        self.style == Style::Function && self.effect == Effect::Trivial && self.name.starts_with(char::is_uppercase)
    }

    /// Whether the function is in the type or the module `owner`.
    pub fn is_of(&self, owner: &str) -> bool {
        self.owner.as_deref() == Some(owner)
    }

    /// Whether it has the name of one of std's methods that can give any type.
    pub fn has_open_name(&self) -> bool {
        is_in("collect into parse product sum try_into", &self.name)
    }

    /// Whether the type of the result is decided only by what is done with it.
    pub fn is_inferred(&self) -> bool {
        match &self.owner {
            Some(owner) => is_in("Default From Into One Zero", owner),
            None => self.is_method() && self.generics.is_none() && self.has_open_name(),
        }
    }

    /// Whether this is like `f64::max`.
    pub fn is_of_primitive(&self) -> bool {
        self.owner.as_deref().is_some_and(|owner| is_in(PRIMITIVES, owner) || owner == "Ord")
    }

    /// Whether this is like `Float::max` or `T::zero`.
    pub fn is_of_number(&self) -> bool {
        self.owner
            .as_deref()
            .is_some_and(|owner| is_in(NUMBER_TRAITS, owner) || super::declarations::is_parameter(owner))
    }

    /// Whether this may be a step in the update of an accumulator.
    pub fn is_numeric(&self) -> bool {
        is_in("clamp max min mul_add rem_euclid rotate_left rotate_right", &self.name)
            || ["wrapping_", "saturating_"].iter().any(|start| self.name.starts_with(start))
            || matches!(self.intrinsic, Some(Intrinsic::Pick(_) | Intrinsic::Remainder(_)))
    }

    pub fn is_lookup(&self) -> bool {
        matches!(self.intrinsic, Some(Intrinsic::Entry { .. } | Intrinsic::Insert))
    }

    pub fn is_check(&self) -> bool {
        is_in("expect unwrap", &self.name)
    }

    pub fn mutates_receiver(&self) -> bool {
        self.is_method() && (is_in(MUTATORS, &self.name) || self.name.ends_with("_mut"))
    }
}
