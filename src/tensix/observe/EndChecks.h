// What kernels must have put back when they end: the compute engines' settings, DST, and the pages
// of circular buffers. Their transfers are checked in races/Unfinished.h.
#pragma once

#include "tensix/run/Machine.h"

namespace tw::tensix {

class EndChecks {
public:
  explicit EndChecks(Machine& machine) : machine(machine) {}

  static void on(const Processor& self, const event::KernelEnded&);
  static void on(const Processor& self, const event::EmptiesBuffer& event);
  void on(const event::LaunchSettled&) const;

private:
  Machine& machine;
};

} // namespace tw::tensix
