// Tests sizing, stepping and rows, and that wrong calls give error codes.
#include <stdio.h>
#include <string.h>

#include "arenite.h"
#include "check.h"
#include "shapes.h"

#define LOAD(memories, count, options) \
  arenite_load(&model, model_file, sizeof model_file, memories, count, options)

static alignas(16) uint8_t ram[32000];
static arenite_model model, copy;
static const arenite_memory whole = {ram, sizeof ram, 0};
static char text[200];

static int wrong_loads(void) {
  CHECK(arenite_run(&model, NULL) == ARENITE_STATE);
  CHECK(arenite_load(NULL, model_file, sizeof model_file, &whole, 1, NULL) == ARENITE_NULL);
  CHECK(arenite_reset((arenite_model *)(void *)(ram + 1)) == ARENITE_MISALIGNED);
  CHECK(arenite_load(&model, NULL, 100, &whole, 1, NULL) == ARENITE_NULL);
  CHECK(arenite_load(&model, model_file, 100, &whole, 1, NULL) == ARENITE_MODEL);
  CHECK(LOAD(NULL, 1, NULL) == ARENITE_NULL);
  CHECK(LOAD(&whole, 5, NULL) == ARENITE_ARGUMENT);
  CHECK(LOAD((&(arenite_memory){ram + 4, 30000, 0}), 1, NULL) == ARENITE_MISALIGNED);
  CHECK(LOAD(((arenite_memory[]){whole, whole}), 2, NULL) == ARENITE_ARGUMENT);
  CHECK(LOAD(&whole, 1, &(arenite_options){.io = 9}) == ARENITE_ARGUMENT);
  CHECK(arenite_load_prepared(&model, model_file, sizeof model_file, &whole, 1, NULL) == ARENITE_PREPARED);
  CHECK(arenite_error_text(&model, text, 10) == ARENITE_OK && strcmp(text, "the model") == 0);
  CHECK(strcmp(arenite_status_text(ARENITE_NULL), "a pointer is null") == 0);
  return 0;
}

static int exact_size(void) {
  size_t load_bytes, size;
  arenite_options options = {.goal = ARENITE_GOAL_RAM};
  CHECK(arenite_load_bytes(&model, model_file, sizeof model_file, &options, &load_bytes) == ARENITE_OK);
  CHECK(arenite_reset(&model) == ARENITE_STATE);
  CHECK(arenite_error_text(&model, text, sizeof text) == ARENITE_OK && strstr(text, "no model is loaded"));
  options.planning = (arenite_memory){ram, load_bytes, 0};
  const arenite_memory any = {NULL, SIZE_MAX, 0};
  CHECK(arenite_needs(&model, model_file, sizeof model_file, &any, 1, &options, &size) == ARENITE_OK);
  options.planning.size = 0;
  CHECK(LOAD((&(arenite_memory){ram, size - 1, 0}), 1, &options) == ARENITE_MEMORY);
  char digits[16];
  snprintf(digits, sizeof digits, "%lu", (unsigned long)size);
  CHECK(arenite_error_text(&model, text, sizeof text) == ARENITE_OK && strstr(text, digits));
  CHECK(LOAD((&(arenite_memory){ram, size, 0}), 1, &options) == ARENITE_OK);
  arenite_usage usage;
  CHECK(arenite_audit(&model, 0, &usage) == ARENITE_OK && usage.needed == size);
  CHECK(arenite_audit(&model, 1, &usage) == ARENITE_ARGUMENT);
  return 0;
}

static int in_the_arena(void) {
  size_t inputs, outputs;
  arenite_tensor info;
  CHECK(arenite_counts(&model, &inputs, &outputs) == ARENITE_OK && inputs == 1 && outputs == 1);
  CHECK(arenite_output_info(&model, 0, &info) == ARENITE_OK && info.zero_point == -128);
  CHECK(arenite_input_info(&model, 0, &info) == ARENITE_OK);
  CHECK(info.element == ARENITE_INT8 && info.rank == 4 && info.shape[1] == WIDTH && info.bytes == PIXELS);
  CHECK(arenite_input_info(&model, 1, &info) == ARENITE_ARGUMENT);
  CHECK(arenite_run(&model, NULL) == ARENITE_STATE);

  void *image;
  const void *scores;
  CHECK(arenite_input_data(&model, 0, &image) == ARENITE_OK);
  memcpy(image, IMAGE(2), PIXELS);
  CHECK(arenite_start(&model, NULL) == ARENITE_OK);
  arenite_progress progress = {0};
  int steps = 0;
  for (; !progress.done; steps++) {
    CHECK(arenite_output_data(&model, 0, &scores) == ARENITE_STATE);
    CHECK(arenite_step(&model, NULL, 20000, &progress) == ARENITE_OK);
  }
  CHECK(steps > 10 && arenite_output_data(&model, 0, &scores) == ARENITE_OK);
  CHECK(memcmp(scores, ANSWER(2), CLASSES) == 0);
  copy = model;
  CHECK(arenite_reset(&copy) == ARENITE_STATE && arenite_reset(&model) == ARENITE_OK);
  return 0;
}

static int by_rows(void) {
  static uint8_t frame[PIXELS];
  int8_t scores[CLASSES];
  CHECK(LOAD(&whole, 1, &(arenite_options){.io = ARENITE_IO_ROWS}) == ARENITE_OK);
  const arenite_output output = {scores, CLASSES}, too_short = {scores, 4}, inside = {frame, CLASSES};
  const arenite_input input = {frame, PIXELS};
  CHECK(arenite_run(&model, &(arenite_buffers){&input, 1, &too_short, 1}) == ARENITE_ARGUMENT);
  CHECK(arenite_run(&model, &(arenite_buffers){&input, 1, &inside, 1}) == ARENITE_ARGUMENT);
  const arenite_input from_the_arena = {ram + 16, PIXELS};
  const arenite_output into_the_arena = {ram + sizeof ram - CLASSES, CLASSES};
  CHECK(arenite_run(&model, &(arenite_buffers){&from_the_arena, 1, &output, 1}) == ARENITE_ARGUMENT);
  CHECK(arenite_run(&model, &(arenite_buffers){&input, 1, &into_the_arena, 1}) == ARENITE_ARGUMENT);
  const arenite_output into_the_file = {(void *)(model_file + 100), CLASSES}, into_the_model = {&model, CLASSES};
  CHECK(arenite_run(&model, &(arenite_buffers){&input, 1, &into_the_file, 1}) == ARENITE_ARGUMENT);
  CHECK(arenite_run(&model, &(arenite_buffers){&input, 1, &into_the_model, 1}) == ARENITE_ARGUMENT);
  CHECK(arenite_error_text(&model, text, sizeof text) == ARENITE_OK && strstr(text, "overlaps"));
  const arenite_input from_the_file = {model_file, PIXELS};
  CHECK(arenite_run(&model, &(arenite_buffers){&from_the_file, 1, &output, 1}) == ARENITE_OK);
  CHECK(arenite_run(&model, &(arenite_buffers){NULL, 1, &output, 1}) == ARENITE_NULL);

  const arenite_buffers buffers = {NULL, 0, &output, 1};
  arenite_progress progress;
  CHECK(arenite_start(&model, &buffers) == ARENITE_OK && arenite_cancel(&model) == ARENITE_OK);
  CHECK(arenite_step(&model, &buffers, 1, &progress) == ARENITE_STATE);
  CHECK(arenite_start(&model, &buffers) == ARENITE_OK);
  CHECK(arenite_step(&model, &buffers, UINT64_MAX, &progress) == ARENITE_OK && progress.needs_row);
  CHECK(arenite_push_row(&model, &buffers, 0, ram, WIDTH) == ARENITE_ARGUMENT);
  for (int row = 0; row < WIDTH; row++) {
    CHECK(arenite_push_row(&model, &buffers, 0, IMAGE(4) + row * WIDTH, WIDTH) == ARENITE_OK);
  }
  CHECK(arenite_step(&model, &buffers, UINT64_MAX, &progress) == ARENITE_OK && progress.done);
  CHECK(memcmp(scores, ANSWER(4), CLASSES) == 0);
  return 0;
}

int main(void) { return wrong_loads() || exact_size() || in_the_arena() || by_rows(); }
