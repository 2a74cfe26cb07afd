//! What becomes of each kind of affine nest. `tests/loops/tiles.rs` runs them.

use proc_macro2::TokenStream;
use reduce_compiler::{Environment, trace};

/// What `explain` says of each loop that is tried in `body`.
fn outcomes(body: &str) -> Vec<String> {
    let inputs = "n: usize, p: usize, a: &[f64], b: &[Vec<f64>], c: &mut [f64], d: &mut [Vec<f64>], mut s: f64";
    let function = format!("fn f({inputs}) -> f64 {{ {body} }}").parse().unwrap();
    trace(TokenStream::new(), function, Environment::default()).into_iter().map(|it| it.outcome).collect()
}

fn outcome(body: &str) -> String {
    outcomes(body).pop().unwrap()
}

#[track_caller]
fn says(body: &str, phrases: &[&str]) {
    let outcome = outcome(body);
    assert!(phrases.iter().all(|phrase| outcome.contains(phrase)), "{outcome}");
}

#[track_caller]
fn is_not_tiled(body: &str) {
    assert!(!outcome(body).contains("in the plain order"), "{}", outcome(body));
}

#[test]
fn a_contraction_is_a_tile_in_either_order_and_with_any_operators() {
    let tile = ["in parallel", "`i` and `j` run in tiles", "`b[k][j]` is packed"];
    says("for i in 0..n { for j in 0..n { for k in 0..n { c[i * n + j] += a[i * n + k] * b[k][j]; } } }", &tile);
    says(
        "for i in 0..n { for k in 0..n { for j in 0..=i { d[i][j] = d[i][j].min(a[i * n + k] + b[k][j]); } } }",
        &tile,
    );
}

#[test]
fn a_call_that_would_change_places_needs_pure() {
    is_not_tiled("for i in 0..n { for j in 0..n { for k in 0..n { d[i][j] += g(a[i * n + k], b[k][j]); } } }");
    says(
        "for i in 0..n { for j in 0..n { let mut t = 0.0; for k in 0..n { t += a[i * n + k] * b[k][j]; } d[i][j] = g(t); } }",
        &["tiles"],
    );
}

#[test]
fn only_a_sum_that_streams_is_regrouped() {
    says("for i in 0..n { for j in 0..n { c[i] += b[i][j] * a[j]; } }", &["an inner loop runs on SIMD lanes"]);
    says("for i in 0..n { for j in 0..n { c[i] += b[j][i] * a[j]; } }", &["plain order", "`i` runs on SIMD lanes"]);
    says("for i in 0..n { for j in 0..p { c[i] += a[i + j] * a[j]; } }", &["plain order", "`i` runs on SIMD lanes"]);
}

#[test]
fn an_array_is_read_where_iterations_do_not_meet() {
    says("for i in p + 1..n { for j in 0..n { c[i * n + j] -= c[p * n + j]; } }", &["in parallel", "`j` runs on SIMD"]);
    says("for i in 0..n { for j in 0..n { d[i][j] += d[i][p] * d[p][j]; } }", &["in parallel", "`j` runs on SIMD"]);
    says("for i in 0..n { c[i] += c[n + i]; }", &["in parallel", "`i` runs on SIMD"]);
    says("for i in (p..n).rev() { c[i] *= c[i - p]; }", &["on one thread", "`i` runs on SIMD"]);
    is_not_tiled("for i in p..n { c[i] *= c[i - p]; }");
}

#[test]
fn dependent_loops_are_staggered_by_the_least_skew() {
    says(
        "for i in 0..n { for j in 0..i { c[i] -= b[i][j] * c[j]; } }",
        &["middles of their inner loops side by side\n"],
    );
    says("for i in 1..n { for j in 1..i { d[i][j] = d[i - 1][j] * d[i][j - 1]; } }", &["one thread", "each 1 behind"]);
    says("for i in 1..n { for j in 1..i { d[i][j] = d[i - 1][j + 1] * d[i][j - 1]; } }", &["each 2 behind"]);
    is_not_tiled("for i in 1..n { for j in 1..n { d[i][j] = d[i - 1][n - j] * d[i][j - 1]; } }");
}

#[test]
fn updates_of_a_row_are_fused_unless_a_factor_needs_their_middles() {
    let is_fused = |column, range| {
        let row = format!("let f = d[i][{column}]; for j in {range} {{ d[i][j] -= f * b[k][j]; }}");
        outcome(&format!("for i in 0..n {{ for k in 0..p {{ {row} }} }}")).contains("while it is in a register")
    };
    assert!(is_fused("k", "k + 1..n") && is_fused("k", "k..n") && is_fused("n - k", "(0..=n - k).rev()"));
    assert!(!is_fused("k + 1", "k..n") && !is_fused("k", "0..n"));
    let is_fused_reading = |layer| {
        let row = format!("for j in k..n {{ d[i][j] -= e[i][{layer}][j]; e[i][k][j] = d[i][j]; }}");
        let nest = format!("for i in 0..n {{ for k in 1..p {{ {row} }} }}");
        outcome(&format!("let mut e = vec![vec![vec![0.0; n]; p]; n]; {nest}")).contains("while it is in a register")
    };
    assert!(is_fused_reading("k") && !is_fused_reading("k - 1"));
}

#[test]
fn a_closure_that_outlives_its_iteration_is_refused() {
    for kept in ["move || i", "(0..i).map(|x| x + 1).rev()", "Some(|| 1)"] {
        says(
            &format!("let mut list = vec![]; for i in 0..n {{ c[i] += 1.0; list.push({kept}); }}"),
            &["kept for later"],
        );
    }
    assert!(
        outcomes("let mut list = vec![]; for i in 0..n { list.push(a.iter().map(|x| x * s).sum()); }")[0]
            .contains("in parallel")
    );
}

#[test]
fn a_container_is_cut_only_into_parts_that_are_likely_to_be_apart() {
    let is_cut = |body: &str| outcomes(body)[0].contains("never overlap");
    assert!(is_cut("for j in 0..n { c[p * n + j] -= s * c[n * n + j]; }"));
    assert!(is_cut("for j in 0..n { d[p][j] -= s * d[n][j]; }"));
    assert!(is_cut("for i in 0..n { for j in 0..n { d[p][i][j] -= s * d[p - 1][i][0]; } }"));
    assert!(is_cut("for i in 0..p { if s > 0.0 { for j in 0..n { d[i][j] -= d[p][j]; } } }"));
    assert!(!is_cut("for i in 0..=p { if s > 0.0 { for j in 0..n { d[i][j] -= d[p][j]; } } }"));
    assert!(!is_cut("for i in 0..n { c[i + p] += c[i]; }"));
    assert!(!is_cut("for i in 1..n { c[i * n + p] = c[(i - 1) * n + a.len()]; }"));
    assert!(!is_cut("for i in 0..n { if i > 0 { c[n + i] = c[p + i - 1]; } }"));
    assert!(!is_cut("for i in 0..n { if i != p { s += c[i]; c[i] = c[0] * s * s; } }"));
    // A scatter into two rows keeps the order of one target.
    assert!(!is_cut("for i in 0..n { d[0][a[i] as usize] += 1.0; d[1][a[i] as usize] += s; }"));
}

#[test]
fn a_buffer_is_private_only_if_each_iteration_fills_all_that_it_reads() {
    let nest = |fill, read| {
        outcome(&format!("for i in 0..n {{ for k in 0..p {{ {fill} }} for k in 0..p {{ d[i][k] = {read}; }} }}"))
    };
    assert!(nest("c[k] = b[i][k];", "c[p - 1 - k]").contains("`c` is a work buffer"));
    for (fill, read) in
        [("c[k] = b[i][k];", "c[k + 1]"), ("c[k] += b[i][k];", "c[k]"), ("if a[i] > 0.0 { c[k] = 1.0; }", "c[k]")]
    {
        assert!(!nest(fill, read).contains("work buffer"), "{fill} {read}");
    }
}

#[test]
fn an_outer_variable_is_local_only_if_no_later_code_sees_it() {
    let nest = "for j in 0..n { s = 0.0; for i in 0..n { s = s * s + b[i][j]; } c[j] = s; }";
    says(&format!("{nest} s = 1.0; s"), &["`j` runs on SIMD lanes"]);
    is_not_tiled(&format!("{nest} s"));
}

#[test]
fn a_true_dependence_is_refused_with_its_distance() {
    says(
        "for i in 2..n { d[i][p] = g(d[i - 2][p]); }",
        &["`d[i - 2][p]` is written 2 iterations earlier, as `d[i][p]`"],
    );
}

#[test]
fn short_loops_and_a_continue_are_written_out() {
    let pull = "if i == j { continue; } let gap = [a[j] - a[i], b[j][1]]; for axis in 0..2 { sum[axis] += gap[axis]; }";
    says(
        &format!("for i in 0..n {{ let mut sum = [0.0; 2]; for j in 0..n {{ {pull} }} c[i] = sum[0]; }}"),
        &["`i` runs on SIMD"],
    );
}

#[test]
fn an_iteration_owns_its_mirror_image() {
    let inner = "for k in 0..20 { c[i * n + j] += b[k][i] * b[k][j]; } c[j * n + i] = c[i * n + j];";
    says(&format!("for i in 0..n {{ for j in 0..=i {{ {inner} }} }}"), &["in parallel", "`j` runs on SIMD lanes"]);
}

#[test]
fn a_wavefront_has_vectors_if_its_rows_are_used_again() {
    says(
        "for i in 1..n { for j in 1..n { d[i][j] = d[i - 1][j + 1] * d[i][j - 1]; } }",
        &["wavefront", "each 3 behind"],
    );
    says("for i in 0..n { for j in 1..n { c[j] = c[j].min(c[j - 1] + a[i]); } }", &["wavefront", "diagonals"]);
    says("for i in 0..n { for j in 1..n { c[j] = c[j].min(c[j - 1] + b[i][j]); } }", &["wavefront", "side by side"]);
    says("for i in 0..n { for j in 1..n { c[j - 1] = c[j]; c[j] *= c[j - 1]; } }", &["wavefront", "side by side"]);
}

#[test]
fn a_sweep_is_independent_only_if_it_reads_the_other_colour() {
    let sweep = |read| {
        format!("for i in 1..n {{ for j in (1 + (i + p) % 2..n).step_by(2) {{ d[i][j] = d[i][j - 1] * {read}; }} }}")
    };
    says(&sweep("d[i - 1][j]"), &["in parallel", "plain order"]);
    assert!(!outcomes(&sweep("d[i - 1][j - 1]"))[0].contains("in parallel"));
    says("for i in (1..n).step_by(2) { c[i] = c[i - 1] * c[i + 1]; }", &["in parallel", "plain order"]);
    is_not_tiled("for i in (2..n).step_by(2) { c[i] = c[i - 2] * c[i + 1]; }");
}

#[test]
fn a_sequel_is_what_the_rest_does_not_depend_on() {
    let nest = |start| {
        format!("for i in 0..n {{ let mut t = {start}; for j in 0..p {{ t += a[i + j] * a[j]; }} s = s * s + t; }} s")
    };
    says(&nest("0.0"), &["`i` runs on SIMD lanes", "from `s = s * s + t` on runs afterwards"]);
    is_not_tiled(&nest("s"));
}

#[test]
fn iterators_over_slices_are_counters() {
    let product = "for (row, out) in a.chunks(n).zip(d.iter_mut()) { for (x, column) in out.iter_mut().zip(b) {
        *x = row.iter().zip(column).map(|(p, q)| p * q).sum(); } }";
    says(product, &["`row` and `x` run in tiles"]);
    is_not_tiled(&product.replace("a.chunks", "unknown.chunks"));
}

#[test]
fn a_triangle_is_cut_into_strips() {
    says(
        "for k in 0..n { for i in k + 1..n { let f = c[i * n + k] / c[k * n + k]; c[i * n + k] = f;
            for j in k + 1..n { c[i * n + j] -= f * c[k * n + j]; } } }",
        &["`k` is cut into strips", "in parallel"],
    );
}

#[test]
fn a_factorization_by_rows_is_cut_into_strips() {
    says(
        "for i in 0..n { for j in 0..=i { let mut t = 0.0; for k in 0..j { t += d[i][k] * d[j][k]; }
            d[i][j] = if i == j { (b[i][i] - t).sqrt() } else { (b[i][j] - t) / d[j][j] }; } }",
        &["`i` is cut into strips", "in parallel"],
    );
}

#[test]
fn strips_let_no_iteration_overtake_one_that_it_meets() {
    let nest = "for k in 0..n { for i in k + 1..n { for j in 0..n { d[i][j] -= d[i + 1][j] * d[k][j]; } } }";
    assert!(!outcomes(nest).concat().contains("strips"));
}

#[test]
fn only_an_element_that_no_read_can_be_becomes_a_variable() {
    says("for k in 1..n { c[0] = c[0].max(c[k] + a[k]); }", &["in parallel"]);
    assert!(!outcome("for k in 0..n { c[p] += c[k] * a[k]; }").contains("in parallel"));
}

#[test]
fn a_nest_after_the_triangle_keeps_its_own_plan() {
    let update = "for k in 0..j { d[i][j] -= d[i][k] * d[k][j]; }";
    let rest = "for j in i..n { for k in 0..i { d[i][j] -= d[i][k] * d[k][j]; } }";
    let nest = format!("for i in 0..n {{ for j in 0..i {{ {update} d[i][j] /= d[j][j]; }} {rest} }}");
    assert!(!outcomes(&nest).concat().contains("strips"));
}

#[test]
fn a_sweep_of_blocks_is_a_wavefront_if_it_fills_its_work_array_first() {
    let sweep = |fill: &str, end: &str| {
        let solve = "for m in 0..5 { v[y][x][m] = t[m] / t[0] + v[y][x - 1][m]; }";
        let (grid, work) = ("let mut v = vec![vec![[1.0; 5]; n]; n];", "let mut t = [0.0; 5];");
        let body = format!("{grid} {work} for y in 1..n {{ for x in 1..n {{ {fill} {solve} }} }} {end}");
        outcomes(&body).iter().any(|outcome| outcome.contains("in a wavefront"))
    };
    assert!(sweep("for m in 0..5 { t[m] = v[y - 1][x][m]; }", "s"));
    assert!(sweep(
        "for m in (0..5).rev() { t[m] = v[y - 1][x][m]; for l in m + 1..5 { t[m] -= t[l] * t[l - 1]; } }",
        "s"
    ));
    assert!(!sweep("for m in 0..5 { t[m] = v[y - 1][x][m]; for l in m + 1..5 { t[m] -= t[l]; } }", "s"));
    assert!(!sweep("for m in 0..5 { t[m] = v[y - 1][x][m]; }", "t[0]"));
    assert!(!sweep("for m in 0..4 { t[m] = v[y - 1][x][m]; }", "s"));
    assert!(!sweep("for m in 0..5 { t[m] += v[y - 1][x][m]; }", "s"));
    assert!(!sweep("for m in 0..5 { t[m] = v[y - 1][x][m] + t[4]; }", "s"));
    assert!(!sweep("for m in 0..5 { if a[x] > 0.0 { t[m] = v[y - 1][x][m]; } }", "s"));
}
