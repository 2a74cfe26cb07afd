//! What the passes make of one loop of each class. `cargo insta review`, or `INSTA_UPDATE=always`, records a change.

use proc_macro2::TokenStream;
use reduce_compiler::{Environment, expand, trace};

/// A name, and the body of a function.
const LOOPS: [(&str, &str); 17] = [
    ("sum", "for i in 0..n { s += a[i] * b[i + 1]; }"),
    ("chain", "let s: f64 = a.iter().filter(|x| **x > 0.0).map(|x| x * x).sum();"),
    ("counted_while", "let mut i = 0; while i != n { s += a[i]; i += 2; }"),
    ("recurrence", "for x in a { let t = 0.5 * s; s = t + x; }"),
    ("selection", "for i in 0..n { let is_better = a[i] < s; if is_better { s = a[i]; k = i; } }"),
    ("derived_selection", "let mut best = \"\"; for w in words { if w.len() > best.len() { best = w; } }"),
    ("option", "let mut best = None; for &x in a { if best.is_none_or(|b| x > b) { best = Some(x); } }"),
    ("flag", "let mut ok = true; for i in 0..n { ok = ok && a[keys[i]] > 0.0; }"),
    ("scan_with_an_exit", "for i in 0..n { if a[i] < 0.0 { break; } s += f(a[i]); out[i] = s; }"),
    ("distance", "for i in 2..n { out[i] = 0.5 * out[i - 1] - 0.25 * out[i - 2] + a[i]; }"),
    ("tropical", "for x in a { s += x; if s < 0.0 { s = 0.0; } t = t.max(s); }"),
    ("machine", "let mut escaped = false; for &b in bytes { escaped = !escaped && b == 92; if escaped { k += 1; } }"),
    ("scatter", "for i in 0..n { let old = out[keys[i]]; out[keys[i]] = old + a[i]; }"),
    ("map", "let mut counts = HashMap::new(); for key in keys { *counts.entry(key).or_insert(0) += 1; }"),
    ("append", "let mut kept = Vec::new(); for &x in a { if x > 0.0 { kept.push(x); } }"),
    ("nest", "for i in 0..n { let mut dot = 0.0; for j in 0..n { dot += a[i * n + j] * b[j]; } out[i] = dot; }"),
    ("refusal", "for x in a { s = s * s + x; }"),
];

fn function(body: &str) -> TokenStream {
    let inputs = "n: usize, a: &[f64], b: &[f64], keys: &[usize], bytes: &[u8], words: &[&str], out: &mut [f64]";
    format!("fn f({inputs}, mut s: f64, mut t: f64, mut k: usize) {{ {body} }}").parse().unwrap()
}

#[test]
fn plans() {
    for (name, body) in LOOPS {
        let trace = trace(TokenStream::new(), function(body), Environment::default()).remove(0);
        assert_eq!(trace.fault, None, "{name}");
        let rules = Vec::from_iter(trace.passes.iter().map(|(rule, _)| rule.as_str())).join(", ");
        let (code, plan) = (&trace.passes[trace.passes.len() - 1].1, trace.plan.unwrap_or_default());
        insta::assert_snapshot!(
            format!("plan_{name}"),
            format!("{body}\n\npasses: {rules}\n{code}\n{plan}\n{}", trace.outcome)
        );
    }
}

#[test]
fn expansions() {
    for (name, body) in LOOPS
        .into_iter()
        .filter(|(name, _)| ["sum", "chain", "selection", "scan_with_an_exit", "scatter"].contains(name))
    {
        let file = syn::parse2(expand("crate = pr".parse().unwrap(), function(body), Environment::default())).unwrap();
        insta::assert_snapshot!(format!("expansion_{name}"), prettyplease::unparse(&file));
    }
}

#[test]
fn the_architecture_page_has_real_output() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/architecture.md")).unwrap();
    let blocks = |language: &'static str| page.split(language).skip(1).filter_map(|rest| rest.split("```").next());
    let function = blocks("```rust,ignore\n").next().unwrap().parse().unwrap();
    let trace = trace(TokenStream::new(), function, Environment::default()).remove(0);
    let real = Vec::from_iter(trace.passes.into_iter().map(|(_, text)| text).chain(trace.plan));
    assert_eq!(blocks("```text\n").count(), 3);
    for shown in blocks("```text\n") {
        assert!(real.iter().any(|text| text.starts_with(shown)), "{shown}\nis none of\n{}", real.join("\n"));
    }
}
