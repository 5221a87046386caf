// Holds loading and running to the stack that the header states.
#include "stack.h"

#include "arenite.h"
#include "check.h"
#include "shapes.h"

static alignas(16) uint8_t ram[32000];
static const arenite_memory memory = {ram, sizeof ram, 0};
static arenite_model model;
static int8_t scores[CLASSES];

int main(void) {
  const arenite_buffers buffers = {&(arenite_input){IMAGE(0), PIXELS}, 1, &(arenite_output){scores, CLASSES}, 1};
  const arenite_hint hint = {ARENITE_HINT_OPERATOR, 0, 0, NULL};
  const arenite_options plain = {.goal = ARENITE_GOAL_SPEED}, hinted = {.goal = ARENITE_GOAL_RAM, .hints = &hint, .hint_count = 1};
  for (int turn = 0; turn < 2; turn++) {
    size_t load, run;
    MEASURE_STACK(load, OK(arenite_load(&model, model_file, sizeof model_file, &memory, 1, turn ? &hinted : &plain)));
    MEASURE_STACK(run, OK(arenite_run(&model, &buffers)));
    printf("stack: %u to load, %u to run\n", (unsigned)load, (unsigned)run);
    CHECK(load <= ARENITE_STACK_LOAD && run <= ARENITE_STACK_RUN);
  }
  return 0;
}
