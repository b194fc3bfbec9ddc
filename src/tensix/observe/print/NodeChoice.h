// The value of TT_METAL_DPRINT_CORES.
#pragma once

#include "support/Program.h"

#include <optional>

namespace tw::tensix {

/// The nodes that `text` names, or nothing if it names no worker. Throws `Error` if it is malformed
/// or leaves the chip's `workers`.
std::optional<NodeSet> chosenNodes(std::string_view text, Grid workers);

} // namespace tw::tensix
