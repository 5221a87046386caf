//! The choices that a [`Builder`](crate::Builder) takes.

use arenite_arena::{Category, Tier};
use arenite_plan::Planner;

use crate::cost::Cache;
use crate::limits;
use crate::program::{Allowance, CacheCode};

/// What the compiler minimises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Goal {
    /// The cheapest schedule that fits the memories.
    #[default]
    Speed,
    /// The smallest schedule, however much memory there is.
    Ram,
}

/// Where a model's inputs and outputs lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Io {
    /// In the arena, where they share bytes with other tensors.
    #[default]
    Arena,
    /// In the caller's buffers, which kernels use directly.
    Caller,
    /// As `Caller`, but inputs can be pushed a row at a time wherever the graph allows.
    Rows,
    /// As `Rows`, and an output that is given no buffer is handed over in [pieces](crate::Piece) as
    /// they are made. An output that is fed back still needs one.
    Streams,
}

/// Demands that something lies in one memory.
///
/// ```
/// use arenite_arena::{Category, Tier};
/// use arenite_interpreter::Hint;
///
/// let (sram, psram) = (Tier::new(0), Tier::new(1));
/// let hints = [Hint::tensor_named("image", psram), Hint::category(Category::Variables, sram)];
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Hint<'a> {
    pub(crate) target: Target<'a>,
    pub(crate) memory: Tier,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target<'a> {
    Tensor(usize),
    Name(&'a str),
    Operator(usize),
    Category(Category),
}

impl<'a> Hint<'a> {
    /// A tensor of the main subgraph. A constant is staged there while its readers run.
    pub const fn tensor(index: usize, memory: Tier) -> Self {
        Self { target: Target::Tensor(index), memory }
    }

    /// The first such tensor that has this name.
    pub const fn tensor_named(name: &'a str, memory: Tier) -> Self {
        Self { target: Target::Name(name), memory }
    }

    /// The outputs and the scratch of an operator of the main subgraph.
    pub const fn operator(index: usize, memory: Tier) -> Self {
        Self { target: Target::Operator(index), memory }
    }

    /// Everything in a category that has no hint of its own.
    pub const fn category(category: Category, memory: Tier) -> Self {
        Self { target: Target::Category(category), memory }
    }
}

/// Makes an output of each inference an input of the next.
///
/// The input becomes state: it starts as zeros, `reset` clears it, and it need not be set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Feedback {
    pub(crate) output: usize,
    pub(crate) input: usize,
}

impl Feedback {
    /// From and to positions among the model's outputs and inputs.
    pub const fn new(output: usize, input: usize) -> Self {
        Self { output, input }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Options<'a> {
    /// `None` until the user chooses, since a prepared model may then choose.
    pub goal: Option<Goal>,
    pub io: Option<Io>,
    pub loop_limit: Option<u32>,
    pub scratch_limit: u32,
    pub hints: &'a [Hint<'a>],
    pub kept: &'a [usize],
    pub feedback: &'a [Feedback],
    /// The values by which input 0 moves, or 0.
    pub slide: u32,
    pub planner: Option<&'a dyn Planner>,
    pub budgets: [u32; limits::MEMORIES],
    pub model_cost: Option<u32>,
    pub cache: Option<Cache>,
    pub detached: bool,
    pub recompiles: bool,
}

impl Options<'_> {
    pub(crate) const DEFAULT: Self = Self {
        goal: None,
        io: None,
        loop_limit: None,
        scratch_limit: u32::MAX,
        hints: &[],
        kept: &[],
        feedback: &[],
        slide: 0,
        planner: None,
        budgets: [u32::MAX; limits::MEMORIES],
        model_cost: None,
        cache: None,
        detached: false,
        recompiles: false,
    };

    pub(crate) fn allowance(&self, frugal: bool) -> Allowance {
        let cache = CacheCode::new(self.cache.map(|cache| cache.bytes));
        Allowance { frugal, scratch_limit: self.scratch_limit, cache }
    }

    pub(crate) fn io(&self) -> Io {
        self.io.unwrap_or_default()
    }
}
