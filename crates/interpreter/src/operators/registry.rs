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
    CONV_2D => conv::lower, [conv::ConvInt8, conv::ConvInt16, conv::ConvFloat],
        "int8 (with int8 or int4 weights), 16x8, float32. Groups and dilation. Up to 65,535 channels.";
    DEPTHWISE_CONV_2D => conv::lower_depthwise, [conv::DepthwiseInt8, conv::DepthwiseInt16, conv::DepthwiseFloat],
        "int8 (with int8 or int4 weights), 16x8, float32. Depth multipliers and dilation. Up to 65,535 channels.";
    TRANSPOSE_CONV => conv::lower_transposed, [conv::TransposedInt8, conv::TransposedInt16, conv::TransposedFloat],
        "int8, 16x8, float32. Up to 65,535 channels.";
    FULLY_CONNECTED => dense::lower,
        [dense::DenseInt8, dense::DenseInt16, dense::DenseFloat, dense::PartsInt8, dense::PartsInt16, dense::PartsFloat],
        "int8 (with int8 or int4 weights), 16x8, float32. One scale, or one for each unit.";
    BATCH_MATMUL => batch_matmul::lower,
        [batch_matmul::Flip, batch_matmul::MatmulInt8, batch_matmul::MatmulInt16, batch_matmul::MatmulFloat],
        "int8, int16, float32. Up to three batch axes, which broadcast.";
    AVERAGE_POOL_2D => pool::lower_average,
        [pool::AverageInt8, pool::AverageInt16, pool::AverageFloat],
        "int8, int16, float32. Input and output share one quantization.";
    MAX_POOL_2D => pool::lower_max, [pool::MaxInt8, pool::MaxInt16, pool::MaxFloat],
        "int8, int16, float32. Input and output share one quantization.";
    L2_POOL_2D => pool::lower_l2, [pool::L2Float], "float32.";

    // The rest. Kernels from 50.
}
