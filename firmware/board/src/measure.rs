use core::hint::black_box;

use crate::chip::{Instant, stack_pointer};

/// What a call took.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// Emulated instructions, less those of an empty call.
    pub instructions: u64,
    /// The high-water mark of the stack, in bytes.
    pub stack: u32,
}

/// Calls `f` once.
pub fn measure(f: &mut dyn FnMut()) -> Cost {
    let (empty, cost) = (call(&mut || ()), call(f));
    Cost { instructions: cost.instructions - empty.instructions, ..cost }
}

#[inline(never)]
fn call(f: &mut dyn FnMut()) -> Cost {
    const WORDS: usize = 16 << 10;
    const PAINT: u32 = 0x5AC3_E10F;
    let bottom = stack_pointer().wrapping_sub(WORDS);
    for word in 0..WORDS {
        // SAFETY: the memory maps leave more than this below the stack, and no interrupt is on.
        unsafe { bottom.add(word).write_volatile(PAINT) };
    }
    let start = Instant::now();
    // Inlined, its frame would lie above the paint.
    black_box(f)();
    let end = Instant::now();
    let mut untouched = 0;
    // SAFETY: as above.
    while untouched < WORDS && unsafe { bottom.add(untouched).read_volatile() } == PAINT {
        untouched += 1;
    }
    Cost { instructions: end.since(start), stack: 4 * (WORDS - untouched) as u32 }
}
