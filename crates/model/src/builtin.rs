use core::fmt;

/// An operator's code. A file from a newer converter can hold one that has no name here.
///
/// ```
/// use arenite_model::Builtin;
///
/// assert_eq!(Builtin::from_code(3), Builtin::CONV_2D);
/// assert_eq!(Builtin::CONV_2D.to_string(), "CONV_2D");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Builtin(i32);

impl Builtin {
    /// The operator with this number in the schema.
    pub const fn from_code(code: i32) -> Self {
        Self(code)
    }

    /// Its number in the schema.
    pub const fn code(self) -> i32 {
        self.0
    }

    /// The name of its constant. The names are linked only into programs that ask for one.
    pub fn name(self) -> Option<&'static str> {
        let (names, first) = match self.0 {
            ..FIRST_MIXED => (NAMES, 0),
            FIRST_MIXED..FIRST_PACKED => (MIXED_NAMES, FIRST_MIXED),
            FIRST_PACKED..FIRST_SIGNAL => ("PACKED_CONV_2D PACKED_FULLY_CONNECTED", FIRST_PACKED),
            FIRST_SIGNAL.. => (SIGNAL_NAMES, FIRST_SIGNAL),
        };
        names.split_terminator(' ').nth(usize::try_from(self.0 - first).ok()?)
    }
}

impl fmt::Display for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name() {
            Some(name) => f.pad(name),
            None => write!(f, "builtin operator {}", self.0),
        }
    }
}

impl fmt::Debug for Builtin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

macro_rules! builtins {
    ($($name:ident = $code:literal)*) => {
        impl Builtin {$(
            #[doc = concat!("The schema's `", stringify!($name), "`.")]
            pub const $name: Self = Self($code);
        )*}
        /// One string, in the order of the codes, is smaller than a table of pointers.
        const NAMES: &str = concat!($(stringify!($name), " "),*);
    };
}

builtins! {
    ADD=0 AVERAGE_POOL_2D=1 CONCATENATION=2 CONV_2D=3 DEPTHWISE_CONV_2D=4 DEPTH_TO_SPACE=5
    DEQUANTIZE=6 EMBEDDING_LOOKUP=7 FLOOR=8 FULLY_CONNECTED=9 HASHTABLE_LOOKUP=10
    L2_NORMALIZATION=11 L2_POOL_2D=12 LOCAL_RESPONSE_NORMALIZATION=13 LOGISTIC=14 LSH_PROJECTION=15
    LSTM=16 MAX_POOL_2D=17 MUL=18 RELU=19 RELU_N1_TO_1=20 RELU6=21 RESHAPE=22 RESIZE_BILINEAR=23
    RNN=24 SOFTMAX=25 SPACE_TO_DEPTH=26 SVDF=27 TANH=28 CONCAT_EMBEDDINGS=29 SKIP_GRAM=30 CALL=31
    CUSTOM=32 EMBEDDING_LOOKUP_SPARSE=33 PAD=34 UNIDIRECTIONAL_SEQUENCE_RNN=35 GATHER=36
    BATCH_TO_SPACE_ND=37 SPACE_TO_BATCH_ND=38 TRANSPOSE=39 MEAN=40 SUB=41 DIV=42 SQUEEZE=43
    UNIDIRECTIONAL_SEQUENCE_LSTM=44 STRIDED_SLICE=45 BIDIRECTIONAL_SEQUENCE_RNN=46 EXP=47 TOPK_V2=48
    SPLIT=49 LOG_SOFTMAX=50 DELEGATE=51 BIDIRECTIONAL_SEQUENCE_LSTM=52 CAST=53 PRELU=54 MAXIMUM=55
    ARG_MAX=56 MINIMUM=57 LESS=58 NEG=59 PADV2=60 GREATER=61 GREATER_EQUAL=62 LESS_EQUAL=63
    SELECT=64 SLICE=65 SIN=66 TRANSPOSE_CONV=67 SPARSE_TO_DENSE=68 TILE=69 EXPAND_DIMS=70 EQUAL=71
    NOT_EQUAL=72 LOG=73 SUM=74 SQRT=75 RSQRT=76 SHAPE=77 POW=78 ARG_MIN=79 FAKE_QUANT=80
    REDUCE_PROD=81 REDUCE_MAX=82 PACK=83 LOGICAL_OR=84 ONE_HOT=85 LOGICAL_AND=86 LOGICAL_NOT=87
    UNPACK=88 REDUCE_MIN=89 FLOOR_DIV=90 REDUCE_ANY=91 SQUARE=92 ZEROS_LIKE=93 FILL=94 FLOOR_MOD=95
    RANGE=96 RESIZE_NEAREST_NEIGHBOR=97 LEAKY_RELU=98 SQUARED_DIFFERENCE=99 MIRROR_PAD=100 ABS=101
    SPLIT_V=102 UNIQUE=103 CEIL=104 REVERSE_V2=105 ADD_N=106 GATHER_ND=107 COS=108 WHERE=109
    RANK=110 ELU=111 REVERSE_SEQUENCE=112 MATRIX_DIAG=113 QUANTIZE=114 MATRIX_SET_DIAG=115 ROUND=116
    HARD_SWISH=117 IF=118 WHILE=119 NON_MAX_SUPPRESSION_V4=120 NON_MAX_SUPPRESSION_V5=121
    SCATTER_ND=122 SELECT_V2=123 DENSIFY=124 SEGMENT_SUM=125 BATCH_MATMUL=126
    PLACEHOLDER_FOR_GREATER_OP_CODES=127 CUMSUM=128 CALL_ONCE=129 BROADCAST_TO=130 RFFT2D=131
    CONV_3D=132 IMAG=133 REAL=134 COMPLEX_ABS=135 HASHTABLE=136 HASHTABLE_FIND=137
    HASHTABLE_IMPORT=138 HASHTABLE_SIZE=139 REDUCE_ALL=140 CONV_3D_TRANSPOSE=141 VAR_HANDLE=142
    READ_VARIABLE=143 ASSIGN_VARIABLE=144 BROADCAST_ARGS=145 RANDOM_STANDARD_NORMAL=146
    BUCKETIZE=147 RANDOM_UNIFORM=148 MULTINOMIAL=149 GELU=150 DYNAMIC_UPDATE_SLICE=151
    RELU_0_TO_1=152 UNSORTED_SEGMENT_PROD=153 UNSORTED_SEGMENT_MAX=154 UNSORTED_SEGMENT_SUM=155
    ATAN2=156 UNSORTED_SEGMENT_MIN=157 SIGN=158 BITCAST=159 BITWISE_XOR=160 RIGHT_SHIFT=161
    STABLEHLO_LOGISTIC=162 STABLEHLO_ADD=163 STABLEHLO_DIVIDE=164 STABLEHLO_MULTIPLY=165
    STABLEHLO_MAXIMUM=166 STABLEHLO_RESHAPE=167 STABLEHLO_CLAMP=168 STABLEHLO_CONCATENATE=169
    STABLEHLO_BROADCAST_IN_DIM=170 STABLEHLO_CONVOLUTION=171 STABLEHLO_SLICE=172
    STABLEHLO_CUSTOM_CALL=173 STABLEHLO_REDUCE=174 STABLEHLO_ABS=175 STABLEHLO_AND=176
    STABLEHLO_COSINE=177 STABLEHLO_EXPONENTIAL=178 STABLEHLO_FLOOR=179 STABLEHLO_LOG=180
    STABLEHLO_MINIMUM=181 STABLEHLO_NEGATE=182 STABLEHLO_OR=183 STABLEHLO_POWER=184
    STABLEHLO_REMAINDER=185 STABLEHLO_RSQRT=186 STABLEHLO_SELECT=187 STABLEHLO_SUBTRACT=188
    STABLEHLO_TANH=189 STABLEHLO_SCATTER=190 STABLEHLO_COMPARE=191 STABLEHLO_CONVERT=192
    STABLEHLO_DYNAMIC_SLICE=193 STABLEHLO_DYNAMIC_UPDATE_SLICE=194 STABLEHLO_PAD=195
    STABLEHLO_IOTA=196 STABLEHLO_DOT_GENERAL=197 STABLEHLO_REDUCE_WINDOW=198 STABLEHLO_SORT=199
    STABLEHLO_WHILE=200 STABLEHLO_GATHER=201 STABLEHLO_TRANSPOSE=202 DILATE=203
    STABLEHLO_RNG_BIT_GENERATOR=204 REDUCE_WINDOW=205 STABLEHLO_COMPOSITE=206
    STABLEHLO_SHIFT_LEFT=207 STABLEHLO_CBRT=208 STABLEHLO_CASE=209
}

/// Hybrid, `float16` and `uint8` layers have codes of their own, so that an operator set can name each
/// and firmware that has none links none. No file stores these.
const FIRST_MIXED: i32 = 1 << 28;

macro_rules! mixed_operators {
    ($($index:literal $name:ident: $what:literal)*) => {
        impl Builtin {
            $(
                #[doc = concat!("Not in the schema: stands for ", $what, ".")]
                pub const $name: Self = Self(FIRST_MIXED + $index);
            )*

            #[doc(hidden)]
            pub const MIXED_OPERATORS: &[Self] = &[$(Self::$name),*];
        }
        const MIXED_NAMES: &str = concat!($(stringify!($name), " "),*);
    };
}

mixed_operators! {
    0 FLOAT16_WEIGHTS: "float layers that read `float16` weights past their `DEQUANTIZE`"
    1 HYBRID_BATCH_MATMUL: "a `BATCH_MATMUL` of floats and `int8` weights"
    2 HYBRID_CONV_2D: "a `CONV_2D` of floats and `int8` weights"
    3 HYBRID_DEPTHWISE_CONV_2D: "a `DEPTHWISE_CONV_2D` of floats and `int8` weights"
    4 HYBRID_EMBEDDING_LOOKUP: "an `EMBEDDING_LOOKUP` of floats with a scale for each row"
    5 HYBRID_FULLY_CONNECTED: "a `FULLY_CONNECTED` of floats and `int8` weights"
    6 HYBRID_SEQUENCE_LSTM: "a `UNIDIRECTIONAL_SEQUENCE_LSTM` of floats and `int8` weights"
    7 HYBRID_SVDF: "an `SVDF` of floats and `int8` weights"
    8 HYBRID_TRANSPOSE_CONV: "a `TRANSPOSE_CONV` of floats and `int8` weights"
    9 UINT8_AVERAGE_POOL_2D: "an `AVERAGE_POOL_2D` of `uint8` values"
    10 UINT8_CONV_2D: "a `CONV_2D` of `uint8` values"
    11 UINT8_DEPTHWISE_CONV_2D: "a `DEPTHWISE_CONV_2D` of `uint8` values"
    12 UINT8_FULLY_CONNECTED: "a `FULLY_CONNECTED` of `uint8` values"
    13 UINT8_MAX_POOL_2D: "a `MAX_POOL_2D` of `uint8` values"
    14 UINT8_SOFTMAX: "a `SOFTMAX` of `uint8` values"
    15 UINT8_TRANSPOSE_CONV: "a `TRANSPOSE_CONV` of `uint8` values"
}

/// Slim files store the codes from here on, so they never change.
const FIRST_PACKED: i32 = 1 << 29;

impl Builtin {
    /// Not in the schema: a `CONV_2D` of a slim file, whose weights are packed for a backend.
    pub const PACKED_CONV_2D: Self = Self(FIRST_PACKED);
    /// Not in the schema: the same for a `FULLY_CONNECTED`.
    pub const PACKED_FULLY_CONNECTED: Self = Self(FIRST_PACKED + 1);
}

/// Files hold TFLM's signal operators as custom ones. They have codes here, far above the schema's,
/// so that an operator set can name each.
const FIRST_SIGNAL: i32 = 1 << 30;

macro_rules! signal_operators {
    ($($index:literal $name:ident = $custom:literal)*) => {
        impl Builtin {
            $(
                #[doc = concat!("Not in the schema: stands for the custom operator `", $custom, "`.")]
                pub const $name: Self = Self(FIRST_SIGNAL + $index);
            )*

            #[doc(hidden)]
            pub const SIGNAL_OPERATORS: &[Self] = &[$(Self::$name),*];

            pub(crate) fn of_custom_code(name: &[u8]) -> Option<Self> {
                let mut names = concat!($($custom, " "),*).as_bytes().split(|&byte| byte == b' ');
                Self::SIGNAL_OPERATORS.get(names.position(|known| known == name)?).copied()
            }
        }
        const SIGNAL_NAMES: &str = concat!($(stringify!($name), " "),*);
    };
}

signal_operators! {
    0 SIGNAL_DELAY = "SignalDelay"
    1 SIGNAL_ENERGY = "SignalEnergy"
    2 SIGNAL_FFT_AUTO_SCALE = "SignalFftAutoScale"
    3 SIGNAL_FILTER_BANK = "SignalFilterBank"
    4 SIGNAL_FILTER_BANK_LOG = "SignalFilterBankLog"
    5 SIGNAL_FILTER_BANK_SPECTRAL_SUBTRACTION = "SignalFilterBankSpectralSubtraction"
    6 SIGNAL_FILTER_BANK_SQUARE_ROOT = "SignalFilterBankSquareRoot"
    7 SIGNAL_FRAMER = "SignalFramer"
    8 SIGNAL_IRFFT = "SignalIrfft"
    9 SIGNAL_OVERLAP_ADD = "SignalOverlapAdd"
    10 SIGNAL_PCAN = "SignalPCAN"
    11 SIGNAL_RFFT = "SignalRfft"
    12 SIGNAL_STACKER = "SignalStacker"
    13 SIGNAL_WINDOW = "SignalWindow"
}
