// Checks the kernels on this board, and then detects objects for ever.
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "arenite.h"
#include "detect.h"
#include "esp_cpu.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "sdkconfig.h"

// That of `app_main` is too small. Half of this is for `printf`.
#define STACK_BYTES 8192

#if CONFIG_ARENITE_SELF_TEST
static uint32_t cycles(void) { return esp_cpu_get_cycle_count(); }

static bool self_test(void) {
  void *memory = malloc(ARENITE_SELF_TEST_BYTES);
  arenite_status status = ARENITE_OK;
  for (size_t layer = 0; layer < ARENITE_SELF_TEST_LAYERS && status == ARENITE_OK; layer++) {
    arenite_self_test_result it = {0};
    status = arenite_self_test(layer, memory, ARENITE_SELF_TEST_BYTES, cycles, &it);
    if (status == ARENITE_OK) {
      printf("%s: %" PRIu32 " cycles, reference %" PRIu32 "\n", it.name, it.cycles, it.reference_cycles);
    } else if (it.differs) {
      printf("%s: byte %zu is %u, and should be %u\n", it.name, it.offset, it.got, it.expected);
    } else {
      printf("%s: %s\n", it.name, arenite_status_text(status));
    }
  }
  free(memory);
  return status == ARENITE_OK;
}
#else
static bool self_test(void) { return true; }
#endif

static void detect(void *unused) {
  (void)unused;
  if (self_test() && detect_load()) {
    for (TickType_t start = xTaskGetTickCount(); detect_picture(); start = xTaskGetTickCount()) {
      printf("%" PRIu32 " ms, with %u bytes of stack to spare\n", (uint32_t)pdTICKS_TO_MS(xTaskGetTickCount() - start),
             (unsigned)uxTaskGetStackHighWaterMark(NULL));
    }
  }
  vTaskDelete(NULL);
}

void app_main(void) {
  // Each core has its own cycle counter and vector registers. Wi-Fi runs on the first.
  if (xTaskCreatePinnedToCore(detect, "detect", STACK_BYTES, NULL, 1, NULL, portNUM_PROCESSORS - 1) != pdPASS) {
    puts("there is no memory for the task's stack");
  }
}
