// What each of a core's processors compiles, for one launch of a program.
#pragma once

#include "tensix/chip/Buffer.h"
#include "tensix/run/Core.h"

namespace tw::tensix {

struct Assignment {
  ProcessorKind processor;
  const Kernel* kernel;
};

std::vector<Assignment> assignProcessors(const Program& program);

KernelRequest requestFor(const Assignment& assignment, const Program& program, const Chip& chip,
                         std::span<Buffer* const> tensors);

} // namespace tw::tensix
