// Neither the picture nor the network's output is ever held whole.
#include "detect.h"

#include <stdio.h>

#include "arenite.h"
#include "camera.h"
#include "detector.h"
#include "esp_heap_caps.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"

// The multiply-adds of one step.
#define STEP 2000000

static arenite_model model;
static arenite_decoder decoder;
static arenite_candidate candidates[256];
static arenite_tensor input;
static uint8_t *row;
static char text[200];

static bool works(arenite_status status) {
  if (status == ARENITE_OK) return true;
  arenite_error_text(&model, text, sizeof text);
  if (!text[0]) arenite_decoder_error_text(&decoder, text, sizeof text);
  printf("%s: %s\n", arenite_status_text(status), text);
  return false;
}

static void *allocate(size_t bytes, uint32_t kind) {
  void *block = heap_caps_aligned_alloc(16, bytes ? bytes : 16, kind | MALLOC_CAP_8BIT);
  if (!block) {
    printf("%s has no block of %zu bytes, only one of %zu\n", kind == MALLOC_CAP_SPIRAM ? "PSRAM" : "SRAM", bytes,
           heap_caps_get_largest_free_block(kind | MALLOC_CAP_8BIT));
  }
  return block;
}

bool detect_load(void) {
  const arenite_memory memories[] = {
      {.base = allocate(DETECTOR_MEMORY_0_BYTES, MALLOC_CAP_INTERNAL), .size = DETECTOR_MEMORY_0_BYTES},
      {.base = allocate(DETECTOR_MEMORY_1_BYTES, MALLOC_CAP_SPIRAM), .size = DETECTOR_MEMORY_1_BYTES},
  };
  const arenite_decoder_options options = {
      .candidates = candidates,
      .candidate_count = sizeof candidates / sizeof *candidates,
  };
  arenite_tensor output;
  if (!(memories[0].base && memories[1].base &&
        works(arenite_load_prepared(&model, detector_file, sizeof detector_file, memories, 2, NULL)) &&
        works(arenite_input_info(&model, 0, &input)) && works(arenite_output_info(&model, 0, &output)) &&
        works(arenite_yolo_v5_decoder(&decoder, &output, &options)))) {
    return false;
  }
  if (input.element != ARENITE_INT8 && input.element != ARENITE_UINT8) {
    puts("the model's input is not int8 or uint8; export it so");
    return false;
  }
  row = allocate(input.row_bytes, MALLOC_CAP_INTERNAL);
  return row != NULL;
}

// The task watchdog watches the idle task, which runs only while this one blocks.
static void block_now_and_then(void) {
  static TickType_t last;
  if (xTaskGetTickCount() - last >= pdMS_TO_TICKS(500)) {
    vTaskDelay(1);
    last = xTaskGetTickCount();
  }
}

static bool push_row(const arenite_buffers *buffers, size_t y) {
  camera_row(y, row, input.row_bytes);
  if (input.element == ARENITE_INT8) {
    for (size_t x = 0; x < input.row_bytes; x++) row[x] ^= 0x80;
  }
  return works(arenite_push_row(&model, buffers, 0, row, input.row_bytes));
}

bool detect_picture(void) {
  // With no buffers, the input is asked for by rows and the output comes in pieces.
  const arenite_buffers buffers = {&(arenite_input){0}, 1, &(arenite_output){0}, 1};
  if (!works(arenite_decoder_restart(&decoder)) || !works(arenite_start(&model, &buffers))) return false;
  for (arenite_progress progress = {0}; !progress.done; block_now_and_then()) {
    if (!works(arenite_step(&model, &buffers, STEP, &progress))) return false;
    const arenite_piece piece = progress.piece;
    if (piece.bytes && !works(arenite_decoder_push(&decoder, piece.offset, piece.data, piece.bytes))) return false;
    if (progress.needs_row && !push_row(&buffers, progress.row)) return false;
  }

  arenite_detection found[16];
  size_t count, dropped;
  if (!works(arenite_decoder_finish(&decoder, found, sizeof found / sizeof *found, &count, &dropped))) return false;
  printf("%zu objects, and %zu candidates dropped\n", count, dropped);
  for (const arenite_detection *box = found; box < found + count; box++) {
    printf("class %u, score %.2f, from (%.2f, %.2f) to (%.2f, %.2f)\n", (unsigned)box->label, box->score, box->left,
           box->top, box->right, box->bottom);
  }
  return true;
}
