use core::alloc::Layout;

/// How long a block is meant to live.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Span {
    /// As long as its owner.
    Persistent,
    /// For a while, independently of persistent blocks made in the meantime.
    Temporary,
}

impl Span {
    /// The name in lower case.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Persistent => "persistent",
            Self::Temporary => "temporary",
        }
    }
}

/// The number of one of an arena's memories.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Tier(u8);

impl Tier {
    /// Memory 0.
    pub const FASTEST: Self = Self(0);

    /// The memory with this number.
    pub const fn new(index: u8) -> Self {
        Self(index)
    }

    /// The number, as [`Arena::memory`](crate::Arena::memory) takes it.
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// Which memories may serve a request.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Placement {
    /// Wherever the arena prefers.
    #[default]
    Any,
    /// The fastest memory that has room.
    Fast,
    /// The slowest memory that has room.
    Slow,
    /// This memory and no other.
    Tier(Tier),
}

/// What a block is for. Of this crate's arenas, only [`Recording`](crate::Recording) looks at it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Category {
    /// Descriptions of tensors.
    Tensors,
    /// Tensor contents that are computed once and kept.
    TensorData,
    /// Scales, multipliers and lookup tables.
    Quantization,
    /// Buffers that kernels keep, such as packed weights.
    PersistentBuffers,
    /// State that carries over from one inference to the next.
    Variables,
    /// The table of operators.
    Operators,
    /// Each operator's parameters.
    OperatorData,
    /// Planned regions: intermediate tensors and kernel scratch.
    Activations,
    /// Working memory that loading gives back.
    Planning,
    /// Anything else.
    #[default]
    Other,
}

impl Category {
    /// Every category, in the order of reports.
    pub const ALL: &'static [Self] = &[
        Self::Tensors,
        Self::TensorData,
        Self::Quantization,
        Self::PersistentBuffers,
        Self::Variables,
        Self::Operators,
        Self::OperatorData,
        Self::Activations,
        Self::Planning,
        Self::Other,
    ];

    /// The name in `snake_case`.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Tensors => "tensors",
            Self::TensorData => "tensor_data",
            Self::Quantization => "quantization",
            Self::PersistentBuffers => "persistent_buffers",
            Self::Variables => "variables",
            Self::Operators => "operators",
            Self::OperatorData => "operator_data",
            Self::Activations => "activations",
            Self::Planning => "planning",
            Self::Other => "other",
        }
    }
}

/// What is asked of an arena.
///
/// ```
/// use arenite_arena::{Category, Placement, Request};
/// use core::alloc::Layout;
///
/// let request = Request::persistent(Layout::new::<[i32; 64]>())
///     .with_category(Category::Quantization)
///     .with_placement(Placement::Fast);
/// assert_eq!((request.size(), request.align()), (256, 4));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Request {
    layout: Layout,
    span: Span,
    category: Category,
    placement: Placement,
}

impl Request {
    /// A request in [`Category::Other`] that any memory may serve.
    pub const fn new(span: Span, layout: Layout) -> Self {
        Self { layout, span, category: Category::Other, placement: Placement::Any }
    }

    /// A request for [`Span::Persistent`] bytes.
    pub const fn persistent(layout: Layout) -> Self {
        Self::new(Span::Persistent, layout)
    }

    /// A request for [`Span::Temporary`] bytes.
    pub const fn temporary(layout: Layout) -> Self {
        Self::new(Span::Temporary, layout)
    }

    /// Says what the block is for.
    #[must_use]
    pub const fn with_category(self, category: Category) -> Self {
        Self { category, ..self }
    }

    /// Says which memories may serve it.
    #[must_use]
    pub const fn with_placement(self, placement: Placement) -> Self {
        Self { placement, ..self }
    }

    /// Its size and alignment.
    pub const fn layout(&self) -> Layout {
        self.layout
    }

    /// Its size in bytes.
    pub const fn size(&self) -> usize {
        self.layout.size()
    }

    /// Its alignment, a power of two.
    pub const fn align(&self) -> usize {
        self.layout.align()
    }

    /// How long the block is meant to live.
    pub const fn span(&self) -> Span {
        self.span
    }

    /// What the block is for.
    pub const fn category(&self) -> Category {
        self.category
    }

    /// Which memories may serve it.
    pub const fn placement(&self) -> Placement {
        self.placement
    }
}
