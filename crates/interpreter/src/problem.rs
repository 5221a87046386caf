//! What is wrong with one operator or tensor of a model.

use core::fmt;

use arenite_model::{Builtin, Model, Operator, Subgraph};

use crate::program::{NO_TENSOR, Origin};

/// The kind of a [`Problem`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ProblemKind {
    /// There is no such operator.
    Operator,
    /// The operator exists, but is not in the builder's [`OperatorSet`](crate::OperatorSet).
    NotLinked,
    /// The operator does not run on these types.
    Types,
    /// A scale or zero point is missing, unusable, or would be ignored.
    Quantization,
    /// The operator does not run with this option, shape or kind of storage.
    Form,
    /// The file contradicts itself.
    Damaged,
    /// The model is past one of the [`limits`](crate::limits).
    Limit,
    /// The weights of a slim file are packed for another backend.
    Packing,
    /// The file leaves a shape open, or has a list or a composite. `arenite-prepare` settles those.
    Unresolved,
}

impl ProblemKind {
    fn cure(self, builtin: Builtin) -> &'static str {
        match self {
            Self::Operator if builtin == Builtin::CUSTOM => {
                "convert the model again with builtin operators only and without a vendor's \
                 compiler, or supply a custom operator"
            }
            Self::Operator => "build the layer from other operators, and convert the model again",
            Self::NotLinked => "add it to the operator set, as `arenite inspect` prints that",
            Self::Types => "convert the model again, with types that the manual lists for it",
            Self::Quantization => "quantize the model again, or leave this layer in float32",
            Self::Unresolved => {
                "run `arenite prepare`, which settles all that follows from the inputs' shapes; \
                 for anything else, change the layer"
            }
            Self::Form => "change the layer, and convert the model again",
            Self::Damaged => "the file is damaged; convert the model again",
            Self::Limit => "split the model",
            Self::Packing => "prepare the file again, for this backend",
        }
    }
}

/// A problem that does not know its operator yet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub kind: ProblemKind,
    pub detail: &'static str,
    /// [`NO_TENSOR`] if it concerns none. Errors are copied often, so they are kept small.
    pub tensor: u16,
}

impl Refusal {
    pub(crate) const TYPE_NOT_LINKED: Self =
        Self::new(ProblemKind::NotLinked, "the operator set lacks this type");

    pub(crate) const fn new(kind: ProblemKind, detail: &'static str) -> Self {
        Self { kind, detail, tensor: NO_TENSOR }
    }

    /// For what a sound file may hold, but no kernel runs.
    pub(crate) const fn form(detail: &'static str) -> Self {
        Self::new(ProblemKind::Form, detail)
    }

    /// For what no converter writes.
    pub(crate) const fn damaged(detail: &'static str) -> Self {
        Self::new(ProblemKind::Damaged, detail)
    }

    pub(crate) const fn limit(detail: &'static str) -> Self {
        Self::new(ProblemKind::Limit, detail)
    }

    /// `Ok` if `holds`, and otherwise this refusal.
    pub(crate) fn unless(self, holds: bool) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(self) }
    }
}

/// One reason why a model cannot load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Problem {
    pub(crate) refusal: Refusal,
    pub(crate) origin: Origin,
    pub(crate) builtin: Builtin,
}

#[cfg(feature = "defmt")]
impl defmt::Format for Problem {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::write!(
            f,
            "Problem {{ kind: {}, subgraph: {}, operator: {}, builtin: {}, tensor: {}, detail: {} }}",
            self.kind(),
            self.subgraph(),
            self.operator(),
            self.builtin.code(),
            self.tensor(),
            self.refusal.detail,
        );
    }
}

impl Problem {
    /// Its kind.
    pub fn kind(&self) -> ProblemKind {
        self.refusal.kind
    }

    /// What is wrong, without the place or the cure. Equal problems have equal causes.
    #[doc(hidden)]
    pub fn cause(&self) -> &'static str {
        self.refusal.detail
    }

    /// Which operator it concerns, if [`operator`](Self::operator) names one.
    pub fn builtin(&self) -> Builtin {
        self.builtin
    }

    /// The subgraph that its operator and tensor belong to.
    pub fn subgraph(&self) -> usize {
        self.origin.indices().0
    }

    /// The index of the operator, if it concerns one.
    pub fn operator(&self) -> Option<usize> {
        (self.origin != Origin::NONE).then(|| self.origin.indices().1)
    }

    /// The index of the tensor, if it concerns one.
    pub fn tensor(&self) -> Option<usize> {
        Some(self.refusal.tensor).filter(|&tensor| tensor != NO_TENSOR).map(usize::from)
    }

    /// A fuller message than `Display`'s, with the names and types that `model` holds.
    pub fn explain<'a>(&self, model: Model<'a>) -> impl fmt::Display + use<'a> {
        let problem = *self;
        fmt::from_fn(move |f| problem.write(f, model.subgraph(problem.subgraph())))
    }

    fn write(&self, f: &mut fmt::Formatter<'_>, graph: Option<Subgraph<'_>>) -> fmt::Result {
        if self.subgraph() != 0 {
            write!(f, "subgraph {}, ", self.subgraph())?;
        }
        let mut tensor = self.tensor();
        match self.operator() {
            None => f.write_str("the model")?,
            Some(index) => {
                write!(f, "operator {index}, {}", self.builtin)?;
                if let Some((graph, operator)) = graph.zip(graph.and_then(|g| g.operator(index))) {
                    write_signature(f, &graph, &operator)?;
                    tensor = tensor.or(operator.outputs().get(0).map(|index| index as usize));
                }
            }
        }
        if let Some(index) = tensor {
            write!(f, ", tensor {index}")?;
            let name = graph.and_then(|graph| graph.tensor(index)).map(|tensor| tensor.name());
            if let Some(name) = name.filter(|name| !name.is_empty()) {
                write!(f, " {name:?}")?;
            }
        }
        write!(f, ": {}; {}", self.refusal.detail, self.kind().cure(self.builtin))
    }
}

fn write_signature(
    f: &mut fmt::Formatter<'_>,
    graph: &Subgraph<'_>,
    operator: &Operator<'_>,
) -> fmt::Result {
    const MOST_SHOWN: usize = 8;
    if operator.builtin() == Builtin::CUSTOM {
        write!(f, " {:?}", operator.custom_code())?;
    }
    for (opening, list) in [(" (", operator.inputs()), (" -> ", operator.outputs())] {
        f.write_str(opening)?;
        let tensors = list.iter().filter_map(|index| graph.tensor(index as usize));
        for (position, tensor) in tensors.take(MOST_SHOWN).enumerate() {
            write!(f, "{}{}", if position == 0 { "" } else { ", " }, tensor.element_type())?;
        }
    }
    f.write_str(")")
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write(f, None)
    }
}

impl core::error::Error for Problem {}
