//! Writes a function in another way that computes the same, and requires the compiler to plan both alike.

use quote::{ToTokens, format_ident, quote};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use reduce_compiler::{Environment, Trace, trace};
use syn::visit_mut::{self, VisitMut};
use syn::{BinOp, Block, Expr, ItemFn, Stmt, parse_quote};

/// The chance that a place which can be respelled is.
const CHANCE: f64 = 0.3;

/// The plan of a loop that feeds an ordered part. Whether it does depends on costs, and changes no bit.
pub const FED: &str = "fed";

struct Respeller {
    seed: u64,
    random: StdRng,
    temporaries: usize,

    /// Whether the walk is in the body of a loop or a closure.
    is_inside: bool,
}

/// Whether one of the words of `expr` is among `words`.
fn has(expr: &Expr, words: &[&str]) -> bool {
    expr.to_token_stream()
        .to_string()
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .any(|word| words.contains(&word))
}

/// Whether evaluating `expr` changes nothing, so that it can trade places with another.
fn is_quiet(expr: &Expr) -> bool {
    let text = expr.to_token_stream().to_string();
    !text.contains(['{', '?']) && !has(expr, &["mut", "entry", "insert", "counted", "owned", "let"])
}

fn assigned(expr: &mut Expr) -> Option<&mut Expr> {
    match expr {
        Expr::Assign(assignment) => Some(&mut assignment.right),
        Expr::Binary(update)
            if matches!(
                update.op,
                BinOp::AddAssign(_) | BinOp::SubAssign(_) | BinOp::MulAssign(_) | BinOp::BitXorAssign(_)
            ) =>
        {
            Some(&mut update.right)
        }
        _ => None,
    }
}

impl Respeller {
    fn dares(&mut self) -> bool {
        self.is_inside && self.random.random_bool(CHANCE)
    }

    /// A `let` for the value that `statement` assigns, or for the test that it makes.
    fn temporary(&mut self, statement: &mut Stmt) -> Option<Stmt> {
        let value = match statement {
            Stmt::Expr(Expr::If(branch), _) => &mut *branch.cond,

            Stmt::Expr(expr, _) => assigned(expr)?,
            _ => return None,
        };
        // A value of unknown type can have no methods, and one that is only moved may not be there to move.
        let is_typed = !matches!(value, Expr::Lit(_) | Expr::Unary(_) | Expr::Path(_) | Expr::Reference(_));
        (is_typed && !has(value, &["let"]) && self.dares()).then_some(())?;
        self.temporaries += 1;
        let name = format_ident!("temporary{}", self.temporaries);
        let value = std::mem::replace(value, parse_quote!(#name));
        Some(parse_quote!(let #name = #value;))
    }

    fn swap_operands(&mut self, expr: &mut Expr) {
        let Expr::Binary(syn::ExprBinary { left, op, right, .. }) = expr else { return };
        let mirrored: BinOp = match op {
            BinOp::Lt(_) => parse_quote!(>),
            BinOp::Gt(_) => parse_quote!(<),
            BinOp::Le(_) => parse_quote!(>=),
            BinOp::Ge(_) => parse_quote!(<=),
            BinOp::Eq(_)
            | BinOp::Ne(_)
            | BinOp::Add(_)
            | BinOp::Mul(_)
            | BinOp::BitXor(_)
            | BinOp::BitOr(_)
            | BinOp::BitAnd(_) => *op,
            _ => return,
        };
        // An overloaded `+` need not commute, so two copies of a sum are equal only if their operands are in one order.
        let text = quote!(#left #right).to_string();
        let hash = text
            .bytes()
            .fold(self.seed, |hash, byte| hash.wrapping_add(u64::from(byte.is_ascii_alphanumeric()) * u64::from(byte)));
        let is_comparison =
            matches!(op, BinOp::Lt(_) | BinOp::Gt(_) | BinOp::Le(_) | BinOp::Ge(_) | BinOp::Eq(_) | BinOp::Ne(_));
        if is_quiet(left)
            && is_quiet(right)
            && if is_comparison { self.dares() } else { self.is_inside && hash % 3 == 0 }
        {
            *expr = parse_quote!(((#right) #mirrored (#left)));
        }
    }

    fn flip_branches(&mut self, expr: &mut Expr) {
        let Expr::If(syn::ExprIf { cond, then_branch, else_branch, .. }) = expr else { return };
        if !has(cond, &["let"]) && self.dares() {
            let otherwise = else_branch.as_ref().map(|(_, otherwise)| otherwise);
            *expr = match otherwise.map(|it| &**it) {
                Some(Expr::Block(block)) => parse_quote!(if !(#cond) #block else #then_branch),
                _ => parse_quote!(if !(#cond) { #otherwise } else #then_branch),
            };
        }
    }
}

impl VisitMut for Respeller {
    fn visit_block_mut(&mut self, block: &mut Block) {
        for mut statement in std::mem::take(&mut block.stmts) {
            self.visit_stmt_mut(&mut statement);
            block.stmts.extend(self.temporary(&mut statement).into_iter().chain([statement]));
        }
    }

    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let was_inside = self.is_inside;
        match expr {
            Expr::ForLoop(syn::ExprForLoop { body, .. }) | Expr::While(syn::ExprWhile { body, .. }) => {
                self.is_inside = true;
                self.visit_block_mut(body);
            }
            _ => {
                self.is_inside |= matches!(expr, Expr::Closure(_));
                visit_mut::visit_expr_mut(self, expr);
                self.swap_operands(expr);
                self.flip_branches(expr);
            }
        }
        self.is_inside = was_inside;
    }
}

/// `function` on one line, with temporaries added, operands swapped and branches flipped.
pub fn respelled(function: &str, seed: u64) -> syn::Result<String> {
    let mut function = syn::parse_str::<ItemFn>(function)?;

    Respeller { seed, random: StdRng::seed_from_u64(seed), temporaries: 0, is_inside: false }
        .visit_block_mut(&mut function.block);
    Ok(function.into_token_stream().to_string())
}

/// What must not depend on the spelling of `function`: for each loop its order, and its explanation less the code that
/// it quotes. The error is an invariant of the IR that a pass has broken.
pub fn plans(function: &str) -> Result<Vec<Option<String>>, String> {
    let mut function = syn::parse_str::<ItemFn>(function).map_err(|error| error.to_string())?;
    let options = function.attrs.remove(0).meta.require_list().map_err(|error| error.to_string())?.tokens.clone();
    let summary = |Trace { fault, order, outcome, .. }| {
        if outcome.contains("runs the rest in order") {
            return fault.map_or(Ok(Some(FED.to_owned())), Err);
        }
        let mut lines = Vec::from_iter(outcome.lines().map(|line| String::from_iter(line.split('`').step_by(2))));
        // A tiled nest has the plain order however it runs, and its costs may differ with the spelling.
        lines.retain(|_| order.as_deref() != Some("plain"));
        lines.sort_unstable();
        fault.map_or(Ok(order.map(|order| format!("{order}\n{}", lines.join("\n")))), Err)
    };
    trace(options, function.into_token_stream(), Environment::default()).into_iter().map(summary).collect()
}
