//! Prints a loop as a tree of blocks over numbered values.
//!
//! ```text
//! for i {
//!     %0 = input sum
//!     …
//!     %4 = add %0, %3
//!     sum <- %4
//! }
//! ```

use super::graph::Operator;
use super::{Aggregate, Graph, Id, Kind, Loop, Tree, Value};
use quote::ToTokens;
use std::collections::BTreeSet;
use std::fmt::Write;

struct Printer<'p> {
    tree: &'p Tree,
    graph: &'p Graph,
    text: String,
    depth: usize,
    /// The values that have been printed. Each is shown by its position here.
    printed: Vec<Value>,
    seen: BTreeSet<Value>,
}

pub fn body(code: &Loop, graph: &Graph) -> String {
    let mut printer =
        Printer { tree: &code.body, graph, text: String::new(), depth: 0, printed: Vec::new(), seen: BTreeSet::new() };
    let items = Vec::from_iter(code.pattern.vars().into_iter().map(|var| &*code.body.vars[var].shown));
    printer.nested(&format!("for {}", items.join(", ")), &[code.body.root()]);
    printer.text
}

fn name_of(kind: &Kind) -> String {
    match kind {
        Kind::Literal(literal) => literal.to_token_stream().to_string(),
        Kind::Constant(constant) => constant.path.to_token_stream().to_string().replace(' ', ""),
        Kind::Field(member) => format!("field {} of", member.to_token_stream()),
        Kind::Cast(ty) => format!("cast to {}", ty.to_token_stream()),
        Kind::Binary(op) => format!("{op:?}").to_lowercase(),
        Kind::Call(callee) => {
            callee.intrinsic.map_or_else(|| format!("call {}", callee.name), |it| format!("{it:?}").to_lowercase())
        }
        Kind::Aggregate(Aggregate::Struct { .. }) => "struct".to_owned(),
        Kind::Aggregate(Aggregate::Range { .. }) => "range".to_owned(),
        Kind::Aggregate(list) => format!("{list:?}").to_lowercase(),
        other => format!("{other:?}").to_lowercase(),
    }
}

impl Printer<'_> {
    fn line(&mut self, line: &str) {
        _ = writeln!(self.text, "{}{line}", "    ".repeat(self.depth));
    }

    /// Prints the operation of `value` unless it has been printed, and returns its name.
    fn value(&mut self, value: Value) -> String {
        if self.seen.insert(value) {
            let operation = &self.graph[value];
            let operands = Vec::from_iter(operation.operands.iter().map(|&operand| self.value(operand))).join(", ");
            let operator = match &operation.operator {
                Operator::Input(var) => format!("input {}", self.tree.vars[*var].shown),
                Operator::Apply(kind) => name_of(kind),
                Operator::Opaque(kind, _) => format!("opaque {}", name_of(kind)),
                Operator::Touched(_) => "touched".to_owned(),
                Operator::Stored(..) => "stored".to_owned(),
                Operator::Select => "select".to_owned(),
                Operator::Whole => "whole".to_owned(),
                Operator::Unknown(_) => "phi".to_owned(),
            };
            self.line(format!("%{} = {operator} {operands}", self.printed.len()).trim_end());
            self.printed.push(value);
        }
        format!("%{}", self.printed.iter().position(|&other| other == value).unwrap_or_default())
    }

    /// Prints what the expression `id` does, and returns the name of its value.
    fn operand(&mut self, id: Id) -> String {
        self.effects(id);
        self.value(self.graph.values[id])
    }

    fn nested(&mut self, head: &str, parts: &[Id]) {
        self.line(&format!("{head} {{"));
        self.depth += 1;
        parts.iter().for_each(|&part| self.effects(part));
        self.depth -= 1;
        self.line("}");
    }

    fn effects(&mut self, id: Id) {
        let (tree, kids) = (self.tree, &self.tree[id].kids[..]);
        match (&tree[id].kind, kids) {
            (Kind::Assign(_), &[place, value]) => {
                self.effects(value);
                let value = self.value(self.graph.values[id]);
                self.line(&format!("{} <- {value}", tree.text(place)));
            }
            (Kind::If | Kind::Match | Kind::For | Kind::While, &[head, ref branches @ ..]) if !branches.is_empty() => {
                let mut head = format!("{} {}", name_of(&tree[id].kind), self.operand(head));
                branches
                    .iter()
                    .for_each(|&branch| self.nested(&std::mem::replace(&mut head, "else".to_owned()), &[branch]));
            }
            (Kind::While, _) => self.nested("loop", kids),
            (Kind::Jump { leaves }, _) => self.line(if *leaves { "break" } else { "continue" }),
            (Kind::Exit, _) => self.line("exit"),
            (kind, _) => {
                kids.iter().for_each(|&kid| self.effects(kid));
                if *kind == Kind::Try || tree.is_called_for_effect(id) {
                    self.value(self.graph.values[id]);
                }
            }
        }
    }
}
