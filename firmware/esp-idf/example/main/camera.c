// Stands for a camera, with a gradient. Read your driver's frame or strips here.
#include "camera.h"

void camera_row(size_t y, uint8_t *row, size_t bytes) {
  for (size_t x = 0; x < bytes; x++) row[x] = (uint8_t)(x / 3 + y);
}
