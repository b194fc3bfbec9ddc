// The switch word of an intrinsic: the names of its bits, and what they mean to each instruction.
// Kernels also build the word with raw shifts, so the positions are part of the language.
#pragma once

#include "tpc/isa/Instruction.h"

#include <optional>
#include <span>
#include <vector>

namespace tw::tpc::frontend {

inline constexpr uint32_t kSwitchSaturate = 1, kSwitchMmio = 1, kSwitchReadOnly = 1,
                          kSwitchUpper32 = 1 << 2, kSwitchLinear = 1 << 24, kSwitchIncrement = 7,
                          kSwitchUserTable = 1 << 3, kSwitchClip = 1 << 20;
inline constexpr unsigned kRoundingShift = 16;

struct SwitchField {
  struct Name {
    std::string_view text;
    uint32_t value; ///< Before the shift.
  };

  std::string_view purpose;
  std::optional<Switch> meaning; ///< None if the compiler itself reads it, or nothing does.
  unsigned shift, width;
  std::vector<Op> ops;
  std::vector<Name> names;
  Archs archs = kEveryArch;
  unsigned part = 0; ///< Where its bits lie in the switch's value.
};

std::span<const SwitchField> switchFields();

/// Sets the switches that `word` holds for the instruction's op. Returns the bits that are left.
uint32_t applySwitches(Arch arch, uint32_t word, Instruction& instruction);

} // namespace tw::tpc::frontend
