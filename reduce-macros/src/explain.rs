//! What `explain` says of a loop that is taken.

use crate::analysis::Analysis;
use crate::analysis::class::{Class, Monoid};
use crate::lower::ir::{Body, Id, Op};
use crate::plan::{Plan, Role};
use crate::syntax::options::Options;

fn monoid(monoid: Monoid) -> &'static str {
    match monoid {
        Monoid::Sum => "a sum",
        Monoid::WrappingSum => "a wrapping sum",
        Monoid::Min => "a minimum",
        Monoid::Max => "a maximum",
        Monoid::And => "a reduction by `&`",
        Monoid::Or => "a reduction by `|`",
        Monoid::Xor => "a reduction by `^`",
    }
}

fn class(class: &Class) -> String {
    match class {
        Class::Reduction(operator) => monoid(*operator).to_owned(),
        Class::Product { .. } => "a product".to_owned(),
        Class::Recurrence { steady, .. } => format!(
            "a linear recurrence over (+, *), with {} coefficient",
            if *steady { "an invariant" } else { "a varying" }
        ),
        Class::Selection(selection) => {
            let extreme: &str = if matches!(selection.op, Op::Gt | Op::Ge) { "greatest" } else { "least" };
            format!(
                "the {extreme} key, the {} of equal ones",
                if matches!(selection.op, Op::Gt | Op::Lt) { "first" } else { "last" }
            )
        }
        Class::LastWrite | Class::Previous => "the last value written".to_owned(),
        Class::Latch => "a flag that changes at most once".to_owned(),
    }
}

pub fn describe(analysis: &Analysis<'_>, plan: &Plan, options: &Options) -> String {
    let (body, places): (&Body, _) = (analysis.facts.body, &analysis.facts.places);
    let mut lines: Vec<String> = vec![match plan.stages.len() {
        1 => "taken".to_owned(),
        stages => format!("taken, in {stages} stages"),
    }];
    for ((scalar, group), role) in places.scalars.iter().zip(&analysis.groups).zip(&plan.roles) {
        let what: String = match role {
            Role::Replayed => "the payload of a selection".to_owned(),
            Role::Scanned(stage) => format!("{}, scanned in stage {}", class(&group.class), stage + 1),
            Role::Folded | Role::Held => class(&group.class),
        };
        lines.push(format!("`{}` is {what}", body.text(scalar.place)));
    }
    let base = |access: Id| body.text(body[access].kids[0]);
    lines.extend(
        places
            .stores
            .iter()
            .map(|store| format!("`{}` is split, with one element for each iteration", base(store.accesses[0]))),
    );
    for (target, scatter) in places.scattered.iter().zip(&analysis.scatters) {
        let strategy: String = format!("{:?}", options.strategy).to_lowercase();
        lines.push(format!(
            "each element of `{}` is {}, by the strategy `{strategy}`",
            body.text(target.base),
            monoid(scatter.monoid)
        ));
    }
    lines.extend(
        plan.exits.values().max().map(|stage: &usize| format!("the first exit is found in stage {}", stage + 1)),
    );
    lines.join("\n")
}
