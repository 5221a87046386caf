//! The choices made at load, and the ways to load.

use core::{fmt, marker::PhantomData};

use arenite_arena::Tier;
use arenite_kernels::{Backend, Portable};
use arenite_model::Model;
use arenite_plan::Planner;

use crate::compile::SlidePass;
use crate::cost::Cache;
use crate::execute::Extensions;
use crate::limits;
use crate::options::Options;
use crate::{
    AllOperators, CustomOperator, Feedback, Goal, Hint, Interpreter, Io, OperatorSet, Stager,
};

mod build;
mod query;
mod slide;

/// Loads a model. [`Interpreter::builder`](crate::Interpreter::builder) makes one.
#[derive(Clone)]
#[must_use]
pub struct Builder<'model, 'options, B = Portable, S = AllOperators> {
    pub(crate) model: Model<'model>,
    pub(crate) options: Options<'options>,
    pub(crate) extensions: Extensions<'model>,
    pub(crate) backend: B,
    slide: Option<SlidePass>,
    operators: PhantomData<S>,
}

impl<'model> Interpreter<'model, '_> {
    /// Starts to load a model, with the portable backend and every operator.
    pub fn builder<'options>(model: Model<'model>) -> Builder<'model, 'options> {
        let (options, extensions) = (Options::DEFAULT, Extensions::default());
        Builder {
            model,
            options,
            extensions,
            backend: Portable,
            slide: None,
            operators: PhantomData,
        }
    }
}

impl<'model, 'options, B: Backend, S: OperatorSet> Builder<'model, 'options, B, S> {
    /// Runs convolutions, dense layers and pools with another backend.
    pub fn backend<Other: Backend>(self, backend: Other) -> Builder<'model, 'options, Other, S> {
        let Self { model, options, extensions, slide, operators, .. } = self;
        Builder { model, options, extensions, backend, slide, operators }
    }

    /// Links only the operators of a set.
    pub fn operators<Set: OperatorSet>(self) -> Builder<'model, 'options, B, Set> {
        let Self { model, options, extensions, backend, slide, .. } = self;
        Builder { model, options, extensions, backend, slide, operators: PhantomData }
    }

    /// Supplies the operators that the model names with custom codes.
    pub fn custom_operators(mut self, operators: &'model [&'model dyn CustomOperator]) -> Self {
        self.extensions.custom_operators = operators;
        self
    }

    /// Chooses between the fastest schedule that fits and the smallest.
    pub fn goal(mut self, goal: Goal) -> Self {
        self.options.goal = Some(goal);
        self
    }

    /// Chooses where inputs and outputs lie.
    pub fn io(mut self, io: Io) -> Self {
        self.options.io = Some(io);
        self
    }

    /// Lays tensors out with another planner than `Greedy`. Its layouts are checked.
    pub fn planner(mut self, planner: &'options dyn Planner) -> Self {
        self.options.planner = Some(planner);
        self
    }

    /// Holds at most `bytes` of a memory once loaded, which leaves room for another model.
    /// A budget for a memory that the arena does not have has no effect.
    pub fn budget(mut self, memory: Tier, bytes: usize) -> Self {
        if let Some(budget) = self.options.budgets.get_mut(memory.index()) {
            *budget = bytes.min(limits::MEMORY_BYTES) as u32;
        }
        self
    }

    /// Sets what reading a byte of the model costs. The default is the dearest memory's cost, or 16
    /// if one memory has a cache. Memories that state none cost 1, 16, 32 and so on.
    pub fn model_cost(mut self, cost: u32) -> Self {
        self.options.model_cost = Some(cost);
        self
    }

    /// Describes the data cache in front of the model, and of every memory but the first. 0 bytes is
    /// none. The default is 32 KiB with lines of 32 bytes if there are several memories, and else none.
    ///
    /// A line is rounded up to a power of two, from 16 bytes to [`CACHE_LINE`](crate::limits::CACHE_LINE).
    pub fn cache(mut self, bytes: usize, line: usize) -> Self {
        let line =
            if bytes == 0 { 0 } else { line.clamp(16, limits::CACHE_LINE).next_power_of_two() };
        self.options.cache =
            Some(Cache { bytes: bytes.min(limits::MEMORY_BYTES) as u32, line: line as u32 });
        self
    }

    /// Demands memories for tensors, operators or categories.
    pub fn hints(mut self, hints: &'options [Hint<'options>]) -> Self {
        self.options.hints = hints;
        self
    }

    /// Copies weights into faster memory with `stager`, such as by DMA.
    pub fn stager(mut self, stager: &'model dyn Stager) -> Self {
        self.extensions.stager = Some(stager);
        self
    }

    /// Limits the scratch of convolutions. Any limit down to one patch gives the same answers.
    pub fn scratch_limit(mut self, bytes: usize) -> Self {
        self.options.scratch_limit = u32::try_from(bytes).unwrap_or(u32::MAX);
        self
    }

    /// Limits the turns that all WHILE loops together may take in one inference: 100,000 by default.
    pub fn loop_limit(mut self, turns: u32) -> Self {
        self.options.loop_limit = Some(turns);
        self
    }

    /// Keeps tensors of the main subgraph, by index, [readable](crate::Interpreter::kept) after each inference.
    pub fn keep(mut self, tensors: &'options [usize]) -> Self {
        self.options.kept = tensors;
        self
    }

    /// Feeds outputs back as inputs of the next inference.
    pub fn feedback(mut self, feedback: &'options [Feedback]) -> Self {
        self.options.feedback = feedback;
        self
    }

    /// Allocates no [`Activations`](crate::Activations), so that several models can share one set.
    pub fn detached(mut self) -> Self {
        self.options.detached = true;
        self
    }

    /// Lets [`build`](Self::build) compile a prepared model again if its program is stale, which
    /// may take more memory than the program said.
    pub fn recompile_if_stale(mut self) -> Self {
        self.options.recompiles = true;
        self
    }
}

impl<B, S> fmt::Debug for Builder<'_, '_, B, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("goal", &self.options.goal)
            .field("io", &self.options.io)
            .finish_non_exhaustive()
    }
}
