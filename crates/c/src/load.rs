//! Sizing and loading.

use core::ffi::c_void;
use core::mem::MaybeUninit;
use core::ops::Range;

use arenite::arena::{ALIGNMENT, Block, MemoryInfo, OutOfMemory, Request};
use arenite::{Arena, Goal, Interpreter, Io, Model, Single, Tier, Tiered, limits};

use crate::handle::{Handle, Loaded, arenite_model};
use crate::pointers::{extent, require_apart, slice, slice_mut, store};
use crate::status::{ARENITE_MISALIGNED, Failure, Outcome, arenite_status};
use crate::{Backend, Operators};

/// The most memories of one model.
pub const ARENITE_MAX_MEMORIES: usize = 4;

/// The cheapest schedule that fits.
pub const ARENITE_GOAL_SPEED: u32 = 1;
/// The smallest schedule.
pub const ARENITE_GOAL_RAM: u32 = 2;

/// Inputs and outputs lie in the memories.
pub const ARENITE_IO_ARENA: u32 = 1;
/// They are the caller's buffers.
pub const ARENITE_IO_CALLER: u32 = 2;
/// The same, and inputs can be pushed by rows.
pub const ARENITE_IO_ROWS: u32 = 3;

/// A buffer for the library. List the fastest first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_memory {
    /// On a 16-byte boundary.
    pub base: *mut c_void,
    /// In bytes.
    pub size: usize,
    /// Of moving a byte, relative to the other memories; or 0 for 1, 16, 32 and so on.
    pub cost: u32,
}

/// Choices for loading. Zero is the default for each, or what a prepared model was made with.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_options {
    /// An `ARENITE_GOAL_` value.
    pub goal: u32,
    /// An `ARENITE_IO_` value.
    pub io: u32,
    /// The most turns that WHILE loops may take in one inference.
    pub loop_limit: u32,
    /// The cost of reading a byte of the model.
    pub model_cost: u32,
    /// A buffer for compiling in, which is free again when the call returns.
    pub planning: arenite_memory,
    /// For later releases. They must be zero.
    pub reserved: [usize; 8],
}

type Configured = arenite::Builder<'static, 'static, Backend, Operators>;
type Memories = Tiered<Option<Single<'static>>, ARENITE_MAX_MEMORIES>;

/// Memories of which only the sizes and costs are known.
struct Described(&'static [arenite_memory]);

impl Arena<'static> for Described {
    fn allocate(&mut self, request: Request) -> Result<Block<'static>, OutOfMemory> {
        Err(OutOfMemory::new(request, Tier::FASTEST, request.size()))
    }

    fn release(&mut self, block: Block<'static>) -> Result<(), Block<'static>> {
        Err(block)
    }

    fn memory(&self, index: usize) -> Option<MemoryInfo> {
        let memory = self.0.get(index)?;
        Some(MemoryInfo::new(Some(memory.size.min(limits::MEMORY_BYTES))).with_cost(memory.cost()))
    }
}

impl arenite_memory {
    fn cost(&self) -> Option<u32> {
        Some(self.cost).filter(|&cost| cost != 0)
    }

    fn extent(&self) -> Outcome<Range<usize>> {
        extent(self.base.cast::<u8>(), self.size)
    }

    /// # Safety
    /// The buffer is valid, and nothing else uses it for as long as its blocks are.
    unsafe fn arena(&self) -> Outcome<Single<'static>> {
        if self.size != 0 && !self.base.addr().is_multiple_of(ALIGNMENT) {
            return Err(Failure::Call(
                ARENITE_MISALIGNED,
                "a memory is misaligned; align it to 16 bytes",
            ));
        }
        // SAFETY: the caller's promise.
        let single =
            Single::new(unsafe { slice_mut(self.base.cast::<MaybeUninit<u8>>(), self.size) }?);
        Ok(match self.cost() {
            Some(cost) => single.with_cost(cost),
            None => single,
        })
    }
}

/// What sizing and loading are called with.
struct Call {
    file: &'static [u8],
    memories: &'static [arenite_memory],
    options: Option<&'static arenite_options>,
}

impl Call {
    /// # Safety
    /// The pointers are valid, and the file stays unchanged for as long as the model is used.
    unsafe fn new(
        file: *const c_void,
        file_bytes: usize,
        memories: *const arenite_memory,
        count: usize,
        options: *const arenite_options,
    ) -> Outcome<Self> {
        if count > ARENITE_MAX_MEMORIES {
            return Err(Failure::argument("there are more than 4 memories; join some"));
        }
        let has_options = usize::from(!options.is_null());
        // SAFETY: the caller's promise.
        unsafe {
            Ok(Self {
                file: slice(file.cast(), file_bytes)?,
                memories: slice(memories, count)?,
                options: slice(options, has_options)?.first(),
            })
        }
    }

    #[inline]
    fn builder(&self) -> Outcome<Configured> {
        const UNKNOWN: Failure =
            Failure::argument("an option has an unknown value; zero the options first");
        let mut builder = Interpreter::builder(Model::new(self.file)?).backend(Backend).operators();
        let Some(options) = self.options else { return Ok(builder) };
        if options.reserved != [0; 8] {
            return Err(UNKNOWN);
        }
        builder = match options.goal {
            0 => builder,
            ARENITE_GOAL_SPEED => builder.goal(Goal::Speed),
            ARENITE_GOAL_RAM => builder.goal(Goal::Ram),
            _ => return Err(UNKNOWN),
        };
        builder = match options.io {
            0 => builder,
            ARENITE_IO_ARENA => builder.io(Io::Arena),
            ARENITE_IO_CALLER => builder.io(Io::Caller),
            ARENITE_IO_ROWS => builder.io(Io::Rows),
            _ => return Err(UNKNOWN),
        };
        if options.loop_limit != 0 {
            builder = builder.loop_limit(options.loop_limit);
        }
        Ok(if options.model_cost == 0 { builder } else { builder.model_cost(options.model_cost) })
    }

    fn planning(&self) -> Option<&arenite_memory> {
        self.options.map(|options| &options.planning).filter(|planning| planning.size != 0)
    }

    /// Refuses buffers that share bytes with one another, with the file or with the handle.
    fn require_apart(&self, handle: &Handle, buffers: &[arenite_memory]) -> Outcome {
        let buffers = buffers.iter().chain(self.planning());
        let extents = || buffers.clone().map(arenite_memory::extent);
        for (index, own) in extents().enumerate() {
            let (own, fixed) =
                (own?, [extent(self.file.as_ptr(), self.file.len()), extent(handle, 1)]);
            extents()
                .take(index)
                .chain(fixed)
                .try_for_each(|other| require_apart(&own, &other?))?;
        }
        Ok(())
    }

    /// Loads the model with `build` into what C holds it in.
    ///
    /// # Safety
    /// As [`Handle::start`], and as [`arenite_memory::arena`] for each memory.
    #[inline]
    unsafe fn load(
        call: Outcome<Self>,
        model: *mut arenite_model,
        build: impl FnOnce(&Self, Configured, &mut Option<Loaded>, &mut Memories) -> Outcome,
    ) -> arenite_status {
        // SAFETY: the caller's promise; and no two memories overlap.
        unsafe {
            Handle::start(model, |handle| {
                let call = call?;
                let builder = call.builder()?;
                call.require_apart(handle, call.memories)?;
                let mut arenas = [const { None }; ARENITE_MAX_MEMORIES];
                let places = arenas.iter_mut().zip(&mut handle.memories);
                for ((arena, addresses), memory) in places.zip(call.memories) {
                    (*arena, *addresses) = (Some(memory.arena()?), memory.extent()?);
                }
                build(&call, builder, &mut handle.loaded, &mut Tiered::new(arenas))
            })
        }
    }
}

/// Stores the most bytes that loading holds for a moment, which is 0 for a prepared model. A model
/// that `model` held is forgotten. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_load_bytes(
    model: *mut arenite_model,
    file: *const c_void,
    file_bytes: usize,
    options: *const arenite_options,
    bytes: *mut usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::start(model, |_| {
            store(
                bytes,
                Call::new(file, file_bytes, core::ptr::null(), 0, options)?
                    .builder()?
                    .load_bytes()?,
            )
        })
    }
}

/// Stores in `sizes` the exact bytes that the model would need in each of `count` memories, whose
/// `base` is ignored and whose `size` is a limit. Unless the model is prepared, `options->planning`
/// must hold `arenite_load_bytes`. A model that `model` held is forgotten.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_needs(
    model: *mut arenite_model,
    file: *const c_void,
    file_bytes: usize,
    memories: *const arenite_memory,
    count: usize,
    options: *const arenite_options,
    sizes: *mut usize,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        Handle::start(model, |handle| {
            let call = Call::new(file, file_bytes, memories, count, options)?;
            extent(sizes, count)?;
            call.require_apart(handle, &[])?;
            let mut workspace = call.planning().map(|planning| planning.arena()).transpose()?;
            let needs = call.builder()?.needs(&Described(call.memories), &mut workspace)?;
            (0..count)
                .try_for_each(|index| store(sizes.add(index), needs.memory(Tier::new(index as u8))))
        })
    }
}

/// Loads a model, prepared or not, into `count` memories. The file and the memories must stay for as
/// long as the model is used; the file may lie at any address. `options` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_load(
    model: *mut arenite_model,
    file: *const c_void,
    file_bytes: usize,
    memories: *const arenite_memory,
    count: usize,
    options: *const arenite_options,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        let call = Call::new(file, file_bytes, memories, count, options);
        Call::load(call, model, |call, builder, slot, arena| {
            match call.planning() {
                Some(planning) => {
                    builder.build_with_planning_into(slot, arena, &mut planning.arena()?)
                }
                None => builder.build_into(slot, arena),
            }?;
            Ok(())
        })
    }
}

/// The same for a model from `arenite prepare`. Firmware that loads only so links no compiler.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_load_prepared(
    model: *mut arenite_model,
    file: *const c_void,
    file_bytes: usize,
    memories: *const arenite_memory,
    count: usize,
    options: *const arenite_options,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe {
        let call = Call::new(file, file_bytes, memories, count, options);
        Call::load(call, model, |_, builder, slot, arena| {
            Ok(builder.build_prepared_into(slot, arena).map(drop)?)
        })
    }
}
