// Measures the stack that a call takes on a Cortex-M: fills what is free, and sees how much changed.
#include <stddef.h>
#include <stdint.h>

enum { STACK_WORDS = 2048, STACK_FILL = 0x5aa55aa5 };

#define MEASURE_STACK(bytes, call)                                           \
  do {                                                                       \
    volatile uint32_t *top;                                                  \
    __asm__ volatile("mov %0, sp" : "=r"(top));                              \
    volatile uint32_t *word = top - STACK_WORDS;                             \
    for (int index = 0; index < STACK_WORDS; index++) word[index] = STACK_FILL; \
    call;                                                                    \
    while (word < top && *word == STACK_FILL) word++;                        \
    bytes = (size_t)(top - word) * sizeof *word;                             \
  } while (0)
