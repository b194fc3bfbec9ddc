// Turns bundles into steps that can run one after the other. NOPs become nothing.
#pragma once

#include "tpc/sim/Code.h"
#include "tpc/sim/Step.h"

namespace tw::tpc::sim {

struct Steps {
  std::vector<Step> all;
  std::vector<uint32_t> firstOf;   ///< By bundle, and one more for the end.
  std::vector<uint32_t> constants; ///< They belong at `file::kConstants`.
};

/// The offset of a register in `Core::registers`.
uint32_t registerPlace(const Operand& reg);

/// The steps point into `code`.
Steps lower(const Code& code);

} // namespace tw::tpc::sim
