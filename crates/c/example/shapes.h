// The project's own model, five images for it, and TensorFlow Lite Micro's answers.
#include <stdalign.h>
#include <stdint.h>

enum { WIDTH = 48, PIXELS = WIDTH * WIDTH, CLASSES = 5, IMAGES = 5, FIRST_WEIGHTS = 13 };

alignas(16) static const uint8_t model_file[] = {
#include "model.tflite.inc"
};
static const uint8_t input_file[] = {
#include "input0.npy.inc"
};
static const uint8_t output_file[] = {
#include "output0.npy.inc"
};

// The arrays end their files.
#define IMAGE(n) (input_file + sizeof input_file - (IMAGES - (n)) * PIXELS)
#define ANSWER(n) (output_file + sizeof output_file - (IMAGES - (n)) * CLASSES)
