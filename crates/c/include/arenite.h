// arenite: runs .tflite models on microcontrollers. Generated from the crate arenite-c.
//
// Every function returns ARENITE_OK or the kind of its failure; arenite_error_text has the cause.
// Null and misaligned pointers and wrong lengths are errors. Any other pointer must be valid for the
// length that goes with it. A model, or an arena with its models, must not be used by two threads at
// once. A callback must not call a function on the model or the arena that called it, nor throw.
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

// The same, and an output that is given no buffer comes in pieces.
#define ARENITE_IO_STREAMS 4

// The most hints of one model.
#define ARENITE_MAX_HINTS 16

// The most outputs of one model that are fed back.
#define ARENITE_MAX_FEEDBACK 16

// A hint for the tensor of the main subgraph at `index`. A constant is staged while its readers run.
#define ARENITE_HINT_TENSOR 1

// For the first such tensor that has `name`.
#define ARENITE_HINT_NAME 2

// For the outputs and the scratch of the operator of the main subgraph at `index`.
#define ARENITE_HINT_OPERATOR 3

// For all in the category `index` that has no hint of its own.
#define ARENITE_HINT_CATEGORY 4

// The most inputs, and the most outputs, in an `arenite_buffers`.
#define ARENITE_MAX_BUFFERS 16

// The stack of `arenite_load` and `arenite_load_in`, in bytes. This and the next two are upper limits
// for convolutional networks on a Cortex-M4, built with the defaults, and leave out your callbacks.
#define ARENITE_STACK_LOAD 5120

// The stack of `arenite_load_prepared` and `arenite_load_prepared_in`.
#define ARENITE_STACK_LOAD_PREPARED 1792

// The stack of `arenite_run`, `arenite_step` and `arenite_push_row`.
#define ARENITE_STACK_RUN 2304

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

// Descriptions of tensors. This and the next nine are the categories of an arena's blocks.
#define ARENITE_CATEGORY_TENSORS 0

// Tensor contents that are computed once and kept.
#define ARENITE_CATEGORY_TENSOR_DATA 1

// Scales, multipliers and lookup tables.
#define ARENITE_CATEGORY_QUANTIZATION 2

// Buffers that kernels keep, such as packed weights.
#define ARENITE_CATEGORY_PERSISTENT_BUFFERS 3

// State that carries over from one inference to the next.
#define ARENITE_CATEGORY_VARIABLES 4

// The table of operators.
#define ARENITE_CATEGORY_OPERATORS 5

// Each operator's parameters.
#define ARENITE_CATEGORY_OPERATOR_DATA 6

// Intermediate tensors and the kernels' scratch.
#define ARENITE_CATEGORY_ACTIVATIONS 7

// Working memory that loading gives back.
#define ARENITE_CATEGORY_PLANNING 8

// Anything else.
#define ARENITE_CATEGORY_OTHER 9

// Stands for every memory, or every category, in `arenite_recording_tally`.
#define ARENITE_ALL 65535

// The most models that share activations.
#define ARENITE_MAX_SHARING 8

// The most custom operators of one model.
#define ARENITE_MAX_CUSTOM_OPERATORS 8

// The features in a frame.
#define ARENITE_FEATURES 40

// The layers of `arenite_self_test`.
#define ARENITE_SELF_TEST_LAYERS 23

// The memory that does for each.
#define ARENITE_SELF_TEST_BYTES 32768

// The result of a call: `ARENITE_OK`, or the kind of its failure. Later releases may add kinds.
typedef int32_t arenite_status;

// A model and its last error. Make it `static` or zero it, and do not copy or move it once used.
// Unless it is in an `arenite_arena`, nothing has to be freed: loading again, or no longer using it,
// ends the use of its memories.
typedef struct {
  size_t opaque[208];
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

// Memory for any number of models. Do not copy or move it, nor set it up again while it has any.
typedef struct {
  size_t opaque[56];
} arenite_arena;

// Demands that something lies in one memory.
typedef struct {
  // An `ARENITE_HINT_` value.
  uint32_t kind;
  // The memory's position in its list.
  size_t memory;
  // Of what it names.
  size_t index;
  // Only for `ARENITE_HINT_NAME`.
  const char *name;
} arenite_hint;

// Makes an output the next inference's input. That input is state, and starts as zeros.
typedef struct {
  // The position among the model's outputs.
  size_t output;
  // The position among its inputs.
  size_t input;
} arenite_feedback;

// One use of a custom operator. It is valid until the callback returns.
typedef struct {
  // The number of inputs, absent ones included.
  size_t input_count;
  // The number of outputs.
  size_t output_count;
  // The options as the file stores them, usually a FlexBuffer.
  const void *options;
  // Their length.
  size_t option_bytes;
  // Lasts from one inference to the next. It is on a 16-byte boundary, and null in `prepare`.
  void *state;
  // Its length, which `prepare` sets.
  size_t state_bytes;
  // Holds junk at the start of every run. It is on a 16-byte boundary, and null but in `run`.
  void *scratch;
  // Its length, which `prepare` sets.
  size_t scratch_bytes;
  // The library's own.
  void *opaque;
} arenite_call;

// Returns null, or why it failed as a text that stays, such as a literal.
typedef const char *(*arenite_custom_function)(void *context, arenite_call *call);

// An operator that a model names with a custom code. It serves every use of that name, so what
// differs between uses belongs in the state.
typedef struct {
  // The custom code.
  const char *name;
  // Checks a use, and sets its `state_bytes` and `scratch_bytes`. It may be called many times,
  // and must always answer alike. Null accepts every use, with neither.
  arenite_custom_function prepare;
  // Sets up the state, which is all zeros, at load and at every reset. It may be null.
  void (*reset)(void *context, arenite_call *call);
  // Writes every output.
  arenite_custom_function run;
  // Passed to each.
  void *context;
} arenite_custom_operator;

// Brings constants into a faster memory, such as by DMA.
typedef struct {
  // Fills `to`, which is on a 16-byte boundary, before it returns.
  void (*stage)(void *context, void *to, const void *from, size_t bytes);
  // Passed to it.
  void *context;
} arenite_stager;

// One multiplication. For each row `r` and channel `c`, it adds to `sums[r][c]` the sum over `k` of
// `(inputs[r][k] + input_offset) * weights[c][k]`.
typedef struct {
  // `int8_t`, or floats at any address.
  const void *inputs;
  // Of the same type as the inputs.
  const void *weights;
  // `int32_t`, which wrap; or floats at any address.
  void *sums;
  // Of the inputs and the sums.
  size_t rows;
  // The rows of the weights, and the length of a row of sums.
  size_t channels;
  // The length of a row of inputs or weights.
  size_t depth;
  // The distance from a row of inputs to the next, in values.
  size_t inputs_stride;
  // That of the weights.
  size_t weights_stride;
  // That of the sums. Values in the gaps must stay as they are.
  size_t sums_stride;
  // From -127 to 128; or 0 for floats.
  int32_t input_offset;
} arenite_product;

// Adds a product to its sums, and returns whether it could.
typedef bool (*arenite_multiply)(void *context, const arenite_product *product);

// Multiplies for convolutions and dense layers, in a library that is built with `ARENITE_GEMM`.
typedef struct {
  // For `int8_t` values; or null for portable loops.
  arenite_multiply multiply_int8;
  // For floats; or null for portable loops.
  arenite_multiply multiply_float;
  // Convolutions ask for up to this much scratch, for more sums in each call.
  size_t preferred_scratch;
  // Passed to both.
  void *context;
} arenite_gemm;

// The data cache in front of the model, and of every memory but the first.
typedef struct {
  // 0 if there is none.
  size_t bytes;
  // The bytes in one line.
  size_t line;
} arenite_cache;

// The choice of a sliding input. Its fields are the library's.
typedef struct {
  size_t values;
  void (*choose)(void *builder, size_t values);
} arenite_sliding;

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
  // An arena for compiling in, in place of `planning`. It has its bytes back when the call returns.
  arenite_arena *planning_arena;
  // Allocates no activations: see `arenite_share_activations`.
  bool detached;
  // Memories for tensors, operators or categories.
  const arenite_hint *hints;
  // Their number.
  size_t hint_count;
  // Tensors of the main subgraph, by index, that `arenite_kept_data` reads after each inference.
  const size_t *kept;
  // Their number.
  size_t kept_count;
  // Outputs that become inputs.
  const arenite_feedback *feedback;
  // Their number.
  size_t feedback_count;
  // They and their names must stay for as long as the model is used.
  const arenite_custom_operator *custom_operators;
  // Their number.
  size_t custom_operator_count;
  // Copies weights in place of `memcpy`. It must stay for as long as the model is used.
  const arenite_stager *stager;
  // It must stay for as long as the model is used.
  const arenite_gemm *gemm;
  // The default is 32 KiB with lines of 32 bytes if there are several memories, and else none.
  const arenite_cache *cache;
  // What `arenite_options_slide` has stored.
  arenite_sliding slide;
} arenite_options;

// An input, an output or another tensor.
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

// An output of the caller's, at any address outside the model's memories and its file. Null and 0
// stand for one that comes in pieces.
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

// Some consecutive bytes of an output, which may be read until the inference goes on. The pieces
// of an output cover it once, in any order.
typedef struct {
  // The position among the model's outputs.
  size_t output;
  // Where the bytes lie in the whole output.
  size_t offset;
  // At any address.
  const void *data;
  // Their number.
  size_t bytes;
} arenite_piece;

// Why `arenite_step` returned. If it has no flag and no piece, it did the work that it was allowed.
typedef struct {
  // The outputs are complete.
  bool done;
  // It cannot go on until `row` of `input` is pushed.
  bool needs_row;
  // The position among the model's inputs.
  size_t input;
  // Rows are asked for in order, from 0.
  size_t row;
  // With `ARENITE_IO_STREAMS`, a piece of an output if its `bytes` are not 0.
  arenite_piece piece;
} arenite_progress;

// Takes a piece. It must call no function on the model.
typedef void (*arenite_take)(void *context, const arenite_piece *piece);

// Some rows of one step, which is a kernel with its buffers. Most operators are one step.
typedef struct {
  // The step's position in the program.
  size_t step;
  // The subgraph of its operator.
  size_t subgraph;
  // Its operator's position there; or -1 if it only moves an input or an output.
  int32_t operator_index;
  // That operator's number in the `.tflite` schema, or -1. See `arenite_builtin_name`.
  int32_t builtin;
  // The first row.
  size_t first_row;
  // The number of rows.
  size_t rows;
} arenite_band;

// Hears of a band.
typedef void (*arenite_notify)(void *context, const arenite_band *band);

// Hears of every band that an inference computes, for timing operators with any clock.
typedef struct {
  // Before it is computed. It may be null.
  arenite_notify begin;
  // After. It may be null.
  arenite_notify end;
  // Passed to both.
  void *context;
} arenite_observer;

// What an allocator is asked for.
typedef struct {
  // Never 0.
  size_t bytes;
  // A power of two.
  size_t alignment;
  // The memory that the block must lie in.
  size_t memory;
  // An `ARENITE_CATEGORY_` value.
  uint32_t category;
  // Whether it lasts as long as its model. In each memory, the persistent blocks are released
  // newest first, and so are the others.
  bool persistent;
} arenite_request;

// The state of one memory of an arena.
typedef struct {
  // In bytes; or `SIZE_MAX` if it is not known, and then models take the least that they can.
  size_t size;
  // The bytes that blocks hold.
  size_t used;
  // As in `arenite_memory`.
  uint32_t cost;
} arenite_memory_info;

// An allocator of your own. Its blocks are the library's alone until they are released, which
// nothing checks.
typedef struct {
  // Returns a block, or null. One that is misaligned is released, and is an error.
  void *(*allocate)(void *context, const arenite_request *request);
  // Takes a block back, and returns whether it could. Null for an allocator that never frees.
  bool (*release)(void *context, void *block, size_t bytes, size_t memory);
  // Describes a memory, and returns whether there is one of that number. They are numbered from 0,
  // the fastest. Null for one memory of unknown size.
  bool (*describe)(void *context, size_t memory, arenite_memory_info *info);
  // Passed to each.
  void *context;
} arenite_allocator;

// Counts an arena's blocks by memory and category. Do not copy or move it.
typedef struct {
  uint64_t counts[120];
  size_t opaque[104];
} arenite_recording;

// What a recording has counted. The first three include blocks that have been released since.
typedef struct {
  // The bytes that were asked for.
  uint64_t requested;
  // The bytes that were handed out, padding included.
  uint64_t used;
  // The number of blocks.
  uint64_t count;
  // The bytes in use now.
  size_t live;
  // The most that were in use at once.
  size_t peak;
} arenite_tally;

// A decoder and its last error. Make it `static` or zero it, and do not copy or move it once used.
typedef struct {
  size_t opaque[48];
} arenite_decoder;

// Room for one box that may be an object.
typedef struct {
  uint32_t opaque[7];
} arenite_candidate;

// Choices for a decoder. Zero is the default for all but the first two.
typedef struct {
  // Room for the best candidates; a YOLO has some tens for each object. It must stay.
  arenite_candidate *candidates;
  // Their number.
  size_t candidate_count;
  // The least score of an object. The default is 0.25, or 0.5 for FOMO.
  float min_score;
  // How much two boxes of a class may overlap and both stay. The default is 0.45.
  float max_overlap;
  // The input's width, for a model whose boxes are in pixels.
  uint16_t input_width;
  // Its height, for such a model.
  uint16_t input_height;
  // The score of certainty. The default is 1.
  float full_score;
  // Only for `arenite_yolo_v8_decoder`, to take an output in several pieces. It must stay.
  void *scratch;
  // Its length. The error says how much is needed.
  size_t scratch_bytes;
} arenite_decoder_options;

// One object. Its box is in fractions of the input's width and height, and may reach past 0 and 1.
typedef struct {
  // The left edge.
  float left;
  // The top edge.
  float top;
  // The right edge.
  float right;
  // The bottom edge.
  float bottom;
  // How sure the model is, from 0 to 1.
  float score;
  // Its class, from 0. FOMO's background is not counted.
  uint32_t label;
  // The anchor or cell that found it.
  uint32_t anchor;
} arenite_detection;

// Averages a model's scores, which are probabilities in 255ths. Do not copy or move it once it is
// set up.
typedef struct {
  uint64_t opaque[12];
} arenite_detector;

// What a detector made of a score.
typedef struct {
  // Whether the word was heard.
  bool is_heard;
  // The mean score if so, and otherwise 0.
  uint8_t mean;
} arenite_hit;

// The "micro" front end of ESPHome's wake words: 16 kHz samples in, and a frame of features for each
// 30 ms out. Do not copy or move it once it is set up.
typedef struct {
  uint64_t opaque[144];
} arenite_front_end;

// Zero is the default of each field, and suits ESPHome's wake words.
typedef struct {
  // The samples from one frame to the next, up to 480. The default is 160.
  size_t step;
  // The scale of the model's input. The default is 26/255, with a zero point of -128.
  float scale;
  // The zero point that goes with `scale`.
  int8_t zero_point;
} arenite_front_end_options;

// What a front end made of some samples.
typedef struct {
  // How many of the samples it took. Pass the rest to the next call.
  size_t taken;
  // Whether they completed a frame. If not, the arrays are zeros.
  bool is_complete;
  // Each stands for a real value of 1/25.6 times as much.
  uint16_t features[ARENITE_FEATURES];
  // The same, as the model's input stores them.
  int8_t quantized[ARENITE_FEATURES];
} arenite_frame;

// Reads a counter, such as of cycles. It may wrap.
typedef uint32_t (*arenite_clock)(void);

// What one layer of the self-test gave.
typedef struct {
  // A few words for the layer.
  char name[48];
  // How far the clock moved on this library's backend, if the layer passed.
  uint32_t cycles;
  // The same on the reference kernels.
  uint32_t reference_cycles;
  // Whether the outputs differ. If so, the next three say where first.
  bool differs;
  // The backend's byte.
  uint8_t got;
  // The reference's.
  uint8_t expected;
  // Its position in the output.
  size_t offset;
} arenite_self_test_result;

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

// As `arenite_load`, in an arena. End the model with `arenite_release`: until then, this refuses to
// load another into `model`. The functions above would forget it, with its bytes still in use.
arenite_status arenite_load_in(arenite_model *model,
                               const void *file,
                               size_t file_bytes,
                               arenite_arena *arena,
                               const arenite_options *options);

// The same for a model from `arenite prepare`.
arenite_status arenite_load_prepared_in(arenite_model *model,
                                        const void *file,
                                        size_t file_bytes,
                                        arenite_arena *arena,
                                        const arenite_options *options);

// Makes input 0 a window over a stream, which moves by `values` between inferences: see
// `arenite_slide`. It is a call so that other firmware does not link what plans for it.
arenite_status arenite_options_slide(arenite_options *options, size_t values);

// A few words for a status. Unlike `arenite_error_text`, it links no formatting code.
const char *arenite_status_text(arenite_status status);

// Stores the numbers of inputs and outputs.
arenite_status arenite_counts(arenite_model *model, size_t *inputs, size_t *outputs);

// Describes an input.
arenite_status arenite_input_info(arenite_model *model, size_t index, arenite_tensor *info);

// Describes an output.
arenite_status arenite_output_info(arenite_model *model, size_t index, arenite_tensor *info);

// Describes the use of a memory, by its position in the list that loading was given.
arenite_status arenite_audit(arenite_model *model, size_t memory, arenite_usage *usage);

// Describes a tensor of `arenite_options.kept`, and stores where it lies, until an input is set.
arenite_status arenite_kept_data(arenite_model *model,
                                 size_t tensor,
                                 arenite_tensor *info,
                                 const void **data);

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

// Pushes any whole number of rows, such as a strip that DMA has just filled, as `arenite_push_row`
// does. `take` is given each piece of an output that is made meanwhile.
arenite_status arenite_push_rows(arenite_model *model,
                                 const arenite_buffers *buffers,
                                 size_t input,
                                 const void *rows,
                                 size_t bytes,
                                 arenite_take take,
                                 void *context);

// Runs an inference that has started to its end, and gives `take` each piece that is still to come.
arenite_status arenite_finish(arenite_model *model,
                              const arenite_buffers *buffers,
                              arenite_take take,
                              void *context);

// Appends values to the window of a sliding input, and drops as many of its oldest. The next
// inference needs no buffer for that input, and reuses rows of the last one if exactly one hop has
// been pushed between them. The values must lie outside the model's memories.
arenite_status arenite_slide(arenite_model *model, const void *values, size_t bytes);

// Ends an inference that is in progress. A model that has state then needs `arenite_reset`.
arenite_status arenite_cancel(arenite_model *model);

// Puts all state back as it was after loading.
arenite_status arenite_reset(arenite_model *model);

// Stores where an input lies in the memories. Fill it whole, and ask again before every inference.
arenite_status arenite_input_data(arenite_model *model, size_t index, void **data);

// Stores where an output of the last inference lies in the memories, until an input is set.
arenite_status arenite_output_data(arenite_model *model, size_t index, const void **data);

// The same at any time, whatever lies there now. It stays the same while the model has its activations.
arenite_status arenite_output_address(arenite_model *model,
                                      size_t index,
                                      const void **data);

// Tells `observer`, which is copied, of every band from now on. Null ends that.
arenite_status arenite_observe(arenite_model *model, const arenite_observer *observer);

// Makes an arena of `count` memories. Models in it are released newest first.
arenite_status arenite_arena_init(arenite_arena *arena,
                                  const arenite_memory *memories,
                                  size_t count);

// Makes an arena of an allocator of your own, which is copied.
arenite_status arenite_arena_init_custom(arenite_arena *arena, const arenite_allocator *allocator);

// Describes a memory of an arena as it is now.
arenite_status arenite_arena_info(arenite_arena *arena, size_t memory, arenite_memory_info *info);

// Counts all that `arena` does from now on. The recording must stay, and serve no other arena, for as
// long as this one is used. A second recording of one arena is `ARENITE_STATE`.
arenite_status arenite_record(arenite_arena *arena,
                              arenite_recording *recording);

// Stores the counts of a memory and an `ARENITE_CATEGORY_` value. Either may be `ARENITE_ALL`.
arenite_status arenite_recording_tally(arenite_recording *recording,
                                       size_t memory,
                                       size_t category,
                                       arenite_tally *tally);

// Writes all counts as a table, cut to `bytes` with its final zero.
arenite_status arenite_recording_text(arenite_recording *recording, char *text, size_t bytes);

// Gives `model` activations that are large enough for it and for any of the `others`. All were
// loaded `detached` in one arena, and never run at once.
arenite_status arenite_share_activations(arenite_model *model,
                                         arenite_model *const *others,
                                         size_t count);

// Gives `model` the activations that `from` has. Inputs and outputs in them are lost; state stays.
arenite_status arenite_take_activations(arenite_model *model, arenite_model *from);

// Ends a model, and gives its arena its bytes back, with any activations that it has. If a newer
// model is in the way, this is `ARENITE_STATE`: release that, and then this one again.
arenite_status arenite_release(arenite_model *model);

// Describes an input of a custom operator, and stores where it lies, at any address. Outside `run`
// that is null, unless it is a constant. An absent input is `ARENITE_ARGUMENT`.
arenite_status arenite_call_input(const arenite_call *call,
                                  size_t index,
                                  arenite_tensor *info,
                                  const void **data);

// The same for an output.
arenite_status arenite_call_output(const arenite_call *call,
                                   size_t index,
                                   arenite_tensor *info,
                                   void **data);

// Sets up a decoder for the output of YOLOv5, whose shape is `[1, anchors, 5 + classes]`.
arenite_status arenite_yolo_v5_decoder(arenite_decoder *decoder,
                                       const arenite_tensor *output,
                                       const arenite_decoder_options *options);

// The same for YOLOv8 and YOLO11: `[1, 4 + classes, anchors]`.
arenite_status arenite_yolo_v8_decoder(arenite_decoder *decoder,
                                       const arenite_tensor *output,
                                       const arenite_decoder_options *options);

// The same for those two, transposed: `[1, anchors, 4 + classes]`.
arenite_status arenite_yolo_v8_transposed_decoder(arenite_decoder *decoder,
                                                  const arenite_tensor *output,
                                                  const arenite_decoder_options *options);

// The same for FOMO: `[1, height, width, 1 + classes]`.
arenite_status arenite_fomo_decoder(arenite_decoder *decoder,
                                    const arenite_tensor *output,
                                    const arenite_decoder_options *options);

// Takes the bytes that start at `offset` in the output: all of it, or whole anchors or cells in any
// order.
arenite_status arenite_decoder_push(arenite_decoder *decoder,
                                    size_t offset,
                                    const void *piece,
                                    size_t bytes);

// Stores the best `capacity` objects of this output, highest score first, and their `count`.
// `dropped` is the number of objects and candidates for which there was no room.
arenite_status arenite_decoder_finish(arenite_decoder *decoder,
                                      arenite_detection *found,
                                      size_t capacity,
                                      size_t *count,
                                      size_t *dropped);

// Gives up on this output, as after an inference that was cancelled.
arenite_status arenite_decoder_restart(arenite_decoder *decoder);

// As `arenite_error_text`, for a decoder.
arenite_status arenite_decoder_error_text(arenite_decoder *decoder, char *text, size_t bytes);

// Sets up a detector, or starts it on a new stream. A hit is a mean of `window` scores, from 1 to 64,
// that is above `cutoff`. After one, the next `hold_off` scores are ignored.
arenite_status arenite_detector_init(arenite_detector *detector,
                                     uint8_t cutoff,
                                     size_t window,
                                     uint32_t hold_off);

// Takes one inference's score. For an `int8_t` output, add 128.
arenite_status arenite_detector_push(arenite_detector *detector, uint8_t score, arenite_hit *hit);

// Holds off as after a hit, such as while a microphone settles or a speaker plays.
arenite_status arenite_detector_hold(arenite_detector *detector);

// Stores the length of a file of which only the start is known. This trusts the file, and reads
// wherever a damaged one points: give the length of one that comes from outside the firmware.
arenite_status arenite_file_bytes(const void *file, size_t *bytes);

// Stores the numbers of a file's inputs and outputs.
arenite_status arenite_file_counts(const void *file,
                                   size_t file_bytes,
                                   size_t *inputs,
                                   size_t *outputs);

// Describes an input of a file. Only loading settles its `row_bytes` and `streams`.
arenite_status arenite_file_input(const void *file,
                                  size_t file_bytes,
                                  size_t index,
                                  arenite_tensor *info);

// Describes an output of a file.
arenite_status arenite_file_output(const void *file,
                                   size_t file_bytes,
                                   size_t index,
                                   arenite_tensor *info);

// The name of the operator with this number in the `.tflite` schema, such as `CONV_2D`, or an empty
// text.
const char *arenite_builtin_name(int32_t builtin);

// Sets up a front end, or starts it on a new stream. `options` may be null.
arenite_status arenite_front_end_init(arenite_front_end *front_end,
                                      const arenite_front_end_options *options);

// Takes samples until a frame is complete or all `count` are taken. Chunks may have any size.
arenite_status arenite_front_end_push(arenite_front_end *front_end,
                                      const int16_t *samples,
                                      size_t count,
                                      arenite_frame *frame);

// Runs a built-in `layer` on this library's backend and on the reference kernels, in `memory`. It is
// `ARENITE_FAILED` unless they agree, and `ARENITE_STATE` in a library that is built without
// `ARENITE_SELF_TEST`. `clock` may be null.
arenite_status arenite_self_test(size_t layer,
                                 void *memory,
                                 size_t bytes,
                                 arenite_clock clock,
                                 arenite_self_test_result *result);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* ARENITE_H */
