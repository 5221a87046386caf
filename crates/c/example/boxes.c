// Decodes the outputs of each kind of detector.
#include <string.h>

#include "arenite.h"
#include "check.h"

static arenite_decoder decoder;
static arenite_candidate candidates[8];
static arenite_detection found[2];
static size_t count, dropped;
static char text[200];

// Three boxes with one class: the second overlaps the first, and the third lies apart.
static const uint8_t by_anchor[3][5] = {{16, 16, 16, 16, 40}, {17, 16, 16, 16, 33}, {48, 48, 8, 8, 20}};

static int finds(size_t capacity, size_t expected, size_t left_out) {
  OK(arenite_decoder_finish(&decoder, found, capacity, &count, &dropped));
  CHECK(count == expected && dropped == left_out && found[0].score == 0.625f && found[0].anchor == 0);
  CHECK(found[0].left == 0.125f && found[0].top == 0.125f && found[0].right == 0.375f && found[0].bottom == 0.375f);
  return 0;
}

static int yolo(void) {
  arenite_decoder_options options = {.candidates = candidates, .candidate_count = 8};
  arenite_tensor output = {.element = ARENITE_UINT8, .rank = 3, .shape = {1, 3, 5}, .scale = 1 / 64.0f};
  CHECK(arenite_decoder_push(&decoder, 0, by_anchor, 15) == ARENITE_STATE);
  OK(arenite_yolo_v8_transposed_decoder(&decoder, &output, &options));
  OK(arenite_decoder_push(&decoder, 5, by_anchor[1], 10));
  CHECK(arenite_decoder_finish(&decoder, found, 2, &count, &dropped) == ARENITE_ARGUMENT);
  CHECK(!arenite_decoder_error_text(&decoder, text, sizeof text) && strstr(text, "10 bytes"));
  OK(arenite_decoder_push(&decoder, 0, by_anchor[0], 5));
  CHECK(!finds(2, 2, 0));
  OK(arenite_decoder_push(&decoder, 0, by_anchor, 5));
  OK(arenite_decoder_restart(&decoder));
  OK(arenite_decoder_push(&decoder, 0, by_anchor, 15));
  CHECK(!finds(1, 1, 1));
  CHECK(arenite_decoder_push(&decoder, 0, candidates, 15) == ARENITE_ARGUMENT);

  float by_value[5][3];
  int8_t with_objectness[3][6];
  for (int anchor = 0; anchor < 3; anchor++) {
    with_objectness[anchor][5] = 64 - 10;
    for (int value = 0; value < 5; value++) {
      by_value[value][anchor] = by_anchor[anchor][value];
      with_objectness[anchor][value] = (int8_t)(by_anchor[anchor][value] - 10);
    }
  }
  options.min_score = 0.5f;
  output = (arenite_tensor){.element = ARENITE_INT8, .rank = 3, .shape = {1, 3, 6}, .scale = 1 / 64.0f, .zero_point = -10};
  OK(arenite_yolo_v5_decoder(&decoder, &output, &options));
  OK(arenite_decoder_push(&decoder, 0, with_objectness, sizeof with_objectness));
  CHECK(!finds(2, 1, 0));

  options.input_width = options.input_height = 64;
  options.full_score = 64;
  output = (arenite_tensor){.element = ARENITE_FLOAT32, .rank = 3, .shape = {1, 5, 3}};
  OK(arenite_yolo_v8_decoder(&decoder, &output, &options));
  OK(arenite_decoder_push(&decoder, 0, by_value, sizeof by_value));
  CHECK(!finds(2, 1, 0));
  CHECK(arenite_yolo_v5_decoder(&decoder, &output, &options) == ARENITE_ARGUMENT);
  return 0;
}

static int fomo(void) {
  // One row of four cells: the background's score, and two classes'.
  const uint8_t cells[4][3] = {{64, 0, 0}, {64, 0, 0}, {64, 0, 0}, {0, 16, 48}};
  const arenite_tensor output = {.element = ARENITE_UINT8, .rank = 4, .shape = {1, 1, 4, 3}, .scale = 1 / 64.0f};
  OK(arenite_fomo_decoder(&decoder, &output, &(arenite_decoder_options){.candidates = candidates, .candidate_count = 8}));
  OK(arenite_decoder_push(&decoder, 0, cells, sizeof cells));
  OK(arenite_decoder_finish(&decoder, found, 2, &count, &dropped));
  CHECK(count == 1 && found[0].label == 1 && found[0].score == 0.75f && found[0].left == 0.75f && found[0].bottom == 1);
  return 0;
}

int main(void) { return yolo() || fomo(); }
