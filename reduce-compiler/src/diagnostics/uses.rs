//! Uses of a variable that would see a partial result, or that fit no stage.

use super::Refusal;
use crate::ir::{Id, Kind, Tree};

pub fn overlapping(tree: &Tree, used: Id, written: Id) -> Refusal {
    let (whole, part) = (tree.text(used), tree.text(written));
    let note = format!(
        "each thread has only its own share of `{part}`, so code that takes `{whole}` could see a value that the plain loop never has"
    );
    if let Some((_, callee)) =
        [used, written].into_iter().find_map(|id| tree.method_on(id)).filter(|_| whole == part && whole != "self")
    {
        let message = format!("`{}` needs all of `{whole}`, which other iterations are changing", callee.name);
        let help = "size a vector before the loop, and update a map only as in `*m.entry(k).or_insert(0) += x`";
        return Refusal::new(tree[used].extent, message)
            .note(format!("each thread has only its own share of `{part}`"))
            .help(help);
    }
    let help = match tree.method_on(used).filter(|_| whole == "self") {
        Some((_, callee)) => format!(
            "give `{0}` only the fields that it reads, as in `{part} += Self::{0}(&self.field, …)`",
            callee.name
        ),
        None if part.strip_prefix(&whole).is_some_and(|rest| rest.starts_with('[')) => {
            format!("name the elements one by one, as in `[{part}, …]`, and do not use `{whole}` as a whole")
        }
        None => "borrow the parts that are only read before the loop, as in `let weights = &self.weights;`, and use those in it".to_owned(),
    };
    Refusal::new(tree[used].extent, format!("`{whole}` is used in a loop that updates `{part}`")).note(note).help(help)
}

pub fn opaque_write(tree: &Tree, writer: Id, place: Id) -> Refusal {
    let name = tree.text(place);
    let how = match &tree[writer].kind {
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
    let is_generator = name.to_lowercase().contains("rng")
        || ["`gen", "`random", "`next_u", "`sample"].iter().any(|start| how.starts_with(start));
    let help = if how == "`entry`" {
        format!("write it as `*{name}.entry(k).or_insert(0) += x`")
    } else if how == "`insert`" {
        format!("drop its result, and look at `{name}` after the loop")
    } else if how == "`swap`" {
        format!("store only at the counter, as in `{name}[i] = old[j]`, where `old` is a copy from before the loop")
    } else if is_generator {
        format!(
            "give each block a generator of its own with `#[reduce(per_block({name} = |block| StdRng::seed_from_u64(block as u64)))]`"
        )
    } else {
        format!(
            "add `#[reduce(scratch({name}))]` if every iteration resets it, or `#[reduce(custom({name}, identity = …, merge = …))]` if two of them can be merged"
        )
    };
    Refusal::new(tree[writer].extent, format!("`{name}` cannot be reduced in parallel: it is changed through {how}"))
        .note(note)
        .help(help)
}

pub fn hidden_use(tree: &Tree, place: Id) -> Refusal {
    let name = tree.text(place);
    let (within, help) = if tree.is_captured(place) {
        ("a format string", format!("pass it as an argument, as in `format!(\"{{}}\", {name})`"))
    } else {
        ("a closure", "write the closure's work as a `for` loop".to_owned())
    };
    Refusal::new(tree[place].extent, format!("`{name}` is updated by the loop, and used inside {within}"))
        .note("the macro cannot give that code the running value")
        .help(help)
}

fn open_heap(tree: &Tree, used: Id, heap: Id) -> Refusal {
    let name = tree.text(heap);
    let (why, note, help) = if tree.hints(heap).shows_layout {
        let note = "threads find the same items as the plain loop, but leave them in another order inside the heap";
        (
            "the order inside it may be seen",
            note,
            "declare it in this function, and take its items out with `into_sorted_vec` or `pop`, or into a `let` that is then given `sort()`".to_owned(),
        )
    } else {
        let help = format!(
            "write `{name}.push(x); if {name}.len() > k {{ {name}.pop(); }}`, and compare only whole items with its top"
        );
        ("it does more than keep its smallest items", "what a heap gives depends on every iteration before", help)
    };
    super::not_reducible(tree[used].extent, &name, why).note(note).help(help)
}

pub fn reads_appended(tree: &Tree, used: Id, place: Id) -> Refusal {
    let name = tree.text(place);
    if tree.hints(place).is_heap {
        return open_heap(tree, used, place);
    }
    let note = format!("each thread appends to its own part of `{name}`, and the parts are joined after the loop");
    let help = format!(
        "keep what is needed in a variable, such as a count for `{name}.len()`; add `#[reduce(scratch({name}))]` if every iteration clears it"
    );
    Refusal::new(tree[used].extent, format!("`{name}` is used in a loop that appends to it")).note(note).help(help)
}

pub fn observes_custom(tree: &Tree, observer: Id, place: Id) -> Refusal {
    let name = tree.text(place);
    let note = format!("under `custom`, `{name}` holds only the result of some of the iterations until the loop ends");
    Refusal::new(tree[observer].extent, format!("this depends on the running value of `{name}`"))
        .note(note)
        .help("move it after the loop")
}

pub fn ordered_custom(tree: &Tree, place: Id) -> Refusal {
    let message = format!("`{}` cannot be both `custom` and `ordered`", tree.text(place));
    Refusal::new(tree[place].extent, message)
        .note("a merge regroups the updates, which `strategy = ordered` forbids")
        .help("remove one of the options")
}

pub fn exit_beside_per_block(tree: &Tree, exit: Id, place: Id) -> Refusal {
    let message = format!("a loop that has `per_block({} = …)` cannot exit early", tree.text(place));
    Refusal::new(tree[exit].extent, message)
        .note("a block has its value only while the whole of it runs")
        .help("count the cases and test that after the loop")
}

pub fn private_runs_ahead(tree: &Tree, used: Id) -> Refusal {
    let note = "the code that decides an exit, a running value, or a float product or recurrence runs ahead of the rest, and has no copy of this variable";
    let message = format!("`{}` is changed in place by code that must run ahead", tree.text(used));
    Refusal::new(tree[used].extent, message).note(note).help("declare it inside the loop, or split the loop in two")
}

pub fn matches_exclusive_ahead(tree: &Tree, value: Id) -> Refusal {
    let note =
        "the code that decides an exit or a running value runs ahead, and has only a shared reference to the item";
    Refusal::new(tree[value].extent, "an item is matched as a `&mut` by code that must run ahead")
        .note(note)
        .help("bind the item to a name, and match `*item`")
}

pub fn reads_own_store(tree: &Tree, store: Id) -> Refusal {
    let note = "the code that decides an exit or a running value runs ahead, and may store nothing until earlier iterations are settled";
    Refusal::new(tree[store].extent, "an exit or a running value depends on this store")
        .note(note)
        .help("compute the value in a `let`, and use that for both")
}

pub fn call_in_two_stages(tree: &Tree, call: Id) -> Refusal {
    let note = "it feeds both an exit or running value and the code after that, and it changes a variable or sits in a closure, so its result cannot be kept";
    Refusal::new(tree[call].extent, "this call would have to run twice in each iteration")
        .note(note)
        .help("move the work into a function that returns its result")
}

pub fn item_escapes(tree: &Tree, value: Id, is_sure: bool) -> Refusal {
    let (verb, help) = match is_sure {
        true => ("outlives", "keep the item's index, which `enumerate` gives"),
        false => (
            "may outlive",
            "keep the item's index, or show that a number is kept by writing its type, as in `Vec<u32>`",
        ),
    };
    let refusal = Refusal::new(tree[value].extent, format!("a borrow of a `&mut` item {verb} its iteration"))
        .note("a thread is lent each item for one iteration only")
        .help(help);
    Refusal { is_held: !is_sure, ..refusal }
}

pub fn type_not_shown(tree: &Tree, id: Id) -> Refusal {
    let note =
        "this loop would not compile for some types, and the attribute on an `impl` or a module never causes an error";
    Refusal::new(tree[id].extent, format!("the code does not show what type `{}` has", tree.text(id)))
        .note(note)
        .help("mark the loop with `#[reduce]`")
}
