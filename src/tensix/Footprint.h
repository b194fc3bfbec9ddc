// Whether the kernels of a launch would load on a card.
#pragma once

namespace tw::tensix {

class Machine;

/// Holds each kernel against its processor's memories, and each node's kernels against the buffer
/// that they share.
void checkFootprints(Machine& machine);

} // namespace tw::tensix
