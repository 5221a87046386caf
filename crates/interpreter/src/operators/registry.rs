//! Every operator: the function that lowers it, and the kernels that its steps may run.

use super::mixed::{half, hybrid, lookup, unsigned};
use super::*;
use crate::kernel::Extract;

super::dispatch::registry! {
    // Structure and state. Kernels 0 to 9.
    RESHAPE | SQUEEZE | EXPAND_DIMS => reshape::lower, [], "Any type. Takes no time and no memory.";
    IF => control::lower_if, [], "Any type.";
    WHILE => control::lower_while, [], "Any type, with fixed shapes. Ends at the loop limit.";
    CALL_ONCE => control::lower_call_once, [], "Runs again after `reset`.";
    VAR_HANDLE => resource::lower_handle, [], "Names a variable. Takes no time.";
    READ_VARIABLE => resource::lower_read, [], "Any type. Zero until it is assigned.";
    ASSIGN_VARIABLE => resource::lower_assign, [], "Any type, with one size.";
    CUSTOM => named::lower,
        [Extract, custom::Custom, named::CircularBuffer, named::Detect, strided::Strided],
        "Any `CustomOperator`; `CIRCULAR_BUFFER` (int8, with a `cycles_max` of 1); \
         `TFLite_Detection_PostProcess` (float32, up to 65,536 detections).";

    // Operators that a backend runs. Kernels 10 to 49.
    CONV_2D => conv::lower_as::<conv::Plain>, [conv::ConvInt8, conv::ConvInt16, conv::ConvFloat],
        "int8 (with int8 or int4 weights), 16x8, float32. Groups and dilation. Up to 65,535 channels.";
    DEPTHWISE_CONV_2D => conv::lower_depthwise_as::<conv::Plain>, [conv::DepthwiseInt8, conv::DepthwiseInt16, conv::DepthwiseFloat],
        "int8 (with int8 or int4 weights), 16x8, float32. Depth multipliers and dilation. Up to 65,535 channels.";
    TRANSPOSE_CONV => conv::lower_transposed_as::<conv::Plain>, [conv::TransposedInt8, conv::TransposedInt16, conv::TransposedFloat],
        "int8, 16x8, float32. Up to 65,535 channels.";
    FULLY_CONNECTED => dense::lower,
        [dense::DenseInt8, dense::DenseInt16, dense::DenseFloat, dense::PartsInt8, dense::PartsInt16, dense::PartsFloat],
        "int8 (with int8 or int4 weights), 16x8, float32. One scale, or one for each unit.";
    PACKED_CONV_2D => conv::lower_packed, [conv::PackedConv],
        "int8. Only in [slim files](slim.md), and with the backend that they are packed for.";
    PACKED_FULLY_CONNECTED => dense::lower_packed, [dense::PackedDense], "As `PACKED_CONV_2D`.";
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
    ADD => arithmetic::lower_add::<arithmetic::AddInt32, arithmetic::AddFloat>,
        [arithmetic::AddInt8, arithmetic::AddInt16, arithmetic::AddInt32, arithmetic::AddFloat],
        "int8, int16, int32, float32. Broadcasts.";
    SUB => arithmetic::lower_add::<arithmetic::SubInt32, arithmetic::SubFloat>,
        [arithmetic::AddInt8, arithmetic::AddInt16, arithmetic::SubInt32, arithmetic::SubFloat],
        "int8, int16, int32, float32. Broadcasts.";
    MUL => arithmetic::lower_mul,
        [arithmetic::MulInt8, arithmetic::MulInt16, arithmetic::MulInt32, arithmetic::MulFloat],
        "int8, int16, int32, float32. Broadcasts.";
    DIV => arithmetic::lower_div,
        [arithmetic::DivInt8, arithmetic::DivInt32, arithmetic::DivFloat],
        "int8, int32, float32. Broadcasts. An integer divisor of zero ends the inference with an error.";
    FLOOR_DIV => arithmetic::lower_unquantized::<arithmetic::FloorDivInt32, arithmetic::FloorDiv>,
        [arithmetic::FloorDivInt32, arithmetic::FloorDiv], "int32, float32. Otherwise as `DIV`.";
    FLOOR_MOD => arithmetic::lower_unquantized::<arithmetic::FloorModInt32, arithmetic::FloorMod>,
        [arithmetic::FloorModInt32, arithmetic::FloorMod], "int32, float32. Otherwise as `DIV`.";
    POW => arithmetic::lower_unquantized::<arithmetic::PowInt32, arithmetic::Pow>,
        [arithmetic::PowInt32, arithmetic::Pow],
        "int32, float32. Broadcasts. A negative integer exponent ends the inference with an error.";
    SQUARED_DIFFERENCE => arithmetic::lower_squared_difference,
        [arithmetic::SquaredInt8, arithmetic::SquaredInt16, arithmetic::SquaredInt32,
            arithmetic::SquaredFloat],
        "int8, int16, int32, float32. Broadcasts.";
    MAXIMUM | MINIMUM => arithmetic::lower_extreme,
        [arithmetic::ExtremeInt8, arithmetic::ExtremeInt16, arithmetic::ExtremeInt32,
            arithmetic::ExtremeInt64, arithmetic::ExtremeFloat],
        "int8, int16, int32, int64, float32. Broadcasts. One quantization.";
    PRELU => arithmetic::lower_prelu,
        [arithmetic::PreluInt8, arithmetic::PreluInt16, arithmetic::PreluFloat],
        "int8 and int16 with int8 slopes, float32. The slopes broadcast.";

    EQUAL | NOT_EQUAL | LESS | LESS_EQUAL | GREATER | GREATER_EQUAL => logic::lower_comparison,
        [logic::CompareInt8, logic::CompareInt16, logic::CompareInt32, logic::CompareInt64,
            logic::CompareFloat, logic::CompareBool],
        "int8, int16, int32, int64, float32, bool. Broadcasts. int8 is compared to the nearest 1/256.";
    LOGICAL_AND | LOGICAL_OR => logic::lower_connective, [logic::AtLeast], "bool. Broadcasts.";
    LOGICAL_NOT => logic::lower_not, [logic::Not], "bool.";
    SELECT => logic::lower_first_select, [logic::Select], "Any type. One quantization.";
    SELECT_V2 => logic::lower_select, [logic::Select], "Any type. Broadcasts. One quantization.";

    RELU | RELU6 => activation::lower_relu, [activation::RectifierInt16, activation::Relu],
        "int8, int16, float32.";
    RELU_N1_TO_1 | RELU_0_TO_1 => functions::lower_unit_clamp,
        [activation::RectifierInt16, activation::Relu], "int8, int16, float32.";
    GELU => functions::lower_gelu, [functions::GeluInt16, functions::Gelu],
        "int8, int16, float32. Exact or approximate.";
    SIGN => functions::lower_sign, [functions::SignInt32, functions::Sign], "int32, float32.";
    LEAKY_RELU => activation::lower_leaky_relu, [activation::RectifierInt16, activation::LeakyRelu],
        "int8, int16, float32.";
    ABS => activation::lower_abs, [activation::RectifierInt16, activation::Abs], "int8, int16, float32.";
    LOGISTIC => activation::lower_logistic, [activation::LogisticInt16, activation::Logistic],
        "int8, int16, float32.";
    TANH => activation::lower_tanh, [activation::TanhInt16, activation::Tanh],
        "int8, int16, float32.";
    HARD_SWISH => activation::lower_hard_swish, [activation::Swish], "int8, float32.";
    ELU => activation::lower_elu, [activation::Elu],
        "int8, float32. int8 goes through `expf`, so it can differ from TFLM by 1.";
    RSQRT => functions::lower_rsqrt::<S>, [activation::RsqrtInt8, functions::RsqrtInt16, activation::Rsqrt],
        "int8, int16, float32. A negative int8 input ends the inference with an error. int16 goes \
         through floats, so it can differ from TFLM by 1, and takes a negative input as zero.";
    SQRT => activation::lower_float::<activation::Sqrt>, [activation::Sqrt], "float32.";
    SQUARE => activation::lower_float::<activation::Square>, [activation::Square], "float32.";
    NEG => activation::lower_float::<activation::Neg>, [activation::Neg], "float32.";
    EXP => functions::lower_exp::<S>, [functions::ExpInt16, activation::Exp], "int8, int16, float32.";
    LOG => functions::lower_log::<S>, [functions::LogInt16, activation::Log], "int8, int16, float32.";
    SIN => activation::lower_float::<activation::Sin>, [activation::Sin], "float32.";
    COS => activation::lower_float::<activation::Cos>, [activation::Cos], "float32.";
    CEIL => activation::lower_float::<activation::Ceil>, [activation::Ceil], "float32.";
    FLOOR => activation::lower_float::<activation::Floor>, [activation::Floor], "float32.";
    ROUND => activation::lower_float::<activation::Round>, [activation::Round],
        "float32. Halves go to the even neighbour.";

    QUANTIZE => conversion::lower_quantize,
        [conversion::QuantizeInt8, conversion::QuantizeUint8, conversion::QuantizeInt16,
            conversion::RescaleInt8, conversion::RescaleInt16, conversion::RescaleInt32],
        "float32 to int8, uint8 or int16; between int8 and uint8; between int8, int16 and int32.";
    DEQUANTIZE => conversion::lower_dequantize,
        [conversion::FromInt8, conversion::FromUint8, conversion::FromInt16,
            conversion::FromFloat16],
        "int8, uint8, int16 or float16 to float32.";
    CAST => conversion::lower_cast, [conversion::Cast],
        "Between bool, float32, int8 to int64 and uint8 to uint32. Converts the stored numbers.";

    SOFTMAX => softmax::lower_softmax,
        [softmax::SoftmaxInt8<i8>, softmax::SoftmaxInt8<i16>, softmax::SoftmaxInt16,
            softmax::SoftmaxFloat],
        "int8, int8 to int16, int16, float32. int16 inputs go through `expf`, so they can differ \
         from TFLM by 1.";
    LOG_SOFTMAX => softmax::lower_log_softmax, [softmax::LogSoftmaxInt8, softmax::LogSoftmaxFloat],
        "int8, float32.";
    L2_NORMALIZATION => softmax::lower_l2_normalization, [softmax::L2Int8, softmax::L2Float],
        "int8, float32.";

    MEAN | SUM => reduction::lower_sum,
        [reduction::SumInt8, reduction::SumInt16, reduction::SumFloat],
        "int8, int16, float32. Constant axes.";
    REDUCE_MAX | REDUCE_MIN => reduction::lower_extreme,
        [reduction::ExtremeInt8, reduction::ExtremeInt16, reduction::ExtremeFloat],
        "int8, int16, float32. Constant axes. One quantization.";
    REDUCE_ALL => reduction::lower_flags::<reduction::All>, [reduction::All], "bool. Constant axes.";
    REDUCE_ANY => reduction::lower_flags::<reduction::Any>, [reduction::Any], "bool. Constant axes.";
    REDUCE_PROD => reduction::lower_product,
        [reduction::ProductInt32, reduction::ProductInt64, reduction::ProductFloat],
        "int32, int64, float32. Constant axes.";
    ADD_N => reduction::lower_add_n, [reduction::TermsInt8, reduction::TermsFloat],
        "int8, float32. The inputs share one shape and one quantization.";
    ARG_MAX | ARG_MIN => scan::lower_arg, [scan::ArgInt8, scan::ArgFloat],
        "int8 or float32 to int32 or int64. Constant axis. The first of equals wins.";
    CUMSUM => scan::lower_cumsum, [scan::CumsumInt8, scan::CumsumFloat],
        "int8, float32. Constant axis.";

    TRANSPOSE => strided::lower_transpose, [strided::Strided], "Any type. Constant order.";
    REVERSE_V2 => strided::lower_reverse, [strided::Strided], "Any type. Constant axes.";
    BROADCAST_TO => strided::lower_broadcast_to, [strided::Strided], "Any type.";
    TILE => strided::lower_tile, [strided::Strided], "Any type. Up to 4 separate axes repeat.";
    SPACE_TO_DEPTH | DEPTH_TO_SPACE => strided::lower_shuffle, [strided::Strided], "Any type.";
    SLICE => slice::lower_slice, [strided::Strided, gather::ReadPatch],
        "Any type. The model may compute the start.";
    STRIDED_SLICE => slice::lower_strided_slice, [strided::Strided],
        "Any type. Constant bounds, with all five masks and `offset`.";
    SPLIT | SPLIT_V | UNPACK => slice::lower_split, [strided::Strided], "Any type. Constant axis.";
    CONCATENATION | PACK => concatenation::lower, [concatenation::Interleave], "Any type.";
    PAD | PADV2 => pad::lower_pad, [pad::Pad], "Any type. Constant margins.";
    MIRROR_PAD => pad::lower_mirror_pad, [pad::MirrorPad], "Any type. Constant margins.";
    FILL => pad::lower_fill, [pad::Pad], "Any type.";
    ZEROS_LIKE => pad::lower_zeros_like, [pad::Pad], "Any type.";
    SPACE_TO_BATCH_ND | BATCH_TO_SPACE_ND => pad::lower_phases, [pad::ToBatch, pad::ToSpace],
        "Any type, with three or four axes. Constant blocks and margins.";
    RESIZE_NEAREST_NEIGHBOR => resize::lower_nearest, [resize::Nearest], "Any type.";
    RESIZE_BILINEAR => resize::lower_bilinear, [resize::BilinearInt8, resize::BilinearFloat],
        "int8, float32. One quantization.";

    GATHER => gather::lower_gather, [gather::Pick], "Any type, with int32 or int64 indices.";
    GATHER_ND => gather::lower_gather_nd, [gather::Pick], "Any type, with int32 or int64 indices.";
    EMBEDDING_LOOKUP => gather::lower_embedding_lookup, [gather::Pick, conversion::FromInt8],
        "Any type, or an int8 table to float32.";
    DYNAMIC_UPDATE_SLICE => gather::lower_update_slice, [gather::WritePatch, gather::WriteInPlace],
        "Any type. Starts are clamped so that the update fits. A variable of a loop that nothing \
         else reads is changed in place.";
    RANGE => range::lower, [range::RangeInt32, range::RangeFloat],
        "int32, float32. Bounds that do not give the output's length end the inference with an error.";
    SHAPE => gather::lower_shape, [gather::Sizes], "Any type to int32 or int64.";
    BROADCAST_ARGS => gather::lower_broadcast_args, [gather::BroadcastSizes], "int32, int64.";

    UNIDIRECTIONAL_SEQUENCE_LSTM => lstm::lower::<false>, [lstm::LstmInt8, lstm::LstmInt16, lstm::LstmFloat],
        "int8 and int16 with int8 weights, float32. No peepholes, projection, coupled gates or \
         layer normalisation.";
    SVDF => svdf::lower::<false>, [svdf::SvdfInt8, svdf::SvdfInt16, svdf::SvdfFloat],
        "int8 with an int8 or int16 state, float32. As in TFLM, int8 ignores the fused activation.";

    // Hybrid, float16 and uint8 layers. Kernels 178 to 199.
    FLOAT16_WEIGHTS => half::lower, [half::HalfConv, half::HalfDense],
        "A float32 `CONV_2D` or `FULLY_CONNECTED` widens its float16 weights a few at a time.";
    HYBRID_CONV_2D => hybrid::lower_conv, [hybrid::Fit, hybrid::Narrow, hybrid::HybridConv],
        "float32 with int8 weights. Each image is quantized as a whole.";
    HYBRID_DEPTHWISE_CONV_2D => hybrid::lower_depthwise,
        [hybrid::Fit, hybrid::Narrow, hybrid::HybridDepthwise], "As `HYBRID_CONV_2D`.";
    HYBRID_TRANSPOSE_CONV => hybrid::lower_transposed,
        [hybrid::Fit, hybrid::Narrow, hybrid::HybridTransposed],
        "As `HYBRID_CONV_2D`. It also multiplies the zeros between strides.";
    HYBRID_FULLY_CONNECTED => hybrid::lower_dense, [hybrid::HybridDense],
        "float32 with int8 weights. Each row is quantized on its own.";
    HYBRID_BATCH_MATMUL => hybrid::lower_matmul, [batch_matmul::Flip, hybrid::HybridMatmul],
        "As `HYBRID_FULLY_CONNECTED`.";
    HYBRID_EMBEDDING_LOOKUP => lookup::lower, [lookup::HybridLookup],
        "An int8 table with a scale for each row, to float32.";
    HYBRID_SEQUENCE_LSTM => lstm::lower::<true>, [lstm::LstmHybrid],
        "float32 with int8 weights. Otherwise as `UNIDIRECTIONAL_SEQUENCE_LSTM`.";
    HYBRID_SVDF => svdf::lower::<true>, [svdf::SvdfHybrid], "float32 with int8 weights.";
    UINT8_CONV_2D => unsigned::lower_conv, [unsigned::ConvUint8],
        "uint8, with one scale and a zero point for the weights.";
    UINT8_DEPTHWISE_CONV_2D => unsigned::lower_depthwise, [unsigned::DepthwiseUint8], "As `UINT8_CONV_2D`.";
    UINT8_TRANSPOSE_CONV => unsigned::lower_transposed, [unsigned::TransposedUint8],
        "As `UINT8_CONV_2D`. It also multiplies the zeros between strides.";
    UINT8_FULLY_CONNECTED => unsigned::lower_dense, [unsigned::DenseUint8], "As `UINT8_CONV_2D`.";
    UINT8_AVERAGE_POOL_2D => pool::lower_unsigned::<pool::AverageUint8>, [pool::AverageUint8], "uint8.";
    UINT8_MAX_POOL_2D => pool::lower_unsigned::<pool::MaxUint8>, [pool::MaxUint8], "uint8.";
    UINT8_SOFTMAX => unsigned::lower_softmax, [unsigned::SoftmaxUint8], "uint8.";

    // TFLM's signal library. Kernels 200 to 219.
    SIGNAL_FRAMER => signal::queue::lower_framer, [signal::queue::Frames, signal::queue::Ready],
        "int16. Frames that are not yet valid are zeros.";
    SIGNAL_STACKER => signal::queue::lower_stacker, [signal::queue::Frames, signal::queue::Ready],
        "int16. A stack that is not yet valid is zeros.";
    SIGNAL_DELAY => signal::queue::lower_delay, [signal::queue::Frames], "int16.";
    SIGNAL_WINDOW => signal::frames::lower_window, [signal::frames::Taper], "int16.";
    SIGNAL_FFT_AUTO_SCALE => signal::frames::lower_auto_scale,
        [signal::frames::Headroom, signal::frames::Amplify], "int16.";
    SIGNAL_OVERLAP_ADD => signal::frames::lower_overlap_add,
        [signal::frames::OverlapInt16, signal::frames::OverlapFloat], "int16, float32.";
    SIGNAL_RFFT => signal::fourier::lower_forward,
        [signal::fourier::ForwardInt16, signal::fourier::ForwardInt32, signal::fourier::ForwardFloat],
        "int16, int32, float32. An even length from 4 to 65,536, with no prime factor above 5.";
    SIGNAL_IRFFT => signal::fourier::lower_inverse,
        [signal::fourier::InverseInt16, signal::fourier::InverseInt32, signal::fourier::InverseFloat],
        "int16, int32, float32. An even length from 4 to 65,536, with no prime factor above 5.";
    SIGNAL_ENERGY => signal::channels::lower_energy, [signal::channels::Energy],
        "int16 to uint32. Bins outside its range are zeros.";
    SIGNAL_FILTER_BANK => signal::channels::lower_filter_bank, [signal::channels::FilterBank],
        "uint32 to uint64. A band outside the spectrum or the weights ends the inference with an error.";
    SIGNAL_FILTER_BANK_SQUARE_ROOT => signal::channels::lower_square_root, [signal::channels::Amplitude],
        "uint64 to uint32. A shift outside 0 to 31 ends the inference with an error.";
    SIGNAL_FILTER_BANK_SPECTRAL_SUBTRACTION => signal::channels::lower_subtraction,
        [signal::channels::FollowNoise, signal::channels::SubtractNoise], "uint32.";
    SIGNAL_PCAN => signal::channels::lower_pcan, [signal::channels::Normalize], "uint32.";
    SIGNAL_FILTER_BANK_LOG => signal::channels::lower_log, [signal::channels::Logarithm],
        "uint32 to int16.";
}
