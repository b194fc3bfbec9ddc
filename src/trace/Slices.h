// The launches as a trace viewer wants them: groups of rows, which hold nested slices or a counter.
#pragma once

#include "trace/Views.h"

namespace tw::trace {

struct Argument {
  std::string_view name;
  uint64_t value = 0;
};

/// A format of trace. Times are in nanoseconds, and never go back within a row.
class SliceWriter {
public:
  /// Chips, groups and rows share one series of numbers, from 1. Each is declared before it is
  /// used.
  virtual void declareChip(uint32_t chip, uint32_t device, const std::string& name) = 0;
  /// `chip` is 0 unless the group belongs to one chip of a mesh.
  virtual void declareGroup(uint32_t group, uint32_t chip, const std::string& name) = 0;
  virtual void declareRow(uint32_t row, uint32_t group, const std::string& name, bool counts) = 0;
  /// Names are numbered from 1 too, and are valid UTF-8.
  virtual void declareName(uint32_t number, const std::string& name) = 0;

  /// A slice is begun after all that hold it, and ended before them.
  virtual void begin(uint32_t row, double time, double end, uint32_t name,
                     std::initializer_list<Argument> arguments) = 0;
  virtual void end(uint32_t row, double time) = 0;
  virtual void instant(uint32_t row, double time, uint32_t name, Argument argument) = 0;
  virtual void count(uint32_t row, double time, uint32_t value) = 0;

protected:
  ~SliceWriter() = default;
};

void writeSlices(Launches launches, SliceWriter& writer);

} // namespace tw::trace
