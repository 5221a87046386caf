//! Every operator: the function that lowers it, and the kernels that its steps may run.

use super::*;

super::dispatch::registry! {
    // Structure and state. Kernels 0 to 9.
    RESHAPE | SQUEEZE | EXPAND_DIMS => reshape::lower, [], "Any type. Takes no time and no memory.";
    IF => control::lower_if, [], "Any type.";
    WHILE => control::lower_while, [], "Any type, with fixed shapes. Ends at the loop limit.";
    CALL_ONCE => control::lower_call_once, [], "Runs again after `reset`.";
    VAR_HANDLE => resource::lower_handle, [], "";
    READ_VARIABLE => resource::lower_read, [], "Any type. Zero until it is assigned.";
    ASSIGN_VARIABLE => resource::lower_assign, [], "Any type, with one size.";
    CUSTOM => custom::lower, [copy::Extract, custom::Custom], "Any `CustomOperator`.";

    // Operators that a backend runs. Kernels 10 to 49.

    // The rest. Kernels from 50.
}
