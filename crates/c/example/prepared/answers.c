// Runs the shapes model from the header that `arenite prepare` wrote.
#include <string.h>

#include "../check.h"
#include "../shapes.h"
#include "../stack.h"
#include "arenite.h"
#include "built_in.h"

static alignas(16) uint8_t ram[BUILT_IN_ARENA_BYTES];
static const arenite_memory memory = {ram, sizeof ram, 0};
static arenite_model model;

int main(void) {
  size_t stack, bytes;
  MEASURE_STACK(stack, OK(arenite_load_prepared(&model, built_in_file, BUILT_IN_FILE_BYTES, &memory, 1, NULL)));
  printf("stack: %u to load\n", (unsigned)stack);
  CHECK(stack <= ARENITE_STACK_LOAD_PREPARED);
  OK(arenite_file_bytes(built_in_file, &bytes));
  CHECK(bytes == BUILT_IN_FILE_BYTES);
  for (int n = 0; n < IMAGES; n++) {
    int8_t scores[CLASSES];
    OK(arenite_run(&model, &(arenite_buffers){&(arenite_input){IMAGE(n), PIXELS}, 1, &(arenite_output){scores, CLASSES}, 1}));
    CHECK(memcmp(scores, ANSWER(n), CLASSES) == 0);
  }
  return 0;
}
