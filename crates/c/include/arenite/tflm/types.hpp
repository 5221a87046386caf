// Statuses, tensors and the model.
#ifndef ARENITE_TFLM_TYPES_HPP
#define ARENITE_TFLM_TYPES_HPP

#include <stddef.h>
#include <stdint.h>

#define TFLITE_SCHEMA_VERSION (3)

enum TfLiteStatus { kTfLiteOk = 0, kTfLiteError = 1 };

enum TfLiteType {
  kTfLiteNoType = 0,
  kTfLiteFloat32 = 1,
  kTfLiteInt32 = 2,
  kTfLiteUInt8 = 3,
  kTfLiteInt64 = 4,
  kTfLiteString = 5,
  kTfLiteBool = 6,
  kTfLiteInt16 = 7,
  kTfLiteComplex64 = 8,
  kTfLiteInt8 = 9,
  kTfLiteFloat16 = 10,
  kTfLiteFloat64 = 11,
  kTfLiteComplex128 = 12,
  kTfLiteUInt64 = 13,
  kTfLiteResource = 14,
  kTfLiteVariant = 15,
  kTfLiteUInt32 = 16,
  kTfLiteUInt16 = 17,
  kTfLiteInt4 = 18,
};

inline const char *TfLiteTypeGetName(TfLiteType type) {
  static const char *const names[] = {
      "NOTYPE",  "FLOAT32", "INT32",      "UINT8",  "INT64",    "STRING",  "BOOL",   "INT16",  "COMPLEX64", "INT8",
      "FLOAT16", "FLOAT64", "COMPLEX128", "UINT64", "RESOURCE", "VARIANT", "UINT32", "UINT16", "INT4"};
  return type <= kTfLiteInt4 ? names[type] : "Unknown type";
}

// A tensor's dimensions, outermost first.
struct TfLiteIntArray {
  int size;
  int data[8];
};

// real = scale * (stored - zero_point)
struct TfLiteQuantizationParams {
  float scale;
  int32_t zero_point;
};

union TfLitePtrUnion {
  void *data;
  char *raw;
  const char *raw_const;
  float *f;
  double *f64;
  int8_t *int8;
  uint8_t *uint8;
  int16_t *i16;
  uint16_t *ui16;
  int32_t *i32;
  uint32_t *u32;
  int64_t *i64;
  uint64_t *u64;
  bool *b;
};

// An input or an output. It and its data stay where they are for as long as the arena does.
struct TfLiteTensor {
  TfLitePtrUnion data;
  TfLiteIntArray *dims;
  size_t bytes;
  TfLiteQuantizationParams params;
  TfLiteType type;
};

namespace tflite {

// The type that stands for T. It does not compile for a T that has none.
template <typename T>
constexpr TfLiteType typeToTfLiteType() = delete;

#define ARENITE_TYPE(T, type) \
  template <>                 \
  constexpr TfLiteType typeToTfLiteType<T>() { return type; }
ARENITE_TYPE(float, kTfLiteFloat32)
ARENITE_TYPE(bool, kTfLiteBool)
ARENITE_TYPE(int8_t, kTfLiteInt8)
ARENITE_TYPE(uint8_t, kTfLiteUInt8)
ARENITE_TYPE(int16_t, kTfLiteInt16)
ARENITE_TYPE(uint16_t, kTfLiteUInt16)
ARENITE_TYPE(int32_t, kTfLiteInt32)
ARENITE_TYPE(uint32_t, kTfLiteUInt32)
ARENITE_TYPE(int64_t, kTfLiteInt64)
#undef ARENITE_TYPE

template <typename T>
T *GetTensorData(TfLiteTensor *tensor) {
  return tensor ? static_cast<T *>(tensor->data.data) : nullptr;
}

template <typename T>
const T *GetTensorData(const TfLiteTensor *tensor) {
  return tensor ? static_cast<const T *>(tensor->data.data) : nullptr;
}

inline int ElementCount(const TfLiteIntArray &dims) {
  int count = 1;
  for (int axis = 0; axis < dims.size; axis++) count *= dims.data[axis];
  return count;
}

// The first byte of a .tflite file.
class Model {
 public:
  Model() = delete;

  // The schema's version, or 0 if this is no model.
  uint32_t version() const {
    if (Number(4, 4) != 0x334c4654) return 0;  // "TFL3"
    // It is the first field of the root table, and a table starts with the way back to its offsets.
    const uint32_t root = Number(0, 4), offsets = root - Number(root, 4);
    const uint32_t offset = Number(offsets, 2) > 4 ? Number(offsets + 4, 2) : 0;
    return offset != 0 ? Number(root + offset, 4) : 0;
  }

 private:
  uint32_t Number(uint32_t at, uint32_t bytes) const {
    uint32_t number = 0;
    while (bytes-- != 0) number = number << 8 | reinterpret_cast<const uint8_t *>(this)[at + bytes];
    return number;
  }
};

// Nothing says how long the file is, so it is trusted to be whole. Load a file that comes from outside
// the firmware with arenite_load, which checks it against its length.
inline const Model *GetModel(const void *file) { return static_cast<const Model *>(file); }

}  // namespace tflite

#endif
