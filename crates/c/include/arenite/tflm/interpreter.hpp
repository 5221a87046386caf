// Loading and running a model.
#ifndef ARENITE_TFLM_INTERPRETER_HPP
#define ARENITE_TFLM_INTERPRETER_HPP

#include <string.h>

#include "../../arenite.h"
#include "allocator.hpp"
#include "log.hpp"
#include "profiler.hpp"
#include "resolver.hpp"
#include "types.hpp"

namespace tflite {

// Where the arena has room, inputs and outputs get bytes of their own, so an input keeps its values and
// an output lasts until the next Invoke. Otherwise, and in a file prepared with `--io arena`, they share
// bytes with other tensors as in TFLM: Invoke may overwrite an input, and writing one may change an output.
class MicroInterpreter {
 public:
  MicroInterpreter(const Model *model, const MicroOpResolver &resolver, uint8_t *arena, size_t arena_bytes,
                   MicroResourceVariables *variables = nullptr, MicroProfilerInterface *profiler = nullptr)
      : file_(model), resolver_(resolver), own_allocator_(arena, arena_bytes), profiler_(profiler) {
    if (variables) variables->model_ = &model_;
    // A file that is no model has no tensors, and loading will say what is wrong with it.
    arenite_file_bytes(file_, &file_bytes_);
    arenite_file_counts(file_, file_bytes_, &input_count_, &output_count_);
  }

  MicroInterpreter(const Model *model, const MicroOpResolver &resolver, MicroAllocator *allocator,
                   MicroResourceVariables *variables = nullptr, MicroProfilerInterface *profiler = nullptr)
      : MicroInterpreter(model, resolver, nullptr, 0, variables, profiler) {
    if (allocator) allocator_ = allocator;
  }

  // The form from before 2023. Messages still go to MicroPrintf.
  template <typename Reporter, typename = decltype(static_cast<ErrorReporter *>(static_cast<Reporter *>(nullptr)))>
  MicroInterpreter(const Model *model, const MicroOpResolver &resolver, uint8_t *arena, size_t arena_bytes, Reporter *,
                   MicroResourceVariables *variables = nullptr, MicroProfilerInterface *profiler = nullptr)
      : MicroInterpreter(model, resolver, arena, arena_bytes, variables, profiler) {}

  MicroInterpreter(const MicroInterpreter &) = delete;
  MicroInterpreter &operator=(const MicroInterpreter &) = delete;

  // Loads the model. If that fails, the arena is as it was, and MicroPrintf has said why.
  TfLiteStatus AllocateTensors() {
    if (is_loaded_) return kTfLiteOk;
    const MicroAllocator before = *allocator_;
    is_loaded_ = Describe() && Load();
    if (is_loaded_) return kTfLiteOk;
    *allocator_ = before;
    return kTfLiteError;
  }

  TfLiteStatus Invoke() {
    TF_LITE_ENSURE_STATUS(AllocateTensors());
    // Asking for an input in the arena is how one says that it has been set.
    for (size_t index = 0; index < input_count_ && !has_buffers_; index++) {
      void *same;
      arenite_input_data(&model_, index, &same);
    }
    return Check("Invoke", arenite_run(&model_, has_buffers_ ? &buffers_ : nullptr));
  }

  // Puts all state back as it was after loading.
  TfLiteStatus Reset() { return is_loaded_ ? Check("Reset", arenite_reset(&model_)) : kTfLiteOk; }
  TfLiteStatus ResetVariableTensors() { return Reset(); }

  size_t inputs_size() const { return input_count_; }
  size_t outputs_size() const { return output_count_; }

  // Null if there is none, or before AllocateTensors.
  TfLiteTensor *input(size_t index) { return Find(0, index, input_count_); }
  TfLiteTensor *output(size_t index) { return Find(input_count_, index, output_count_); }
  TfLiteTensor *input_tensor(size_t index) { return input(index); }
  TfLiteTensor *output_tensor(size_t index) { return output(index); }

  // Null also for another type.
  template <typename T>
  T *typed_input_tensor(int index) { return Typed<T>(input(static_cast<size_t>(index))); }
  template <typename T>
  T *typed_output_tensor(int index) { return Typed<T>(output(static_cast<size_t>(index))); }

  TfLiteStatus initialization_status() const { return kTfLiteOk; }

  // The schedule is the fastest that fits, so a smaller arena than this may still do.
  size_t arena_used_bytes() const { return allocator_->used_bytes(); }
  const MicroAllocator &GetMicroAllocator() const { return *allocator_; }

  // For the functions of arenite.h.
  arenite_model *handle() { return &model_; }

 private:
  struct Port {
    TfLiteTensor tensor;
    TfLiteIntArray dims;
  };

  template <typename T>
  T *Allocate(size_t count) { return static_cast<T *>(allocator_->AllocatePersistentBuffer(count * sizeof(T))); }

  // Makes the tensors, with no data yet.
  bool Describe() {
    ports_ = Allocate<Port>(input_count_ + output_count_);
    if (!ports_) {
      MicroPrintf("AllocateTensors: the arena has no room to describe the tensors; enlarge it");
      return false;
    }
    for (size_t index = 0; index < input_count_ + output_count_; index++) {
      arenite_tensor info = {};
      if (index < input_count_) {
        arenite_file_input(file_, file_bytes_, index, &info);
      } else {
        arenite_file_output(file_, file_bytes_, index - input_count_, &info);
      }
      Port &port = ports_[index];
      port.dims.size = static_cast<int>(info.rank);
      for (size_t axis = 0; axis < 8; axis++) port.dims.data[axis] = static_cast<int>(info.shape[axis]);
      port.tensor = {{nullptr}, &port.dims, info.bytes, {info.scale, info.zero_point}, TypeOf(info.element)};
    }
    return true;
  }

  // The schema numbers types as TfLiteType does, but for where the floats stand.
  static TfLiteType TypeOf(uint32_t element) {
    if (element < 2) return element == ARENITE_FLOAT32 ? kTfLiteFloat32 : kTfLiteFloat16;
    if (element >= kTfLiteInt4) return kTfLiteNoType;
    return static_cast<TfLiteType>(element < kTfLiteFloat16 ? element : element + 1);
  }

  bool Load() {
    const MicroAllocator without_buffers = *allocator_;
    arenite_status status = AllocateBuffers() ? LoadWith(ARENITE_IO_CALLER) : ARENITE_MEMORY;
    // A prepared file refuses every choice but its own, which 0 stands for. All but the arena use buffers.
    if (status == ARENITE_PREPARED && LoadWith(ARENITE_IO_ARENA) == ARENITE_PREPARED) status = LoadWith(0);
    has_buffers_ = status == ARENITE_OK;
    if (!has_buffers_) {
      *allocator_ = without_buffers;
      const bool lacked_room = status == ARENITE_MEMORY;
      status = LoadWith(ARENITE_IO_ARENA);
      if (status == ARENITE_PREPARED && lacked_room) {
        MicroPrintf("AllocateTensors: the arena has no room for the model with its inputs and outputs; enlarge it");
        return false;
      }
      if (status == ARENITE_OK) status = PointIntoArena();
    }
    arenite_usage usage = {};
    if (Check("AllocateTensors", status != ARENITE_OK ? status : arenite_audit(&model_, 0, &usage)) != kTfLiteOk) return false;
    allocator_->Take(usage);
    if (profiler_) {
      const arenite_observer observer = {Begin, End, this};
      arenite_observe(&model_, &observer);
    }
    return true;
  }

  arenite_status LoadWith(uint32_t io) {
    const arenite_memory memory = allocator_->Free();
    arenite_options options = {};
    options.io = io;
    options.custom_operators = resolver_.custom_;
    options.custom_operator_count = resolver_.custom_count_;
#ifdef ARENITE_PREPARED_ONLY
    return arenite_load_prepared(&model_, file_, file_bytes_, &memory, 1, &options);
#else
    return arenite_load(&model_, file_, file_bytes_, &memory, 1, &options);
#endif
  }

  // Gives each tensor zeros of its own, if the arena has room.
  bool AllocateBuffers() {
    if (input_count_ > ARENITE_MAX_BUFFERS || output_count_ > ARENITE_MAX_BUFFERS) return false;
    arenite_input *inputs = Allocate<arenite_input>(input_count_);
    arenite_output *outputs = Allocate<arenite_output>(output_count_);
    if (!inputs || !outputs) return false;
    for (size_t index = 0; index < input_count_ + output_count_; index++) {
      TfLiteTensor &tensor = ports_[index].tensor;
      tensor.data.data = allocator_->AllocatePersistentBuffer(tensor.bytes);
      if (!tensor.data.data) return false;
      memset(tensor.data.data, 0, tensor.bytes);
      if (index < input_count_) {
        inputs[index] = {tensor.data.data, tensor.bytes};
      } else {
        outputs[index - input_count_] = {tensor.data.data, tensor.bytes};
      }
    }
    buffers_ = {inputs, input_count_, outputs, output_count_};
    return true;
  }

  arenite_status PointIntoArena() {
    arenite_status status = ARENITE_OK;
    for (size_t index = 0; index < input_count_ && status == ARENITE_OK; index++) {
      status = arenite_input_data(&model_, index, &ports_[index].tensor.data.data);
    }
    for (size_t index = 0; index < output_count_ && status == ARENITE_OK; index++) {
      const void *data = nullptr;
      status = arenite_output_address(&model_, index, &data);
      ports_[input_count_ + index].tensor.data.data = const_cast<void *>(data);
    }
    return status;
  }

  TfLiteTensor *Find(size_t first, size_t index, size_t count) {
    if (is_loaded_ && index < count) return &ports_[first + index].tensor;
    MicroPrintf(is_loaded_ ? "there is no such input or output" : "there are no tensors yet; call AllocateTensors");
    return nullptr;
  }

  template <typename T>
  static T *Typed(TfLiteTensor *tensor) {
    return tensor && tensor->type == typeToTfLiteType<T>() ? GetTensorData<T>(tensor) : nullptr;
  }

  TfLiteStatus Check(const char *call, arenite_status status) {
    if (status == ARENITE_OK) return kTfLiteOk;
#ifndef TF_LITE_STRIP_ERROR_STRINGS
    char text[232];
    arenite_error_text(&model_, text, sizeof text);
    MicroPrintf("%s: %s", call, text);
#endif
    static_cast<void>(call);
    return kTfLiteError;
  }

  static void Begin(void *context, const arenite_band *band) {
    MicroInterpreter &self = *static_cast<MicroInterpreter *>(context);
    self.event_ = self.profiler_->BeginEvent(band->builtin < 0 ? "COPY" : arenite_builtin_name(band->builtin));
  }

  static void End(void *context, const arenite_band *) {
    MicroInterpreter &self = *static_cast<MicroInterpreter *>(context);
    self.profiler_->EndEvent(self.event_);
  }

  const void *file_;
  const MicroOpResolver &resolver_;
  MicroAllocator own_allocator_;
  MicroProfilerInterface *profiler_;
  MicroAllocator *allocator_ = &own_allocator_;
  size_t file_bytes_ = 0, input_count_ = 0, output_count_ = 0;
  // The inputs, then the outputs.
  Port *ports_ = nullptr;
  arenite_buffers buffers_ = {};
  bool is_loaded_ = false, has_buffers_ = false;
  uint32_t event_ = 0;
  arenite_model model_ = {};
};

using RecordingMicroInterpreter = MicroInterpreter;

}  // namespace tflite

#endif
