//! Sizing and loading.

use core::ffi::c_void;

use arenite::{Arena, Interpreter, Model, Single, Tier};

use crate::arena::arenite_arena;
use crate::gemm::BACKEND;
use crate::handle::{Context, Handle, arenite_model};
use crate::memories::{Described, Memories, arenite_memory};
use crate::opaque;
use crate::options::{Configured, arenite_options};
use crate::pointers::{extent, optional, slice, store};
use crate::status::{Checked, Misuse, Outcome, arenite_status};

/// What every function here is called with. All its methods rely on the header's contract.
#[derive(Clone, Copy)]
struct Call {
    model: *mut arenite_model,
    file: *const c_void,
    file_bytes: usize,
    options: *const arenite_options,
}

/// Loads into an empty handle whose memories are known.
type Load = unsafe fn(&Call, &mut Handle, &mut dyn Arena<'static>) -> Outcome;

impl Call {
    /// Forgets what the handle held, and runs `f` on it.
    #[inline(always)]
    unsafe fn start(&self, f: impl FnOnce(&mut Handle) -> Outcome) -> arenite_status {
        // SAFETY: the header's contract.
        unsafe {
            Handle::start(self.model, |handle| {
                handle.context.footprint.set_file(extent(self.file.cast::<u8>(), self.file_bytes)?);
                f(handle)
            })
        }
    }

    /// Calls `f` with a builder, and with the options if it still lacks their lists.
    #[inline(always)]
    unsafe fn with_choices(
        &self,
        f: impl FnOnce(&Configured<'static>, Option<&arenite_options>) -> Outcome,
    ) -> Outcome {
        // SAFETY: the header's contract.
        unsafe {
            let model = Model::new(slice(self.file.cast(), self.file_bytes)?)?;
            let mut builder = Interpreter::builder(model).backend(BACKEND).operators();
            let options = optional(self.options)?;
            if let Some(options) = options {
                options.apply(&mut builder, self.model)?;
            }
            f(&builder, options.filter(|options| options.has_lists()))
        }
    }

    /// Calls `f` with a builder that has every option.
    #[inline(always)]
    unsafe fn with_builder(&self, f: &mut dyn FnMut(&Configured<'_>) -> Outcome) -> Outcome {
        // SAFETY: the header's contract.
        unsafe {
            self.with_choices(|builder, lists| match lists {
                Some(options) => options.with_lists(builder, f),
                None => f(builder),
            })
        }
    }

    /// The arena for compiling in, if there is one. `buffer` holds it if it is made of a buffer.
    unsafe fn planning<'a>(
        &self,
        context: &Context,
        buffer: &'a mut Option<Single<'static>>,
    ) -> Checked<Option<&'a mut dyn Arena<'static>>> {
        // SAFETY: the header's contract; and the arena is not the one that the model is loaded in.
        unsafe {
            let Some(options) = optional(self.options)? else { return Ok(None) };
            match (options.planning.size, options.planning_arena) {
                (0, arena) if arena.is_null() || arena == context.arena => Ok(None),
                (0, arena) => {
                    context.footprint.require_apart(&opaque::head(arena)?.footprint)?;
                    Ok(Some(arenite_arena::get(arena)?))
                }
                (_, arena) if arena.is_null() => {
                    Ok(Some(buffer.insert(options.planning.arena(&context.footprint)?.0)))
                }
                _ => Err(Misuse::TwoPlanningArenas),
            }
        }
    }

    unsafe fn compile(&self, handle: &mut Handle, arena: &mut dyn Arena<'static>) -> Outcome {
        let (mut buffer, slot) = (None, &mut handle.loaded);
        // SAFETY: the header's contract.
        unsafe {
            let mut planning = self.planning(&handle.context, &mut buffer)?;
            self.with_builder(&mut |builder| {
                match &mut planning {
                    Some(planning) => {
                        builder.clone().build_with_planning_into(slot, arena, *planning)
                    }
                    None => builder.clone().build_into(slot, arena),
                }?;
                Ok(())
            })
        }
    }

    #[inline(always)]
    unsafe fn open(&self, handle: &mut Handle, arena: &mut dyn Arena<'static>) -> Outcome {
        // SAFETY: the header's contract.
        unsafe {
            self.with_choices(|builder, lists| match lists {
                Some(_) => Err(Misuse::ListsForPrepared.into()),
                None => {
                    Ok(builder.clone().build_prepared_into(&mut handle.loaded, arena).map(drop)?)
                }
            })
        }
    }

    #[inline(always)]
    unsafe fn in_memories(
        &self,
        memories: *const arenite_memory,
        count: usize,
        load: Load,
    ) -> arenite_status {
        // SAFETY: the header's contract.
        unsafe {
            self.start(|handle| {
                let (mut arena, context) = (Memories::default(), &mut handle.context);
                let memories = arenite_memory::list(memories, count)?;
                arena.fill(memories, &mut context.footprint)?;
                load(self, handle, &mut arena)
            })
        }
    }

    #[inline(always)]
    unsafe fn in_arena(&self, arena: *mut arenite_arena, load: Load) -> arenite_status {
        // SAFETY: the header's contract.
        unsafe {
            if let Ok(handle) = opaque::head(self.model)
                && handle.loaded.is_some()
                && !handle.context.arena.is_null()
            {
                return handle.record(Err(Misuse::NotReleased.into()));
            }
            self.start(|handle| {
                handle.context.footprint.adopt(&opaque::head(arena)?.footprint)?;
                handle.context.arena = arena;
                load(self, handle, arenite_arena::get(arena)?)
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
    let call = Call { model, file, file_bytes, options };
    // SAFETY: the header's contract.
    unsafe {
        call.start(|_| call.with_builder(&mut |builder| Ok(store(bytes, builder.load_bytes()?)?)))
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
    let call = Call { model, file, file_bytes, options };
    // SAFETY: the header's contract.
    unsafe {
        call.start(|handle| {
            let (memories, mut buffer) = (Described(arenite_memory::list(memories, count)?), None);
            extent(sizes, count)?;
            let mut workspace = call.planning(&handle.context, &mut buffer)?;
            call.with_builder(&mut |builder| {
                let needs = builder.needs(&memories, &mut workspace)?;
                let size = |index| store(sizes.add(index), needs.memory(Tier::new(index as u8)));
                Ok((0..count).try_for_each(size)?)
            })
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
    unsafe { Call { model, file, file_bytes, options }.in_memories(memories, count, Call::compile) }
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
    unsafe { Call { model, file, file_bytes, options }.in_memories(memories, count, Call::open) }
}

/// As `arenite_load`, in an arena. End the model with `arenite_release`: until then, this refuses to
/// load another into `model`. The functions above would forget it, with its bytes still in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_load_in(
    model: *mut arenite_model,
    file: *const c_void,
    file_bytes: usize,
    arena: *mut arenite_arena,
    options: *const arenite_options,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe { Call { model, file, file_bytes, options }.in_arena(arena, Call::compile) }
}

/// The same for a model from `arenite prepare`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_load_prepared_in(
    model: *mut arenite_model,
    file: *const c_void,
    file_bytes: usize,
    arena: *mut arenite_arena,
    options: *const arenite_options,
) -> arenite_status {
    // SAFETY: the header's contract.
    unsafe { Call { model, file, file_bytes, options }.in_arena(arena, Call::open) }
}
