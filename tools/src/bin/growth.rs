//! `growth [SHAPE]` times the expansion of bodies of several shapes and lengths, for each statement.

use reduce_tools::expansion::{Expander, Expansion};

const LENGTHS: [usize; 4] = [16, 64, 256, 1024];

/// A name, what comes before the statements, one of them, and what comes after. `N` counts them, and `M` is one more.
const SHAPES: [[&str; 4]; 13] = [
    ["sums", "for i in 0..n {", "s += a[i] * N.0;", "}"],
    ["temporaries", "for i in 0..n { let t0 = a[i];", "let tM = tN * a[i] + 1.0;", "s += t1; }"],
    ["a mutable local", "for i in 0..n { let mut t = a[i];", "t = f(t, N);", "s += t; }"],
    ["branches", "for i in 0..n {", "if a[i] > N.0 { s += 1.0; }", "}"],
    ["arms", "for i in 0..n { match k[i] {", "N => s += a[i],", "_ => {} } }"],
    ["jumps", "for i in 0..n {", "if a[i] == N.0 { continue; }", "s += a[i]; }"],
    ["exits and a scan", "for i in 0..n { s += a[i]; out[i] = s;", "if f(a[i], N) { break; }", "}"],
    [
        "inner breaks",
        "for i in 0..n { let mut t = 0.0; for j in 0..n {",
        "if a[j] == N.0 { break; } t += a[i];",
        "} s += t; }",
    ],
    ["labelled breaks", "for i in 0..n { 'part: {", "if a[i] == N.0 { break 'part; } s += a[i];", "} }"],
    ["assertions", "for i in 0..n {", "assert!(a[i] != N.0);", "s += a[i]; }"],
    ["scatters", "for i in 0..n {", "out[k[i] + N] += a[i];", "}"],
    ["a refusal", "for i in 0..n {", "s = s * s + N.0;", "}"],
    ["loops", "", "for i in 0..N { s += a[i]; }", ""],
];

fn main() -> std::io::Result<()> {
    let expander: Expander = Expander::new()?;
    println!(
        "{:<18}{}  ms for each statement",
        "statements",
        LENGTHS.map(|length: usize| format!("{length:8}")).concat()
    );
    let wanted: String = std::env::args().nth(1).unwrap_or_default();
    for [name, before, statement, after] in SHAPES.into_iter().filter(|[name, ..]: &[&str; 4]| name.contains(&wanted)) {
        let functions: [String; 4] = LENGTHS.map(|length: usize| {
            let each =
                (0..length).map(|n: usize| statement.replace('N', &n.to_string()).replace('M', &(n + 1).to_string()));
            format!(
                "fn long(n: usize, a: &[f64], k: &[usize], mut s: f64, out: &mut [f64]) {{ {before} {} {after} }}",
                String::from_iter(each)
            )
        });
        print!("{name:<18}");
        let results =
            expander.expand("#[parallel_reduce::parallel_reduce]", &functions.each_ref().map(String::as_str))?;
        for (length, result) in LENGTHS.into_iter().zip(results) {
            let expansion: Expansion = result.map_err(std::io::Error::other)?;
            print!("{:8.2}", 1e3 * expansion.seconds / length as f64);
        }
        println!();
    }
    Ok(())
}
