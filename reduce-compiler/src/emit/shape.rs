//! The plan, as the constants that the executor goes by.

use super::Emitter;
use super::names::{item, variant};
use crate::analysis::Share;
use crate::classify::Class;
use crate::plan::{Length, Plan};
use crate::syntax::hygienic;
use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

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
            Length::Width { ref size, .. } => size.clone(),
            Length::Least(ref left, ref right) => {
                let [left, right] = [left, right].map(|side| self.length(side));
                quote!(::core::cmp::min(#left, #right))
            }
        }
    }

    /// The type that stands for the loop, which is declared by [`declaration`](Self::declaration).
    pub(super) fn shaped(&self) -> Ident {
        Ident::new(if self.is_inner() { "__ReduceInnerLoop" } else { "__ReduceLoop" }, Span::mixed_site())
    }

    /// The expression for a reference to the loop's shape.
    pub(super) fn shape(&self) -> TokenStream {
        let (runtime, shaped) = (self.runtime(), self.shaped());
        quote!(<#shaped as #runtime::Shaped>::SHAPE)
    }

    /// The items that give the loop a type and a shape. They name only what is not the default.
    pub(super) fn declaration(&self) -> TokenStream {
        let (Plan { order, cost, hazards, tuning, .. }, runtime, keyword) =
            (self.plan, self.runtime(), self.code.keyword);
        let (environment, shaped) = (self.options.environment, self.shaped());
        let flags = [
            ("has_own_block", order.block.is_some()),
            ("only_sums", order.only_sums),
            ("inner", order.is_inner),
            ("costly", cost.weight.is_none()),
            ("may_be_slow", cost.may_be_slow),
            ("guarded", cost.is_guarded),
            ("looks_up", cost.looks_up),
            ("replays", hazards.replays),
            ("nested", order.is_nested),
            ("measures_rows", cost.measures_rows()),
            ("has_rows", self.places.stores.iter().any(|store| !matches!(store.share, Share::Element(_)))),
            ("only_stores", self.plan.only_stores() && self.groups.iter().all(|it| it.class == Class::LastWrite)),
            ("ordered", order.is_ordered),
            ("is_stepwise", order.is_stepwise),
            ("regroups_steps", tuning.regroups_steps && self.layout.has_scans()),
            ("sweeps", order.sweeps),
            ("only_updates", cost.only_updates),
            ("resets", order.resets),
            ("looks_back", cost.looks_back),
            ("interleaves", cost.jams_strips),
            ("guesses", hazards.guesses),
            ("sifts", !self.layout.stages[0].work.is_empty()),
            ("fails_in_stages", hazards.fails_in_stages),
            ("checks_overflow", environment.checks_overflow),
            ("may_overflow_ahead", hazards.may_overflow_ahead),
            ("subtracts", tuning.subtracts),
            ("has_arrays", !tuning.long_arrays.is_empty()),
            ("is_checked", self.plan.audit.is_some()),
            ("has_ranks", self.options.comm.is_some()),
            ("is_unoptimized", environment.is_unoptimized),
        ];
        let flags = flags.into_iter().filter(|&(_, holds)| holds).map(|(name, _)| item(name));
        let [block, exit_stage, call_stage] =
            [order.block, self.layout.exit_stage, hazards.call_stage].map(Option::into_iter);
        let (strategy, scanning, stretches) =
            (variant(order.strategy), variant(order.scanning), variant(order.stretches));
        let (place, weight, updates) = (
            format!("{}:{}", keyword.file(), keyword.start().line),
            cost.weight.or(cost.bound).unwrap_or(0),
            cost.updates,
        );
        let accumulators = self.groups.len();
        hygienic! {
            struct #shaped {}
            impl #runtime::Shaped for #shaped {
                const SHAPE: &'static #runtime::Shape = &#runtime::Shape {
                    place: #place,
                    weight: #weight,
                    accumulators: #accumulators,
                    updates: #updates,
                    strategy: #runtime::Strategy::#strategy,
                    scanning: #runtime::Scanning::#scanning,
                    stretches: #runtime::Stretches::#stretches,
                    #(block: #block,)*
                    #(exit_stage: ::core::option::Option::Some(#exit_stage),)*
                    #(call_stage: ::core::option::Option::Some(#call_stage),)*
                    #(#flags: true,)*
                    ..#runtime::Shape::PLAIN
                };
            }
        }
    }
}
