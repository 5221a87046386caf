//! Choosing the operators that a program links.

use core::marker::PhantomData;

use arenite_model::{Builtin, TensorType};

use super::dense::{PartsFloat, PartsInt8, PartsInt16};
use crate::kernel::Kernel;
use crate::program::Features;

/// The operators that firmware can load and run. Code for any other is not linked.
///
/// [`operator_set!`](crate::operator_set) declares one. `arenite inspect` prints a model's
/// set, and `arenite-prepare` writes one from a build script.
pub trait OperatorSet {
    #[doc(hidden)]
    const CONTENTS: SetContents<'static>;
}

/// The set of all operators.
#[derive(Clone, Copy, Debug)]
pub struct AllOperators;

impl OperatorSet for AllOperators {
    const CONTENTS: SetContents<'static> = SetContents::All;
}

/// The operators of `S`, with a small compiler in place of the full one.
///
/// It runs the model layer by layer in the cheapest memory, so it needs more RAM. It refuses hints,
/// planners, rows and sliding inputs.
///
/// ```
/// use arenite_interpreter::{Builder, LayerByLayer, operator_set};
/// use arenite_kernels::Portable;
///
/// operator_set!(Classifier = [FULLY_CONNECTED: Int8, SOFTMAX: Int8]);
///
/// fn small<'m, 'o>(full: Builder<'m, 'o>) -> Builder<'m, 'o, Portable, LayerByLayer<Classifier>> {
///     full.operators()
/// }
/// ```
#[derive(Clone, Copy, Debug)]
pub struct LayerByLayer<S>(PhantomData<S>);

impl<S: OperatorSet> OperatorSet for LayerByLayer<S> {
    const CONTENTS: SetContents<'static> = SetContents::LayerByLayer(&S::CONTENTS);
}

/// Declares an [`OperatorSet`].
///
/// ```
/// arenite_interpreter::operator_set!(pub Classifier = [FULLY_CONNECTED: Int8, SOFTMAX: Int8]);
/// ```
#[macro_export]
macro_rules! operator_set {
    ($(#[$meta:meta])* $visibility:vis $name:ident = [$($operator:ident: $type:ident),* $(,)?]) => {
        $crate::operator_set!($(#[$meta])* $visibility $name = @Operators(
            &[$(($crate::Builtin::$operator, $crate::TensorType::$type)),*]
        ));
    };
    ($(#[$meta:meta])* $visibility:vis $name:ident = @$($contents:tt)*) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name;

        impl $crate::OperatorSet for $name {
            const CONTENTS: $crate::SetContents<'static> = $crate::SetContents::$($contents)*;
        }
    };
}

/// What an [`OperatorSet`] links.
#[derive(Clone, Copy, Debug)]
pub enum SetContents<'a> {
    /// Everything.
    All,
    /// Each operator with the type of its first output.
    Operators(&'a [(Builtin, TensorType)]),
    /// What one prepared program runs, and no operator's lowering.
    Program {
        /// The numbers of its kernels.
        kernels: &'a [u8],
        /// The optional parts of the executor, as bits.
        features: u8,
    },
    /// Another set, less all that serves only to stream.
    LayerByLayer(&'a SetContents<'a>),
}

impl SetContents<'_> {
    /// Whether it comes with the full compiler.
    pub(crate) const fn streams(&self) -> bool {
        !matches!(self, Self::LayerByLayer(_))
    }

    /// Whether it has one of `builtins` with one of `types`, where no types means any.
    pub(crate) const fn has_operator(&self, builtins: &[Builtin], types: &[TensorType]) -> bool {
        let mut set = match *self {
            Self::All => return true,
            Self::Operators(set) => set,
            Self::Program { .. } => return false,
            Self::LayerByLayer(set) => return set.has_operator(builtins, types),
        };
        while let [(builtin, element), rest @ ..] = set {
            let (mut names, mut named) = (builtins, false);
            while let [name, others @ ..] = names {
                (names, named) = (others, named || name.code() == builtin.code());
            }
            let (mut kinds, mut typed) = (types, types.is_empty());
            while let [kind, others @ ..] = kinds {
                (kinds, typed) = (others, typed || kind.code() == element.code());
            }
            if named && typed {
                return true;
            }
            set = rest;
        }
        false
    }

    /// Whether it links a kernel that serves `builtins`, or any operator if there are none.
    pub(crate) const fn has_kernel(
        &self,
        builtins: &[Builtin],
        id: u8,
        types: &[TensorType],
    ) -> bool {
        if let Self::LayerByLayer(set) = self {
            let is_in_parts = matches!(id, PartsInt8::ID | PartsInt16::ID | PartsFloat::ID);
            return !is_in_parts && set.has_kernel(builtins, id, types);
        }
        let Self::Program { mut kernels, .. } = *self else {
            return builtins.is_empty() || self.has_operator(builtins, types);
        };
        while let [kernel, rest @ ..] = kernels {
            if *kernel == id {
                return true;
            }
            kernels = rest;
        }
        false
    }

    pub(crate) const fn features(&self) -> Features {
        const CALLS: &[Builtin] = &[Builtin::IF, Builtin::WHILE, Builtin::CALL_ONCE];
        match *self {
            Self::Program { features, .. } => Features(features),
            Self::LayerByLayer(set) => {
                Features(set.features().0 & (Features::JUMPS.0 | Features::DERIVES.0))
            }
            _ if self.has_operator(CALLS, &[]) => Features::ALL,
            _ => Features(Features::ALL.0 & !Features::JUMPS.0),
        }
    }
}
