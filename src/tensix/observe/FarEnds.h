// Which kernels of other chips a TT-Lang kernel waits for, when it waits at a pipe.
#pragma once

#include "tensix/run/Machine.h"

namespace tw::tensix {

/// For a blocked processor of a settled launch: the kernels that may use the other end of its pipe.
/// None unless it waits to send to another chip, or for a post that a chip has yet to take.
std::vector<const Processor*> farEndsOf(const Processor& waiter);

} // namespace tw::tensix
