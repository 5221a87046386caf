// Timing operators.
#ifndef ARENITE_TFLM_PROFILER_HPP
#define ARENITE_TFLM_PROFILER_HPP

#include <string.h>

#include "log.hpp"
#include "types.hpp"

// Define it as your clock, such as DWT->CYCCNT. Without one, MicroProfiler only counts events.
#ifndef ARENITE_TICKS
#define ARENITE_TICKS() 0
#endif

namespace tflite {

// An event is some rows of one operator, so an operator that streams has many.
class MicroProfilerInterface {
 public:
  virtual uint32_t BeginEvent(const char *tag) = 0;
  virtual void EndEvent(uint32_t event) = 0;

 protected:
  ~MicroProfilerInterface() = default;
};

// Sums the ticks of each kind of operator.
class MicroProfiler final : public MicroProfilerInterface {
 public:
  uint32_t BeginEvent(const char *tag) override {
    uint32_t row = 0;
    while (row < count_ && strcmp(rows_[row].tag, tag) != 0) row++;
    if (row == kRows) {
      rows_[--row].tag = "others";
    } else if (row == count_) {
      rows_[count_++] = {tag, 0, 0};
    }
    rows_[row].events++;
    rows_[row].ticks -= static_cast<uint32_t>(ARENITE_TICKS());
    return row;
  }

  void EndEvent(uint32_t row) override {
    if (row < count_) rows_[row].ticks += static_cast<uint32_t>(ARENITE_TICKS());
  }

  void ClearEvents() { count_ = 0; }

  uint32_t GetTotalTicks() const {
    uint32_t total = 0;
    for (uint32_t row = 0; row < count_; row++) total += rows_[row].ticks;
    return total;
  }

  void LogTicksPerTagCsv() const {
    MicroPrintf("tag,events,ticks");
    for (uint32_t row = 0; row < count_; row++) {
      const unsigned long events = rows_[row].events, ticks = rows_[row].ticks;
      MicroPrintf("%s,%lu,%lu", rows_[row].tag, events, ticks);
    }
  }
  void Log() const { LogTicksPerTagCsv(); }
  void LogCsv() const { LogTicksPerTagCsv(); }

 private:
  static constexpr uint32_t kRows = 32;

  struct Row {
    const char *tag;
    uint32_t events, ticks;
  };

  Row rows_[kRows] = {};
  uint32_t count_ = 0;
};

}  // namespace tflite

#endif
