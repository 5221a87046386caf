// Compares the library's backend with the reference kernels. Run it once on a new board.
#include <string.h>

#include "arenite.h"
#include "check.h"

static uint8_t memory[ARENITE_SELF_TEST_BYTES];
static arenite_self_test_result result;

// Firmware would read its cycle counter here.
static uint32_t cycles(void) {
  static uint32_t readings;
  return 7 * readings++;
}

int main(void) {
  for (size_t layer = 0; layer < ARENITE_SELF_TEST_LAYERS; layer++) {
    OK(arenite_self_test(layer, memory, sizeof memory, cycles, &result));
    CHECK(!result.differs && result.cycles == 7 && result.reference_cycles == 7);
  }
  CHECK(!strcmp(result.name, "float dense layer"));
  CHECK(arenite_self_test(ARENITE_SELF_TEST_LAYERS, memory, sizeof memory, NULL, &result) == ARENITE_ARGUMENT);
  CHECK(arenite_self_test(0, memory, 100, NULL, &result) == ARENITE_MEMORY);
  CHECK(arenite_self_test(0, memory, sizeof memory, NULL, NULL) == ARENITE_NULL);
  return 0;
}
