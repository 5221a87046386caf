// Arenas that outlast a load: recorded, shared by two models, and made of an allocator of one's own.
#include <string.h>

#include "arenite.h"
#include "check.h"
#include "shapes.h"

#define LOAD(model, options) arenite_load_in(model, model_file, sizeof model_file, &arena, options)

static alignas(16) uint8_t ram[48000], spare[16000];
static arenite_arena arena;
static arenite_model first, second;
static char text[1200];

static int classifies(arenite_model *model, int n) {
  int8_t scores[CLASSES];
  const arenite_input input = {IMAGE(n), PIXELS};
  const arenite_output output = {scores, CLASSES};
  return !arenite_run(model, &(arenite_buffers){&input, 1, &output, 1}) && !memcmp(scores, ANSWER(n), CLASSES);
}

static size_t used(arenite_arena *arena) {
  arenite_memory_info info;
  return arenite_arena_info(arena, 0, &info) ? SIZE_MAX : info.used;
}

static int recorded(void) {
  static arenite_recording recording, another;
  arenite_tally tally;
  arenite_usage usage;
  CHECK(LOAD(&first, NULL) == ARENITE_STATE);
  OK(arenite_arena_init(&arena, &(arenite_memory){ram, sizeof ram, 0}, 1));
  CHECK(arenite_record(&arena, (arenite_recording *)ram) == ARENITE_ARGUMENT);
  OK(arenite_record(&arena, &recording));
  CHECK(arenite_record(&arena, &another) == ARENITE_STATE);
  OK(arenite_record(&arena, &recording));
  OK(LOAD(&first, NULL));
  CHECK(classifies(&first, 0));
  OK(arenite_audit(&first, 0, &usage));
  OK(arenite_recording_tally(&recording, 0, ARENITE_CATEGORY_ACTIVATIONS, &tally));
  CHECK(tally.count == 1 && tally.live == usage.activations);
  OK(arenite_recording_tally(&recording, ARENITE_ALL, ARENITE_CATEGORY_PLANNING, &tally));
  CHECK(tally.live == 0 && tally.peak != 0);
  OK(arenite_recording_tally(&recording, ARENITE_ALL, ARENITE_ALL, &tally));
  CHECK(tally.live == used(&arena) && tally.peak == usage.needed);
  CHECK(arenite_recording_tally(&recording, 0, 99, &tally) == ARENITE_ARGUMENT);
  OK(arenite_recording_text(&recording, text, sizeof text));
  CHECK(strstr(text, "activations"));

  // Loading over it would leak its bytes.
  CHECK(LOAD(&first, NULL) == ARENITE_STATE && classifies(&first, 1));
  OK(LOAD(&second, NULL));
  CHECK(arenite_release(&first) == ARENITE_STATE && !classifies(&first, 1));
  OK(arenite_release(&second));
  OK(arenite_release(&first));
  CHECK(used(&arena) == 0 && arenite_release(&first) == ARENITE_STATE);
  return 0;
}

static int shared(void) {
  static arenite_arena planning;
  arenite_usage small, large;
  OK(arenite_arena_init(&planning, &(arenite_memory){spare, sizeof spare, 0}, 1));
  arenite_options options = {.goal = ARENITE_GOAL_RAM, .detached = true, .planning_arena = &planning};
  OK(LOAD(&first, &options));
  options.goal = ARENITE_GOAL_SPEED;
  OK(LOAD(&second, &options));
  CHECK(used(&planning) == 0 && !classifies(&first, 0));

  OK(arenite_share_activations(&first, (arenite_model *[]){&second}, 1));
  CHECK(arenite_share_activations(&first, NULL, 0) == ARENITE_STATE);
  OK(arenite_audit(&first, 0, &small));
  OK(arenite_audit(&second, 0, &large));
  CHECK(small.activations < large.activations);
  CHECK(used(&arena) == small.persistent + large.persistent + large.activations);
  for (int n = 0; n < IMAGES; n++) {
    CHECK(classifies(&first, n));
    OK(arenite_take_activations(&second, &first));
    CHECK(classifies(&second, n) && !classifies(&first, n));
    CHECK(arenite_take_activations(&second, &first) == ARENITE_STATE);
    OK(arenite_take_activations(&first, &second));
  }
  OK(arenite_release(&second));
  OK(arenite_release(&first));
  CHECK(used(&arena) == 0);
  return 0;
}

// Hands out `ram` from one end, and starts again once every block is back.
typedef struct {
  size_t next, live, skew;
} bump;

static void *allocate(void *context, const arenite_request *request) {
  bump *self = context;
  const size_t start = (self->next + request->alignment - 1) & ~(request->alignment - 1);
  if (start + request->bytes > sizeof ram) return NULL;
  self->next = start + request->bytes;
  self->live += request->bytes;
  return ram + start + self->skew;
}

static bool release(void *context, void *block, size_t bytes, size_t memory) {
  bump *self = context;
  if ((self->live -= bytes) == 0) self->next = 0;
  return block != NULL && memory == 0;
}

static bool describe(void *context, size_t memory, arenite_memory_info *info) {
  *info = (arenite_memory_info){sizeof ram, ((bump *)context)->next, 0};
  return memory == 0;
}

static int own(void) {
  static bump heap;
  arenite_usage known, unknown;
  CHECK(arenite_arena_init_custom(&arena, &(arenite_allocator){NULL, release, NULL, &heap}) == ARENITE_NULL);
  OK(arenite_arena_init_custom(&arena, &(arenite_allocator){allocate, release, describe, &heap}));
  OK(LOAD(&first, NULL));
  OK(arenite_audit(&first, 0, &known));
  CHECK(classifies(&first, 3) && heap.live == known.persistent + known.activations);
  OK(arenite_release(&first));
  CHECK(heap.live == 0);

  OK(arenite_arena_init_custom(&arena, &(arenite_allocator){allocate, release, NULL, &heap}));
  OK(LOAD(&first, NULL));
  OK(arenite_audit(&first, 0, &unknown));
  CHECK(classifies(&first, 4) && unknown.activations < known.activations);
  OK(arenite_release(&first));

  heap.skew = 4;
  CHECK(LOAD(&first, NULL) == ARENITE_MEMORY && heap.live == 0);
  OK(arenite_error_text(&first, text, sizeof text));
  CHECK(strstr(text, "misaligned"));
  return 0;
}

int main(void) { return recorded() || shared() || own(); }
