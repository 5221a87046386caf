// The tensor arena, which several interpreters may take their bytes from.
#ifndef ARENITE_TFLM_ALLOCATOR_HPP
#define ARENITE_TFLM_ALLOCATOR_HPP

#include "../../arenite.h"
#include "log.hpp"
#include "types.hpp"

namespace tflite {

// | tensors, and what each model holds for good |  free  | each model's activations |
//                                               head     tail
class MicroAllocator {
 public:
  // Makes one at the start of its own arena. Returns null if that is too small.
  static MicroAllocator *Create(uint8_t *arena, size_t bytes) {
    MicroAllocator allocator(arena, bytes);
    void *place = allocator.AllocatePersistentBuffer(sizeof allocator);
    return place ? new (place) MicroAllocator(allocator) : nullptr;
  }

  // Returns bytes on a 16-byte boundary, or null.
  void *AllocatePersistentBuffer(size_t bytes) {
    if (bytes > tail_ - head_) return nullptr;
    void *buffer = arena_ + head_;
    head_ += Padded(bytes);
    Need(0);
    return buffer;
  }

  // The smallest arena at this address in which all that it holds would load again as it has.
  size_t used_bytes() const { return needed_; }

  void PrintAllocations() const {
    MicroPrintf("The arena needs %lu bytes: %lu for good, and %lu for activations.", static_cast<unsigned long>(needed_),
                static_cast<unsigned long>(head_), static_cast<unsigned long>(end_ - tail_));
  }

 private:
  friend class MicroInterpreter;

  static constexpr size_t kAlignment = 16;
  static size_t Padded(size_t bytes) { return (bytes + kAlignment - 1) / kAlignment * kAlignment; }

  // Declared here, since a bare toolchain has no <new>.
  static void *operator new(size_t, void *place) { return place; }

  MicroAllocator(uint8_t *arena, size_t bytes) : arena_(arena) {
    const size_t skipped = (0 - reinterpret_cast<uintptr_t>(arena)) % kAlignment;
    if (arena != nullptr && bytes >= skipped) {
      head_ = skipped;
      tail_ = end_ = skipped + (bytes - skipped) / kAlignment * kAlignment;
    }
  }

  arenite_memory Free() const { return {arena_ + head_, tail_ - head_, 0}; }

  // Takes what a model holds of the memory that Free() gave.
  void Take(const arenite_usage &usage) {
    Need(usage.needed);
    head_ += Padded(usage.persistent);
    tail_ -= Padded(usage.activations);
  }

  void Need(size_t free_bytes) {
    const size_t bytes = head_ + Padded(free_bytes) + (end_ - tail_);
    if (bytes > needed_) needed_ = bytes;
  }

  uint8_t *arena_;
  size_t head_ = 0, tail_ = 0, end_ = 0, needed_ = 0;
};

using RecordingMicroAllocator = MicroAllocator;

// arenite sizes a model's variables as it loads, and keeps them with the model.
class MicroResourceVariables {
 public:
  static MicroResourceVariables *Create(MicroAllocator *allocator, int) {
    void *place = allocator ? allocator->AllocatePersistentBuffer(sizeof(MicroResourceVariables)) : nullptr;
    return place ? new (place) MicroResourceVariables : nullptr;
  }

  // As MicroInterpreter::Reset, for the last interpreter that was given these variables.
  TfLiteStatus ResetAll() {
    // It fails only before the model is loaded, when there is nothing to reset.
    if (model_) arenite_reset(model_);
    return kTfLiteOk;
  }

 private:
  friend class MicroInterpreter;

  static void *operator new(size_t, void *place) { return place; }

  arenite_model *model_ = nullptr;
};

}  // namespace tflite

#endif
