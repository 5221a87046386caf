// Classifies pictures through pointers that are taken once.
#include <string.h>

#include "../shapes.h"
#include "arenite/tflm.hpp"
#include "sketch.h"

const int turns = 2 * IMAGES;

namespace {
alignas(16) uint8_t tensor_arena[24 * 1024];
tflite::MicroInterpreter *interpreter = nullptr;
int8_t *pixels = nullptr;
const int8_t *scores = nullptr;
int turn = 0;
}  // namespace

void setup() {
  static tflite::MicroMutableOpResolver<6> resolver;
  resolver.AddConv2D(tflite::Register_CONV_2D_INT8());
  resolver.AddDepthwiseConv2D();
  resolver.AddAdd();
  resolver.AddMean();
  resolver.AddFullyConnected();
  resolver.AddSoftmax();
  static tflite::MicroInterpreter instance(tflite::GetModel(model_file), resolver, tensor_arena, sizeof tensor_arena);
  if (instance.AllocateTensors() != kTfLiteOk) return;
  MicroPrintf("The model takes %d bytes.", static_cast<int>(instance.arena_used_bytes()));

  const TfLiteTensor *input = instance.input(0);
  if (tflite::ElementCount(*input->dims) != PIXELS || input->dims->data[1] != WIDTH || input->type != kTfLiteInt8) return;
  interpreter = &instance;
  pixels = input->data.int8;
  scores = tflite::GetTensorData<int8_t>(instance.output(0));
}

void loop() {
  if (interpreter == nullptr) return;
  // Every other turn has no new picture.
  const int picture = turn / 2;
  if (turn++ % 2 == 0) memcpy(pixels, IMAGE(picture), PIXELS);
  right += interpreter->Invoke() == kTfLiteOk && memcmp(scores, ANSWER(picture), CLASSES) == 0;
}
