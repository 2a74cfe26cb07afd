//! Other names under which a function may be called.

use super::Function;
use quote::ToTokens;
use reduce_compiler::{Call, Conduct};
use std::collections::BTreeSet;
use syn::{Expr, Ident, Type, UseRename};

fn function(name: &Ident, conduct: Conduct) -> Function {
    let line = name.span().start().line;
    Function { name: name.to_string(), is_implicit: false, line, conduct, types: BTreeSet::new() }
}

fn is_lowercase(name: &Ident) -> bool {
    name.to_string().starts_with(char::is_lowercase)
}

/// `use old as new`, as a function that calls the old name.
pub fn of_rename(UseRename { ident, rename, .. }: &UseRename) -> Option<Function> {
    let call = Call { name: ident.to_string(), owner: None, is_method: false, is_unknown: true };
    is_lowercase(ident).then(|| function(rename, Conduct { calls: BTreeSet::from([call]), ..Conduct::default() }))
}

/// A constant or a static, if it holds a function.
pub fn of_constant(name: &Ident, ty: &Type, value: &Expr) -> Option<Function> {
    let is_function = match value {
        Expr::Closure(_) => true,
        Expr::Path(it) => it.path.segments.last().is_some_and(|last| is_lowercase(&last.ident)),
        _ => ty.to_token_stream().to_string().split(' ').any(|word| word == "fn" || word == "Fn"),
    };
    is_function.then(|| function(name, Conduct::unreadable("holds a function")))
}
