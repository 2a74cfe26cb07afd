//! The plan, as the constants that the executor goes by.

use crate::emit::Emitter;
use crate::emit::names::variant;
use crate::plan::{Cost, Hazards, Length, Order, Plan};
use proc_macro2::TokenStream;
use quote::quote;

fn optional(stage: Option<usize>) -> TokenStream {
    stage.map_or_else(|| quote!(::core::option::Option::None), |stage| quote!(::core::option::Option::Some(#stage)))
}

impl Emitter<'_> {
    pub(super) fn length(&self, length: &Length) -> TokenStream {
        let (runtime, hoisted) = (self.runtime(), |id| self.tree.hoisted(id));
        match *length {
            Length::Range { start, end, is_inclusive } => {
                match (start.map(hoisted), hoisted(end), u8::from(is_inclusive)) {
                    (Some(start), end, past) => quote!(#runtime::trips(#start, #end, #past)),
                    (None, end, past) => quote!(#runtime::most_trips(#end, #past)),
                }
            }
            Length::Container(container) => {
                let container = hoisted(container);
                quote!({ use #runtime::Probed as _; (#container).parallel_reduce_probe().length() })
            }
            Length::Least(ref left, ref right) => {
                let [left, right] = [left, right].map(|side| self.length(side));
                quote!(::core::cmp::min(#left, #right))
            }
        }
    }

    pub(super) fn shape(&self) -> TokenStream {
        let (Plan { order, cost, hazards, tuning, .. }, runtime, keyword) =
            (self.plan, self.runtime(), self.code.keyword);
        let Order {
            block,
            strategy,
            is_inner,
            only_sums,
            has_scans,
            is_ordered,
            is_stepwise,
            is_nested,
            matrices,
            sweeps,
            stretches,
            ..
        } = order;
        let Cost { weight, is_guarded, looks_up, updates, only_updates, inner_lengths, .. } = cost;
        let Hazards { call_stage, guesses, may_overflow_ahead, fails_in_stages, replays } = *hazards;
        let (strategy, matrices, stretches) = (variant(strategy), variant(matrices), variant(stretches));
        let block = block.map_or_else(|| quote!(#runtime::Shape::BLOCK), |block| quote!(#block));
        let (exit_stage, call_stage, costly, weight) =
            (optional(self.layout.exit_stage), optional(call_stage), weight.is_none(), weight.unwrap_or(0));
        let (has_arrays, subtracts, measures_rows) =
            (!tuning.long_arrays.is_empty(), tuning.subtracts, inner_lengths.is_some());
        let place = format!("{}:{}", keyword.file(), keyword.start().line);
        let checks_overflow = self.options.environment.checks_overflow;
        quote!(#runtime::Shape {
                    place: #place,
                    block: #block,
                    strategy: #runtime::Strategy::#strategy,
                    only_sums: #only_sums,
                    inner: #is_inner,
                    costly: #costly,
                    weight: #weight,
                    exit_stage: #exit_stage,
                    replays: #replays,
                    nested: #is_nested,
                    ordered: #is_ordered,
        is_stepwise: #is_stepwise,
                    sweeps: #sweeps,
                    updates: #updates,
                    scans: #has_scans,
                    matrices: #runtime::Matrices::#matrices,
                    guesses: #guesses,
                    fails_in_stages: #fails_in_stages,
                    checks_overflow: #checks_overflow,
                    may_overflow_ahead: #may_overflow_ahead,
                    call_stage: #call_stage,
                    subtracts: #subtracts,
                    has_arrays: #has_arrays,
                    measures_rows: #measures_rows,
                    guarded: #is_guarded,
                    looks_up: #looks_up,
                    only_updates: #only_updates,
                    stretches: #runtime::Stretches::#stretches,
                })
    }
}
