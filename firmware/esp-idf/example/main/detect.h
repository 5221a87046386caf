#pragma once

#include <stdbool.h>

// Both print the cause of a failure.
bool detect_load(void);
// Prints the boxes of one picture.
bool detect_picture(void);
