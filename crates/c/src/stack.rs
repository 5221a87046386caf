//! The stack that calls take. The example `stack` holds them to it.

/// The stack of `arenite_load` and `arenite_load_in`, in bytes. This and the next two are upper limits
/// for convolutional networks on a Cortex-M4, built with the defaults, and leave out your callbacks.
pub const ARENITE_STACK_LOAD: usize = 5120;
/// The stack of `arenite_load_prepared` and `arenite_load_prepared_in`.
pub const ARENITE_STACK_LOAD_PREPARED: usize = 1792;
/// The stack of `arenite_run`, `arenite_step` and `arenite_push_row`.
pub const ARENITE_STACK_RUN: usize = 2304;
