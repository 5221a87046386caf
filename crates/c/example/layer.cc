// Tests the TFLM layer where sketches do not reach: tight and shared arenas, prepared files and mistakes.
#include <string.h>

#include "arenite/tflm.hpp"
#include "check.h"
#include "shapes.h"

using tflite::GetModel;
using tflite::MicroInterpreter;

namespace {
const uint8_t prepared_arena[] = {
#include "arena.tflite.inc"
};
const uint8_t prepared_rows[] = {
#include "rows.tflite.inc"
};
const uint8_t prepared_pieces[] = {
#include "pieces.tflite.inc"
};

alignas(16) uint8_t arena[40000];
tflite::AllOpsResolver resolver;
char message[256];

void Remember(const char *text) {
  if (*text != '\r') strcpy(message, text);
}

bool Classifies(MicroInterpreter &interpreter) {
  if (interpreter.AllocateTensors() != kTfLiteOk) return false;
  const TfLiteTensor *input = interpreter.input(0), *output = interpreter.output(0);
  for (int n = 0; n < 2; n++) {
    memcpy(input->data.raw, IMAGE(n), PIXELS);
    if (interpreter.Invoke() != kTfLiteOk || memcmp(output->data.raw, ANSWER(n), CLASSES) != 0) return false;
  }
  return true;
}

// The bytes that a file takes of an arena that is not aligned, or 0 if it does not run there.
size_t Used(const uint8_t *file, size_t bytes) {
  arena[3 + bytes] = 0x5a;
  MicroInterpreter interpreter(GetModel(file), resolver, arena + 3, bytes);
  return Classifies(interpreter) && arena[3 + bytes] == 0x5a ? interpreter.arena_used_bytes() : 0;
}

int EveryArenaDownToTheLeast() {
  const uint8_t *const files[] = {model_file, prepared_arena, prepared_rows, prepared_pieces};
  for (const uint8_t *file : files) {
    size_t bytes = Used(file, 30000);
    CHECK(bytes != 0 && Used(file, bytes) == bytes);
    for (size_t less; (less = Used(file, bytes - 1)) != 0; bytes = less - less / 50) CHECK(less < bytes);
    CHECK(strstr(message, "enlarge it"));
    CHECK(Used(file, 8) == 0 && Used(file, 200) == 0 && strstr(message, "enlarge it"));
  }
  return 0;
}

int TwoModelsInOneArena() {
  tflite::MicroAllocator *allocator = tflite::MicroAllocator::Create(arena, sizeof arena);
  static tflite::MicroProfiler profiler;
  static MicroInterpreter first(GetModel(model_file), resolver, allocator, nullptr, &profiler);
  static MicroInterpreter second(GetModel(prepared_arena), resolver, allocator);
  CHECK(Classifies(first) && Classifies(second) && Classifies(first));
  profiler.LogTicksPerTagCsv();
  CHECK(strcmp(message, "SOFTMAX,4,0") == 0);
  return 0;
}

int SignalOperators() {
  tflite::MicroMutableOpResolver<14> all;
  const TfLiteStatus added[] = {
      all.AddDelay(), all.AddEnergy(), all.AddFftAutoScale(), all.AddFilterBank(), all.AddFilterBankLog(),
      all.AddFilterBankSpectralSubtraction(), all.AddFilterBankSquareRoot(), all.AddFramer(), all.AddIrfft(),
      all.AddOverlapAdd(), all.AddPCAN(), all.AddRfft(), all.AddStacker(), all.AddWindow()};
  for (const TfLiteStatus status : added) CHECK(status == kTfLiteOk);
  return 0;
}

int ResetBeforeLoading() {
  tflite::MicroAllocator *allocator = tflite::MicroAllocator::Create(arena, sizeof arena);
  tflite::MicroResourceVariables *variables = tflite::MicroResourceVariables::Create(allocator, 1);
  MicroInterpreter interpreter(GetModel(model_file), resolver, allocator, variables);
  CHECK(variables->ResetAll() == kTfLiteOk && interpreter.Reset() == kTfLiteOk && Classifies(interpreter));
  return 0;
}

int Mistakes() {
  CHECK(GetModel(input_file)->version() == 0 && Used(input_file, 30000) == 0 && strstr(message, "TFL3"));
  MicroInterpreter interpreter(GetModel(model_file), resolver, arena, sizeof arena, tflite::GetMicroErrorReporter());
  CHECK(interpreter.inputs_size() == 1 && !interpreter.input(0) && strstr(message, "AllocateTensors"));
  CHECK(interpreter.Invoke() == kTfLiteOk && !interpreter.output(1) && !interpreter.typed_input_tensor<float>(0));
  TF_LITE_REPORT_ERROR(tflite::GetMicroErrorReporter(), "%s", TfLiteTypeGetName(interpreter.output(0)->type));
  CHECK(strcmp(message, "INT8") == 0);
  return 0;
}
}  // namespace

int main() {
  RegisterDebugLogCallback(Remember);
  return EveryArenaDownToTheLeast() || TwoModelsInOneArena() || SignalOperators() || ResetBeforeLoading() || Mistakes();
}
