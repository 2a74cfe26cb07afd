//! What `explain` says of a loop that is taken.

use crate::analysis::Analysis;
use crate::analysis::class::{Class, Monoid};
use crate::analysis::columns::{Column, Layout};
use crate::analysis::decisions::deciding;
use crate::analysis::scatter::Action;
use crate::analysis::semiring::Semiring;
use crate::analysis::system::System;
use crate::analysis::targets::{Form, Target};
use crate::lower::ir::{Body, Id, Op};
use crate::plan::{Plan, Role};
use crate::syntax::options::Strategy;
use crate::syntax::options::{Claim, Options};

fn monoid(monoid: Monoid) -> &'static str {
    match monoid {
        Monoid::Sum => "a sum",
        Monoid::WrappingSum => "a wrapping sum",
        Monoid::Min | Monoid::Least => "a minimum",
        Monoid::Max | Monoid::Greatest => "a maximum",
        Monoid::And => "a reduction by `&`",
        Monoid::Or => "a reduction by `|`",
        Monoid::Xor => "a reduction by `^`",
    }
}

fn semiring(system: &System) -> String {
    let name: &str = match system.semiring {
        Semiring::Ring { .. } => "(+, *)",
        Semiring::Residues { .. } => "(+, *) with a modulus",
        Semiring::Tropical { min } => {
            if min {
                "(min, +)"
            } else {
                "(max, +)"
            }
        }
        Semiring::Lattice { dual } => {
            if dual {
                "(min, max)"
            } else {
                "(max, min)"
            }
        }
        Semiring::Bits { xor } => {
            if xor {
                "(xor, and)"
            } else {
                "(or, and)"
            }
        }
        Semiring::Clamped => return "a sum that is held between limits".to_owned(),
        Semiring::Machine => return format!("a machine with {} states", 1 << system.members.len()),
    };
    format!("linear over {name}, with {} coefficients", if system.steady { "invariant" } else { "varying" })
}

/// The entries of the matrix that are stored.
fn entries(system: &System, names: &[String]) -> String {
    let pairs = (0..names.len()).flat_map(|i: usize| (0..names.len()).map(move |j: usize| (i, j)));
    let kept: Vec<String> = pairs
        .filter(|&(i, j): &(usize, usize)| system.keeps(i, j))
        .map(|(i, j): (usize, usize)| format!("{} from {}", names[i], names[j]))
        .collect();
    let all: usize = names.len() * names.len();
    format!(
        "  matrix entries kept: {} of {all}{}{}",
        kept.len(),
        if kept.is_empty() { "" } else { ": " },
        kept.join(", ")
    )
}

fn class(class: &Class) -> String {
    match class {
        Class::Reduction(operator) => monoid(*operator).to_owned(),
        Class::Product { .. } => "a product".to_owned(),
        Class::Recurrence { steady, .. } => format!(
            "a linear recurrence over (+, *), with {} coefficient",
            if *steady { "an invariant" } else { "a varying" }
        ),
        Class::Segmented { .. } => "a sum that is reset".to_owned(),
        Class::Member(system) => semiring(system),
        Class::Selection(selection) => {
            let extreme: &str = if matches!(selection.op, Op::Gt | Op::Ge) { "maximum" } else { "minimum" };
            format!(
                "a {extreme}, where the {} of equal values wins",
                if matches!(selection.op, Op::Gt | Op::Lt) { "first" } else { "last" }
            )
        }
        Class::LastWrite | Class::Previous => "the last value written".to_owned(),
        Class::Contested(_) => "set by the iteration that wins the comparison".to_owned(),
        Class::Private => "private to each batch".to_owned(),
        Class::Latch => "changed at most once".to_owned(),
    }
}

pub fn describe(analysis: &Analysis<'_>, plan: &Plan, options: &Options, is_nested: bool) -> String {
    let (body, places): (&Body, _) = (analysis.facts.body, &analysis.facts.places);
    let mut lines: Vec<String> = vec![match plan.stages.len() {
        1 => "this loop runs in parallel".to_owned(),
        stages => format!("this loop runs in parallel, in {stages} passes over each block"),
    }];
    for (index, ((scalar, group), role)) in places.scalars.iter().zip(&analysis.groups).zip(&plan.roles).enumerate() {
        let what: String = match role {
            Role::Replayed => "set by the iteration that wins the comparison".to_owned(),
            Role::Scanned(_) if plan.is_serial(index) => format!("{}, applied in iteration order", class(&group.class)),
            Role::Scanned(stage) => format!("{}; pass {} works out its running value", class(&group.class), stage + 1),
            Role::Private if let Some(private) = &scalar.private => match private.claim {
                None => "appended to, in order",
                Some(Claim::Custom { exact: true, .. }) => "a selection",
                Some(Claim::Custom { .. }) => "a reduction with its own merge",
                Some(Claim::Exact) => "a sum that is rounded once",
                Some(Claim::PerBlock(_)) => "made afresh for each block",
                Some(_) => "scratch space",
            }
            .to_owned(),
            Role::Folded | Role::Held | Role::Private => class(&group.class),
        };
        let Some(system) = group.class.system() else {
            lines.push(format!("`{}` is {what}", body.text(scalar.place)));
            continue;
        };
        if system.members[0] == index {
            let names: Vec<String> = system
                .members
                .iter()
                .map(|&member: &usize| format!("`{}`", body.text(places.scalars[member].place)))
                .collect();
            lines.push(format!("{} {} {what}", names.join(", "), if names.len() == 1 { "is" } else { "are" }));
            lines.extend(
                (!matches!(system.semiring, Semiring::Machine | Semiring::Clamped)).then(|| entries(system, &names)),
            );
        }
    }
    let base = |access: Id| body.text(body[access].kids[0]);
    lines.extend(places.stores.iter().map(|store: &Column| {
        let part: &str = match store.layout {
            Layout::Element => "one element for each iteration",
            Layout::Rows(_) => "one row for each iteration, unless the rows turn out to overlap",
            Layout::Plane { .. } => "one index of an axis for each iteration",
        };
        format!("`{}` is split among the threads, with {part}", base(store.accesses[0]))
    }));
    for (part, scatter) in places.scattered.iter().zip(&analysis.scatters) {
        let target: &Target = &places.targets[part.target];
        let strategy: Strategy =
            if target.form != Form::Nested { options.strategy } else { options.strategy.without_atomics() };
        let strategy: String = format!("{strategy:?}").to_lowercase();
        let name: String = body.text(target.base);
        let each: String = match target.form {
            Form::Flat => format!("each element of `{name}`"),
            Form::Nested => format!("each `{}`", body.text(part.accesses[0])),
            Form::Keyed => format!("each value of `{name}`"),
        };
        lines.push(match scatter.action {
            Action::Combine(operator) => format!("{each} is {}, by the strategy `{strategy}`", monoid(operator)),
            Action::Store => format!("the stores to `{name}` are made in iteration order"),
            Action::Multiply { .. } => format!("{each} is a product"),
            Action::Insert => format!("{each} is a union of sets"),
            Action::Choose(_) => format!("{each} is a selection"),
            Action::Follow(number) => format!("{each} follows `{}`", body.text(analysis.choices[number].read)),
            Action::Push => format!("{each} is appended to in iteration order"),
        });
    }
    let maps = places.targets.iter().filter(|target: &&Target| target.form == Form::Keyed);
    lines.extend(maps.map(|map: &Target| format!("`{}` gets its new keys in iteration order", body.text(map.base))));
    lines.extend(plan.exits.values().max().map(|stage: &usize| format!("pass {} finds the first exit", stage + 1)));
    let deciding = deciding(analysis).iter().filter(|_| options.strategy != Strategy::Ordered);
    lines.extend(deciding.map(|scalar| {
        format!(
            "the running `{}` makes a decision, so the loop runs as written if it is a float",
            body.text(places.scalars[scalar].place)
        )
    }));
    lines.extend(is_nested.then(|| "an inner loop runs on SIMD lanes".to_owned()));
    if analysis.facts.lowered.source.is_plain() {
        let how: &str = if plan.stages.len() > 1 {
            "and has each item only once, so the loop runs on one thread"
        } else {
            "so one thread at a time takes items from it"
        };
        lines.push(format!("the source is a plain iterator, {how}"));
    }
    lines.dedup();
    lines.join("\n")
}
