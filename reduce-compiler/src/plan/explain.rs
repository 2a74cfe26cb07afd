//! A plan in words, as the option `explain` reports it, and in full.

use super::{Fallback, Plan, Role};
use crate::analysis::{Monoid, Share, Storage};
use crate::classify::{Action, Class, Condition, Group, Method, Semiring, System};
use crate::ir::{Form, Loop, Op, Tree};
use crate::syntax::{Claim, Options};
use std::fmt::Write;

/// Every light loop with fewer iterations than this runs as written, unless it has a block of its own.
const SHORTEST_REGROUPED: usize = 128;
const LONGEST_TRIFLE: usize = 64;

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
    let name = match system.semiring {
        Semiring::Ring { .. } => "(+, *)",
        Semiring::Residues { .. } => "(+, *) with a modulus",
        Semiring::Tropical { min: true } => "(min, +)",
        Semiring::Tropical { min: false } => "(max, +)",
        Semiring::Lattice { dual: true } => "(min, max)",
        Semiring::Lattice { dual: false } => "(max, min)",
        Semiring::Bits { xor: true } => "(xor, and)",
        Semiring::Bits { xor: false } => "(or, and)",
        Semiring::Clamped => return "a sum that is held between limits".to_owned(),
        Semiring::None(Method::Bools) => return format!("a machine with {} states", 1 << system.members.len()),
        Semiring::None(Method::Machine { .. }) => {
            return "a machine, which runs from a guess or from every state".to_owned();
        }
        Semiring::None(Method::Checksum) => return "a checksum that is linear over bits".to_owned(),
        Semiring::None(Method::ByKey) => return "a running sum for each key".to_owned(),
    };
    format!("linear over {name}, with {} coefficients", if system.is_invariant { "invariant" } else { "varying" })
}

/// The entries of the matrix that are stored.
fn entries(system: &System, names: &[String]) -> String {
    let pairs = (0..names.len()).flat_map(|i| (0..names.len()).map(move |j| (i, j)));
    let kept = Vec::from_iter(
        pairs.filter(|&(i, j)| system.keeps(i, j)).map(|(i, j)| format!("{} from {}", names[i], names[j])),
    );
    let colon = if kept.is_empty() { "" } else { ": " };
    format!("  matrix entries kept: {} of {}{colon}{}", kept.len(), names.len().pow(2), kept.join(", "))
}

fn class(Group { class, cycle, .. }: &Group, claim: Option<&Claim>) -> String {
    let text = match class {
        Class::Reduction(operator) => monoid(*operator),
        Class::Product { .. } => "a product",
        Class::Recurrence { is_invariant: true, .. } => {
            "a linear recurrence over (+, *), with an invariant coefficient"
        }
        Class::Recurrence { is_invariant: false, .. } => "a linear recurrence over (+, *), with a varying coefficient",
        Class::Segmented { .. } if cycle.only_resets() => "the last value written",
        Class::Segmented { .. } => "a sum that is reset",
        Class::System(system) => return semiring(system),
        Class::Selection(selection) => {
            let extreme = if matches!(selection.op, Op::Gt | Op::Ge) { "maximum" } else { "minimum" };
            let winner = if matches!(selection.op, Op::Gt | Op::Lt) { "first" } else { "last" };
            return format!("a {extreme}, where the {winner} of equal values wins");
        }
        Class::LastWrite | Class::Previous => "the last value written",
        Class::Derived(_) => "set by the iteration that wins the comparison",
        Class::Flag { .. } => "changed at most once",
        Class::Private => match claim {
            None => "appended to, in order",
            Some(Claim::Custom { exact: true, .. }) => "a selection",
            Some(Claim::Custom { .. }) => "a reduction with its own merge",
            Some(Claim::Exact) => "a sum that is rounded once",
            Some(Claim::Shortlist) => "given only the best few candidates, after the loop",
            Some(Claim::PerBlock(_)) => "made afresh for each block",
            Some(Claim::Scratch | Claim::Sum) => "scratch space",
        },
    };
    text.to_owned()
}

fn class_name(class: &Class, claim: Option<&Claim>, is_scanned: bool) -> Option<&'static str> {
    Some(match (class, claim) {
        (Class::System(system), _) => match system.semiring {
            Semiring::None(Method::Checksum) => "checksum",
            Semiring::None(Method::ByKey) => "sums by key",
            Semiring::None(_) => "machine",
            _ => "recurrence",
        },
        (Class::Recurrence { .. } | Class::Segmented { .. }, _) => "recurrence",
        (Class::Derived(_), _) | (Class::Private, Some(Claim::PerBlock(_) | Claim::Scratch)) => return None,
        _ if is_scanned => "scan",
        (Class::Selection(_), _) | (Class::Private, Some(Claim::Shortlist | Claim::Custom { exact: true, .. })) => {
            "selection"
        }
        (Class::LastWrite | Class::Previous | Class::Flag { .. }, _) => "last write",
        (Class::Private, None) => "append",
        _ => "reduction",
    })
}

impl Plan {
    /// The iterations of a light loop over a range of literals, whose length no option makes worth regrouping.
    pub fn fixed_trips(&self, code: &Loop) -> Option<usize> {
        let Some(Form::Range { trips, is_inclusive, .. }) = code.source.form() else { return None };
        trips?
            .checked_add(usize::from(is_inclusive))
            .filter(|_| self.cost.weight.is_some() && self.order.block.is_none())
    }

    /// Whether the loop is light, and its literal range so short that it does not count as work that has been shared.
    pub fn is_trifle(&self, code: &Loop) -> bool {
        self.fixed_trips(code).is_some_and(|trips| trips <= LONGEST_TRIFLE)
    }

    /// The reason for each fallback, and whether it is sure to hold.
    fn reasons(&self, code: &Loop) -> Vec<(String, bool)> {
        let (tree, name) = (&code.body, |scalar: usize| code.body.text(self.places.scalars[scalar].place));
        let reason = |fallback: &Fallback| {
            let (fact, condition, is_sure) = match *fallback {
                Fallback::Decides { scalar, is_own: true, is_float } => {
                    (format!("the running `{}` makes a decision", name(scalar)), "it is a float", is_float)
                }
                Fallback::Decides { scalar, is_float, .. } => {
                    (format!("a running value is compared with `{}`", name(scalar)), "it is a float", is_float)
                }
                Fallback::Overflows { scalar, is_integer } => {
                    (format!("this build checks `{}` for overflow", name(scalar)), "it is an integer", is_integer)
                }
                Fallback::PayloadOverflows => {
                    ("this build checks a winner's payload for overflow".to_owned(), "", true)
                }
                Fallback::Mask(mask) => (
                    format!("`{}` is taken as a remainder", tree.text(mask)),
                    "it is not one less than a power of two",
                    false,
                ),
                Fallback::Linear { condition: Condition::Table(table), .. } => {
                    (format!("`{}` is taken for a linear table", tree.text(table)), "it is not one", false)
                }
                Fallback::Linear { .. }
                | Fallback::Uncopied(_)
                | Fallback::ThreadLocal(_)
                | Fallback::ThreadLocalBehind(_)
                | Fallback::Hygiene(_)
                | Fallback::PartialKey(_) => return None,
            };
            Some(if is_sure {
                (fact, true)
            } else {
                (format!("{fact}, so the loop runs as written if {condition}"), false)
            })
        };
        let mut reasons = Vec::from_iter(self.fallbacks.iter().filter_map(reason));
        let mut sure = |holds: bool, reason: &str| reasons.extend(holds.then(|| (reason.to_owned(), true)));
        sure(self.fixed_trips(code).is_some_and(|trips| trips < SHORTEST_REGROUPED), "it is too short to gain");
        sure(
            code.source.is_plain() && (self.layout.stages.len() > 1 || self.hazards.replays),
            "it needs an item twice, and its source is a plain iterator",
        );
        let runs_ahead = "this build checks for overflow, and an operator that may overflow would run ahead";
        sure(self.hazards.may_overflow_ahead, runs_ahead);
        if code.source.is_plain() && self.classes.groups.iter().any(|group| group.class.traits().is_fallible) {
            reasons.push(("a plain iterator cannot be redone, so the loop runs as written if it carries a float product or recurrence".to_owned(), false));
        }
        reasons
    }

    fn scalars(&self, tree: &Tree, lines: &mut Vec<String>) {
        let name = |scalar: usize| format!("`{}`", tree.text(self.places.scalars[scalar].place));
        for (number, (group, role)) in self.classes.groups.iter().zip(&self.layout.roles).enumerate() {
            let class = class(group, self.places.scalars[number].claim());
            let what = match role {
                Role::Replayed => "set by the iteration that wins the comparison".to_owned(),
                Role::Scanned(_) if self.layout.is_serial(number) => format!("{class}, applied in iteration order"),
                Role::Scanned(stage) => format!("{class}; pass {} works out its running value", stage + 1),
                Role::Folded | Role::Held | Role::Private => class,
            };
            match group.class.system() {
                None => lines.push(format!("{} is {what}", name(number))),
                Some(system) if system.members[0] == number => {
                    let names = Vec::from_iter(system.members.iter().copied().map(name));
                    lines.push(format!("{} {} {what}", names.join(", "), if names.len() == 1 { "is" } else { "are" }));
                    let has_matrix = !matches!(system.semiring, Semiring::None(_) | Semiring::Clamped);
                    lines.extend(has_matrix.then(|| entries(system, &names)));
                }
                Some(_) => {}
            }
        }
    }

    fn containers(&self, tree: &Tree, lines: &mut Vec<String>) {
        for store in &self.places.stores {
            let part = match store.share {
                Share::Element(_) => "one element for each iteration",
                Share::Rows(..) | Share::Ragged(_) => {
                    "a range for each iteration; the loop runs as written if those turn out to overlap"
                }
                Share::Column(_) | Share::Plane { .. } => "one index of an axis for each iteration",
            };
            let name = tree.text(tree[store.accesses[0]].kids[0]);
            lines.push(format!("`{name}` is split among the threads, with {part}"));
        }
        for (number, (part, scatter)) in self.places.parts.iter().zip(&self.classes.scatters).enumerate() {
            let target = &self.places.targets[part.target];
            let name = tree.text(target.base);
            let strategy = if target.form == Storage::Nested {
                self.order.strategy.without_atomics()
            } else {
                self.order.strategy
            };
            let each = match target.form {
                Storage::Flat => format!("each element of `{name}`"),
                Storage::Nested => format!("each `{}`", tree.text(part.accesses[0])),
                Storage::Keyed => format!("each value of `{name}`"),
            };
            lines.push(match scatter.action {
                Action::Combine(operator) => {
                    format!("{each} is {}, by the strategy `{}`", monoid(operator), strategy.name())
                }
                Action::Store if self.dealings.contains_key(&number) => {
                    format!("the stores to `{name}` go straight to where the running count leads")
                }
                Action::Store => format!("the stores to `{name}` are made in iteration order"),
                Action::Multiply { .. } => format!("{each} is a product"),
                Action::Insert => format!("{each} is a union of sets"),
                Action::Choose(_) => format!("{each} is a selection"),
                Action::Follow(number) => format!("{each} follows `{}`", tree.text(self.classes.elements[number].read)),
                Action::Push => format!("{each} is appended to in iteration order"),
            });
        }
        let maps = self.places.targets.iter().filter(|target| target.form == Storage::Keyed);
        lines.extend(maps.map(|map| format!("`{}` gets its new keys in iteration order", tree.text(map.base))));
    }

    /// Why `code` is sure to run as written, if it is.
    pub fn obstacle(&self, code: &Loop) -> Option<String> {
        self.reasons(code).into_iter().find(|(_, is_sure)| *is_sure).map(|(reason, _)| reason)
    }

    /// The manual's word for each class in the loop.
    pub fn class_names(&self) -> Vec<&'static str> {
        let scalars = self.classes.groups.iter().zip(&self.layout.roles).enumerate();
        let mut names = Vec::from_iter(scalars.filter_map(|(number, (group, role))| {
            class_name(&group.class, self.places.scalars[number].claim(), matches!(role, Role::Scanned(_)))
        }));
        names.extend((!self.places.parts.is_empty()).then_some("scatter"));
        names.extend(self.layout.exit_stage.map(|_| "exit"));
        // A loop that carries nothing changes its items.
        names.extend((!self.places.stores.is_empty() || names.is_empty()).then_some("store"));
        names.sort_unstable();
        names.dedup();
        names
    }

    /// What `explain` says of `code`, whose plan this is.
    pub fn explanation(&self, code: &Loop, options: &Options) -> String {
        if let Some(reason) = self.obstacle(code) {
            return format!("this loop runs as written, because {reason}");
        }
        let how = match (options.alone, self.sharing.captured.is_doubtful) {
            (true, _) => "on one thread",
            (_, true) => "on one thread, as rustc cannot be asked whether all that it reads is `Sync`",
            _ => "in parallel",
        };
        let mut lines = vec![match self.layout.stages.len() {
            1 => format!("this loop runs {how}"),
            stages => format!("this loop runs {how}, in {stages} passes over each block"),
        }];
        self.scalars(&code.body, &mut lines);
        self.containers(&code.body, &mut lines);
        let sifting =
            "if the machine has few states and reads bytes, later passes leave out the iterations that only step it";
        lines.extend((!self.layout.stages[0].work.is_empty()).then(|| sifting.to_owned()));
        lines.extend(self.layout.exit_stage.map(|stage| format!("pass {} finds the first exit", stage + 1)));
        lines.extend(self.reasons(code).into_iter().map(|(reason, _)| reason));
        lines.extend(self.order.is_nested.then(|| "an inner loop runs on SIMD lanes".to_owned()));
        let drawing = "the source is a plain iterator, so one thread at a time takes items from it";
        lines.extend(code.source.is_plain().then(|| drawing.to_owned()));
        lines.dedup();
        lines.join("\n")
    }

    /// The whole plan of `code`, as text.
    pub fn listing(&self, code: &Loop) -> String {
        let (tree, mut lines, mut text) = (&code.body, Vec::new(), String::new());
        self.scalars(tree, &mut lines);
        self.containers(tree, &mut lines);
        lines.extend(
            self.places
                .loads
                .iter()
                .map(|load| format!("`{}` has a stride of {}", tree.text(load.accesses[0]), load.step.distance)),
        );
        for (number, stage) in self.layout.stages.iter().enumerate() {
            let is_effect = |&id: &usize| tree.is_assignment(id) || tree.is_exit(id) || tree.is_called_for_effect(id);
            let runs =
                tree.ids().filter(|&id| stage.runs(id)).filter(is_effect).map(|id| {
                    if tree[id].kids.is_empty() { "an exit".to_owned() } else { format!("`{}`", tree.text(id)) }
                });
            let taped = stage.taped.iter().map(|&id| format!("`{}` from the tape", tree.text(id)));
            lines.push(
                format!("stage {number}: {}", Vec::from_iter(runs.chain(taped)).join(", ")).trim_end().to_owned(),
            );
        }
        lines.extend([format!("{:?}", self.order), format!("{:?}", self.cost)]);
        for inner in self.inner.values() {
            lines.push("inner loop:".to_owned());
            lines.extend(inner.plan.listing(&inner.code).lines().map(|line| format!("    {line}")));
        }
        lines.iter().for_each(|line| _ = writeln!(text, "{line}"));
        text
    }
}
