// Classifies five images, with a small fast memory and a large slow one.
#include <stdio.h>
#include <string.h>

#include "arenite.h"
#include "shapes.h"

static alignas(16) uint8_t sram[6000];
static alignas(16) uint8_t psram[32000];
static arenite_model model;

static int fail(void) {
  char text[200];
  arenite_error_text(&model, text, sizeof text);
  puts(text);
  return 1;
}

int main(void) {
  const arenite_memory memories[] = {{sram, sizeof sram, 1}, {psram, sizeof psram, 8}};
  const arenite_options options = {.io = ARENITE_IO_CALLER};
  if (arenite_load(&model, model_file, sizeof model_file, memories, 2, &options)) return fail();

  for (int n = 0; n < IMAGES; n++) {
    int8_t scores[CLASSES];
    const arenite_input input = {IMAGE(n), PIXELS};
    const arenite_output output = {scores, sizeof scores};
    if (arenite_run(&model, &(arenite_buffers){&input, 1, &output, 1})) return fail();
    printf("image %d: score %d for its class\n", n, scores[n]);
    if (memcmp(scores, ANSWER(n), CLASSES) != 0) return 1;
  }

  arenite_usage usage;
  if (arenite_audit(&model, 1, &usage)) return fail();
  printf("an inference moves %lu bytes in the slow memory\n", (unsigned long)usage.traffic);
  return 0;
}
