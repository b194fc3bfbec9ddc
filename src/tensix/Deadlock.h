// Explains a launch in which nothing can run although some processors have not ended.
#pragma once

#include "tensix/Core.h"

namespace tw::tensix {

/// Throws `Error` with who waits for whom, unless every processor has ended.
void checkForDeadlock(std::span<const Core> cores);

} // namespace tw::tensix
