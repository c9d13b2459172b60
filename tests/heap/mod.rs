//! Counts the memory that each thread holds, in any test program that has this module.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local!(static HELD: Cell<isize> = const { Cell::new(0) });

struct Counting;

// SAFETY: both calls go straight to the system's allocator.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        HELD.set(HELD.get() + layout.size() as isize);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.set(HELD.get() - layout.size() as isize);
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that this thread has allocated and not freed.
pub fn held() -> isize {
    HELD.get()
}
