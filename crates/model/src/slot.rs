//! The slot of each field in the tables of the `.tflite` schema. Not a promised interface.

/// The root.
pub mod model {
    pub const VERSION: u8 = 0;
    pub const CODES: u8 = 1;
    pub const SUBGRAPHS: u8 = 2;
    pub const DESCRIPTION: u8 = 3;
    pub const BUFFERS: u8 = 4;
    pub const METADATA_BUFFER: u8 = 5;
    pub const METADATA: u8 = 6;
    pub const SIGNATURES: u8 = 7;
    pub const EXTERNAL_BUFFER_GROUPS: u8 = 8;
    pub const EXTERNAL_BUFFERS: u8 = 9;
}

pub mod signature {
    pub const INPUTS: u8 = 0;
    pub const OUTPUTS: u8 = 1;
    pub const KEY: u8 = 2;
    pub const SUBGRAPH: u8 = 4;
}

/// An input or output of a signature.
pub mod port {
    pub const NAME: u8 = 0;
    pub const TENSOR: u8 = 1;
}

/// A named buffer.
pub mod metadata {
    pub const NAME: u8 = 0;
    pub const BUFFER: u8 = 1;
}

/// Bytes, in the flatbuffer or at an offset after it.
pub mod buffer {
    pub const DATA: u8 = 0;
    pub const OFFSET: u8 = 1;
    pub const SIZE: u8 = 2;
}

pub mod subgraph {
    pub const TENSORS: u8 = 0;
    pub const INPUTS: u8 = 1;
    pub const OUTPUTS: u8 = 2;
    pub const OPERATORS: u8 = 3;
    pub const NAME: u8 = 4;
}

pub mod tensor {
    pub const SHAPE: u8 = 0;
    pub const TYPE: u8 = 1;
    pub const BUFFER: u8 = 2;
    pub const NAME: u8 = 3;
    pub const QUANTIZATION: u8 = 4;
    pub const IS_VARIABLE: u8 = 5;
    pub const SPARSITY: u8 = 6;
    pub const SHAPE_SIGNATURE: u8 = 7;
    pub const HAS_RANK: u8 = 8;
    pub const SEPARATE_FILE: u8 = 10;
}

pub mod quantization {
    pub const SCALES: u8 = 2;
    pub const ZERO_POINTS: u8 = 3;
    pub const DETAILS_TYPE: u8 = 4;
    pub const DIMENSION: u8 = 6;
}

pub mod operator {
    pub const CODE: u8 = 0;
    pub const INPUTS: u8 = 1;
    pub const OUTPUTS: u8 = 2;
    pub const OPTIONS_TYPE: u8 = 3;
    pub const OPTIONS: u8 = 4;
    pub const CUSTOM_OPTIONS: u8 = 5;
    pub const CUSTOM_OPTIONS_FORMAT: u8 = 6;
    pub const MUTATING_INPUTS: u8 = 7;
    pub const INTERMEDIATES: u8 = 8;
    pub const LARGE_CUSTOM_OPTIONS: u8 = 9;
    pub const OPTIONS_2_TYPE: u8 = 11;
    pub const OPTIONS_2: u8 = 12;
}

/// Which operator it is. Old files number it with a byte.
pub mod code {
    pub const OLD: u8 = 0;
    pub const CUSTOM: u8 = 1;
    pub const NEW: u8 = 3;
    /// Not in the schema. A slim file keeps the true code there, and shows other runtimes a custom
    /// operator, so that they refuse it.
    pub const TRUE_CODE: u8 = 15;
}
