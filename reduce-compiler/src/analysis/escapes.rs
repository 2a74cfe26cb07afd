//! The values that keep a borrow of a `&mut` item beyond its iteration. A stage is lent each item for one call, so rustc would reject them.

use crate::ir::{Id, Intrinsic, Kind, Loop, Origin, PRIMITIVES, Tree, VarId};
use crate::syntax::is_in;
use syn::Member;

/// The methods whose results borrow from their receivers, besides those that end in `_mut`.
const LENDING: &str = "as_deref as_mut_slice as_mut_str as_ref as_slice as_str";
/// Those that do so on std's containers. A type of the user's may give values under the same names.
const USUALLY_LENDING: &str = "chunks chunks_exact first get iter last split_at split_first split_last windows";
/// The methods of an iterator that give its own items, or an iterator over them.
const PASSING: &str = "filter find flatten into_iter last max max_by max_by_key min min_by min_by_key next nth rev skip skip_while \
    step_by take take_while";

/// How sure it is that a value has such a borrow.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Loan {
    None,
    /// An opaque call has made the value from one.
    Possible,
    Likely,
    Sure,
}

/// The loan of the variable `var`, given those of the earlier nodes.
fn of_variable(tree: &Tree, var: VarId, loans: &[Loan]) -> Loan {
    let Origin::Local { binder, value: Some(value), whole } = tree.origin(var) else { return Loan::None };
    match loans.get(value).copied().unwrap_or(Loan::None) {
        loan if whole => loan,
        _ if tree.pattern(binder).dereferences() => Loan::None,
        // A pattern that takes a borrow apart gives borrows. Any part of a tuple may be a number.
        loan if tree.is_aggregate(tree.resolve(value)) => loan.min(Loan::Possible),
        // A `&mut` to an iterator gives that iterator's own items.
        loan if tree.is_loop(binder) && tree.callee(tree.resolve(value)).is_none() => loan.min(Loan::Likely),
        loan => loan,
    }
}

/// The loan of the node `id`, given those of the earlier nodes.
fn of_node(tree: &Tree, id: Id, loans: &[Loan]) -> Loan {
    let most = |ids: &[Id]| ids.iter().map(|&it| loans[it]).max().unwrap_or(Loan::None);
    match (&tree[id].kind, &tree[id].kids[..]) {
        (&Kind::Var(var), _) if tree.vars[var].mutable && tree.origin(var) != Origin::Outer => {
            let assigned =
                (0..id).filter_map(|it| tree.assignment(it)).filter(|&[place, _]| tree.var(place) == Some(var));
            assigned.map(|[_, value]| loans[value]).fold(of_variable(tree, var, loans), Loan::max)
        }
        (&Kind::Var(var), _) => of_variable(tree, var, loans),
        (Kind::Field(Member::Unnamed(field)), &[whole]) if tree.is_list(tree.resolve(whole)) => {
            tree[tree.resolve(whole)].kids.get(field.index as usize).map_or(Loan::None, |&part| loans[part])
        }
        (Kind::Borrow { .. }, &[place]) => loans[tree.base(place)],
        // A field of an item is copied, and one of a call's result is moved out.
        (Kind::Field(_), &[whole]) if tree.callee(whole).is_some() => loans[whole].min(Loan::Likely),
        (Kind::Block { has_tail: true } | Kind::Arm, &[.., last]) => loans[last],
        (Kind::If | Kind::Match, [_, branches @ ..]) => most(branches),
        (Kind::Cast(_), &[value]) if !tree.is_cast_to(id, PRIMITIVES) => loans[value].min(Loan::Likely),
        (Kind::Aggregate(_), parts) => most(parts),
        (Kind::Call(callee), &[receiver, ..]) if callee.is_method() => match (&callee.name, loans[tree.base(receiver)])
        {
            // An option that is unwrapped in place is copied.
            _ if callee.is_check() && tree.callee(receiver).is_none() => Loan::None,
            (name, loan) if callee.is_check() || name.ends_with("_mut") || is_in(LENDING, name) => loan,
            (name, _) if is_in(PASSING, name) && tree.is_iterator(receiver, false) => loans[receiver],
            // These give an argument back.
            (name, _) if is_in("max min then_some", name) => most(&tree.arguments(id)[1..]),
            (name, loan) if is_in(USUALLY_LENDING, name) => loan.min(Loan::Likely),
            (_, loan) if callee.is_opaque => loan.max(most(tree.arguments(id))).min(Loan::Possible),
            _ => Loan::None,
        },
        (Kind::Call(callee), _) if callee.is_constructor() || is_in("max min", &callee.name) => {
            most(tree.arguments(id))
        }
        (Kind::Call(callee), _) if callee.is_opaque => most(tree.arguments(id)).min(Loan::Possible),
        _ => Loan::None,
    }
}

/// The values that `id` keeps in an outer place, unless that is declared to hold only numbers.
fn kept_by(tree: &Tree, id: Id) -> Vec<Id> {
    match (tree.intrinsic(id), tree.method(id, "extend")) {
        (Some(Intrinsic::Offer), _) => tree[id].kids[1..].to_vec(),
        // A shortlist only looks at a key that it borrows.
        (Some(Intrinsic::Shortlist), _) => {
            tree[id].kids[1..].iter().copied().filter(|&value| tree.borrowed(value).is_none()).collect()
        }
        (_, Some(&[list, items])) if tree.is_list(items) && tree.outer_path(list).is_some() => vec![items],
        _ => {
            let may_borrow = |_: &Id| !tree.hints(tree.base(tree[id].kids[0])).nesting.has_numbers;
            tree.kept_by(id).iter().copied().filter(may_borrow).collect()
        }
    }
}

/// The kept value of `code` that is surest to have a loan.
pub fn escape(code: &Loop) -> Option<(Loan, Id)> {
    let (tree, lent) = (&code.body, code.source.lent(&code.pattern));
    let mut loans = Vec::new();
    for id in tree.ids().filter(|_| !lent.is_empty()) {
        let is_lent = tree.var(id).is_some_and(|var| lent.contains(&var));
        loans.push(if is_lent { Loan::Sure } else { of_node(tree, id, &loans) });
    }
    // Items that `unzip` takes apart are far more often borrows than those of other chains.
    let is_unzipped = |keeper: Id| tree.method(keeper, "extend").is_some();
    let judged = |keeper: Id, value: Id| match loans[value] {
        Loan::Possible if is_unzipped(keeper) => (Loan::Likely, value),
        loan => (loan, value),
    };
    (0..loans.len()).flat_map(|id| kept_by(tree, id).into_iter().map(move |value| judged(id, value))).max()
}
