//! Stacks that are large enough for the user's body.
//!
//! A worker of rayon has 2 MiB, where the caller may have much more. So a helper works on a stack of its own, which it
//! keeps for the next loop. Only the pages that are touched take memory.

#[cfg(switches_stacks)]
pub use switched::{wanted, with_room};

#[cfg(not(switches_stacks))]
pub fn wanted() -> usize {
    0
}

#[cfg(not(switches_stacks))]
pub fn with_room<R, F: FnOnce() -> R>(_: usize, work: F) -> Result<R, F> {
    Ok(work())
}

#[cfg(switches_stacks)]
mod switched {
    use corosensei::stack::DefaultStack;
    use std::cell::{Cell, OnceCell};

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
        static NATIVE: OnceCell<usize> = const { OnceCell::new() };
    }

    #[cfg(target_os = "linux")]
    fn native_size() -> Option<usize> {
        let (mut attributes, mut size) = (std::mem::MaybeUninit::uninit(), 0);
        // SAFETY: the attributes are read and destroyed only once `pthread_getattr_np` has initialised them.
        unsafe {
            (libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0).then_some(())?;
            libc::pthread_attr_getstacksize(attributes.as_ptr(), &raw mut size);
            libc::pthread_attr_destroy(attributes.as_mut_ptr());
        }
        Some(size)
    }

    #[cfg(target_os = "macos")]
    fn native_size() -> Option<usize> {
        // SAFETY: the calling thread is a valid one.
        Some(unsafe { libc::pthread_get_stacksize_np(libc::pthread_self()) })
    }

    #[cfg(not(any(target_os = "linux", target_os = "macos")))]
    fn native_size() -> Option<usize> {
        None
    }

    /// The bytes of stack in which a kernel can run any body that fits this thread.
    pub fn wanted() -> usize {
        let native = || COPIES * native_size().filter(|&size| size < UNLIMITED).unwrap_or(USUAL);
        match CURRENT.get() {
            0 => NATIVE.with(|size| *size.get_or_init(native)),
            current => current,
        }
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

    /// Runs `work` on a stack of at least `size` bytes, or gives it back if there is no memory for one.
    pub fn with_room<R, F: FnOnce() -> R>(size: usize, work: F) -> Result<R, F> {
        if CURRENT.get() >= size {
            return Ok(work());
        }
        let spare = SPARE.try_with(Cell::take).ok().flatten().filter(|&(_, had)| had >= size);
        let Some(stack) = spare.or_else(|| Some((DefaultStack::new(size).ok()?, size))) else { return Err(work) };
        let mut visit = Visit { outer: CURRENT.replace(stack.1), stack: None };
        Ok(corosensei::on_stack(&mut visit.stack.insert(stack).0, work))
    }
}
