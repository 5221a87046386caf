#pragma once

#include <stddef.h>
#include <stdint.h>

// Writes row `y` of the present picture: the values of each pixel, from 0 to 255. Rows come in order.
void camera_row(size_t y, uint8_t *row, size_t bytes);
