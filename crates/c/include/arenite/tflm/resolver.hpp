// The list of operators. CMake's ARENITE_MODELS decides which are linked, so only custom ones are kept.
#ifndef ARENITE_TFLM_RESOLVER_HPP
#define ARENITE_TFLM_RESOLVER_HPP

#include "../../arenite.h"
#include "log.hpp"
#include "types.hpp"

#pragma push_macro("X")
#undef X

// Names one of TFLM's kernels for an operator. arenite's backend chooses its own.
struct TFLMRegistration {};

namespace tflite {

#define X(kernel) \
  inline TFLMRegistration Register_##kernel() { return {}; }
X(ADD) X(ADD_INT8) X(ADD_INT16) X(AVERAGE_POOL_2D) X(AVERAGE_POOL_2D_INT8) X(AVERAGE_POOL_2D_INT16) X(BATCH_MATMUL)
X(BATCH_MATMUL_INT8) X(BATCH_MATMUL_INT16) X(CONV_2D) X(CONV_2D_INT4) X(CONV_2D_INT8) X(CONV_2D_INT8REF)
X(CONV_2D_INT16) X(DEPTHWISE_CONV_2D) X(DEPTHWISE_CONV_2D_INT4) X(DEPTHWISE_CONV_2D_INT8)
X(DEPTHWISE_CONV_2D_INT8REF) X(DEPTHWISE_CONV_2D_INT16) X(FULLY_CONNECTED) X(FULLY_CONNECTED_INT4)
X(FULLY_CONNECTED_INT8) X(FULLY_CONNECTED_INT16) X(MAX_POOL_2D) X(MAX_POOL_2D_INT8) X(MAX_POOL_2D_INT16) X(MUL)
X(MUL_INT8) X(SOFTMAX) X(SOFTMAX_INT8) X(SOFTMAX_INT8_INT16) X(SOFTMAX_INT16) X(SVDF) X(SVDF_INT8) X(TRANSPOSE_CONV)
X(TRANSPOSE_CONV_INT8) X(UNIDIRECTIONAL_SEQUENCE_LSTM) X(UNIDIRECTIONAL_SEQUENCE_LSTM_INT8)
X(UNIDIRECTIONAL_SEQUENCE_LSTM_INT16)
#undef X

class MicroOpResolver {
 public:
  // Ethos-U has no method, as arenite lacks it.
#define X(name) \
  TfLiteStatus Add##name(const TFLMRegistration & = {}) { return kTfLiteOk; }
  X(Abs) X(Add) X(AddN) X(ArgMax) X(ArgMin) X(AssignVariable) X(AveragePool2D) X(BatchMatMul) X(BatchToSpaceNd)
  X(BroadcastArgs) X(BroadcastTo) X(CallOnce) X(Cast) X(Ceil) X(CircularBuffer) X(Concatenation) X(Conv2D) X(Cos)
  X(CumSum) X(DepthToSpace) X(DepthwiseConv2D) X(Dequantize) X(DetectionPostprocess) X(Div) X(DynamicUpdateSlice)
  X(Elu) X(EmbeddingLookup) X(Equal) X(Exp) X(ExpandDims) X(Fill) X(Floor) X(FloorDiv) X(FloorMod) X(FullyConnected)
  X(Gather) X(GatherNd) X(Greater) X(GreaterEqual) X(HardSwish) X(If) X(L2Normalization) X(L2Pool2D) X(LeakyRelu)
  X(Less) X(LessEqual) X(Log) X(LogicalAnd) X(LogicalNot) X(LogicalOr) X(Logistic) X(LogSoftmax) X(Maximum)
  X(MaxPool2D) X(Mean) X(Minimum) X(MirrorPad) X(Mul) X(Neg) X(NotEqual) X(Pack) X(Pad) X(PadV2) X(Prelu)
  X(Quantize) X(ReadVariable) X(ReduceAll) X(ReduceMax) X(ReduceMin) X(Relu) X(Relu6) X(Reshape) X(ResizeBilinear)
  X(ResizeNearestNeighbor) X(ReverseV2) X(Round) X(Rsqrt) X(SelectV2) X(Shape) X(Sin) X(Slice) X(Softmax)
  X(SpaceToBatchNd) X(SpaceToDepth) X(Split) X(SplitV) X(Sqrt) X(Square) X(SquaredDifference) X(Squeeze)
  X(StridedSlice) X(Sub) X(Sum) X(Svdf) X(Tanh) X(Transpose) X(TransposeConv) X(UnidirectionalSequenceLSTM)
  X(Unpack) X(VarHandle) X(While) X(ZerosLike)
  // The signal library.
  X(Delay) X(Energy) X(FftAutoScale) X(FilterBank) X(FilterBankLog) X(FilterBankSpectralSubtraction)
  X(FilterBankSquareRoot) X(Framer) X(Irfft) X(OverlapAdd) X(PCAN) X(Rfft) X(Stacker) X(Window)
#undef X

  // Takes arenite's custom operators, not TFLM's. `name` must stay, and `custom` is copied.
  TfLiteStatus AddCustom(const char *name, const arenite_custom_operator *custom) {
    if (custom_count_ == ARENITE_MAX_CUSTOM_OPERATORS) {
      MicroPrintf("AddCustom: the limit is %d custom operators", ARENITE_MAX_CUSTOM_OPERATORS);
      return kTfLiteError;
    }
    custom_[custom_count_] = *custom;
    custom_[custom_count_++].name = name;
    return kTfLiteOk;
  }

 private:
  friend class MicroInterpreter;

  arenite_custom_operator custom_[ARENITE_MAX_CUSTOM_OPERATORS] = {};
  size_t custom_count_ = 0;
};

template <unsigned int Operators>
class MicroMutableOpResolver : public MicroOpResolver {};

class AllOpsResolver : public MicroOpResolver {};

}  // namespace tflite

#pragma pop_macro("X")

#endif
