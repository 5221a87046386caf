// Draws a sine.
#include <math.h>

#include "../models/answers.h"
#include "arenite/tflm.hpp"
#include "sketch.h"

// As in a sketch that has the model in another file, its length is not known here.
extern const unsigned char g_model[];

const int turns = 16;

namespace {
constexpr int kTensorArenaSize = 2000;
uint8_t tensor_arena[kTensorArenaSize];
tflite::MicroInterpreter *interpreter = nullptr;
int turn = 0;
}  // namespace

void setup() {
  tflite::InitializeTarget();
  const tflite::Model *model = tflite::GetModel(g_model);
  if (model->version() != TFLITE_SCHEMA_VERSION) {
    MicroPrintf("The model has version %d.", static_cast<int>(model->version()));
    return;
  }
  static tflite::MicroMutableOpResolver<1> resolver;
  if (resolver.AddFullyConnected() != kTfLiteOk) return;
  static tflite::MicroInterpreter instance(model, resolver, tensor_arena, kTensorArenaSize);
  if (instance.AllocateTensors() == kTfLiteOk) interpreter = &instance;
}

void loop() {
  if (interpreter == nullptr) return;
  const float x = static_cast<float>(turn) * 6.2831853f / 15;
  TfLiteTensor *input = interpreter->input(0);
  input->data.int8[0] = static_cast<int8_t>(lroundf(x / input->params.scale) + input->params.zero_point);
  const bool is_recorded = input->data.int8[0] == sine_inputs[turn][0];
  if (interpreter->Invoke() != kTfLiteOk) return;

  const TfLiteTensor *output = interpreter->output(0);
  const float y = static_cast<float>(output->data.int8[0] - output->params.zero_point) * output->params.scale;
  right += is_recorded && output->data.int8[0] == sine_answers[turn++][0] && fabsf(y - sinf(x)) < 0.1f;
}

const unsigned char g_model[] = {
#include "sine.tflite.inc"
};
