//! Which member of the schema's union `BuiltinOptions` each operator takes.

use crate::Builtin as B;

/// The members that have fields, and the operators that read them.
const MEMBERS: &[(u8, &[B])] = &[
    (1, &[B::CONV_2D]),
    (2, &[B::DEPTHWISE_CONV_2D]),
    (5, &[B::AVERAGE_POOL_2D, B::MAX_POOL_2D, B::L2_POOL_2D]),
    (6, &[B::SVDF]),
    (8, &[B::FULLY_CONNECTED]),
    (9, &[B::SOFTMAX]),
    (10, &[B::CONCATENATION]),
    (11, &[B::ADD]),
    (12, &[B::L2_NORMALIZATION]),
    (15, &[B::RESIZE_BILINEAR]),
    (17, &[B::RESHAPE]),
    (19, &[B::SPACE_TO_DEPTH]),
    (21, &[B::MUL]),
    (23, &[B::GATHER]),
    (27, &[B::MEAN, B::SUM, B::REDUCE_MAX, B::REDUCE_MIN]),
    (27, &[B::REDUCE_PROD, B::REDUCE_ALL, B::REDUCE_ANY]),
    (28, &[B::SUB]),
    (29, &[B::DIV]),
    (30, &[B::SQUEEZE]),
    (32, &[B::STRIDED_SLICE]),
    (49, &[B::TRANSPOSE_CONV]),
    (59, &[B::PACK]),
    (64, &[B::UNPACK]),
    (71, &[B::UNIDIRECTIONAL_SEQUENCE_LSTM]),
    (74, &[B::RESIZE_NEAREST_NEIGHBOR]),
    (75, &[B::LEAKY_RELU]),
    (77, &[B::MIRROR_PAD]),
    (92, &[B::IF]),
    (93, &[B::WHILE]),
    (94, &[B::DEPTH_TO_SPACE]),
    (101, &[B::BATCH_MATMUL]),
    (102, &[B::CUMSUM]),
    (103, &[B::CALL_ONCE]),
    (111, &[B::VAR_HANDLE]),
    (116, &[B::GELU]),
];

/// By the operator's code, with 0 for any other. Firmware links only this.
const TAGS: [u8; B::GELU.code() as usize + 1] = {
    let (mut tags, mut members) = ([0; _], MEMBERS);
    while let [(tag, operators), others @ ..] = members {
        let mut operators = *operators;
        while let [operator, rest @ ..] = operators {
            (tags[operator.code() as usize], operators) = (*tag, rest);
        }
        members = others;
    }
    tags
};

/// False if options under `tag` are known to be another operator's.
pub(crate) fn suits(tag: u8, operator: B) -> bool {
    TAGS.get(operator.code() as usize).is_none_or(|&own| own == 0 || own == tag)
}
