//! Choosing the operators that a program links.

use arenite_model::{Builtin, TensorType};

/// The operators that firmware can load and run. Code for any other is not linked.
///
/// Write one with [`operator_set!`](crate::operator_set); `arenite inspect` prints a model's,
/// and `Model::operator_types` lists its entries.
pub trait OperatorSet {
    /// Each operator with the type of its first output, or `None` for every operator and type.
    const OPERATORS: Option<&'static [(Builtin, TensorType)]>;
}

/// The set of all operators.
#[derive(Clone, Copy, Debug)]
pub struct AllOperators;

impl OperatorSet for AllOperators {
    const OPERATORS: Option<&'static [(Builtin, TensorType)]> = None;
}

/// Declares an [`OperatorSet`].
///
/// ```
/// arenite_interpreter::operator_set!(pub Classifier = [FULLY_CONNECTED: Int8, SOFTMAX: Int8]);
/// ```
#[macro_export]
macro_rules! operator_set {
    ($(#[$meta:meta])* $visibility:vis $name:ident = [$($operator:ident: $type:ident),* $(,)?]) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug)]
        $visibility struct $name;

        impl $crate::OperatorSet for $name {
            const OPERATORS: Option<&'static [($crate::Builtin, $crate::TensorType)]> =
                Some(&[$(($crate::Builtin::$operator, $crate::TensorType::$type)),*]);
        }
    };
}

/// Whether `set` has one of `builtins` with one of `types`, where no types means any.
pub(crate) const fn includes(
    set: Option<&[(Builtin, TensorType)]>,
    builtins: &[Builtin],
    types: &[TensorType],
) -> bool {
    let Some(mut set) = set else { return true };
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
