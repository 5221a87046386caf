//! Choosing the operators that a program links.

use arenite_model::{Builtin, TensorType};

use crate::program::Features;

/// The operators that firmware can load and run. Code for any other is not linked.
///
/// Only [`operator_set!`](crate::operator_set) implements it. `arenite inspect` prints a model's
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
}

impl SetContents<'_> {
    /// Whether it has one of `builtins` with one of `types`, where no types means any.
    pub(crate) const fn has_operator(&self, builtins: &[Builtin], types: &[TensorType]) -> bool {
        let mut set = match *self {
            Self::All => return true,
            Self::Operators(set) => set,
            Self::Program { .. } => return false,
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
            _ if self.has_operator(CALLS, &[]) => Features::ALL,
            _ => Features(Features::ALL.0 & !Features::JUMPS.0),
        }
    }
}
