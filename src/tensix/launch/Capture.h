// Takes the `Snapshot` of a launch: its tensors before the kernels run, and again after.
#pragma once

#include "tensix/run/Snapshot.h"

namespace tw::tensix {

class Machine;

class Capture {
public:
  explicit Capture(const Machine& machine);
  /// Called when the machine has run.
  void noteArithmetic(const Machine& machine);
  Snapshot finish();

private:
  Snapshot snapshot;
  std::vector<const Buffer*> tensors;
};

} // namespace tw::tensix
