//! Builds the tree, and resolves names and jumps by Rust's rules.

use super::calls::Callee;
use super::ir::{Body, Id, Kind, Node, Op, Origin, Target, Tokens, Var, VarId};
use super::items::{self, Declared};
use super::macros::{self, Argument, Expansion};
use super::opacity;
use super::spelling;
use super::template::{hole, hole_expr};
use crate::desugar::{Form, chain};
use crate::diagnostics::{self, Refusal};
use crate::syntax::marks;
use crate::syntax::names::{Name, Names};
use crate::syntax::options::Pure;
use proc_macro2::{Delimiter, Group, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Arm, Attribute, BinOp, Block, Expr, ExprForLoop, Ident, Item, Label, Lifetime, Local, Macro, Pat, PatIdent, Stmt,
    UnOp,
};

type Lowered = Result<Id, Refusal>;

/// A few steps of the analysis compare nodes in pairs.
const MOST_NODES: usize = 20_000;

pub fn body(syntax: &Form, names: &Names, pure: &Pure) -> Result<Body, Refusal> {
    let mut conditional: Conditional = Conditional(None);
    conditional.visit_block(&syntax.body);
    if let Some(attribute) = conditional.0 {
        return Err(diagnostics::conditional_code(&attribute));
    }
    let frames: Vec<Frame> = vec![Frame::Loop(label(&syntax.label))];
    let mut builder: Builder<'_> = Builder {
        names,
        pure,
        body: Body { nodes: Vec::new(), vars: Vec::new() },
        scope: Vec::new(),
        items: Vec::new(),
        frames,
    };
    builder.bind(&syntax.pattern, Origin::Item);
    builder.block(&syntax.body, &None)?;
    if builder.body.nodes.len() > MOST_NODES {
        return Err(diagnostics::too_large(&Ident::new("for", syntax.keyword), &format!("{MOST_NODES} expressions")));
    }
    let mut body: Body = builder.body;
    for id in body.ids() {
        if let Kind::Var(var) = body[id].kind
            && let Some(at) = body.change_at(id, var)
        {
            body.vars[var].changes.push((id, at));
        }
    }
    Ok(body)
}

/// Finds a `#[cfg]`.
struct Conditional(Option<Attribute>);

impl Visit<'_> for Conditional {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr") {
            self.0.get_or_insert_with(|| attribute.clone());
        }
    }
    fn visit_item(&mut self, _: &Item) {}
}

/// Whether there is a `continue` or a `break` among `statements`.
fn has_jump(statements: &[Stmt]) -> bool {
    struct Jumps(bool);
    impl Visit<'_> for Jumps {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= matches!(expr, Expr::Break(_) | Expr::Continue(_));
            syn::visit::visit_expr(self, expr);
        }
    }
    let mut jumps: Jumps = Jumps(false);
    statements.iter().for_each(|statement: &Stmt| jumps.visit_stmt(statement));
    jumps.0
}

/// Something around the current node that a jump can see.
#[derive(PartialEq)]
enum Frame {
    Loop(Option<Ident>),
    Block(Ident),
    Closure,
}

fn label(label: &Option<Label>) -> Option<Ident> {
    label.as_ref().map(|label: &Label| label.name.ident.clone())
}

struct Builder<'n> {
    names: &'n Names,
    pure: &'n Pure,
    body: Body,
    /// The variables of the body that are in scope, the innermost last.
    scope: Vec<VarId>,
    /// Those of the blocks around the current node.
    items: Vec<Declared>,
    frames: Vec<Frame>,
}

/// Replaces the direct children of an expression by holes.
#[derive(Default)]
struct Children(Vec<Expr>);

impl VisitMut for Children {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        self.0.push(std::mem::replace(expr, hole_expr(self.0.len())));
    }
    fn visit_field_value_mut(&mut self, field: &mut syn::FieldValue) {
        field.colon_token.get_or_insert_default();
        self.visit_expr_mut(&mut field.expr);
    }
    fn visit_attribute_mut(&mut self, _: &mut Attribute) {}
    fn visit_type_mut(&mut self, _: &mut syn::Type) {}
    fn visit_generic_argument_mut(&mut self, _: &mut syn::GenericArgument) {}
    fn visit_pat_mut(&mut self, _: &mut Pat) {}
}

#[derive(Default)]
struct Bindings(Vec<PatIdent>);

impl Visit<'_> for Bindings {
    fn visit_pat_ident(&mut self, pattern: &PatIdent) {
        self.0.push(pattern.clone());
        syn::visit::visit_pat_ident(self, pattern);
    }
    fn visit_expr(&mut self, _: &Expr) {}
}

/// The operator, and whether it assigns.
pub fn operator(op: &BinOp) -> Option<(Op, bool)> {
    macro_rules! table {
        ($($plain:ident $($assigning:ident)?),*) => {
            match op {
                $(BinOp::$plain(_) => Some((Op::$plain, false)), $(BinOp::$assigning(_) => Some((Op::$plain, true)),)?)*
                _ => None,
            }
        };
    }
    table!(Add AddAssign, Sub SubAssign, Mul MulAssign, Div DivAssign, Rem RemAssign, Shl ShlAssign, Shr ShrAssign,
        BitAnd BitAndAssign, BitOr BitOrAssign, BitXor BitXorAssign, And, Or, Eq, Ne, Lt, Le, Gt, Ge)
}

impl Builder<'_> {
    fn push(&mut self, kind: Kind, kids: Vec<Id>, template: TokenStream) -> Id {
        let id: Id = self.body.nodes.len();
        let first: Id = kids.iter().map(|&kid: &Id| self.body[kid].first).min().unwrap_or(id);
        kids.iter().for_each(|&kid: &Id| self.body.nodes[kid].parent = Some(id));
        let is_breakable: bool = matches!(kind, Kind::For | Kind::While);
        let written_out: usize = 1 + kids.iter().map(|&kid: &Id| self.body[kid].written_out).sum::<usize>();
        let names_item: bool = kids.iter().any(|&kid: &Id| self.body[kid].names_item)
            || self.items.iter().any(|item: &Declared| item.is_in(&template));
        self.body.nodes.push(Node {
            kind,
            kids,
            parent: None,
            first,
            template,
            parentheses: None,
            is_breakable,
            names_item,
            written_out,
        });
        if let (Kind::Var(_), Some(value)) = (&self.body[id].kind, self.body.definition(id)) {
            self.body.nodes[id].written_out += self.body[value].written_out;
        }
        id
    }

    fn declare(&mut self, ident: &Ident, origin: Origin, mutable: bool, borrows_mutably: bool) -> VarId {
        self.body.vars.push(Var {
            name: self.names.name(ident),
            ident: ident.clone(),
            origin,
            mutable,
            borrows_mutably,
            is_reference: self.names.is_reference(ident),
            is_string: self.names.is_string(ident),
            changes: Vec::new(),
        });
        self.body.vars.len() - 1
    }

    /// Brings the variables of `pattern` into scope.
    fn bind(&mut self, pattern: &Pat, origin: Origin) -> Vec<VarId> {
        let mut bindings: Bindings = Bindings::default();
        bindings.visit_pat(pattern);
        let declare = |binding: &PatIdent| {
            let (by_ref, mutable): (bool, bool) = (binding.by_ref.is_some(), binding.mutability.is_some());
            self.declare(&binding.ident, origin, mutable && !by_ref, mutable && by_ref)
        };
        let vars: Vec<VarId> = bindings.0.iter().map(declare).collect();
        self.scope.extend(&vars);
        vars
    }

    /// As `bind`, where the node that holds the pattern is not built yet. `adopt` completes the variables.
    fn bind_early(&mut self, pattern: &Pat, value: Option<Id>) -> Vec<VarId> {
        self.bind(pattern, Origin::Local { binder: 0, value, whole: false })
    }

    fn adopt(&mut self, vars: Vec<VarId>, id: Id) -> Id {
        for var in vars {
            if let Origin::Local { binder, .. } = &mut self.body.vars[var].origin {
                *binder = id;
            }
        }
        id
    }

    fn variable(&mut self, ident: &Ident) -> Id {
        let name: Name = self.names.name(ident);
        let local: Option<VarId> =
            self.scope.iter().rev().copied().find(|&var: &VarId| self.body.vars[var].name == name);
        let known: Option<VarId> = local
            .or_else(|| self.body.vars.iter().position(|var: &Var| var.origin == Origin::Outer && var.name == name));
        let var: VarId =
            known.unwrap_or_else(|| self.declare(ident, Origin::Outer, self.names.may_be_mutated(ident), false));
        self.push(Kind::Var(var), Vec::new(), ident.to_token_stream())
    }

    fn scoped<R>(&mut self, frame: Option<Frame>, lower: impl FnOnce(&mut Self) -> R) -> R {
        let depths: (usize, usize, usize) = (self.scope.len(), self.frames.len(), self.items.len());
        self.frames.extend(frame);
        let result: R = lower(self);
        self.scope.truncate(depths.0);
        self.frames.truncate(depths.1);
        self.items.truncate(depths.2);
        result
    }

    /// Whether `block` ends by leaving the loop. Only the user's own loop ever runs such a block, so it
    /// may do anything.
    fn ends_in_exit(&self, block: &Block) -> bool {
        match block.stmts.last() {
            Some(Stmt::Expr(Expr::Break(jump), _)) => self.jump(&jump.label, true) == Kind::Exit,
            Some(Stmt::Expr(Expr::Continue(jump), _)) => self.jump(&jump.label, false) == Kind::Exit,
            Some(Stmt::Expr(Expr::Return(_), _)) => true,
            _ => false,
        }
    }

    fn block(&mut self, block: &Block, name: &Option<Label>) -> Lowered {
        if name.is_none()
            && !self.frames.contains(&Frame::Closure)
            && self.ends_in_exit(block)
            && !has_jump(&block.stmts[..block.stmts.len() - 1])
        {
            return Ok(self.push(Kind::Exit, Vec::new(), block.to_token_stream()));
        }
        let has_tail: bool = matches!(
            block.stmts.last(),
            Some(Stmt::Expr(_, None) | Stmt::Macro(syn::StmtMacro { semi_token: None, .. }))
        );
        let kids: Vec<Id> = self.scoped(label(name).map(Frame::Block), |this: &mut Self| {
            this.items.extend(items::declared(block));
            let last: usize = block.stmts.len().wrapping_sub(1);
            block
                .stmts
                .iter()
                .enumerate()
                .map(|(index, statement)| this.statement(statement, has_tail && index == last))
                .collect::<Result<Vec<Id>, Refusal>>()
        })?;
        let mut braces: Group =
            Group::new(Delimiter::Brace, (0..kids.len()).map(|index: usize| hole(index).into_token_stream()).collect());
        braces.set_span(proc_macro2::Span::mixed_site().located_at(block.brace_token.span.join()));
        let id: Id = self.push(Kind::Block { has_tail }, kids, quote!(#name #braces));
        self.body.nodes[id].is_breakable = name.is_some();
        Ok(id)
    }

    fn statement(&mut self, statement: &Stmt, is_tail: bool) -> Lowered {
        let inner: Id = match statement {
            Stmt::Local(local) => return self.local(local),
            Stmt::Item(item) => return self.item(item),
            Stmt::Expr(Expr::Verbatim(tokens), _) if tokens.is_empty() => self.expr(&syn::parse_quote!({}))?,
            Stmt::Expr(expr, _) => self.expr(expr)?,
            Stmt::Macro(call) => self.macro_call(&call.mac)?,
        };
        let value: Ident = hole(0);
        Ok(if is_tail { inner } else { self.push(Kind::Statement, vec![inner], quote!(#value;)) })
    }

    fn item(&mut self, item: &Item) -> Lowered {
        if matches!(item, Item::Static(_) | Item::Macro(_)) {
            return Err(diagnostics::unsupported(item, "a `static` or a macro that is declared in the body"));
        }
        let id: Id = self.push(Kind::Item, Vec::new(), item.to_token_stream());
        if let Item::Const(constant) = item {
            let var: VarId =
                self.declare(&constant.ident, Origin::Local { binder: id, value: None, whole: false }, false, false);
            self.scope.push(var);
        }
        Ok(id)
    }

    fn local(&mut self, local: &Local) -> Lowered {
        let mut kids: Vec<Id> = Vec::new();
        let mut rest: TokenStream = TokenStream::new();
        if let Some(init) = &local.init {
            kids.push(self.expr(&init.expr)?);
            rest.extend([init.eq_token.to_token_stream(), hole(0).into_token_stream()]);
            if let Some((else_token, otherwise)) = &init.diverge {
                kids.push(self.expr(otherwise)?);
                rest.extend([else_token.to_token_stream(), hole(1).into_token_stream()]);
            }
        }
        let Local { attrs, let_token, pat, semi_token, .. } = local;
        let untyped: &Pat = if let Pat::Type(typed) = pat { &typed.pat } else { pat };
        let whole: bool = kids.len() < 2 && matches!(untyped, Pat::Ident(PatIdent { by_ref: None, subpat: None, .. }));
        let (value, kind): (Option<Id>, Kind) =
            (kids.first().copied(), Kind::Let { untyped: Tokens(quote!(#let_token #untyped #rest #semi_token)) });
        let binder: Id = self.push(kind, kids, quote!(#(#attrs)* #let_token #pat #rest #semi_token));
        self.bind(pat, Origin::Local { binder, value, whole });
        Ok(binder)
    }

    fn macro_call(&mut self, call: &Macro) -> Lowered {
        let (name, effect, arguments, captured) = match macros::read(call, self.names)? {
            Expansion::Expr(expr) => return self.expr(&expr),
            Expansion::Call { name, effect, arguments, captured } => (name, effect, arguments, captured),
        };
        let (mut kids, mut tokens): (Vec<Id>, TokenStream) = (Vec::new(), TokenStream::new());
        for argument in arguments {
            match argument {
                Argument::Tokens(between) => tokens.extend(between),
                Argument::Expr(expr) => {
                    hole(kids.len()).to_tokens(&mut tokens);
                    kids.push(self.expr(&expr)?);
                }
            }
        }
        // A captured variable is a child with no hole, and no tokens of its own.
        for ident in &captured {
            kids.push(self.variable(ident));
        }
        let Macro { path, bang_token, .. } = call;
        let mut parentheses: Group = Group::new(Delimiter::Parenthesis, tokens);
        parentheses.set_span(call.delimiter.span().join());
        let callee: Callee = Callee { captures: captured.len(), ..Callee::other(&name, effect) };
        Ok(self.push(Kind::Call(callee), kids, quote!(#path #bang_token #parentheses)))
    }

    fn jump(&self, name: &Option<Lifetime>, leaves: bool) -> Kind {
        let is_target = |frame: &Frame| match (frame, name) {
            (Frame::Loop(_), None) => true,
            (Frame::Loop(Some(label)) | Frame::Block(label), Some(name)) => *label == name.ident,
            _ => false,
        };
        match self.frames.iter().rposition(is_target) {
            None => Kind::Exit,
            Some(0) if leaves => Kind::Exit,
            Some(0) => Kind::Jump { target: Target::Iteration, leaves },
            Some(index) => Kind::Jump { target: Target::Inner(self.frames.len() - 1 - index), leaves },
        }
    }

    /// Lowers an expression whose children are all plain expressions, run from left to right.
    fn plain(&mut self, kind: Kind, expr: &Expr) -> Lowered {
        let (mut template, mut children): (Expr, Children) = (expr.clone(), Children::default());
        visit_mut::visit_expr_mut(&mut children, &mut template);
        marks::of_expr(&mut template).map(Vec::clear);
        let kids: Vec<Id> = children.0.iter().map(|child: &Expr| self.expr(child)).collect::<Result<_, _>>()?;
        Ok(self.push(kind, kids, template.into_token_stream()))
    }

    fn call(&mut self, callee: Callee, name: &dyn ToTokens, arguments: &dyn ToTokens) -> Result<Kind, Refusal> {
        if callee.has_visible_effect(&arguments.to_token_stream().to_string()) {
            return Err(diagnostics::visible_effect(name, &callee.name));
        }
        Ok(Kind::Call(callee))
    }

    fn arm(&mut self, arm: &Arm, scrutinee: Id) -> Lowered {
        self.scoped(None, |this: &mut Self| {
            let (pattern, guard): (&Pat, Option<&Expr>) = match &arm.pat {
                Pat::Guard(guarded) => (&guarded.pat, Some(&guarded.guard)),
                pattern => (pattern, None),
            };
            let vars: Vec<VarId> = this.bind_early(pattern, Some(scrutinee));
            let kids: Vec<Id> =
                guard.into_iter().chain([&*arm.body]).map(|expr: &Expr| this.expr(expr)).collect::<Result<_, _>>()?;
            let (guard, value): (Option<Ident>, Ident) = (guard.map(|_| hole(0)), hole(kids.len() - 1));
            let guard = guard.iter();
            let id: Id = this.push(Kind::Arm, kids, quote!(#pattern #(if #guard)* => #value,));
            Ok(this.adopt(vars, id))
        })
    }

    fn expr(&mut self, expr: &Expr) -> Lowered {
        let (first, second, third): (Ident, Ident, Ident) = (hole(0), hole(1), hole(2));
        let in_closure: bool = self.frames.contains(&Frame::Closure);
        let kind: Kind = match expr {
            Expr::Paren(syn::ExprParen { expr: inner, .. }) | Expr::Group(syn::ExprGroup { expr: inner, .. }) => {
                let id: Id = self.expr(inner)?;
                self.body.nodes[id].parentheses = Some(expr.span());
                return Ok(id);
            }
            Expr::Path(path) => match path.path.get_ident().filter(|_| path.qself.is_none()) {
                Some(ident) => return Ok(self.variable(ident)),
                None => Kind::Constant,
            },
            Expr::Const(_) | Expr::Infer(_) => {
                return Ok(self.push(Kind::Constant, Vec::new(), expr.to_token_stream()));
            }
            Expr::Lit(literal) => Kind::Literal(literal.lit.clone()),
            Expr::Field(field) => Kind::Field(field.member.clone()),
            Expr::Index(_) => Kind::Index,
            Expr::Reference(reference) => Kind::Borrow { mutable: reference.mutability.is_some() },
            Expr::Unary(unary) => match unary.op {
                UnOp::Deref(_) => Kind::Deref,
                UnOp::Not(_) => Kind::Not,
                _ => Kind::Neg,
            },
            Expr::Cast(cast) => Kind::Cast(cast.ty.to_token_stream().to_string()),
            Expr::Binary(binary) => match operator(&binary.op) {
                Some((op, true)) => Kind::Assign(Some(op)),
                Some((op, false)) => Kind::Binary(op),
                None => return Err(diagnostics::unsupported(expr, "this operator")),
            },
            Expr::Assign(assignment) => match spelling::assignment(assignment) {
                Some(plain) => return self.expr(&plain),
                None if matches!(*assignment.left, Expr::Struct(_) | Expr::Call(_)) => {
                    return Err(diagnostics::unsupported(&assignment.left, "an assignment that takes a struct apart"));
                }
                None => Kind::Assign(None),
            },
            Expr::MethodCall(call) if !in_closure && let Some(plain) = chain::as_for(call, self.names) => {
                return self.expr(&plain);
            }
            Expr::MethodCall(call) => {
                self.call(opacity::method(call, self.names, self.pure), &call.method, &call.args)?
            }
            Expr::Call(call) => return self.function_call(call),
            Expr::Macro(call) => return self.macro_call(&call.mac),
            Expr::Array(_) | Expr::Range(_) | Expr::Repeat(_) | Expr::Struct(_) | Expr::Tuple(_) => Kind::Aggregate,
            Expr::Break(jump) => self.jump(&jump.label, true),
            Expr::Continue(jump) => self.jump(&jump.label, false),
            Expr::Return(_) | Expr::Try(_) if in_closure => Kind::Other,
            Expr::Return(_) => Kind::Exit,
            Expr::Try(_) => Kind::Try,
            Expr::Block(block) => return self.block(&block.block, &block.label),
            Expr::Unsafe(block) => return self.expr(&spelling::checked(block)?),
            Expr::Let(test) => {
                let id: Id = self.plain(Kind::Matches, expr)?;
                self.bind(&test.pat, Origin::Local { binder: id, value: Some(self.body[id].kids[0]), whole: false });
                return Ok(id);
            }
            Expr::If(branch) => {
                let mut kids: Vec<Id> = self.scoped(None, |this: &mut Self| {
                    Ok::<_, Refusal>(vec![this.expr(&branch.cond)?, this.block(&branch.then_branch, &None)?])
                })?;
                let if_token = &branch.if_token;
                let mut template: TokenStream = quote!(#if_token #first #second);
                if let Some((else_token, otherwise)) = &branch.else_branch {
                    kids.push(self.expr(otherwise)?);
                    template.extend(quote!(#else_token #third));
                }
                return Ok(self.push(Kind::If, kids, template));
            }
            Expr::Match(choice) => {
                let mut kids: Vec<Id> = vec![self.expr(&choice.expr)?];
                for arm in &choice.arms {
                    kids.push(self.arm(arm, kids[0])?);
                }
                let (match_token, arms) = (&choice.match_token, (1..kids.len()).map(hole));
                let template: TokenStream = quote!(#match_token #first { #(#arms)* });
                return Ok(self.push(Kind::Match, kids, template));
            }
            Expr::ForLoop(ExprForLoop { attrs, label: name, for_token, pat, in_token, expr: source, body }) => {
                let source: Id = self.expr(source)?;
                return self.scoped(Some(Frame::Loop(label(name))), |this: &mut Self| {
                    let vars: Vec<VarId> = this.bind_early(pat, Some(source));
                    let kids: Vec<Id> = vec![source, this.block(body, &None)?];
                    let id: Id =
                        this.push(Kind::For, kids, quote!(#(#attrs)* #name #for_token #pat #in_token #first #second));
                    Ok(this.adopt(vars, id))
                });
            }
            Expr::While(syn::ExprWhile { attrs, label: name, while_token, cond, body }) => {
                let kids: Vec<Id> = self.scoped(Some(Frame::Loop(label(name))), |this: &mut Self| {
                    Ok::<_, Refusal>(vec![this.expr(cond)?, this.block(body, &None)?])
                })?;
                return Ok(self.push(Kind::While, kids, quote!(#(#attrs)* #name #while_token #first #second)));
            }
            Expr::Loop(syn::ExprLoop { attrs, label: name, loop_token, body }) => {
                let body: Id =
                    self.scoped(Some(Frame::Loop(label(name))), |this: &mut Self| this.block(body, &None))?;
                return Ok(self.push(Kind::While, vec![body], quote!(#(#attrs)* #name #loop_token #first)));
            }
            Expr::Closure(closure) if closure.asyncness.is_none() => {
                return self.scoped(Some(Frame::Closure), |this: &mut Self| {
                    let vars: Vec<VarId> =
                        closure.inputs.iter().flat_map(|input: &Pat| this.bind_early(input, None)).collect();
                    let body: Id = this.expr(&closure.body)?;
                    let template: syn::ExprClosure =
                        syn::ExprClosure { body: Box::new(syn::parse_quote!({ #first })), ..closure.clone() };
                    let id: Id = this.push(Kind::Closure, vec![body], template.into_token_stream());
                    Ok(this.adopt(vars, id))
                });
            }
            Expr::Await(_) | Expr::Async(_) | Expr::Closure(_) => return Err(diagnostics::asynchronous(expr)),
            _ => return Err(diagnostics::unsupported(expr, "this kind of expression")),
        };
        if kind == Kind::Exit {
            return Ok(self.push(kind, Vec::new(), expr.to_token_stream()));
        }
        self.plain(kind, expr)
    }

    fn function_call(&mut self, call: &syn::ExprCall) -> Lowered {
        let mut kids: Vec<Id> =
            call.args.iter().map(|argument: &Expr| self.expr(argument)).collect::<Result<_, _>>()?;
        let mut arguments: Group = Group::new(Delimiter::Parenthesis, {
            let holes = (0..kids.len()).map(hole);
            quote!(#(#holes),*)
        });
        arguments.set_span(call.paren_token.span.join());
        let callee = opacity::function(&call.func, self.pure);
        let kind: Kind = self.call(callee, &call.func, &call.args)?;
        let function: Ident = hole(kids.len());
        kids.push(self.expr(&call.func)?);
        if let Kind::Var(var) = self.body[kids[kids.len() - 1]].kind
            && let Var { ident, origin: Origin::Outer, .. } = &self.body.vars[var]
            && self.names.is_stateful(ident)
        {
            return Err(diagnostics::stateful_call(&call.func, ident));
        }
        Ok(self.push(kind, kids, quote!(#function #arguments)))
    }
}
