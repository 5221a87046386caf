// Runs a model that keeps its state in a resource variable, and starts it again halfway.
#include <string.h>

#include "../models/answers.h"
#include "arenite/tflm.hpp"
#include "sketch.h"

const int turns = 16;

namespace {
const unsigned char g_model[] = {
#include "smoother.tflite.inc"
};
constexpr size_t kArenaSize = 4096;
uint8_t arena[kArenaSize];
tflite::MicroInterpreter *interpreter = nullptr;
int turn = 0;
}  // namespace

void setup() {
  static tflite::MicroMutableOpResolver<6> resolver;
  resolver.AddCallOnce();
  resolver.AddVarHandle();
  resolver.AddReadVariable();
  resolver.AddAssignVariable();
  resolver.AddMul();
  resolver.AddAdd();
  tflite::MicroAllocator *allocator = tflite::MicroAllocator::Create(arena, kArenaSize);
  tflite::MicroResourceVariables *variables = tflite::MicroResourceVariables::Create(allocator, 1);
  static tflite::MicroInterpreter instance(tflite::GetModel(g_model), resolver, allocator, variables);
  if (instance.AllocateTensors() == kTfLiteOk) interpreter = &instance;
}

void loop() {
  if (interpreter == nullptr || (turn == 8 && interpreter->Reset() != kTfLiteOk)) return;
  const int step = turn++ % 8;
  memcpy(interpreter->typed_input_tensor<int8_t>(0), smoother_inputs[step], interpreter->input(0)->bytes);
  right += interpreter->Invoke() == kTfLiteOk && memcmp(interpreter->output(0)->data.int8, smoother_answers[step], 4) == 0;
}
