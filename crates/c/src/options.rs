//! The choices for loading.

use core::ffi::{c_char, c_void};

use arenite::{CustomOperator, Feedback, Goal, Hint, Io, Tier, internals};

use crate::arena::arenite_arena;
use crate::custom::{ARENITE_MAX_CUSTOM_OPERATORS, Custom, arenite_custom_operator};
use crate::gemm::{self, Backend, arenite_gemm};
use crate::handle::arenite_model;
use crate::hooks::{Staging, arenite_stager};
use crate::linked::Operators;
use crate::memories::arenite_memory;
use crate::pointers::{extent, optional, slice};
use crate::status::{Checked, Misuse, Outcome, arenite_status, status_of};
use crate::{category, opaque, text};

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
/// The same, and an output that is given no buffer comes in pieces.
pub const ARENITE_IO_STREAMS: u32 = 4;

/// The most hints of one model.
pub const ARENITE_MAX_HINTS: usize = 16;
/// The most outputs of one model that are fed back.
pub const ARENITE_MAX_FEEDBACK: usize = 16;

/// A hint for the tensor of the main subgraph at `index`. A constant is staged while its readers run.
pub const ARENITE_HINT_TENSOR: u32 = 1;
/// For the first such tensor that has `name`.
pub const ARENITE_HINT_NAME: u32 = 2;
/// For the outputs and the scratch of the operator of the main subgraph at `index`.
pub const ARENITE_HINT_OPERATOR: u32 = 3;
/// For all in the category `index` that has no hint of its own.
pub const ARENITE_HINT_CATEGORY: u32 = 4;

/// Demands that something lies in one memory.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_hint {
    /// An `ARENITE_HINT_` value.
    pub kind: u32,
    /// The memory's position in its list.
    pub memory: usize,
    /// Of what it names.
    pub index: usize,
    /// Only for `ARENITE_HINT_NAME`.
    pub name: *const c_char,
}

/// Makes an output the next inference's input. That input is state, and starts as zeros.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_feedback {
    /// The position among the model's outputs.
    pub output: usize,
    /// The position among its inputs.
    pub input: usize,
}

/// The data cache in front of the model, and of every memory but the first.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_cache {
    /// 0 if there is none.
    pub bytes: usize,
    /// The bytes in one line.
    pub line: usize,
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
    /// An arena for compiling in, in place of `planning`. It has its bytes back when the call returns.
    pub planning_arena: *mut arenite_arena,
    /// Allocates no activations: see `arenite_share_activations`.
    pub detached: bool,
    /// Memories for tensors, operators or categories.
    pub hints: *const arenite_hint,
    /// Their number.
    pub hint_count: usize,
    /// Tensors of the main subgraph, by index, that `arenite_kept_data` reads after each inference.
    pub kept: *const usize,
    /// Their number.
    pub kept_count: usize,
    /// Outputs that become inputs.
    pub feedback: *const arenite_feedback,
    /// Their number.
    pub feedback_count: usize,
    /// They and their names must stay for as long as the model is used.
    pub custom_operators: *const arenite_custom_operator,
    /// Their number.
    pub custom_operator_count: usize,
    /// Copies weights in place of `memcpy`. It must stay for as long as the model is used.
    pub stager: *const arenite_stager,
    /// It must stay for as long as the model is used.
    pub gemm: *const arenite_gemm,
    /// The default is 32 KiB with lines of 32 bytes if there are several memories, and else none.
    pub cache: *const arenite_cache,
    /// What `arenite_options_slide` has stored.
    pub slide: arenite_sliding,
}

/// The choice of a sliding input. Its fields are the library's.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct arenite_sliding {
    values: usize,
    choose: Option<unsafe extern "C" fn(builder: *mut c_void, values: usize)>,
}

/// Makes input 0 a window over a stream, which moves by `values` between inferences: see
/// `arenite_slide`. It is a call so that other firmware does not link what plans for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn arenite_options_slide(
    options: *mut arenite_options,
    values: usize,
) -> arenite_status {
    unsafe extern "C" fn choose(builder: *mut c_void, values: usize) {
        // SAFETY: only `with_lists` calls this, with its own builder.
        let builder = unsafe { &mut *builder.cast::<Configured<'_>>() };
        *builder = builder.clone().slide(values);
    }
    status_of(|| {
        extent(options, 1)?;
        // SAFETY: the header's contract.
        unsafe { (*options).slide = arenite_sliding { values, choose: Some(choose) } };
        Ok(())
    })
}

pub(crate) type Configured<'lists> = arenite::Builder<'static, 'lists, Backend, Operators>;

impl arenite_options {
    /// Makes every choice but those that only compiling needs.
    ///
    /// # Safety
    /// The header's contract; and `model` holds nothing that is loaded.
    #[inline(never)]
    pub(crate) unsafe fn apply(
        &self,
        builder: &mut Configured<'static>,
        model: *mut arenite_model,
    ) -> Checked {
        // In place, each choice is a store or two. Moving the builder along takes twice the code.
        macro_rules! choose {
            ($($call:tt)*) => { *builder = builder.clone().$($call)* };
        }
        if self.reserved.iter().any(|&word| word != 0) {
            return Err(Misuse::UnknownOption);
        }
        match self.goal {
            0 => {}
            ARENITE_GOAL_SPEED => choose!(goal(Goal::Speed)),
            ARENITE_GOAL_RAM => choose!(goal(Goal::Ram)),
            _ => return Err(Misuse::UnknownOption),
        }
        match self.io {
            0 => {}
            ARENITE_IO_ARENA => choose!(io(Io::Arena)),
            ARENITE_IO_CALLER => choose!(io(Io::Caller)),
            ARENITE_IO_ROWS => choose!(io(Io::Rows)),
            ARENITE_IO_STREAMS => choose!(io(Io::Streams)),
            _ => return Err(Misuse::UnknownOption),
        }
        if self.loop_limit != 0 {
            choose!(loop_limit(self.loop_limit));
        }
        if self.model_cost != 0 {
            choose!(model_cost(self.model_cost));
        }
        if self.detached {
            choose!(detached());
        }
        // SAFETY: the caller's promise.
        unsafe {
            if let Some(gemm) = optional(self.gemm)? {
                choose!(backend(gemm::backend_with(gemm)?));
            }
            if let Some(stager) = optional(self.stager)? {
                choose!(stager(Staging::of(stager).ok_or(Misuse::Null)?));
            }
            if const { internals::links_custom_operators::<Operators>() } {
                choose!(custom_operators(self.store_custom_operators(model)?));
            }
        }
        Ok(())
    }

    /// Keeps the list that the interpreter borrows in the body of `model`.
    unsafe fn store_custom_operators(
        &self,
        model: *mut arenite_model,
    ) -> Checked<&'static [&'static dyn CustomOperator]> {
        type List = heapless::Vec<&'static dyn CustomOperator, ARENITE_MAX_CUSTOM_OPERATORS>;
        // SAFETY: the caller's promise.
        unsafe {
            let list = &mut *opaque::set_body(model, List::new())?;
            for operator in slice(self.custom_operators, self.custom_operator_count)? {
                list.push(Custom::of(operator)?).map_err(|_| Misuse::TooManyOptions)?;
            }
            Ok(list)
        }
    }

    pub(crate) fn has_lists(&self) -> bool {
        (self.hint_count | self.kept_count | self.feedback_count) != 0
            || (self.cache.addr() | self.slide.values) != 0
    }

    /// Calls `f` with the builder that has the other choices too. Only a load with any pays their stack.
    ///
    /// # Safety
    /// The header's contract.
    #[inline(never)]
    pub(crate) unsafe fn with_lists(
        &self,
        builder: &Configured<'static>,
        f: &mut dyn FnMut(&Configured<'_>) -> Outcome,
    ) -> Outcome {
        let mut hints = heapless::Vec::<_, ARENITE_MAX_HINTS>::new();
        let mut feedback = heapless::Vec::<_, ARENITE_MAX_FEEDBACK>::new();
        // SAFETY: the header's contract.
        let kept = unsafe {
            for hint in slice(self.hints, self.hint_count)? {
                hints.push(hint.get()?).map_err(|_| Misuse::TooManyOptions)?;
            }
            for &arenite_feedback { output, input } in slice(self.feedback, self.feedback_count)? {
                feedback.push(Feedback::new(output, input)).map_err(|_| Misuse::TooManyOptions)?;
            }
            slice(self.kept, self.kept_count)?
        };
        let mut builder = builder.clone().hints(&hints).keep(kept).feedback(&feedback);
        // SAFETY: the header's contract, by which only `arenite_options_slide` stores `choose`.
        unsafe {
            if let Some(&arenite_cache { bytes, line }) = optional(self.cache)? {
                builder = builder.cache(bytes, line);
            }
            if let Some(choose) = self.slide.choose {
                choose((&raw mut builder).cast(), self.slide.values);
            }
        }
        f(&builder)
    }
}

impl arenite_hint {
    /// # Safety
    /// The header's contract.
    unsafe fn get(&self) -> Checked<Hint<'_>> {
        let memory = Tier::new(self.memory.try_into().map_err(|_| Misuse::NoSuchItem)?);
        Ok(match self.kind {
            ARENITE_HINT_TENSOR => Hint::tensor(self.index, memory),
            // SAFETY: the header's contract.
            ARENITE_HINT_NAME => Hint::tensor_named(unsafe { text::read(self.name) }?, memory),
            ARENITE_HINT_OPERATOR => Hint::operator(self.index, memory),
            ARENITE_HINT_CATEGORY => Hint::category(category::numbered(self.index)?, memory),
            _ => return Err(Misuse::UnknownOption),
        })
    }
}
