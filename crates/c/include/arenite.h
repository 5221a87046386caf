// arenite: runs .tflite models on microcontrollers. Generated from the crate arenite-c.
//
// Every function returns ARENITE_OK or the kind of its failure; arenite_error_text has the cause.
// Null and misaligned pointers and wrong lengths are errors. Any other pointer must be valid for the
// length that goes with it. One arenite_model must not be used by two threads at once.
//
// A later release may add fields to the end of any struct, and zero will keep today's meaning. So
// give every struct an initialiser, and compile against the header of the library that you link.

#ifndef ARENITE_H
#define ARENITE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// The most memories of one model.
#define ARENITE_MAX_MEMORIES 4

// The cheapest schedule that fits.
#define ARENITE_GOAL_SPEED 1

// The smallest schedule.
#define ARENITE_GOAL_RAM 2

// Inputs and outputs lie in the memories.
#define ARENITE_IO_ARENA 1

// They are the caller's buffers.
#define ARENITE_IO_CALLER 2

// The same, and inputs can be pushed by rows.
#define ARENITE_IO_ROWS 3

// The type of a tensor of `float`. Other types have their numbers in the `.tflite` schema too.
#define ARENITE_FLOAT32 0

// `int32_t`.
#define ARENITE_INT32 2

// `uint8_t`.
#define ARENITE_UINT8 3

// `bool`.
#define ARENITE_BOOL 6

// `int16_t`.
#define ARENITE_INT16 7

// `int8_t`.
#define ARENITE_INT8 9

// The most inputs, and the most outputs, in an `arenite_buffers`.
#define ARENITE_MAX_BUFFERS 16

// The result of a call: `ARENITE_OK`, or the kind of its failure. Later releases may add kinds.
typedef int32_t arenite_status;

// A model and its last error. Make it `static` or zero it, and do not copy or move it once used.
// Nothing has to be freed: loading again, or no longer using it, ends the use of its memories.
typedef struct {
  size_t opaque[192];
  uint64_t aligned;
} arenite_model;

// A buffer for the library. List the fastest first.
typedef struct {
  // On a 16-byte boundary.
  void *base;
  // In bytes.
  size_t size;
  // Of moving a byte, relative to the other memories; or 0 for 1, 16, 32 and so on.
  uint32_t cost;
} arenite_memory;

// Choices for loading. Zero is the default for each, or what a prepared model was made with.
typedef struct {
  // An `ARENITE_GOAL_` value.
  uint32_t goal;
  // An `ARENITE_IO_` value.
  uint32_t io;
  // The most turns that WHILE loops may take in one inference.
  uint32_t loop_limit;
  // The cost of reading a byte of the model.
  uint32_t model_cost;
  // A buffer for compiling in, which is free again when the call returns.
  arenite_memory planning;
  // For later releases. They must be zero.
  size_t reserved[8];
} arenite_options;

// An input or an output.
typedef struct {
  // Such as `ARENITE_INT8`.
  uint32_t element;
  // The number of dimensions.
  uint32_t rank;
  // The dimensions, outermost first.
  uint32_t shape[8];
  // `real = scale * (stored - zero_point)`; or 0 if it is not quantized.
  float scale;
  // The integer that stands for zero.
  int32_t zero_point;
  // Its length.
  size_t bytes;
  // The length of a row, for an input that can be pushed by rows; otherwise 0.
  size_t row_bytes;
  // Whether it is pushed by rows and never held whole.
  bool streams;
} arenite_tensor;

// The use of one memory.
typedef struct {
  // The size that the memory must have for the model to load and run.
  size_t needed;
  // Bytes held for good.
  size_t persistent;
  // Bytes of tensors and scratch.
  size_t activations;
  // Bytes written to it and read from it in one inference.
  uint64_t traffic;
  // Bytes read from the model's file in one inference; the same for every memory.
  uint64_t model_traffic;
} arenite_usage;

// An input of the caller's, at any address outside the model's memories. Null and 0 stand for one
// that is pushed by rows.
typedef struct {
  // Its values.
  const void *data;
  // Exactly the tensor's bytes.
  size_t bytes;
} arenite_input;

// An output of the caller's, at any address outside the model's memories.
typedef struct {
  // Room for its values.
  void *data;
  // Exactly the tensor's bytes.
  size_t bytes;
} arenite_output;

// The caller's buffers, in the model's order. With `ARENITE_IO_ARENA` they are copied, and either
// list may be empty or the whole null.
typedef struct {
  // The inputs.
  const arenite_input *inputs;
  // Their number.
  size_t input_count;
  // The outputs.
  const arenite_output *outputs;
  // Their number.
  size_t output_count;
} arenite_buffers;

// Why `arenite_step` returned. If neither flag is set, it did the work that it was allowed.
typedef struct {
  // The outputs are complete.
  bool done;
  // It cannot go on until `row` of `input` is pushed.
  bool needs_row;
  // The position among the model's inputs.
  size_t input;
  // Rows are asked for in order, from 0.
  size_t row;
} arenite_progress;

// It worked.
#define ARENITE_OK 0

// A pointer is null.
#define ARENITE_NULL 1

// A pointer is not aligned for its type, or a memory not to 16 bytes.
#define ARENITE_MISALIGNED 2

// An index, a count, a length or an option is wrong, or buffers overlap.
#define ARENITE_ARGUMENT 3

// The call does not fit the model's present state, such as running one that is not loaded.
#define ARENITE_STATE 4

// The file is no model, is damaged, or has an operator that is unsupported or not linked.
#define ARENITE_MODEL 5

// A memory is too small.
#define ARENITE_MEMORY 6

// The prepared program is missing, stale or damaged, or an option conflicts with it.
#define ARENITE_PREPARED 7

// An operator failed, or a loop did not end.
#define ARENITE_FAILED 8

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// Stores the most bytes that loading holds for a moment, which is 0 for a prepared model. A model
// that `model` held is forgotten. `options` may be null.
arenite_status arenite_load_bytes(arenite_model *model,
                                  const void *file,
                                  size_t file_bytes,
                                  const arenite_options *options,
                                  size_t *bytes);

// Stores in `sizes` the exact bytes that the model would need in each of `count` memories, whose
// `base` is ignored and whose `size` is a limit. Unless the model is prepared, `options->planning`
// must hold `arenite_load_bytes`. A model that `model` held is forgotten.
arenite_status arenite_needs(arenite_model *model,
                             const void *file,
                             size_t file_bytes,
                             const arenite_memory *memories,
                             size_t count,
                             const arenite_options *options,
                             size_t *sizes);

// Loads a model, prepared or not, into `count` memories. The file and the memories must stay for as
// long as the model is used; the file may lie at any address. `options` may be null.
arenite_status arenite_load(arenite_model *model,
                            const void *file,
                            size_t file_bytes,
                            const arenite_memory *memories,
                            size_t count,
                            const arenite_options *options);

// The same for a model from `arenite prepare`. Firmware that loads only so links no compiler.
arenite_status arenite_load_prepared(arenite_model *model,
                                     const void *file,
                                     size_t file_bytes,
                                     const arenite_memory *memories,
                                     size_t count,
                                     const arenite_options *options);

// Stores the numbers of inputs and outputs.
arenite_status arenite_counts(arenite_model *model, size_t *inputs, size_t *outputs);

// Describes an input.
arenite_status arenite_input_info(arenite_model *model, size_t index, arenite_tensor *info);

// Describes an output.
arenite_status arenite_output_info(arenite_model *model, size_t index, arenite_tensor *info);

// Describes the use of a memory, by its position in the list that loading was given.
arenite_status arenite_audit(arenite_model *model, size_t memory, arenite_usage *usage);

// Writes why the last call on `model` failed and what to do, cut to `bytes` with its final zero.
// The text is empty if that call succeeded.
arenite_status arenite_error_text(arenite_model *model, char *text, size_t bytes);

// Runs one inference.
arenite_status arenite_run(arenite_model *model, const arenite_buffers *buffers);

// Starts an inference for `arenite_step`, and cancels any other. Pass the same buffers until it ends.
arenite_status arenite_start(arenite_model *model,
                             const arenite_buffers *buffers);

// Runs for at most `multiply_adds`, or for one row of one operator if that is more.
arenite_status arenite_step(arenite_model *model,
                            const arenite_buffers *buffers,
                            uint64_t multiply_adds,
                            arenite_progress *progress);

// Runs until the next row of `input` is needed, and copies it in. Step to the end after the last.
// The row must lie outside the model's memories and the outputs.
arenite_status arenite_push_row(arenite_model *model,
                                const arenite_buffers *buffers,
                                size_t input,
                                const void *row,
                                size_t bytes);

// Ends an inference that is in progress. A model that has state then needs `arenite_reset`.
arenite_status arenite_cancel(arenite_model *model);

// Puts all state back as it was after loading.
arenite_status arenite_reset(arenite_model *model);

// Stores where an input lies in the memories. Fill it whole, and ask again before every inference.
arenite_status arenite_input_data(arenite_model *model, size_t index, void **data);

// Stores where an output of the last inference lies in the memories, until an input is set.
arenite_status arenite_output_data(arenite_model *model, size_t index, const void **data);

// A few words for a status. Unlike `arenite_error_text`, it links no formatting code.
const char *arenite_status_text(arenite_status status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ARENITE_H */
