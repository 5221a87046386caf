//! Counting what passes through an arena.

use core::ffi::c_char;
use core::ptr::addr_eq;

use arenite::{Arena, Recording, Tier};

use crate::arena::arenite_arena;
use crate::memories::ARENITE_MAX_MEMORIES;
use crate::opaque::{self, Opaque};
use crate::pointers::{extent, store};
use crate::status::{Misuse, arenite_status, status_of};
use crate::{category, text};

/// Stands for every memory, or every category, in `arenite_recording_tally`.
pub const ARENITE_ALL: usize = 0xffff;

/// Counts an arena's blocks by memory and category. Do not copy or move it.
#[derive(Debug)]
#[repr(C)]
pub struct arenite_recording {
    counts: [u64; 120],
    opaque: [usize; 104],
}

type Recorder = Recording<&'static mut dyn Arena<'static>, ARENITE_MAX_MEMORIES>;

impl Opaque for arenite_recording {
    type Head = *mut Recorder;
    const UNSET: Misuse = Misuse::NotSetUp;
}

/// What a recording has counted. The first three include blocks that have been released since.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_tally {
    /// The bytes that were asked for.
    pub requested: u64,
    /// The bytes that were handed out, padding included.
    pub used: u64,
    /// The number of blocks.
    pub count: u64,
    /// The bytes in use now.
    pub live: usize,
    /// The most that were in use at once.
    pub peak: usize,
}

/// Counts all that `arena` does from now on. The recording must stay, and serve no other arena, for as
/// long as this one is used. A second recording of one arena is `ARENITE_STATE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_record(
    arena: *mut arenite_arena,
    recording: *mut arenite_recording,
) -> arenite_status {
    // SAFETY: the header's contract. From here on, only the recording reaches what it wraps.
    status_of(|| unsafe {
        let head = opaque::head(arena)?;
        head.footprint.require_writable(&extent(recording, 1)?)?;
        if head.is_recorded {
            let is_same = opaque::head(recording).is_ok_and(|old| addr_eq(*old, head.outermost));
            return if is_same { Ok(()) } else { Err(Misuse::Recorded.into()) };
        }
        let recorder = opaque::set_body(recording, Recorder::with_memories(&mut *head.outermost))?;
        head.outermost = *opaque::set_head(recording, recorder)?;
        head.is_recorded = true;
        Ok(())
    })
}

/// Stores the counts of a memory and an `ARENITE_CATEGORY_` value. Either may be `ARENITE_ALL`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_recording_tally(
    recording: *mut arenite_recording,
    memory: usize,
    category: usize,
    tally: *mut arenite_tally,
) -> arenite_status {
    // SAFETY: the header's contract.
    status_of(|| unsafe {
        let (recorder, tier) = (&**opaque::head(recording)?, Tier::new(memory as u8));
        let counts = match (memory, category) {
            (ARENITE_ALL, ARENITE_ALL) => recorder.total(),
            (ARENITE_ALL, _) => recorder.category(category::numbered(category)?),
            (ARENITE_MAX_MEMORIES.., _) => return Err(Misuse::NoSuchItem.into()),
            (_, ARENITE_ALL) => recorder.tier(tier),
            _ => recorder.tally(tier, category::numbered(category)?),
        };
        let (requested, used, count) = (counts.requested(), counts.used(), counts.count());
        let (live, peak) = (counts.live(), counts.peak());
        Ok(store(tally, arenite_tally { requested, used, count, live, peak })?)
    })
}

/// Writes all counts as a table, cut to `bytes` with its final zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_recording_text(
    recording: *mut arenite_recording,
    text: *mut c_char,
    bytes: usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        opaque::head(recording)
            .map_or_else(Misuse::status, |recorder| text::write(Some(&**recorder), text, bytes))
    }
}
