// Stops a launch when a processor comes to one of `LaunchOptions::breakpoints`.
#pragma once

#include "tensix/run/Machine.h"

namespace tw::tensix {

class Breakpoints {
public:
  explicit Breakpoints(Machine& machine);

  void on(const Processor& self, const event::Calls&) {
    if (!positions.empty()) [[unlikely]]
      check(self);
  }

private:
  /// Of a processor: the breakpoint whose line it is on, if any, and its first site there.
  struct Position {
    const SourceLocation* breakpoint = nullptr;
    uint32_t firstSite = 0;
  };

  [[gnu::noinline, clang::preserve_most]] void check(const Processor& self);

  Machine& machine;
  std::vector<Position> positions; ///< By processor. Empty if there is no breakpoint.
};

} // namespace tw::tensix
