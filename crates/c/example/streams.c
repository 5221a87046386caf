// Takes an output in pieces, and slides a window over a stream.
#include <string.h>

#include "arenite.h"
#include "check.h"
#include "shapes.h"

static alignas(16) uint8_t ram[64000];
static const arenite_memory memory = {ram, sizeof ram, 0};
static arenite_model model;
static uint8_t scores[CLASSES];

static void take(void *count, const arenite_piece *piece) {
  memcpy(scores + piece->offset, piece->data, piece->bytes);
  *(size_t *)count += piece->bytes;
}

static int pieces(void) {
  const arenite_options options = {.io = ARENITE_IO_STREAMS, .cache = &(arenite_cache){4096, 32}};
  OK(arenite_load(&model, model_file, sizeof model_file, &memory, 1, &options));
  size_t count = 0;
  OK(arenite_start(&model, NULL));
  CHECK(arenite_push_rows(&model, NULL, 0, IMAGE(1), 8 * WIDTH, NULL, NULL) == ARENITE_NULL);
  for (int row = 0; row < WIDTH; row += 8) {
    OK(arenite_push_rows(&model, NULL, 0, IMAGE(1) + row * WIDTH, 8 * WIDTH, take, &count));
  }
  OK(arenite_finish(&model, NULL, take, &count));
  CHECK(count == CLASSES && !memcmp(scores, ANSWER(1), CLASSES));

  const arenite_buffers frame = {&(arenite_input){IMAGE(2), PIXELS}, 1, NULL, 0};
  arenite_progress progress = {0};
  OK(arenite_start(&model, &frame));
  while (!progress.done) {
    OK(arenite_step(&model, &frame, 10000, &progress));
    if (progress.piece.bytes) take(&count, &progress.piece);
  }
  CHECK(count == 2 * CLASSES && !memcmp(scores, ANSWER(2), CLASSES));
  CHECK(arenite_slide(&model, IMAGE(0), WIDTH) == ARENITE_STATE);
  return 0;
}

// The images lie one after another, so the window is one of them after every sixth hop.
static int sliding(void) {
  enum { HOP = 8 * WIDTH };
  arenite_options options = {0};
  OK(arenite_options_slide(&options, HOP));
  OK(arenite_load(&model, model_file, sizeof model_file, &memory, 1, &options));
  CHECK(arenite_slide(&model, ram, HOP) == ARENITE_ARGUMENT);
  for (int n = 0; n < 3; n++) {
    for (int at = 0; at < PIXELS; at += HOP) {
      OK(arenite_slide(&model, IMAGE(n) + at, HOP));
      OK(arenite_run(&model, &(arenite_buffers){NULL, 0, &(arenite_output){scores, CLASSES}, 1}));
    }
    CHECK(!memcmp(scores, ANSWER(n), CLASSES));
  }
  return 0;
}

int main(void) { return pieces() || sliding(); }
