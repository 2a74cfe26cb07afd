//! Each analysis by itself, on a body as it is lowered.

use crate::analysis::comparison::Comparison;
use crate::analysis::cycle::Operation;
use crate::analysis::dependence::Set;
use crate::analysis::ordering::Pick;
use crate::analysis::panics::Precondition;
use crate::analysis::partners::Partners;
use crate::analysis::stores::Share;
use crate::analysis::targets::Storage;
use crate::analysis::{Facts, copies, decisions, inner};
use crate::classify::classify;
use crate::form::{self, Setting};
use crate::ir::{Id, Kind, Loop, Op, Tree, lower};
use crate::syntax::hygiene::Hygiene;
use crate::syntax::options::Options;

fn function(body: &str) -> Tree {
    let inputs = "n: usize, a: &[f64], keys: &[usize], out: &mut [f64], mut s: f64, mut t: f64, mut p: Point";
    let function = syn::parse_str(&format!("fn f({inputs}) {{ {body} }}")).unwrap();
    lower::function(&function, &Hygiene::of(&function))
}

/// The facts of `for i in 0..n { body }`.
fn facts(body: &str) -> Facts<'static> {
    let (tree, options) = (function(&format!("for i in 0..n {{ {body} }}")), Options::default());
    let code =
        form::of(&tree, tree.sole(tree.root()), &Setting::default(), &options).and_then(|it| form::admit(it, &options));
    Facts::of(Box::<Loop>::leak(Box::new(code.ok().unwrap())))
}

fn placed(body: &str) -> Facts<'static> {
    facts(body).with_places().ok().unwrap()
}

/// The nodes that are written as `text`.
fn all(tree: &Tree, text: &str) -> Vec<Id> {
    tree.ids().filter(|&id| tree.unparenthesized(id).to_string().replace(' ', "") == text.replace(' ', "")).collect()
}

fn find(facts: &Facts<'_>, text: &str) -> Id {
    all(facts.tree, text)[0]
}

#[test]
fn values_are_numbered_through_temporaries_and_not_across_writes() {
    let facts = facts("let x = a[i]; g(x * 2.0, 2.0 * a[i], s + x, x < t, t > x); s = 1.0; g(s + x, h(x), h(x));");
    let same = |a, b| facts.graph.same(find(&facts, a), find(&facts, b));
    assert!(same("x * 2.0", "2.0 * a[i]") && same("x < t", "t > x"));
    let [sums, calls] = ["s + x", "h(x)"].map(|text| all(facts.tree, text));
    assert!(!facts.graph.same(sums[0], sums[1]) && !facts.graph.same(calls[0], calls[1]));
    let proof = facts.graph.equate(facts.graph.values[calls[0]], facts.graph.values[calls[1]]);
    assert_eq!(proof.unwrap().assumed, Some(calls[0]));
}

#[test]
fn a_continue_guards_as_an_if_does() {
    let facts = facts("let x = a[i]; if x > 0.0 { s += x; } if !(0.0 < x) { continue; } t += x;");
    assert!(facts.graph.run_together(find(&facts, "s += x"), find(&facts, "t += x")));
    assert!(!facts.graph.is_unconditional(find(&facts, "t += x")));
}

#[test]
fn a_write_is_seen_through_a_borrow_and_fields_are_apart() {
    let facts = facts("let r = &mut p.x; *r += p.y;");
    let cell = facts.effects.root(facts.tree, find(&facts, "p.x")).unwrap();
    assert!(facts.effects.writers(cell).contains(&find(&facts, "*r += p.y")));
    assert!(facts.is_invariant(find(&facts, "p.y")) && !facts.is_invariant(find(&facts, "p.x")));
}

#[test]
fn subscripts_are_affine() {
    let facts = facts("g((i + 1) * n, n + n * i, n - 1 - i, 2 * i, i * i, i as u8 as usize);");
    let (form, step) = (|text| facts.affine(find(&facts, text)), |text| facts.unit_step(find(&facts, text)));
    assert_eq!(form("(i + 1) * n").unwrap().terms, form("n + n * i").unwrap().terms);
    assert!(form("i * i").is_none() && step("2 * i").is_none() && !step("n - 1 - i").unwrap().ascending);
    assert_eq!(step("i as u8 as usize").unwrap().narrow, [(find(&facts, "i as u8"), true)]);
}

#[test]
fn a_load_is_not_taken_from_under_its_guard() {
    let facts = placed("s += a[i] + a[i]; if i + 1 < n { t += a[i + 1]; }");
    assert_eq!(Vec::from_iter(facts.places.loads.iter().map(|load| &load.accesses)), [&all(facts.tree, "a[i]")]);
}

#[test]
fn elements_and_rows_are_stores_and_all_else_is_a_target() {
    assert!(matches!(placed("out[n - i] = 1.0;").places.stores[0].share, Share::Element(_)));
    assert!(matches!(placed("for j in 0..n { out[i * n + j] = 1.0; }").places.stores[0].share, Share::Rows(..)));
    assert_eq!(placed("for j in 0..n { out[i + j] += 1.0; }").places.targets[0].form, Storage::Flat);
    let places = placed("out[keys[i]].x += 1.0; out[keys[i]].y += 1.0; out[0].x += 1.0;").places;
    assert_eq!((places.targets[0].form, places.parts.len()), (Storage::Nested, 2));
}

#[test]
fn a_store_can_be_copied_unless_it_is_lent() {
    let [plain, lent] = ["out[i] = 1.0; s += out[i];", "out[i] = 1.0; g(&mut out[i]);"].map(facts);
    assert_eq!(copies::of(&plain, find(&plain, "out[i]")), Some(vec![all(plain.tree, "out[i]")]));
    assert_eq!(copies::of(&lent, find(&lent, "out[i]")), None);
}

#[test]
fn dependences_pass_through_data_and_tests() {
    let (_, dependence) =
        classify(&placed("s += a[i]; let x = s * 2.0; if x > 1.0 { t += 1.0; } p.x += a[i];")).ok().unwrap();
    assert_eq!(dependence.sources(Set::of(1)), Set::of(0) | Set::of(1));
    assert_eq!(dependence.sources(Set::of(2)), Set::of(2));
}

#[test]
fn a_cycle_passes_through_temporaries() {
    let (classes, _) = classify(&placed("let scaled = 0.5 * s; let next = a[i] - scaled; s = next;")).ok().unwrap();
    let operations = Vec::from_iter(classes.groups[0].cycle.operations().map(|(_, operation)| operation));
    assert!(matches!(operations[..], [Operation::Multiply(_), Operation::Negate, Operation::Add(_)]));
}

#[test]
fn a_test_decides_and_a_maximum_does_not() {
    for (body, decides) in
        [("if s > 1.0 { t += 1.0; }", true), ("t = t.max(s.abs());", false), ("if s > t { t = s; }", false)]
    {
        let facts = placed(&format!("s += a[i]; {body}"));
        assert_eq!(decisions::deciding(&facts, &classify(&facts).ok().unwrap().1).contains(0), decides, "{body}");
    }
}

#[test]
fn a_comparison_is_a_table() {
    for (test, expected) in [
        ("!(s >= t)", [Some(true), Some(false), Some(false), Some(true)]),
        ("s.partial_cmp(&t).unwrap_or(Equal) != Greater", [Some(true), Some(true), Some(false), Some(true)]),
        ("s.partial_cmp(&t).unwrap().reverse().is_lt()", [Some(false), Some(false), Some(true), None]),
    ] {
        let facts = facts(&format!("g({test});"));
        assert_eq!(Comparison::of(facts.tree, find(&facts, test)).unwrap().values, expected, "{test}");
    }
}

#[test]
fn a_pick_is_found_in_any_spelling() {
    let op = |body| {
        let facts = facts(body);
        Pick::of(&facts, facts.tree.ids().find(|&id| facts.tree[id].kind == Kind::If).unwrap()).map(|pick| pick.op)
    };
    for body in [
        "if a[i] > s { s = a[i]; }",
        "s = if s < a[i] { a[i] } else { s };",
        "let x = a[i]; if !(x > s) {} else { s = a[i]; }",
    ] {
        assert_eq!(op(body), Some(Op::Gt), "{body}");
    }
    assert_eq!(op("if a[i] > s { s = a[i] + 1.0; }"), None);
}

#[test]
fn each_panic_has_its_test() {
    let facts = placed("s += a[keys[i]] + (n / keys[i]) as f64 + (n / 2) as f64 + n.ilog2() as f64;");
    let test = |text| facts.precondition(find(&facts, text));
    assert_eq!(
        [test("a[keys[i]]"), test("keys[i]"), test("n / 2")],
        [Some(Precondition::Read), Some(Precondition::Load(0)), None]
    );
    assert!(matches!(
        [test("n / keys[i]"), test("n.ilog2()")],
        [Some(Precondition::Operand(_)), Some(Precondition::Impossible)]
    ));
}

#[test]
fn inner_loops_are_short_placed_or_open() {
    let facts = facts("for _ in 0..3 {} for _ in 0..n {} for _ in keys[i]..keys[i + 1] {}");
    let kinds = |id| [inner::is_long(facts.tree, id), inner::is_segment(&facts, id), inner::is_open(&facts, id)];
    let loops = facts.tree.ids().filter(|&id| facts.tree.is_loop(id));
    assert_eq!(Vec::from_iter(loops.map(kinds)), [[false; 3], [true, false, false], [true; 3]]);
}

#[test]
fn a_total_is_the_partner_of_the_running_value_that_meets_it() {
    let tree =
        function("for x in a { s += x; p.x += x; } let goal = 0.5 * s; for x in a { t += x; if t > goal { break; } }");
    let site = tree.keyword(tree.ids().find(|&id| tree.is_loop(id)).unwrap()).start();
    assert_eq!(["s", "p.x"].map(|text| Partners::of(&tree).has(&tree, all(&tree, text)[0], site)), [true, false]);
}

#[test]
fn a_limit_or_a_negative_literal_shows_its_type_in_a_module() {
    let outcome = |start: &str| {
        let body = "for &v in x { run = (run + v).max(v); best = best.max(run); }";
        let module =
            format!("mod m {{ fn f(x: &[T]) -> T {{ let (mut run, mut best) = ({start}, {start}); {body} best }} }}");
        crate::trace(Default::default(), module.parse().unwrap(), Default::default()).remove(0).outcome
    };
    for start in ["f64::NEG_INFINITY", "std::i64::MIN", "-1.0", "-1"] {
        assert!(outcome(start).contains("runs in parallel"), "{start}");
    }
    assert!(!outcome("T::MIN").contains("runs in parallel"));
}
