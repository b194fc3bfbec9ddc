// Workspaces belong to no device. A chip borrows one for a launch, so idle chips hold none.
#pragma once

#include "tensix/chip/Chip.h"

#include <memory>

namespace tw::tensix {

struct Workspace;

/// It goes back with its last owner.
std::shared_ptr<Workspace> borrowWorkspace(const Chip& chip);

} // namespace tw::tensix
