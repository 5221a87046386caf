//! An arena that outlasts a load, so that models can share it and give their bytes back.

use arenite::Arena;

use crate::allocator::{Callbacks, arenite_allocator, arenite_memory_info};
use crate::memories::{Footprint, Memories, arenite_memory};
use crate::opaque::{self, Opaque};
use crate::pointers::{extent, required, store};
use crate::status::{Checked, Misuse, arenite_status, status_of};

/// Memory for any number of models. Do not copy or move it, nor set it up again while it has any.
#[derive(Debug)]
#[repr(C)]
pub struct arenite_arena {
    opaque: [usize; 56],
}

pub(crate) struct ArenaHead {
    /// The body, or a recording that wraps it.
    pub outermost: *mut dyn Arena<'static>,
    pub is_recorded: bool,
    /// It has no memories if an allocator of the firmware's hands them out.
    pub footprint: Footprint,
}

impl Opaque for arenite_arena {
    type Head = ArenaHead;
    const UNSET: Misuse = Misuse::NotSetUp;
}

impl arenite_arena {
    /// # Safety
    /// As [`opaque::head`], and the same for any recording of it.
    pub(crate) unsafe fn get<'a>(arena: *mut Self) -> Checked<&'a mut dyn Arena<'static>> {
        // SAFETY: `outermost` is valid once there is a seal; the caller promises the rest.
        unsafe { Ok(&mut *opaque::head(arena)?.outermost) }
    }
}

/// Makes an arena of `count` memories. Models in it are released newest first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_arena_init(
    arena: *mut arenite_arena,
    memories: *const arenite_memory,
    count: usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let (mut body, mut footprint) = (Memories::default(), Footprint::of(extent(arena, 1)?));
        body.fill(arenite_memory::list(memories, count)?, &mut footprint)?;
        let outermost = opaque::set_body(arena, body)?;
        opaque::set_head(arena, ArenaHead { outermost, is_recorded: false, footprint })?;
        Ok(())
    })
}

/// Makes an arena of an allocator of your own, which is copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_arena_init_custom(
    arena: *mut arenite_arena,
    allocator: *const arenite_allocator,
) -> arenite_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let allocator = *required(allocator)?;
        allocator.allocate.ok_or(Misuse::Null)?;
        let outermost = opaque::set_body(arena, Callbacks(allocator))?;
        let footprint = Footprint::default();
        opaque::set_head(arena, ArenaHead { outermost, is_recorded: false, footprint })?;
        Ok(())
    })
}

/// Describes a memory of an arena as it is now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_arena_info(
    arena: *mut arenite_arena,
    memory: usize,
    info: *mut arenite_memory_info,
) -> arenite_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let found = arenite_arena::get(arena)?.memory(memory).ok_or(Misuse::NoSuchItem)?;
        let (size, cost) = (found.capacity().unwrap_or(usize::MAX), found.cost().unwrap_or(0));
        Ok(store(info, arenite_memory_info { size, used: found.used(), cost })?)
    })
}
