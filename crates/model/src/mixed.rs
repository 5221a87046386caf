//! Finds the layers whose types call for other kernels than those of their operator and output type.

use crate::TensorType::{Float16, Float32, Int8, Uint8};
use crate::{Builtin, Operator, Subgraph};

impl Builtin {
    /// Its hybrid form, and its `uint8` form.
    #[doc(hidden)]
    pub fn mixed_forms(self) -> [Option<Self>; 2] {
        let both = |hybrid, unsigned| [Some(hybrid), Some(unsigned)];
        match self {
            Self::CONV_2D => both(Self::HYBRID_CONV_2D, Self::UINT8_CONV_2D),
            Self::DEPTHWISE_CONV_2D => {
                both(Self::HYBRID_DEPTHWISE_CONV_2D, Self::UINT8_DEPTHWISE_CONV_2D)
            }
            Self::TRANSPOSE_CONV => both(Self::HYBRID_TRANSPOSE_CONV, Self::UINT8_TRANSPOSE_CONV),
            Self::FULLY_CONNECTED => {
                both(Self::HYBRID_FULLY_CONNECTED, Self::UINT8_FULLY_CONNECTED)
            }
            Self::BATCH_MATMUL => [Some(Self::HYBRID_BATCH_MATMUL), None],
            Self::EMBEDDING_LOOKUP => [Some(Self::HYBRID_EMBEDDING_LOOKUP), None],
            Self::UNIDIRECTIONAL_SEQUENCE_LSTM => [Some(Self::HYBRID_SEQUENCE_LSTM), None],
            Self::SVDF => [Some(Self::HYBRID_SVDF), None],
            Self::AVERAGE_POOL_2D => [None, Some(Self::UINT8_AVERAGE_POOL_2D)],
            Self::MAX_POOL_2D => [None, Some(Self::UINT8_MAX_POOL_2D)],
            Self::SOFTMAX => [None, Some(Self::UINT8_SOFTMAX)],
            _ => [None; 2],
        }
    }
}

impl Subgraph<'_> {
    /// The hybrid or `uint8` form that one of its operators takes, if any.
    pub(crate) fn mixed_form(&self, operator: &Operator<'_>) -> Option<Builtin> {
        let [hybrid, unsigned] = operator.builtin().mixed_forms();
        match self.tensor(operator.outputs().get(0)? as usize)?.element_type() {
            Uint8 => unsigned,
            Float32 => {
                let weights = self.tensor(operator.inputs().get(1)? as usize)?;
                let has_one_scale = weights.quantization().scales().len() == 1;
                let is_plain = has_one_scale && operator.builtin() == Builtin::EMBEDDING_LOOKUP;
                hybrid.filter(|_| matches!(weights.element_type(), Int8 | Uint8) && !is_plain)
            }
            _ => None,
        }
    }

    /// Whether one of its operators is the `DEQUANTIZE` of a `float16` constant.
    pub(crate) fn widens_constant(&self, operator: &Operator<'_>) -> bool {
        let input = operator.inputs().get(0).and_then(|index| self.tensor(index as usize));
        operator.builtin() == Builtin::DEQUANTIZE
            && input.is_some_and(|it| it.element_type() == Float16 && it.data().is_some())
    }
}
