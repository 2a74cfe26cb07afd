//! Loops for generic code, which is compiled in the user's crate.
//!
//! Every generic function costs the user's build about a millisecond, however small it is, and so does each one of std that
//! it calls. Unoptimized, each is also a real call. An iterator of std's takes a dozen of them, and these take one or none.

/// `for i in 0..end { … }`, with no iterator.
macro_rules! counted {
    (for $i:ident in 0..$end:tt $body:block) => {{
        let (mut next, end) = (0usize, $end);
        while next < end {
            let $i = next;
            next = next.wrapping_add(1);
            $body
        }
    }};
}

/// `&*pointer` or `&mut *pointer`. With debug assertions, rustc would test the alignment and for null in each iteration.
macro_rules! borrow {
    (&$($mutable:ident)? [$t:ty], $pointer:expr) => {{
        #[cfg(debug_assertions)]
        #[expect(clippy::transmute_ptr_to_ref, reason = "that is the point")]
        let reference = std::mem::transmute::<*const $t, &$($mutable)? $t>($pointer);
        #[cfg(not(debug_assertions))]
        let reference = &$($mutable)? *$pointer;
        reference
    }};
}

/// As [`counted`], written out, for a constant `end` of at most eight.
macro_rules! unrolled {
    (for $i:ident in 0..$end:ident $body:block) => {
        unrolled!($i $end $body 0 1 2 3 4 5 6 7)
    };
    ($i:ident $end:ident $body:block $($number:literal)*) => {{
        const { assert!($end <= 8) };
        $(if const { $number < $end } {
            let $i: usize = $number;
            $body
        })*
    }};
}

pub(crate) use {borrow, counted, unrolled};

/// `if condition { yes } else { no }`, with no branch. The hint for that takes thirty instructions unless it is optimized.
#[inline(always)]
pub fn pick<T: Copy>(condition: bool, yes: T, no: T) -> T {
    #[cfg(debug_assertions)]
    return [no, yes][condition as usize];
    #[cfg(not(debug_assertions))]
    std::hint::select_unpredictable(condition, yes, no)
}

/// Whether `T` is the type `Known`. A type that has no lifetime shares its id with no other.
#[inline(always)]
pub fn is<T: ?Sized, Known: ?Sized + 'static>() -> bool {
    typeid::of::<T>() == std::any::TypeId::of::<Known>()
}

/// Fills `list` up to `len` with what `make` gives.
pub fn refill<T>(list: &mut Vec<T>, len: usize, mut make: impl FnMut() -> T) {
    let missing = len.saturating_sub(list.len());
    list.reserve(missing);
    let places = list.spare_capacity_mut();
    counted!(for i in 0..missing {
        places[i] = std::mem::MaybeUninit::new(make());
    });
    // SAFETY: the next `missing` places have just been filled. If `make` panics, those before are only leaked.
    unsafe { list.set_len(list.len() + missing) };
}

/// Gives `take` each item of `list` in order, and leaves that empty.
#[inline]
pub fn drain<T>(list: &mut Vec<T>, mut take: impl FnMut(T)) {
    /// Owns the items from `next` to `len`, so that a panic drops them.
    struct Rest<T> {
        items: *mut T,
        next: usize,
        len: usize,
    }

    impl<T> Drop for Rest<T> {
        fn drop(&mut self) {
            if const { std::mem::needs_drop::<T>() } {
                // SAFETY: these items have not been taken, and the list no longer has them.
                unsafe {
                    std::ptr::slice_from_raw_parts_mut(self.items.add(self.next), self.len - self.next).drop_in_place()
                };
            }
        }
    }

    let mut rest = Rest { items: list.as_mut_ptr(), next: 0, len: list.len() };
    // SAFETY: `rest` owns the items from here on, and the list stays borrowed while it lives.
    unsafe { list.set_len(0) };
    while rest.next < rest.len {
        rest.next = rest.next.wrapping_add(1);
        // SAFETY: the item is one of those that `rest` owned, and is taken once.
        take(unsafe { rest.items.add(rest.next.wrapping_sub(1)).read() });
    }
}

#[cfg(test)]
mod tests {
    use super::{drain, refill};
    use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
    use std::rc::Rc;

    #[test]
    fn a_list_is_drained_in_order_and_a_panic_drops_the_rest() {
        let (owner, mut list, mut seen, mut numbers) = (Rc::new(()), Vec::new(), Vec::new(), 0..);
        refill(&mut list, 5, || (numbers.next().unwrap(), owner.clone()));
        let take = |(number, _)| if number < 3 { seen.push(number) } else { resume_unwind(Box::new(())) };
        assert!(catch_unwind(AssertUnwindSafe(|| drain(&mut list, take))).is_err());
        assert_eq!((seen, list.len(), Rc::strong_count(&owner)), (vec![0, 1, 2], 0, 1));
    }
}
