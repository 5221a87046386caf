//! What a block of memory is for.

use arenite::Category;

use crate::status::{Checked, Misuse};

/// Descriptions of tensors. This and the next nine are the categories of an arena's blocks.
pub const ARENITE_CATEGORY_TENSORS: u32 = 0;
/// Tensor contents that are computed once and kept.
pub const ARENITE_CATEGORY_TENSOR_DATA: u32 = 1;
/// Scales, multipliers and lookup tables.
pub const ARENITE_CATEGORY_QUANTIZATION: u32 = 2;
/// Buffers that kernels keep, such as packed weights.
pub const ARENITE_CATEGORY_PERSISTENT_BUFFERS: u32 = 3;
/// State that carries over from one inference to the next.
pub const ARENITE_CATEGORY_VARIABLES: u32 = 4;
/// The table of operators.
pub const ARENITE_CATEGORY_OPERATORS: u32 = 5;
/// Each operator's parameters.
pub const ARENITE_CATEGORY_OPERATOR_DATA: u32 = 6;
/// Intermediate tensors and the kernels' scratch.
pub const ARENITE_CATEGORY_ACTIVATIONS: u32 = 7;
/// Working memory that loading gives back.
pub const ARENITE_CATEGORY_PLANNING: u32 = 8;
/// Anything else.
pub const ARENITE_CATEGORY_OTHER: u32 = 9;

/// By their numbers in C, which stay as they are whatever Rust's become.
const NUMBERED: [Category; 10] = [
    Category::Tensors,
    Category::TensorData,
    Category::Quantization,
    Category::PersistentBuffers,
    Category::Variables,
    Category::Operators,
    Category::OperatorData,
    Category::Activations,
    Category::Planning,
    Category::Other,
];

pub(crate) fn numbered(number: usize) -> Checked<Category> {
    NUMBERED.get(number).copied().ok_or(Misuse::NoSuchItem)
}

pub(crate) fn number_of(category: Category) -> u32 {
    let position = NUMBERED.iter().position(|&known| known == category);
    position.map_or(ARENITE_CATEGORY_OTHER, |position| position as u32)
}
