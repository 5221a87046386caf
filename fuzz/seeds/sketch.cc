#include "model.h"
/* Labels { 1, 2 } */
const char* labels[] = {"yes {", "no \" }"};
alignas(16) const uint8_t g_model[12] PROGMEM = {28, 0, 00, 0u, // the root
    'T', 70, 0114, 0X33, 0b1, -1, 255, };
