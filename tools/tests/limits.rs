//! Functions that are just inside the size limits are expanded, and those past them are refused.

use reduce_tools::expansion::Expander;

/// A loop with `open` and `close` this many times around `inner`.
fn nested(count: usize, open: &str, inner: &str, close: &str) -> String {
    let variables = String::from_iter((0..129).map(|number| format!("mut v{number}: f64, ")));
    format!(
        "fn f(n: usize, {variables} out: &mut [u8], mut s: f64) {{ for i in 0..n {{ {}{inner}{}; }} }}",
        open.repeat(count),
        close.repeat(count)
    )
}

#[test]
fn no_size_overflows_the_stack_or_hangs() {
    let variables = |count: usize| String::from_iter((0..count).map(|number| format!("v{number} += x[i];")));
    let inside = [
        nested(240, "{", "s += x[i]", "}"),
        nested(120, "if c {", "s += x[i]", "}"),
        nested(240, "", "s += x[i]", " + 1.0"),
        nested(240, "", "s = s", " + x[i]"),
        nested(240, "", "s += x[i]", ".f()"),
        nested(240, "if c { s += 1.0 } else ", "{}", ""),
        nested(40, "for j in 0..m {", "s += x[j]", "}"),
        nested(1, "let t = x[i]; ", &format!("{} s += t", "let t = t + t; ".repeat(2000)), ""),
        nested(1, "let t = i; ", &format!("{} out[t] = 1", "let t = t + 1; ".repeat(2000)), ""),
        nested(1, "let t = n; ", &format!("{} s += x[i + t]", "let t = t + t; ".repeat(100)), ""),
        nested(1, "let t = s; ", &format!("{} s = t", "let t = t + t; ".repeat(250)), ""),
        nested(1, "", &variables(128), ""),
    ];
    let past = [
        nested(300, "{", "s += x[i]", "}"),
        nested(20_000, "", "s += x[i]", " + 1.0"),
        nested(6000, "s += x[i];", "", ""),
        nested(40_000, "s += x[i];", "", ""),
        nested(1, "", &variables(129), ""),
        nested(1, "let t = s; ", &format!("{} s = t", "let t = t + 1.0; ".repeat(2000)), ""),
    ];
    let expander = Expander::new().unwrap();
    for (is_inside, functions) in [(true, &inside[..]), (false, &past[..])] {
        for function in functions {
            let expansion =
                expander.expand("#[parallel_reduce::parallel_reduce]", &[function]).unwrap().remove(0).unwrap();
            assert_eq!(
                (expansion.is_taken, expansion.is_past_limit),
                (is_inside, !is_inside),
                "{:.100}",
                function.split_once('{').unwrap().1
            );
        }
    }
}
