// Explains a launch in which nothing can run although some processors have not ended.
#pragma once

#include "tensix/run/Machine.h"

namespace tw::tensix {

class DeadlockCheck {
public:
  explicit DeadlockCheck(Machine& machine) : machine(machine) {}

  void on(const event::LaunchSettled&) const;

private:
  Machine& machine;
};

} // namespace tw::tensix
