use core::fmt;

/// Why a file is not a model that can be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message documents its variant and fields")]
pub enum Error {
    #[error("the model has only {bytes} bytes; copy or download the .tflite file again")]
    #[non_exhaustive]
    TooShort { bytes: u32 },
    #[error("the model has 4 GiB or more; pass only the bytes of the .tflite file")]
    TooLong,
    #[error("this is a web page, not a model; download the raw .tflite file")]
    WebPage,
    #[error("this is a Git LFS pointer, not a model; run `git lfs pull`")]
    LfsPointer,
    #[error("this is blank memory, not a model; write the model to flash and check its address")]
    Blank,
    #[error("this is not a .tflite model: it lacks the identifier TFL3; convert it with LiteRT")]
    Identifier,
    #[error("the model has schema version {version}, not 3; convert it again with LiteRT")]
    #[non_exhaustive]
    Version { version: u32 },
    #[error(
        "the model is cut short or damaged: the entry at byte {at} leads outside the file; \
         copy or download it again"
    )]
    #[non_exhaustive]
    Structure { at: u32 },
    #[error("the model has no subgraph; convert it again")]
    NoSubgraph,
    #[error("the model has {count} {item}s in one list, and the limit is {limit}; split it")]
    #[non_exhaustive]
    TooMany { item: Item, count: u32, limit: u32 },
    #[error("the model lists more entries than its size can hold; convert it again")]
    Repetitive,
    #[error("the model is damaged: it refers to {item} {index} of {count}; convert it again")]
    #[non_exhaustive]
    Index { item: Item, index: i32, count: u32 },
    #[error("tensor {tensor} has the unknown type code {code}; convert the model to int8")]
    #[non_exhaustive]
    UnknownType { tensor: u32, code: u8 },
    #[error("tensor {tensor} has a negative dimension; convert the model with fixed shapes")]
    #[non_exhaustive]
    NegativeDimension { tensor: u32 },
    #[error("tensor {tensor} needs 2 GiB or more; convert the model with smaller shapes")]
    #[non_exhaustive]
    TensorTooLarge { tensor: u32 },
    #[error(
        "the model is damaged: tensor {tensor} has {bytes} bytes of data, and its shape needs \
         {needed}; convert it again"
    )]
    #[non_exhaustive]
    DataTooShort { tensor: u32, bytes: u32, needed: u32 },
    #[error(
        "metadata cannot be added to this file: it has custom options after the flatbuffer, or \
         fields of a newer schema; use the model as it is"
    )]
    NotExtensible,
}

/// What an [`Error`] counts or refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names are the schema's")]
pub enum Item {
    Buffer,
    Dimension,
    Operand,
    Operator,
    OperatorCode,
    Subgraph,
    Tensor,
}

impl fmt::Display for Item {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Buffer => "buffer",
            Self::Dimension => "dimension",
            Self::Operand => "operand",
            Self::Operator => "operator",
            Self::OperatorCode => "operator code",
            Self::Subgraph => "subgraph",
            Self::Tensor => "tensor",
        })
    }
}
