// The host's memory and threads for one chip during a launch. They are kept between launches, so
// that each need not fault them in again.
#pragma once

#include "tensix/data/Executor.h"
#include "tensix/run/Core.h"

namespace tw::tensix {

struct Workspace {
  explicit Workspace(const Chip& chip)
      : localMemory(size_t{chip.workers.size()} * kProcessorsPerCore * guest::kLocalBytes),
        registerMemory(size_t{chip.workers.size()} * sizeof(Registers)),
        executor(chip.workers.size(), size_t{chip.workers.size()} * chip.l1Bytes) {}

  host::Memory localMemory;
  host::Memory registerMemory;
  FiberStacks stacks;
  Executor executor;
};

} // namespace tw::tensix
