//! TFLM's signal library: the custom operators that turn sound into features, and back. Their
//! arithmetic is in `arenite-audio`. Each step sees whole tensors, and ignores their quantization.

pub(super) mod channels;
pub(super) mod fourier;
pub(super) mod frames;
mod operands;
pub(super) mod queue;
