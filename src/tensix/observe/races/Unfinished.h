// The transfers that a kernel leaves in flight when it ends, which race with the next program.
#pragma once

#include "tensix/run/Processor.h"

namespace tw::tensix {

/// `hasUnsignalledWrite`: a write that is not posted has had neither a barrier nor a signal after
/// it.
void checkPortEnded(const Processor& self, const NocPort& port, bool hasUnsignalledWrite);

} // namespace tw::tensix
