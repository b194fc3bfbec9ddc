// From a `ProgramSpec` to a `Program` that still lacks its arguments and tensors.
#pragma once

#include "ops/descriptors/ProgramSpec.h"

namespace tw::metal {

/// Its kernels and semaphores are in the spec's order. Its buffers are the dataflow buffers, and
/// then the scratchpads. Throws `Error` for what Metalium refuses.
Program lower(const ProgramSpec& spec, const tensix::Chip& chip);

/// Puts the constants that are bound to the kernel before its source, and gives it a `kernel_main`
/// if it has a `TT_KERNEL`. `program` has its buffers.
void declareBindings(Kernel& kernel, const KernelSpec& described, const ProgramSpec& spec,
                     const Program& program);

inline std::string ownerOf(const KernelSpec& kernel) {
  return "KernelSpec " + kernel.unique_id.describe();
}

/// The place of the one with that name. `owner` has used the name.
template <typename Item, typename Kind>
size_t placeOf(const Name<Kind>& name, const Group<Item>& items, const std::string& owner) {
  const auto found = std::ranges::find(items, name, &Item::unique_id);
  if (found == items.end())
    fail("{}: the ProgramSpec has no {} {}", owner, ops::reflection::typeName<Kind>(), name);
  return found - items.begin();
}

} // namespace tw::metal
