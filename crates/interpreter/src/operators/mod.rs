//! The operators. Each file lowers one family into steps, and has the kernels of those steps.

mod activation;
mod alike;
mod arithmetic;
mod batch_matmul;
mod broadcast;
mod catalog;
mod checks;
mod concatenation;
mod control;
mod conv;
mod conversion;
pub(crate) mod custom;
pub(crate) mod cycles;
mod declare;
mod dense;
mod dispatch;
pub(crate) mod flex;
mod functions;
mod gather;
mod layers;
mod logic;
mod lstm;
#[cfg(test)]
mod manual;
mod mixed;
mod named;
mod packed;
mod pad;
mod pool;
mod range;
mod reduction;
pub(crate) mod registry;
mod reshape;
mod resize;
mod resource;
mod scan;
mod set;
mod signal;
mod slice;
mod softmax;
mod spatial;
mod strided;
mod svdf;
mod weighted;

pub use self::alike::treats_rows_alike;
pub(crate) use self::catalog::Operators;
pub(crate) use self::dispatch::Perform;
pub use self::layers::Int8Layer;
pub use self::set::{AllOperators, LayerByLayer, OperatorSet, SetContents};

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use crate::program::control;

    #[test]
    fn kernel_numbers_are_unique() {
        let mut names = BTreeMap::new();
        for (id, name) in super::registry::kernels() {
            assert!(!control::is_control(id));
            assert_eq!(*names.entry(id).or_insert(name), name, "kernel {id}");
        }
    }
}
