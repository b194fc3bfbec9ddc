// Whether the kernels of a launch would load on a card.
#pragma once

#include "tensix/run/Machine.h"

namespace tw::tensix {

class FootprintCheck {
public:
  explicit FootprintCheck(Machine& machine) : machine(machine) {}

  /// Holds each kernel against its processor's memories, and each node's kernels against the buffer
  /// that they share.
  void on(const event::LaunchBegins&) const;

private:
  Machine& machine;
};

} // namespace tw::tensix
