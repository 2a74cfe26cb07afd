//! Stacks that are large enough for the user's body.
//!
//! A worker of rayon has 2 MiB, where the caller may have much more. So a helper works on a stack of its own, which it
//! keeps for the next loop. Only the pages that are touched take memory.

#[cfg(switches_stacks)]
pub use switched::{is_deep, try_with_room, wanted};

#[cfg(not(switches_stacks))]
pub fn is_deep() -> bool {
    false
}

/// Runs `work` on a stack of at least `size` bytes, or on this one if there is no memory for that.
pub fn with_room(size: usize, work: &mut dyn FnMut()) {
    if !try_with_room(size, work) {
        work();
    }
}

#[cfg(not(switches_stacks))]
pub fn wanted() -> usize {
    0
}

#[cfg(not(switches_stacks))]
pub fn try_with_room(_: usize, work: &mut dyn FnMut()) -> bool {
    work();
    true
}

#[cfg(switches_stacks)]
mod switched {
    use corosensei::stack::DefaultStack;
    use std::cell::{Cell, OnceCell};
    use std::ops::Range;

    /// An unoptimized kernel holds several copies of the body's variables.
    const COPIES: usize = 4;
    /// What a thread is taken to have if the system does not tell, or sets no limit.
    const USUAL: usize = 64 << 20;
    const UNLIMITED: usize = 4 << 30;

    thread_local! {
            /// The size of the stack of ours that this thread is on, or zero.
            static CURRENT: Cell<usize> = const { Cell::new(0) };
            /// The stack that this thread used last, and its size.
            static SPARE: Cell<Option<(DefaultStack, usize)>> = const { Cell::new(None) };
            /// The addresses of the thread's own stack, if the system tells them.
    static NATIVE: OnceCell<Option<Range<usize>>> = const { OnceCell::new() };
    /// The address below which the thread's own stack is deep. No address is above it until that has been asked.
    static SHALLOW: Cell<usize> = const { Cell::new(usize::MAX) };
    }

    #[cfg(target_os = "linux")]
    fn native_extent() -> Option<Range<usize>> {
        let (mut attributes, mut low, mut size) = (std::mem::MaybeUninit::uninit(), std::ptr::null_mut(), 0);
        // SAFETY: the attributes are read and destroyed only once `pthread_getattr_np` has initialised them.
        unsafe {
            (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then_some(())?;
            libc::pthread_attr_getstack(attributes.as_ptr(), &raw mut low, &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
        Some(low.addr()..low.addr() + size)
    }

    #[cfg(target_os = "macos")]
    fn native_extent() -> Option<Range<usize>> {
        // SAFETY: the calling thread is a valid one.
        let (high, size) = unsafe {
            (
                libc::pthread_get_stackaddr_np(libc::pthread_self()).addr(),
                libc::pthread_get_stacksize_np(libc::pthread_self()),
            )
        };
        Some(high - size..high)
    }

    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    fn native_extent() -> Option<Range<usize>> {
        None
    }

    fn native() -> Option<Range<usize>> {
        NATIVE.with(|extent| extent.get_or_init(native_extent).clone())
    }

    /// The bytes of stack in which a kernel can run any body that fits this thread.
    pub fn wanted() -> usize {
        match CURRENT.get() {
            0 => COPIES * native().map(|extent| extent.len()).filter(|&size| size < UNLIMITED).unwrap_or(USUAL),
            current => current,
        }
    }

    /// Whether this thread may have used so much of its stack that a kernel would not fit. If the compiler has inlined a call
    /// with a large frame into the user's own loop, each kernel has that frame again.
    #[inline]
    pub fn is_deep() -> bool {
        #[cold]
        fn is_below_mark(here: usize) -> bool {
            let Some(extent) = native() else { return true };
            SHALLOW.set(extent.end - extent.len() / (COPIES + 1));
            here < SHALLOW.get()
        }
        let local = 0u8;
        let here = (&raw const local).addr();
        here < SHALLOW.get() && is_below_mark(here)
    }

    /// Puts things back as they were, also after a panic.
    struct Visit {
        stack: Option<(DefaultStack, usize)>,
        outer: usize,
    }

    impl Drop for Visit {
        fn drop(&mut self) {
            CURRENT.set(self.outer);
            _ = SPARE.try_with(|spare| spare.set(self.stack.take()));
        }
    }

    /// Runs `work` on a stack of at least `size` bytes, and returns whether there was memory for one.
    pub fn try_with_room(size: usize, work: &mut dyn FnMut()) -> bool {
        if CURRENT.get() >= size {
            work();
            return true;
        }
        let spare = SPARE.try_with(Cell::take).ok().flatten().filter(|&(_, had)| had >= size);
        let Some(stack) = spare.or_else(|| Some((DefaultStack::new(size).ok()?, size))) else { return false };
        let mut visit = Visit { outer: CURRENT.replace(stack.1), stack: None };
        corosensei::on_stack(&mut visit.stack.insert(stack).0, work);
        true
    }
}
