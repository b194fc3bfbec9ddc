// The tables of LOOKUP. On a card the runtime uploads them; ours are fitted here, to the same
// functions over the same intervals, and laid out in memory in the same way.
#pragma once

#include "tpc/isa/Instruction.h"

namespace tw::tpc::sim {

/// An index has this many values, so a lookup past a short table reads its neighbours.
inline constexpr uint32_t kTableIndices = 256;

/// Where an entry of three words lies: a line of 128 bytes holds ten, and 8 bytes of padding.
constexpr uint32_t coefficientOffset(uint32_t index) { return index / 10 * 128 + index % 10 * 12; }

/// The first byte of a table, or null if we do not have it. The first call fits them all, so it
/// must not be made under a kernel's rounding mode.
const std::byte* findTable(Arch arch, uint32_t function);

} // namespace tw::tpc::sim
