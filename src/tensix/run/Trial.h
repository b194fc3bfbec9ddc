// A launch that is repeated only to be measured, with something changed. Unlike an observer, a
// trial may alter commands and clocks; whoever runs it puts memory back afterwards.
#pragma once

#include "tensix/data/Command.h"
#include "tensix/run/NocPort.h"

namespace tw::tensix {

class Trial {
public:
  /// Logs a command of unpack, math or pack, or another in its place.
  virtual void submit(const Processor& self, Command command) = 0;
  /// A write from `source` has moved its bytes, and is about to be timed.
  virtual void sends(const Processor& self, uint32_t source, NocPort::Transfer& transfer) = 0;

protected:
  ~Trial() = default;
};

} // namespace tw::tensix
