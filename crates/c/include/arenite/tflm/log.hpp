// Messages, and the macros that check conditions.
#ifndef ARENITE_TFLM_LOG_HPP
#define ARENITE_TFLM_LOG_HPP

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "types.hpp"

typedef void (*DebugLogCallback)(const char *text);

namespace arenite_tflm {
inline DebugLogCallback &LogCallback() {
  static DebugLogCallback callback;
  return callback;
}
}  // namespace arenite_tflm

// Sends messages to `callback`, such as a UART's, in place of stderr. They are cut to 255 bytes.
inline void RegisterDebugLogCallback(DebugLogCallback callback) { arenite_tflm::LogCallback() = callback; }

#ifdef TF_LITE_STRIP_ERROR_STRINGS
inline void VMicroPrintf(const char *, va_list) {}
template <typename... Arguments>
void MicroPrintf(const char *, const Arguments &...) {}
#else
inline void VMicroPrintf(const char *format, va_list arguments) {
  if (const DebugLogCallback callback = arenite_tflm::LogCallback()) {
    char text[256];
    vsnprintf(text, sizeof text, format, arguments);
    callback(text);
    callback("\r\n");
  } else {
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
  }
}

// Prints one line.
inline void MicroPrintf(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  VMicroPrintf(format, arguments);
  va_end(arguments);
}
#endif

namespace tflite {

inline void InitializeTarget() {}

// What sketches from before 2023 print with.
class ErrorReporter {
 public:
  virtual int Report(const char *format, va_list arguments) = 0;

  int Report(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const int result = Report(format, arguments);
    va_end(arguments);
    return result;
  }

 protected:
  ~ErrorReporter() = default;
};

class MicroErrorReporter final : public ErrorReporter {
 public:
  using ErrorReporter::Report;

  int Report(const char *format, va_list arguments) override {
    VMicroPrintf(format, arguments);
    return 0;
  }
};

inline ErrorReporter *GetMicroErrorReporter() {
  static MicroErrorReporter reporter;
  return &reporter;
}

}  // namespace tflite

#define TF_LITE_REPORT_ERROR(reporter, ...) static_cast<tflite::ErrorReporter *>(reporter)->Report(__VA_ARGS__)

#define TF_LITE_ENSURE_STATUS(call)                             \
  do {                                                          \
    const TfLiteStatus arenite_outcome = (call);                \
    if (arenite_outcome != kTfLiteOk) return arenite_outcome;   \
  } while (false)

#define TFLITE_CHECK(condition) ((condition) ? (void)0 : abort())
#define TFLITE_CHECK_EQ(a, b) TFLITE_CHECK((a) == (b))
#define TFLITE_CHECK_NE(a, b) TFLITE_CHECK((a) != (b))
#define TFLITE_CHECK_LT(a, b) TFLITE_CHECK((a) < (b))
#define TFLITE_CHECK_LE(a, b) TFLITE_CHECK((a) <= (b))
#define TFLITE_CHECK_GT(a, b) TFLITE_CHECK((a) > (b))
#define TFLITE_CHECK_GE(a, b) TFLITE_CHECK((a) >= (b))

#ifdef NDEBUG
#define TFLITE_DCHECK(condition) ((void)sizeof(condition))
#else
#define TFLITE_DCHECK(condition) TFLITE_CHECK(condition)
#endif
#define TFLITE_DCHECK_EQ(a, b) TFLITE_DCHECK((a) == (b))
#define TFLITE_DCHECK_NE(a, b) TFLITE_DCHECK((a) != (b))
#define TFLITE_DCHECK_LT(a, b) TFLITE_DCHECK((a) < (b))
#define TFLITE_DCHECK_LE(a, b) TFLITE_DCHECK((a) <= (b))
#define TFLITE_DCHECK_GT(a, b) TFLITE_DCHECK((a) > (b))
#define TFLITE_DCHECK_GE(a, b) TFLITE_DCHECK((a) >= (b))

#endif
