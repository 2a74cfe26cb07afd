//! Two attributes to put around another. They print how long it took and what it made, and leave nothing to compile.

use proc_macro::TokenStream;
use std::cell::Cell;
use std::time::Instant;

thread_local!(static STARTED: Cell<Instant> = Cell::new(Instant::now()));

#[proc_macro_attribute]
pub fn start(_: TokenStream, item: TokenStream) -> TokenStream {
    STARTED.set(Instant::now());
    item
}

#[proc_macro_attribute]
pub fn stop(number: TokenStream, item: TokenStream) -> TokenStream {
    let (seconds, text): (f64, String) = (STARTED.get().elapsed().as_secs_f64(), item.to_string());
    println!("{number} {seconds} {} {}", text.contains("hand_over"), text.contains("that is the most that"));
    TokenStream::new()
}
