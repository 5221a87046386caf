//! The operators. Each file lowers one family into steps, and has the kernels of those steps.

mod batch_matmul;
mod control;
mod conv;
mod dense;
mod pool;
mod spatial;
mod weighted;
pub(crate) mod copy;
pub(crate) mod custom;
mod dispatch;
mod kernel;
pub(crate) mod registry;
mod reshape;
mod resource;
mod set;

pub(crate) use self::dispatch::{Lower, Perform, Task};
pub(crate) use self::kernel::{Allowance, Kernel, KernelNeeds};
pub(crate) use self::set::entry;
pub use self::set::{AllOperators, OperatorSet, operators_of};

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
