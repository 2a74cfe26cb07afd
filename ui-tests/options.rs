use parallel_reduce::parallel_reduce;

#[parallel_reduce(strategy = privatised)]
fn misspelt_strategy() {}

#[parallel_reduce(blok = 4)]
fn misspelt_option() {}

#[parallel_reduce(block = 0)]
fn empty_block() {}

#[parallel_reduce]
fn no_loop() {}

#[parallel_reduce]
const fn constant() {}

#[parallel_reduce]
struct NotAFunction;

#[parallel_reduce]
fn misplaced_mark() -> u8 {
    #[reduce]
    let x = 1;
    x
}

fn main() {}
