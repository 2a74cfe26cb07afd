//! Every refusal. Each points at the user's tokens, says why, and says what to do.

use crate::analysis::places::Scalar;
use crate::analysis::targets::{Form, Target};
use crate::lower::ir::{Body, Id, Kind};
use crate::syntax::fresh::context;
use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;

const SKIP: &str = "keep the loop sequential with `#[reduce(skip)]`";

/// Why a loop is not taken.
#[derive(Clone)]
pub struct Refusal {
    at: TokenStream,
    pub message: String,
    note: Box<str>,
    help: Box<str>,
    /// A variable whose update has no class, and the node at fault.
    pub fault: Option<(Id, Id)>,
    /// Whether it is an error even on a loop with no mark.
    pub is_fatal: bool,
}

fn refusal(at: &dyn ToTokens, message: impl Into<String>, note: impl Into<String>, help: &str) -> Refusal {
    let help: String = if help.is_empty() { SKIP.to_owned() } else { format!("{help}, or {SKIP}") };
    // Tokens with this macro's hygiene would not join the user's in one span.
    let users: Option<Span> = at
        .to_token_stream()
        .into_iter()
        .map(|tree: TokenTree| tree.span())
        .find(|&span: &Span| context(span) != context(Span::mixed_site()));
    let as_users = |mut tree: TokenTree| {
        tree.set_span(users.map_or(tree.span(), |users: Span| tree.span().resolved_at(users)));
        tree
    };
    Refusal {
        at: at.to_token_stream().into_iter().map(as_users).collect(),
        message: message.into(),
        note: note.into().into(),
        help: help.into(),
        fault: None,
        is_fatal: false,
    }
}

impl Refusal {
    fn text(&self) -> String {
        format!("{}\nnote: {}\nhelp: {}", self.message, self.note, self.help)
    }

    /// Tells apart refusals with different causes.
    pub fn cause(&self) -> String {
        format!("{:?} {}", self.at.span(), self.message)
    }

    pub fn error(&self) -> TokenStream {
        tokens(syn::Error::new_spanned(&self.at, self.text()))
    }

    pub fn warning(&self) -> TokenStream {
        report("loop_left_sequential", self.at.span(), &self.text())
    }

    pub fn explanation(&self) -> TokenStream {
        explanation(self.at.span(), &format!("left as written, because {}\nnote: {}", self.message, self.note))
    }
}

/// syn writes `::core::compile_error!` with the user's span, where the 2015 edition has no such path.
pub fn tokens(error: syn::Error) -> TokenStream {
    error.into_compile_error().into_iter().skip_while(|tree| tree.to_string() != "compile_error").collect()
}

/// A statement that makes rustc warn at `span`. Stable Rust gives a macro no other way to.
fn report(name: &str, span: Span, text: &str) -> TokenStream {
    let (declared, used): (Ident, Ident) = (Ident::new(name, Span::call_site()), Ident::new(name, span));
    let usage: TokenStream = quote_spanned!(span=> #used(););
    quote!({
        #[deprecated(note = #text)]
        fn #declared() {}
        #usage
    })
}

pub fn explanation(span: Span, text: &str) -> TokenStream {
    report("explain", span, text)
}

pub fn unknown_name(kind: &str, name: &dyn ToTokens, known: &[&str]) -> syn::Error {
    let given: String = name.to_token_stream().to_string();
    let distance = |known: &&&str| strsim::damerau_levenshtein(known, &given);
    let hint: String = match known.iter().min_by_key(distance).filter(|nearest: &&&str| distance(nearest) <= 2) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None => format!("expected one of `{}`", known.join("`, `")),
    };
    syn::Error::new_spanned(name, format!("unknown {kind} `{given}`: {hint}"))
}

pub fn no_loop(name: &Ident) -> syn::Error {
    let message: String = format!(
        "`{name}` has no loop to run in parallel\nnote: `#[parallel_reduce]` takes loops and iterator chains that are not marked `#[reduce(skip)]`\nhelp: put the attribute on the function that has the loop; if a call starts a chain, write `.into_iter()` after it"
    );
    syn::Error::new(name.span(), message)
}

pub fn not_a_function() -> syn::Error {
    syn::Error::new(Span::call_site(), "`#[parallel_reduce]` belongs on a function or method that has a body")
}

pub fn constant_function(keyword: &dyn ToTokens) -> syn::Error {
    let message: &str = "`#[parallel_reduce]` does not apply to a `const fn`\nnote: it may run at compile time, where there are no threads\nhelp: remove `const`, or the attribute";
    syn::Error::new_spanned(keyword, message)
}

pub fn function_too_large(at: &TokenTree, how: &str) -> syn::Error {
    let message: String = format!(
        "this function {how}\nnote: that is the most that `#[parallel_reduce]` reads\nhelp: move the loop into a function of its own, or name parts of the expression with `let`"
    );
    syn::Error::new(at.span(), message)
}

pub fn not_counted(keyword: &dyn ToTokens, why: &str) -> Refusal {
    refusal(keyword, "this loop has no known number of iterations", why, "write it as `for i in start..end`")
}

pub fn chain_left(method: &Ident, why: &str) -> Refusal {
    refusal(method, format!("this `{method}` is not run in parallel"), why, "write it as a `for` loop")
}

pub fn stateful_call(at: &dyn ToTokens, name: &Ident) -> Refusal {
    let note: &str = "it is an `FnMut`, so each call may depend on the one before";
    refusal(at, format!("`{name}` cannot be called from several threads"), note, "make it an `Fn + Sync`")
}

pub fn nothing_carried(keyword: Span) -> Refusal {
    refusal(
        &Ident::new("for", keyword),
        "this loop has nothing to reduce",
        "it assigns no outer variable and stores no element, so it runs only for the side effects of its calls",
        "",
    )
}

pub fn visible_effect(at: &dyn ToTokens, name: &str) -> Refusal {
    let note: &str = "iterations run at the same time, so its effects would come in another order on every run";
    refusal(at, format!("`{name}` has a side effect whose order can be seen"), note, "move it out of the loop")
}

pub fn unknown_macro(at: &dyn ToTokens, name: &str) -> Refusal {
    let note: &str =
        "a macro can hide an assignment, a `break` or a `return`, and is expanded only after this analysis";
    refusal(
        at,
        format!("the macro `{name}!` cannot be looked into"),
        note,
        "write out what it does, or call a function",
    )
}

pub fn unsafe_code(at: &dyn ToTokens) -> Refusal {
    let note: &str = "rustc checks that iterations do not race, and `unsafe` could hide a race from it; only `get_unchecked` is understood, in an `unsafe` block that has no other call";
    refusal(
        at,
        "a loop with `unsafe` code is not run in parallel",
        note,
        "keep `unsafe` around `get_unchecked` alone, move other such code into a safe function",
    )
}

pub fn conditional_code(at: &dyn ToTokens) -> Refusal {
    refusal(
        at,
        "`#[cfg]` in the body of a loop cannot be analysed",
        "the macro runs before the condition is decided",
        "use `if cfg!(…)`",
    )
}

pub fn asynchronous(at: &dyn ToTokens) -> Refusal {
    refusal(
        at,
        "a loop with `async` or `.await` in it is not run in parallel",
        "iterations run on threads, which cannot suspend",
        "await the values before the loop",
    )
}

pub fn unsupported(at: &dyn ToTokens, what: &str) -> Refusal {
    refusal(
        at,
        format!("{what} is not understood in a parallel loop"),
        "what the macro cannot prove, it does not take",
        "move it out of the loop",
    )
}

pub fn too_large(at: &dyn ToTokens, limit: &str) -> Refusal {
    refusal(
        at,
        format!("this loop has more than {limit}"),
        "that is the most that the analysis takes",
        "move some of the body into functions",
    )
}

pub fn overlapping(body: &Body, used: Id, written: Id) -> Refusal {
    let (whole, part): (String, String) = (body.text(used), body.text(written));
    let note: String = format!(
        "each thread has only its own share of `{part}`, so code that takes `{whole}` could see a value that the plain loop never has"
    );
    if let Some((_, callee)) =
        [used, written].into_iter().find_map(|id: Id| body.method_on(id)).filter(|_| whole == part && whole != "self")
    {
        let message: String = format!("`{}` needs all of `{whole}`, which other iterations are changing", callee.name);
        let help: &str = "size a vector before the loop, and update a map only as in `*m.entry(k).or_insert(0) += x`";
        return refusal(&body.tokens(used), message, format!("each thread has only its own share of `{part}`"), help);
    }
    let help: String = match body.method_on(used).filter(|_| whole == "self") {
        Some((_, callee)) => format!(
            "give `{0}` only the fields that it reads, as in `{part} += Self::{0}(&self.field, …)`",
            callee.name
        ),
        None => "borrow the parts that are only read before the loop, as in `let weights = &self.weights;`, and use those in it".to_owned(),
    };
    refusal(&body.tokens(used), format!("`{whole}` is used in a loop that updates `{part}`"), note, &help)
}

pub fn opaque_write(body: &Body, writer: Id, place: Id) -> Refusal {
    let name: String = body.text(place);
    let how: String = match &body[writer].kind {
        Kind::Call(callee) => format!("`{}`", callee.name),
        _ => "a `&mut`".to_owned(),
    };
    let note: &str = match how.as_str() {
        "`insert`" => "`insert` is taken only as a statement: its result depends on the iterations before",
        "`entry`" => {
            "an entry is taken if it ends in `or_insert`, `or_insert_with` or `or_default`, its closures change only the value, and `and_modify` could not panic on a new key"
        }
        _ => "each iteration starts from what the one before left there, in a way that the macro cannot see",
    };
    let is_generator: bool = name.to_lowercase().contains("rng")
        || ["`gen", "`random", "`next_u", "`sample"].iter().any(|start: &&str| how.starts_with(start));
    let help: String = if is_generator {
        format!(
            "give each block a generator of its own with `#[reduce(per_block({name} = |block| StdRng::seed_from_u64(block as u64)))]`"
        )
    } else {
        format!(
            "add `#[reduce(scratch({name}))]` if every iteration resets it, or `#[reduce(custom({name}, identity = …, merge = …))]` if two of them can be merged"
        )
    };
    refusal(
        &body.tokens(writer),
        format!("`{name}` cannot be reduced in parallel: it is changed through {how}"),
        note,
        &help,
    )
}

pub fn hidden_use(body: &Body, place: Id) -> Refusal {
    let name: String = body.text(place);
    let (within, help): (&str, String) = if body.is_captured(place) {
        ("a format string", format!("pass it as an argument, as in `format!(\"{{}}\", {name})`"))
    } else {
        ("a closure", "write the closure's work as a `for` loop".to_owned())
    };
    refusal(
        &body.tokens(place),
        format!("`{name}` is updated by the loop, and used inside {within}"),
        "the macro cannot give that code the running value",
        &help,
    )
}

pub fn coupled(body: &Body, first: &Scalar, second: &Scalar) -> Refusal {
    let (a, b): (String, String) = (body.text(first.place), body.text(second.place));
    let note: &str = "no stretch of iterations can be summarized for one without the running value of the other";
    refusal(
        &body.tokens(second.updates[0]),
        format!("`{a}` and `{b}` cannot be reduced in parallel: each depends on the other"),
        note,
        "",
    )
}

/// What stands between an update and a class.
#[derive(Clone, Copy)]
pub enum Obstacle {
    Rounding,
    FloatRemainder,
    Modulus,
    Unreduced,
    Compensation,
    NotLinear,
    Condition,
    NotAnOrder,
    Mixed,
    Cast,
    Saturation,
    Checked,
    Call,
    Storage,
}

pub fn not_associative(body: &Body, place: Id, at: Id, obstacle: Obstacle) -> Refusal {
    let name: String = body.text(place);
    let linear: String = format!("give it the form `{name} = k * {name} + x`, where `k` and `x` do not use `{name}`");
    let (why, note, help): (&str, String, String) = match obstacle {
        Obstacle::Rounding => ("its update is not associative", "integer division rounds at every step, so regrouping the steps changes the result".into(), "use a float, which makes this a linear recurrence".into()),
        Obstacle::FloatRemainder => ("its update takes a remainder of a float", "only on integers does `%` commute with `+` and `*`".into(), "take the remainder after the loop".into()),
        Obstacle::Modulus => ("its update has no single modulus", "remainders regroup only if they all have one modulus, which is known before the loop".into(), "bind the modulus to a variable before the loop".into()),
        Obstacle::Unreduced => ("this update does not end in the remainder", format!("a residue tells the value of `{name}` only if that is below the modulus"), format!("write it as `{name} = (k * {name} + x) % m`")),
        Obstacle::Compensation => ("it is part of a compensated (Kahan) sum", "this is zero but for rounding errors, which regrouping would change".into(), "write a plain sum under the option `exact`, which rounds it correctly".into()),
        Obstacle::NotLinear => ("its update is not associative", format!("this is not linear in `{name}`, so two iterations do not combine into one of the same form"), linear),
        Obstacle::Condition => ("its update depends on a test of its own value", format!("a thread cannot decide this test until all earlier iterations have finished with `{name}`"), format!("test it only to take the lesser or the greater of two values, as in `if x > {name} {{ {name} = x; }}`")),
        Obstacle::NotAnOrder => ("this comparison is not a plain order", format!("a minimum or maximum compares `{name}` itself with the very value that it is then given"), format!("write it as `let key = …; if key < {name} {{ {name} = key; }}`")),
        Obstacle::Mixed => ("its updates mix operators that do not regroup", "no semiring has this operation together with those before it".into(), "keep to one family: `+ - *` with at most one `% m`; `+ -` with `min` and `max`; or `& ^ |` with shifts and rotations".into()),
        Obstacle::Cast => ("its update is not associative", "a cast may round or wrap at every step, so regrouping the steps changes the result".into(), format!("cast the other operand, so that `{name}` keeps its type")),
        Obstacle::Saturation => ("its update saturates", "only `saturating_add` and `saturating_sub` regroup, on one variable, beside `+`, `-`, `min` and `max`".into(), "accumulate in a wider type and clamp after the loop".into()),
        Obstacle::Checked => ("its update checks for overflow", "whether a running value overflows depends on the order of the items".into(), "accumulate in a wider type and check after the loop".into()),
        Obstacle::Call => ("its update is not known to be associative", format!("`{name}` passes through a call that the macro cannot regroup"), "write its update with operators, `min`, `max`, `clamp` or the `wrapping_` methods".into()),
        Obstacle::Storage => ("its new value cannot be traced to its old one", "the value is followed through operators, branches and `let` variables, but not through tuples, references or outer variables".into(), "compute it in `let` variables inside the loop".into()),
    };
    Refusal {
        fault: Some((place, at)),
        ..refusal(&body.tokens(at), format!("`{name}` cannot be reduced in parallel: {why}"), note, &help)
    }
}

pub fn too_many_coupled(body: &Body, scalars: &[Scalar], members: &[usize], what: &str, most: usize) -> Refusal {
    let names: Vec<String> = members.iter().map(|&member: &usize| body.text(scalars[member].place)).collect();
    refusal(
        &body.tokens(scalars[members[most]].place),
        format!("{} {what} depend on each other, and the most that are taken is {most}", members.len()),
        format!("they are `{}`; the work of combining iterations grows faster than their number", names.join("`, `")),
        "",
    )
}

pub fn in_every_state(body: &Body, flag: Id, at: Id) -> Refusal {
    let name: String = body.text(flag);
    let note: String = format!(
        "a thread does not know `{name}`, so it runs the update from every state, and this could panic or would be called more than once"
    );
    refusal(
        &body.tokens(at),
        format!("`{name}` cannot be reduced in parallel: this depends on its running value"),
        note,
        &format!("compute this in a `let` that does not use `{name}`, before the test"),
    )
}

pub fn test_after_comparison(body: &Body, key: Id, test: Id) -> Refusal {
    let name: String = body.text(key);
    let note: String = format!(
        "a thread does not know the running `{name}`, so it would run this on items that the plain loop spares"
    );
    refusal(
        &body.tokens(test),
        format!("`{name}` cannot be reduced in parallel: code that may panic follows its comparison"),
        note,
        "compute this before the comparison",
    )
}

/// The second place of a message that has two.
fn quoted(body: &Body, id: Id) -> String {
    format!("`{}` on line {}", body.text(id), body.span(id).unwrap().line())
}

pub fn mixed_updates(body: &Body, update: Id, first: Id, base: Id) -> Refusal {
    let message: String = format!("`{}` takes two kinds of update", body.text(base));
    let note: String =
        format!("this and {} may meet in one element, and their result depends on their order", quoted(body, first));
    refusal(&body.tokens(update), message, note, "give each kind a target, a field or a loop of its own")
}

pub fn beside_choice(body: &Body, access: Id, update: Id, base: Id) -> Refusal {
    let message: String = format!("iterations depend on each other through `{}`", body.text(base));
    let note: String =
        format!("whether {} runs is known only once all earlier iterations have been compared", quoted(body, update));
    refusal(&body.tokens(access), message, note, "move this use to another loop, or to a target of its own")
}

pub fn whole_and_part(body: &Body, used: Id, other: Id, base: Id) -> Refusal {
    let note: String = format!("this and {} may overlap, and are not the same part of an element", quoted(body, other));
    let help: &str = "update each field by itself, and take a row's length from a variable";
    refusal(&body.tokens(used), format!("iterations depend on each other through `{}`", body.text(base)), note, help)
}

pub fn tests_element(body: &Body, read: Id, update: Id, base: Id) -> Refusal {
    let (name, place): (String, String) = (body.text(base), body.text(read));
    let note: String = format!(
        "this test sees what earlier iterations left in `{place}`, and decides whether {} runs",
        quoted(body, update)
    );
    let help: String = format!(
        "write a selection as `if x < {place} {{ {place} = x; … }}`, with the comparison last, no `else`, and only assignments at the same index, to slices or fields"
    );
    refusal(&body.tokens(read), format!("iterations depend on each other through `{name}`"), note, &help)
}

pub fn call_in_choice(body: &Body, call: Id) -> Refusal {
    let note: &str = "a thread knows only its own best for each element, so it would make this call more often than the plain loop does";
    let help: &str = "keep an index or a reference and make the call after the loop, or make it before the `if`";
    refusal(&body.tokens(call), "this call depends on the best value so far", note, help)
}

pub fn reads_target(body: &Body, read: Id, written: Id, base: Id) -> Refusal {
    let name: String = body.text(base);
    let note: String =
        format!("`{}` may be the element that another iteration writes as {}", body.text(read), quoted(body, written));
    refusal(
        &body.tokens(read),
        format!("iterations depend on each other through `{name}`"),
        note,
        &format!("read from a copy of `{name}` if the old values are meant"),
    )
}

pub fn unsupported_scatter(body: &Body, at: Id, target: &Target) -> Refusal {
    let name: String = body.text(target.base);
    let (note, place): (&str, String) = if target.form == Form::Keyed {
        ("two iterations may share a key", format!("*{name}.entry(k).or_default()"))
    } else {
        (
            "the index is not the loop's counter plus a fixed offset, so two iterations may share an element",
            format!("{name}[k]"),
        )
    };
    let nested: &str =
        if target.form == Form::Keyed { "key by a tuple rather than nest maps" } else { "use at most two indices" };
    let help: String = format!(
        "update an element or a field by one operator, as in `{place} += x` (or `-=`, `*=`, `/=`, `|=`, `&=`, `^=`, `min`, `max`, `=`, `push`, a set's `insert`), and {nested}"
    );
    refusal(&body.tokens(at), format!("this update of `{name}` cannot be combined across threads"), note, &help)
}

pub fn reads_map(body: &Body, read: Id, base: Id) -> Refusal {
    let name: String = body.text(base);
    let note: String = format!(
        "each thread has only its own share of `{name}` until the loop ends, so the loop cannot see what is there"
    );
    let help: String =
        format!("only update it, as in `*{name}.entry(k).or_insert(0) += x`, and read it after the loop");
    refusal(&body.tokens(read), format!("iterations depend on each other through `{name}`"), note, &help)
}

pub fn inserts_beside_entry(body: &Body, map: Id) -> Refusal {
    let name: String = body.text(map);
    let note: &str = "`insert` would undo the updates that other threads hold for the same key";
    refusal(
        &body.tokens(map),
        format!("`{name}` is changed by both `insert` and `entry`"),
        note,
        "use only one of the two in a loop",
    )
}

pub fn reads_own_store(body: &Body, store: Id) -> Refusal {
    let note: &str = "the code that decides an exit or a running value runs ahead, and may store nothing until earlier iterations are settled";
    refusal(
        &body.tokens(store),
        "an exit or a running value depends on this store",
        note,
        "compute the value in a `let`, and use that for both",
    )
}

pub fn call_in_two_stages(body: &Body, call: Id) -> Refusal {
    let note: &str = "it feeds both an exit or running value and the code after that, and it changes a variable or sits in a closure, so its result cannot be kept";
    refusal(
        &body.tokens(call),
        "this call would have to run twice in each iteration",
        note,
        "move the work into a function that returns its result",
    )
}

pub fn sum_in_macro(name: &dyn ToTokens) -> Refusal {
    refusal(
        name,
        "`exact` cannot reach the sum inside this macro",
        "a macro's arguments are left as written",
        "move the sum to a `let` before it",
    )
}

pub fn not_across_ranks(at: &dyn ToTokens, what: &str, why: &str) -> Refusal {
    let help: &str = "put `#[reduce(comm = …)]` only on the loops, or the inner loops, that the ranks are to share";
    Refusal { is_fatal: true, ..refusal(at, format!("the ranks cannot share a loop with {what}"), why, help) }
}

pub fn inner_mark(mark: &dyn ToTokens) -> Refusal {
    refusal(mark, "a loop inside this one is marked", "one level of a nest gets the threads", "mark only that level")
}

pub fn reads_appended(body: &Body, used: Id, place: Id) -> Refusal {
    let name: String = body.text(place);
    let note: String =
        format!("each thread appends to its own part of `{name}`, and the parts are joined after the loop");
    let help: String = format!(
        "keep what is needed in a variable, such as a count for `{name}.len()`; add `#[reduce(scratch({name}))]` if every iteration clears it"
    );
    refusal(&body.tokens(used), format!("`{name}` is used in a loop that appends to it"), note, &help)
}

pub fn observes_custom(body: &Body, observer: Id, place: Id) -> Refusal {
    let name: String = body.text(place);
    let note: String =
        format!("under `custom`, `{name}` holds only the result of some of the iterations until the loop ends");
    refusal(
        &body.tokens(observer),
        format!("this depends on the running value of `{name}`"),
        note,
        "move it after the loop",
    )
}

pub fn ordered_custom(body: &Body, place: Id) -> Refusal {
    let message: String = format!("`{}` cannot be both `custom` and `ordered`", body.text(place));
    refusal(
        &body.tokens(place),
        message,
        "a merge regroups the updates, which `strategy = ordered` forbids",
        "remove one of the options",
    )
}

pub fn exit_beside_per_block(body: &Body, exit: Id, place: Id) -> Refusal {
    let message: String = format!("a loop that has `per_block({} = …)` cannot exit early", body.text(place));
    refusal(
        &body.tokens(exit),
        message,
        "a block has its value only while the whole of it runs",
        "count the cases and test that after the loop",
    )
}

pub fn private_runs_ahead(body: &Body, used: Id) -> Refusal {
    let note: &str = "exits, running values, and float products or recurrences are worked out in an earlier stage than the one that has this variable";
    let message: String = format!("`{}` is needed before the stage that may change it", body.text(used));
    refusal(&body.tokens(used), message, note, "declare it inside the loop, or split the loop in two")
}

pub fn nan_wins(body: &Body, comparison: Id) -> Refusal {
    let note: &str =
        "a NaN would win this comparison, and the loop would have to be run again, which its stores rule out";
    refusal(
        &body.tokens(comparison),
        "this comparison is not a plain order",
        note,
        "write it with `<` or `>` and no negation, or with `total_cmp`",
    )
}
