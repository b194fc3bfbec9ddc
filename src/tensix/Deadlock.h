// Explains a launch in which nothing can run although some processors have not ended.
#pragma once

#include "tensix/Core.h"

namespace tw::tensix {

/// Who waits for whom, unless every processor has ended.
std::optional<Diagnostic> findDeadlock(std::span<const Core> cores);

} // namespace tw::tensix
