// Turns samples into features, and scores into detections.
#include "arenite.h"
#include "check.h"

static arenite_front_end front_end, moved;
static arenite_detector detector;

// Bursts of noise and of square waves, as in the tests of arenite-audio.
static int16_t next_sample(void) {
  static uint32_t state = 1, at;
  state = state * 1664525u + 1013904223u;
  const uint32_t burst = at / 800;
  const int16_t square = at++ / (1 + burst % 23) % 2 ? INT16_MIN : INT16_MAX;
  return (burst % 3 == 2 ? square : (int16_t)(state >> 16)) >> (15 - burst * 7 % 16);
}

static int features(void) {
  OK(arenite_front_end_init(&front_end, NULL));
  uint32_t hash = 0, frames = 0;
  while (frames < 50) {
    int16_t chunk[77];
    for (size_t at = 0; at < 77; at++) chunk[at] = next_sample();
    arenite_frame frame;
    for (size_t at = 0; at < 77; at += frame.taken) {
      OK(arenite_front_end_push(&front_end, chunk + at, 77 - at, &frame));
      frames += frame.is_complete;
      for (size_t channel = 0; frame.is_complete && channel < ARENITE_FEATURES; channel++) {
        hash = hash * 1009 + frame.features[channel];
        // 255 steps span 25.6 times 26.
        const int steps = (frame.features[channel] * 2550 + 3328) / 6656;
        CHECK(frame.quantized[channel] == (steps > 255 ? 255 : steps) - 128);
      }
    }
  }
  // That of the features which pymicro-features finds.
  CHECK(hash == 369790958);
  return 0;
}

static int options(void) {
  static const int16_t silence[480];
  arenite_frame frame;
  OK(arenite_front_end_init(&front_end, &(arenite_front_end_options){.step = 320, .scale = 0.5f, .zero_point = 7}));
  OK(arenite_front_end_push(&front_end, silence, 480, &frame));
  OK(arenite_front_end_push(&front_end, silence, 480, &frame));
  CHECK(frame.is_complete && frame.taken == 320 && frame.quantized[0] == 7);
  OK(arenite_front_end_push(&front_end, NULL, 0, &frame));
  CHECK(!frame.is_complete && frame.taken == 0);
  return 0;
}

static int detections(void) {
  const uint8_t scores[] = {255, 0, 250, 240, 255, 255, 255, 255, 255}, means[] = {0, 0, 0, 245, 0, 0, 0, 0, 255};
  arenite_hit hit;
  OK(arenite_detector_init(&detector, 200, 2, 3));
  for (size_t at = 0; at < sizeof scores; at++) {
    OK(arenite_detector_push(&detector, scores[at], &hit));
    CHECK(hit.is_heard == (means[at] != 0) && hit.mean == means[at]);
  }
  OK(arenite_detector_init(&detector, 200, 1, 1));
  OK(arenite_detector_hold(&detector));
  OK(arenite_detector_push(&detector, 255, &hit));
  CHECK(!hit.is_heard);
  return 0;
}

static int misuse(void) {
  arenite_frame frame;
  moved = front_end;
  CHECK(arenite_front_end_push(&moved, NULL, 0, &frame) == ARENITE_STATE);
  CHECK(arenite_front_end_push(&front_end, NULL, 1, &frame) == ARENITE_NULL);
  CHECK(arenite_front_end_push(&front_end, NULL, 0, NULL) == ARENITE_NULL);
  CHECK(arenite_front_end_push(&front_end, (const int16_t *)&front_end, 1, &frame) == ARENITE_ARGUMENT);
  CHECK(arenite_front_end_init(&front_end, &(arenite_front_end_options){.step = 481}) == ARENITE_ARGUMENT);
  CHECK(arenite_front_end_init(&front_end, &(arenite_front_end_options){.scale = -1}) == ARENITE_ARGUMENT);
  CHECK(arenite_detector_init(&detector, 0, 65, 0) == ARENITE_ARGUMENT);
  CHECK(arenite_detector_hold(NULL) == ARENITE_NULL);
  return 0;
}

int main(void) { return features() || options() || detections() || misuse(); }
