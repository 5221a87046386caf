// Hints, a stager, an observer, kept tensors, feedback, a custom operator and a matrix product.
#include <string.h>

#include "arenite.h"
#include "check.h"
#include "shapes.h"

static const uint8_t delayed_sum[] = {
#include "delayed_sum.tflite.inc"
};

static alignas(16) uint8_t sram[24000], psram[24000];
static const arenite_memory memories[] = {{sram, sizeof sram, 1}, {psram, sizeof psram, 8}};
static arenite_model model;
static char text[200];

#define LOAD(file, options) arenite_load(&model, file, sizeof file, memories, 2, options)

static int classifies(int n) {
  int8_t scores[CLASSES];
  const arenite_input input = {IMAGE(n), PIXELS};
  const arenite_output output = {scores, CLASSES};
  return !arenite_run(&model, &(arenite_buffers){&input, 1, &output, 1}) && !memcmp(scores, ANSWER(n), CLASSES);
}

static void stage(void *context, void *to, const void *from, size_t bytes) {
  *(size_t *)context += bytes;
  memcpy(to, from, bytes);
}

static int hints_and_a_stager(void) {
  size_t staged = 0;
  arenite_usage usage;
  const arenite_stager stager = {stage, &staged};
  // The weights of the first convolution go to the fast memory, and all activations to the slow one.
  arenite_hint hints[] = {{ARENITE_HINT_TENSOR, 0, FIRST_WEIGHTS, NULL},
                          {ARENITE_HINT_CATEGORY, 1, ARENITE_CATEGORY_ACTIVATIONS, NULL}};
  const arenite_options options = {.hints = hints, .hint_count = 2, .stager = &stager};
  OK(LOAD(model_file, &options));
  OK(arenite_audit(&model, 1, &usage));
  CHECK(classifies(0) && staged != 0 && usage.activations >= PIXELS);

  hints[0] = (arenite_hint){ARENITE_HINT_NAME, 0, 0, "no such tensor"};
  CHECK(LOAD(model_file, &options) == ARENITE_ARGUMENT);
  OK(arenite_error_text(&model, text, sizeof text));
  CHECK(strstr(text, "hint 0"));
  CHECK(arenite_load_prepared(&model, model_file, sizeof model_file, memories, 2, &options) == ARENITE_PREPARED);
  return 0;
}

typedef struct {
  size_t open, first_rows;
  const char *last;
} watch;

static void begin(void *context, const arenite_band *band) {
  watch *self = context;
  self->open++;
  if (band->operator_index == 0) self->first_rows += band->rows;
  self->last = arenite_builtin_name(band->builtin);
}

static void end(void *context, const arenite_band *band) { ((watch *)context)->open -= band->rows != 0; }

static int an_observer(void) {
  watch seen = {0, 0, ""};
  OK(LOAD(model_file, &(arenite_options){.goal = ARENITE_GOAL_RAM}));
  OK(arenite_observe(&model, &(arenite_observer){begin, end, &seen}));
  CHECK(classifies(1) && seen.open == 0 && seen.first_rows == WIDTH / 2 && strcmp(seen.last, "SOFTMAX") == 0);
  OK(arenite_observe(&model, NULL));
  CHECK(classifies(2) && seen.first_rows == WIDTH / 2);
  return 0;
}

// Answers with the input of the inference before, and at first with the byte in its options.
static const char *prepare_delay(void *context, arenite_call *call) {
  arenite_tensor input;
  const void *data;
  if (*(bool *)context) return "it was told to refuse";
  if (arenite_call_input(call, 0, &input, &data) || call->option_bytes != 1) return "it takes an input and a byte";
  call->state_bytes = call->scratch_bytes = input.bytes;
  return NULL;
}

static void reset_delay(void *context, arenite_call *call) {
  (void)context;
  memset(call->state, *(const uint8_t *)call->options, call->state_bytes);
}

static const char *run_delay(void *context, arenite_call *call) {
  arenite_tensor info;
  const void *input;
  void *output;
  if (*(bool *)context) return "it was told to fail";
  if (arenite_call_input(call, 0, &info, &input) || arenite_call_output(call, 0, &info, &output)) return "no tensors";
  memcpy(call->scratch, input, info.bytes);
  memcpy(output, call->state, info.bytes);
  memcpy(call->state, call->scratch, info.bytes);
  return NULL;
}

static int a_custom_operator_with_feedback(void) {
  static bool fails;
  static const arenite_custom_operator delay = {"Delay", prepare_delay, reset_delay, run_delay, &fails};
  const size_t delayed = 2;
  arenite_options options = {.kept = &delayed, .kept_count = 1, .feedback = &(arenite_feedback){0, 1}, .feedback_count = 1};
  CHECK(LOAD(delayed_sum, &options) == ARENITE_MODEL);
  options.custom_operators = &delay;
  options.custom_operator_count = 1;
  OK(LOAD(delayed_sum, &options));

  int8_t x[4] = {1, 2, 3, 4}, total[4];
  const arenite_input inputs[] = {{x, 4}, {NULL, 0}};
  const arenite_buffers buffers = {inputs, 2, &(arenite_output){total, 4}, 1};
  for (int turn = 0; turn < 3; turn++) {
    arenite_tensor info;
    const void *kept;
    OK(arenite_run(&model, &buffers));
    OK(arenite_kept_data(&model, delayed, &info, &kept));
    CHECK(total[3] == 7 + 4 * turn && info.bytes == 4 && ((const int8_t *)kept)[3] == (turn ? 4 : 7));
  }
  OK(arenite_reset(&model));
  OK(arenite_run(&model, &buffers));
  CHECK(total[0] == 7);

  fails = true;
  CHECK(arenite_run(&model, &buffers) == ARENITE_FAILED);
  CHECK(!arenite_error_text(&model, text, sizeof text) && strstr(text, "told to fail"));
  CHECK(LOAD(delayed_sum, &options) != ARENITE_OK);
  CHECK(!arenite_error_text(&model, text, sizeof text) && strstr(text, "told to refuse"));
  return 0;
}

// Stands for a vendor's library, which has a budget of multiplications.
static bool multiply(void *context, const arenite_product *p) {
  long *budget = context;
  for (size_t row = 0; row < p->rows; row++) {
    for (size_t channel = 0; channel < p->channels; channel++) {
      const int8_t *x = (const int8_t *)p->inputs + row * p->inputs_stride;
      const int8_t *w = (const int8_t *)p->weights + channel * p->weights_stride;
      int32_t *sum = (int32_t *)p->sums + row * p->sums_stride + channel;
      for (size_t k = 0; k < p->depth; k++) *sum += (x[k] + p->input_offset) * w[k];
    }
  }
  return (*budget -= (long)(p->rows * p->channels * p->depth)) >= 0;
}

static int a_matrix_product(void) {
  static long budget = 10000000;
  static const arenite_gemm gemm = {multiply, NULL, 2048, &budget};
  const arenite_status status = LOAD(model_file, &(arenite_options){.gemm = &gemm});
#ifdef HAS_GEMM
  CHECK(status == ARENITE_OK && classifies(3) && budget < 9900000);
  budget = 0;
  CHECK(!classifies(3));
#else
  CHECK(status == ARENITE_ARGUMENT && !arenite_error_text(&model, text, sizeof text) && strstr(text, "ARENITE_GEMM"));
#endif
  return 0;
}

int main(void) { return hints_and_a_stager() || an_observer() || a_custom_operator_with_feedback() || a_matrix_product(); }
