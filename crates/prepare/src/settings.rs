//! The options of a compilation. Prepared files store them, so their serialised form is promised.

use std::fmt;

use arenite::{Backend, Builder, Category, Feedback, Hint, OperatorSet, Planner, Tier, plan};
use serde::{Deserialize, Serialize};

macro_rules! choices {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident = $text:literal),* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        #[expect(missing_docs, reason = "the names are the command's")]
        pub enum $name { $(#[serde(rename = $text)] $variant),* }

        impl $name {
            /// Each choice with its name.
            pub const ALL: &[(&str, Self)] = &[$(($text, Self::$variant)),*];
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $text),* })
            }
        }
    )*};
}

choices! {
    /// See [`arenite::Goal`].
    Goal { Speed = "speed", Ram = "ram" }
    /// See [`arenite::Io`].
    Io { Arena = "arena", Caller = "caller", Rows = "rows" }
    /// One of the planners of [`arenite::plan`].
    PlannerName { Linear = "linear", Greedy = "greedy", Search = "search" }
}

/// One memory of the device.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Memory {
    /// For messages and reports.
    pub name: String,
    /// Without one, it is as large as needed.
    pub size: Option<u64>,
    /// Of moving a byte.
    pub cost: Option<u32>,
}

impl Memory {
    /// The memory of a user who names none.
    pub fn unbounded() -> Self {
        Self { name: "ram".into(), size: None, cost: None }
    }
}

/// The data cache of the device. By default there is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[expect(missing_docs, reason = "as the arguments of `Builder::cache`")]
pub struct Cache {
    pub bytes: u32,
    pub line: u32,
}

/// What a hint names.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "as the constructors of `Hint`")]
pub enum Target {
    Tensor(usize),
    TensorNamed(String),
    Operator(usize),
    Category(String),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Tensor(index) => write!(f, "tensor {index}"),
            Self::TensorNamed(name) => write!(f, "tensor {name:?}"),
            Self::Operator(index) => write!(f, "operator {index}"),
            Self::Category(name) => write!(f, "category {name:?}"),
        }
    }
}

/// A [`Hint`] that owns its text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Placement {
    /// What it names.
    pub target: Target,
    /// The number of the memory.
    pub memory: u8,
}

impl Placement {
    fn hint(&self) -> Hint<'_> {
        let memory = Tier::new(self.memory);
        match &self.target {
            Target::Tensor(index) => Hint::tensor(*index, memory),
            Target::TensorNamed(name) => Hint::tensor_named(name, memory),
            Target::Operator(index) => Hint::operator(*index, memory),
            Target::Category(name) => {
                Hint::category(category(name).unwrap_or(Category::Other), memory)
            }
        }
    }
}

/// The category that has this name.
pub fn category(name: &str) -> Option<Category> {
    Category::ALL.iter().copied().find(|category| category.name() == name)
}

/// Every option that shapes a program. `None` or an empty list means "not chosen".
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[expect(missing_docs, reason = "as the methods of `Builder`")]
pub struct Settings {
    pub memories: Vec<Memory>,
    pub backend: Option<String>,
    pub goal: Option<Goal>,
    pub io: Option<Io>,
    pub planner: Option<PlannerName>,
    pub scratch_limit: Option<u64>,
    pub model_cost: Option<u32>,
    pub loop_limit: Option<u32>,
    pub hints: Vec<Placement>,
    pub kept: Vec<usize>,
    /// From an output to an input.
    pub feedback: Vec<(usize, usize)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cache: Option<Cache>,
    /// With `io` as rows, it is [`arenite::Io::Streams`].
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stream_outputs: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slide: Option<u32>,
    /// As [`Preparation::slim`](crate::Preparation::slim).
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub slim: bool,
}

impl Settings {
    /// The memories, of which there is at least one.
    pub fn memories(&self) -> Vec<Memory> {
        if self.memories.is_empty() { vec![Memory::unbounded()] } else { self.memories.clone() }
    }

    /// These settings, with what they leave out taken from `other`.
    #[must_use]
    pub fn or(self, other: Self) -> Self {
        fn either<T>(own: Vec<T>, other: Vec<T>) -> Vec<T> {
            if own.is_empty() { other } else { own }
        }
        Self {
            memories: either(self.memories, other.memories),
            backend: self.backend.or(other.backend),
            goal: self.goal.or(other.goal),
            io: self.io.or(other.io),
            planner: self.planner.or(other.planner),
            scratch_limit: self.scratch_limit.or(other.scratch_limit),
            model_cost: self.model_cost.or(other.model_cost),
            loop_limit: self.loop_limit.or(other.loop_limit),
            hints: either(self.hints, other.hints),
            kept: either(self.kept, other.kept),
            feedback: either(self.feedback, other.feedback),
            slim: self.slim || other.slim,
            cache: self.cache.or(other.cache),
            // A hop of 0 takes back the other's.
            slide: self.slide.or(other.slide).filter(|&values| values != 0),
            stream_outputs: if self.io.is_some() {
                self.stream_outputs
            } else {
                other.stream_outputs
            },
        }
    }

    /// Calls `f` with a builder that has every setting but the memories and the backend.
    pub fn configure<'model, B: Backend, S: OperatorSet, R>(
        &self,
        builder: Builder<'model, 'static, B, S>,
        f: impl FnOnce(Builder<'model, '_, B, S>) -> R,
    ) -> R {
        let hints: Vec<_> = self.hints.iter().map(Placement::hint).collect();
        let feedback: Vec<_> =
            self.feedback.iter().map(|&(output, input)| Feedback::new(output, input)).collect();
        let planner: &dyn Planner = match self.planner {
            Some(PlannerName::Linear) => &plan::Linear,
            Some(PlannerName::Search) => &const { plan::Search::new() },
            Some(PlannerName::Greedy) | None => &plan::Greedy,
        };
        let mut builder =
            builder.planner(planner).hints(&hints).keep(&self.kept).feedback(&feedback);
        if let Some(goal) = self.goal {
            builder = builder.goal(if goal == Goal::Ram {
                arenite::Goal::Ram
            } else {
                arenite::Goal::Speed
            });
        }
        if let Some(io) = self.io {
            builder = builder.io(match io {
                Io::Arena => arenite::Io::Arena,
                Io::Caller => arenite::Io::Caller,
                Io::Rows if self.stream_outputs => arenite::Io::Streams,
                Io::Rows => arenite::Io::Rows,
            });
        }
        if let Some(limit) = self.scratch_limit {
            builder = builder.scratch_limit(usize::try_from(limit).unwrap_or(usize::MAX));
        }
        if let Some(cost) = self.model_cost {
            builder = builder.model_cost(cost);
        }
        if let Some(Cache { bytes, line }) = self.cache {
            builder = builder.cache(bytes as usize, line as usize);
        }
        if let Some(turns) = self.loop_limit {
            builder = builder.loop_limit(turns);
        }
        f(builder.slide(self.slide.unwrap_or(0) as usize))
    }
}
