// For --check-values: follows NaNs and infinities from where they arise, and which pages are
// written.
#pragma once

#include "tensix/Command.h"

namespace tw::tensix {

class Machine;
struct Processor;

class Inspector {
public:
  explicit Inspector(Machine& machine) {}

  /// After each command has been queued or run, copies included.
  void queued(const Processor& processor, const Command& command) {}
  /// Before a processor itself stores to these bytes of L1.
  void stores(const Processor& processor, const std::byte* bytes, uint32_t size) {}
  /// After the launch has ended well, and its commands have run.
  void finish() {}
};

} // namespace tw::tensix
