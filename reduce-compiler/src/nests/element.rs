//! Makes a variable of the one element that a loop writes, where it reads others of the same array.
//!
//! ```text
//! for k in i + 1..j { t[i][j] = t[i][j].max(t[i][k] + t[k + 1][j]) }
//! let mut e = t[i][j]; for k in i + 1..j { e = e.max(t[i][k] + t[k + 1][j]) } t[i][j] = e
//! ```
//!
//! The subscripts show that no other is that element, if the array is dense and they are all `usize`s.

use crate::analysis::nest::Nest;
use crate::diagnostics::Refusal;
use crate::emit;
use crate::form::Setting;
use crate::ir::{Edit, Id, Kind, Tree, node};
use crate::pipeline::{self, Standing, Taken};
use crate::plan::{Position, Surroundings};
use crate::syntax::{Options, hygienic};
use proc_macro2::Span;
use quote::quote;

/// The accesses to the one element that `nest` writes, if it is one loop that is sure to reach that and reads no other name of it.
fn fixed(body: &Tree, nest: &Nest) -> Option<Vec<usize>> {
    let written = nest.accesses.iter().position(|access| access.write.is_some())?;
    let (array, cell) = (&nest.arrays[nest.accesses[written].array], nest.accesses[written].cell);
    let (own, others): (Vec<usize>, Vec<usize>) =
        (0..nest.accesses.len()).partition(|&it| nest.accesses[it].cell == cell);
    let is_apart =
        |&other: &usize| nest.accesses[other].write.is_none() && !nest.may_meet([written, other], &[], Vec::new());
    let is_plain = |id: Id| {
        body.intrinsic(id).is_none()
            && !(matches!(body[id].kind, Kind::Cast(_)) && nest.checked.iter().any(|it| it.0 == id))
    };
    let is_sound = nest.levels.len() == 1
        && !(nest.moves(written, 0) || array.is_grid || array.strides.is_some())
        && own.iter().any(|&it| !nest.accesses[it].is_guarded)
        && others.iter().all(is_apart)
        && body.ids().all(is_plain);
    is_sound.then_some(own)
}

/// Takes the loop `id` of a function's `tree`, which is the affine `nest` of `body`, with such a variable.
pub(super) fn take(
    tree: &Tree,
    id: Id,
    (body, nest): (&Tree, &Nest),
    surroundings: &Surroundings<'_>,
    options: &Options,
) -> Option<Result<Taken, Refusal>> {
    let (accesses, runtime) = (fixed(body, nest)?, options.runtime(Span::mixed_site()));
    let (first, whole, mut edit) =
        (&nest.accesses[accesses[0]], nest.levels[0].node, Edit::new(body, tree.keyword(id)));
    let name = edit.fresh_for(first.node);
    let name = edit.mutable(name);
    accesses.iter().for_each(|&access| edit.replace(nest.accesses[access].node, &name));
    let own = node(whole);
    let (code, _) = edit.body(quote!({ #own; }), None, quote!(_));
    let position = Position::Outer { regroups_rows: true };
    let taken =
        pipeline::take(&code, code.sole(code.root()), &Setting::default(), position, surroundings, options, None);
    let (array, place, range) = (&nest.arrays[first.array], body.hoisted(first.node), body.tokens(body[whole].kids[0]));
    let (base, depth, written) = (body.tokens(array.base), array.depth, tree.unparenthesized(id));
    let question = quote!({ use #runtime::IndexedMut as _; #runtime::ask(&#runtime::Ranked::<_, #depth>(#base.parallel_reduce_target().whole())).has_rows() });
    let answer = emit::asked(&question, options);
    (body.range(body[whole].kids[0]).is_some() && body.outer_path(array.base).is_some()).then_some(taken.map(|taken| {
        let expansion = &taken.expansion;
        let expansion = hygienic!({
            if !#answer.holds() || (#range).is_empty() { #written } else { let mut #name = #answer.copy(&#place); #expansion #place = #name; }
        });
        Taken { expansion, standing: Standing::Final, doubts: Vec::new(), ..taken }
    }))
}
