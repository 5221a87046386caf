//! The slot of each field in the tables of the `.tflite` schema.

/// The root.
pub(crate) mod model {
    pub(crate) const VERSION: u8 = 0;
    pub(crate) const CODES: u8 = 1;
    pub(crate) const SUBGRAPHS: u8 = 2;
    pub(crate) const DESCRIPTION: u8 = 3;
    pub(crate) const BUFFERS: u8 = 4;
    pub(crate) const METADATA: u8 = 6;
    pub(crate) const SIGNATURES: u8 = 7;
}

pub(crate) mod signature {
    pub(crate) const INPUTS: u8 = 0;
    pub(crate) const OUTPUTS: u8 = 1;
    pub(crate) const KEY: u8 = 2;
    pub(crate) const SUBGRAPH: u8 = 4;
}

/// An input or output of a signature.
pub(crate) mod port {
    pub(crate) const NAME: u8 = 0;
    pub(crate) const TENSOR: u8 = 1;
}

/// A named buffer.
pub(crate) mod metadata {
    pub(crate) const NAME: u8 = 0;
    pub(crate) const BUFFER: u8 = 1;
}

/// Bytes, in the flatbuffer or at an offset after it.
pub(crate) mod buffer {
    pub(crate) const DATA: u8 = 0;
    pub(crate) const OFFSET: u8 = 1;
}

pub(crate) mod subgraph {
    pub(crate) const TENSORS: u8 = 0;
    pub(crate) const INPUTS: u8 = 1;
    pub(crate) const OUTPUTS: u8 = 2;
    pub(crate) const OPERATORS: u8 = 3;
    pub(crate) const NAME: u8 = 4;
}

pub(crate) mod tensor {
    pub(crate) const SHAPE: u8 = 0;
    pub(crate) const TYPE: u8 = 1;
    pub(crate) const BUFFER: u8 = 2;
    pub(crate) const NAME: u8 = 3;
    pub(crate) const QUANTIZATION: u8 = 4;
    pub(crate) const IS_VARIABLE: u8 = 5;
    pub(crate) const SPARSITY: u8 = 6;
    pub(crate) const SHAPE_SIGNATURE: u8 = 7;
    pub(crate) const SEPARATE_FILE: u8 = 10;
}

pub(crate) mod quantization {
    pub(crate) const SCALES: u8 = 2;
    pub(crate) const ZERO_POINTS: u8 = 3;
    pub(crate) const DETAILS_TYPE: u8 = 4;
    pub(crate) const DIMENSION: u8 = 6;
}

pub(crate) mod operator {
    pub(crate) const CODE: u8 = 0;
    pub(crate) const INPUTS: u8 = 1;
    pub(crate) const OUTPUTS: u8 = 2;
    pub(crate) const OPTIONS: u8 = 4;
    pub(crate) const CUSTOM_OPTIONS: u8 = 5;
    pub(crate) const INTERMEDIATES: u8 = 8;
    pub(crate) const LARGE_CUSTOM_OPTIONS: u8 = 9;
    pub(crate) const OPTIONS_2: u8 = 12;
}

/// Which operator it is. Old files number it with a byte.
pub(crate) mod code {
    pub(crate) const OLD: u8 = 0;
    pub(crate) const CUSTOM: u8 = 1;
    pub(crate) const NEW: u8 = 3;
}
