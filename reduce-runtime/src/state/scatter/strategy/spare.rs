//! The memory of an empty vector, without the type of its items. What holds it is thus compiled once.

use std::alloc::{Layout, dealloc};
use std::mem::ManuallyDrop;

pub struct Memory {
    /// From the global allocator, with `layout`, unless that has no size.
    pointer: *mut u8,
    layout: Layout,
}

// SAFETY: this owns its allocation, and there is nothing in it.
unsafe impl Send for Memory {}

impl Memory {
    pub const NONE: Self = Self { pointer: std::ptr::dangling_mut(), layout: Layout::new::<()>() };

    /// Drops the items of `vec`, and keeps its memory.
    pub fn of<T>(mut vec: Vec<T>) -> Self {
        vec.clear();
        let Ok(layout) = Layout::from_size_align(vec.capacity() * size_of::<T>(), align_of::<T>()) else {
            return Self::NONE;
        };
        Self { pointer: ManuallyDrop::new(vec).as_mut_ptr() as *mut u8, layout }
    }

    /// An empty vector, which has this memory if that suits its items.
    pub fn into_vec<T>(mut self) -> Vec<T> {
        let size = self.layout.size();
        if size == 0 || self.layout.align() != align_of::<T>() || !size.is_multiple_of(size_of::<T>()) {
            return Vec::new();
        }
        self.layout = Layout::new::<()>();
        // SAFETY: the allocation has the layout of just this many items, and is no longer ours.
        unsafe { Vec::from_raw_parts(self.pointer as *mut T, 0, size / size_of::<T>()) }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if self.layout.size() > 0 {
            // SAFETY: this is the allocation's layout.
            unsafe { dealloc(self.pointer, self.layout) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Memory;

    #[test]
    fn memory_serves_only_items_that_it_suits() {
        let memory = || Memory::of(vec![1u32; 6]);
        assert_eq!(memory().into_vec::<[f32; 2]>().capacity(), 3);
        assert_eq!((memory().into_vec::<u64>().capacity(), memory().into_vec::<[u32; 4]>().capacity()), (0, 0));
    }
}
