// Firmware that uses its own C library, built with and without a model. The two must print the same,
// and their sizes differ by what arenite adds.
#include <math.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>

#include "arenite.h"
#include "built_in.h"

static alignas(16) uint8_t ram[BUILT_IN_ARENA_BYTES];
static float sines[64];
static uint32_t bits[64];
static const void *volatile kept;
static volatile size_t bytes = sizeof bits;

#ifdef WITH_ARENITE
static int infer(void) {
  static arenite_model model;
  const arenite_memory memory = {ram, sizeof ram, 0};
  void *input;
  const void *output;
  return arenite_load_prepared(&model, built_in_file, sizeof built_in_file, &memory, 1, NULL) ||
         arenite_input_data(&model, 0, &input) || arenite_run(&model, NULL) || arenite_output_data(&model, 0, &output);
}
#else
static int infer(void) { return 0; }
#endif

int main(void) {
  kept = built_in_file;
  kept = ram;
  for (int n = 0; n < 64; n++) sines[n] = sinf((float)(n * (int)bytes) / 97);
  memcpy(bits, sines, bytes);
  for (int n = 0; n < 64; n++) printf("%08lx\n", (unsigned long)bits[n]);
  return infer();
}
