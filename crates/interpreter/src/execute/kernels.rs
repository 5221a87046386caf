//! The code that steps call.

use arenite_kernels::Fault;

use super::Stager;
use crate::CustomOperator;
use crate::kernel::Task;
use crate::program::LOOKUP_BYTES;

/// The linked kernels without their backend's type, so that loading and running are compiled once.
pub(crate) trait Kernels {
    /// `None` if there is no such kernel.
    fn perform(&self, kernel: u8, params: &[u8], task: Task<'_, '_>) -> Option<Result<(), Fault>>;

    fn look_up(&self, table: &[u8; LOOKUP_BYTES], bytes: &mut [u8]);

    /// Its name and revision.
    fn backend(&self) -> (&str, u32);

    fn extensions(&self) -> &Extensions<'_>;
}

/// The user's code.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extensions<'a> {
    pub custom_operators: &'a [&'a dyn CustomOperator],
    pub stager: Option<&'a dyn Stager>,
}
