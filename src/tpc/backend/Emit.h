// From bundles to an object: encodes them, and derives the line table and the metadata.
#pragma once

#include "tpc/backend/Backend.h"
#include "tpc/backend/Bundling.h"
#include "tpc/backend/Passes.h"

namespace tw::tpc::mir {

/// The index of each block's first bundle, by its id.
std::vector<uint32_t> blockAddresses(const Function& function,
                                     const std::deque<BundledBlock>& blocks);

/// Sets `code.object` and `code.lookup`, and appends the registers used to `code.usage`.
void emit(const Function& function, const std::deque<BundledBlock>& blocks,
          std::span<const LoopReport> reports, bool compresses, GeneratedCode& code);

} // namespace tw::tpc::mir
