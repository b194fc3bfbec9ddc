// What our compiler knows about an instruction that its bits do not say. The facts change no
// result: the simulator checks a program against them, and counts the source's iterations by them.
#pragma once

#include "tpc/isa/Instruction.h"

#include <span>
#include <vector>

namespace tw::tpc {

/// A member is 0 where it does not apply.
struct Facts {
  uint32_t elementBytes = 0; ///< That an access expects its tensor to have.
  /// The address and the size of the variable that an access to local memory is meant for.
  uint32_t variable = 0, variableBytes = 0;
  /// Operand b is the divisor of a `/` or `%`, whose result depends on this instruction's.
  uint32_t divides = 0;

  /// Numbers the accesses to tensors in the order of the source, from 1.
  uint32_t order = 0;
  /// Numbers the pipelined loop that an access or a LOOP belongs to, from 1.
  uint32_t pipeline = 0;
  /// The access's iteration of that loop, less those of the trips that have ended before it.
  uint32_t iteration = 0;

  // Of a LOOP, or a jump back.
  uint32_t unroll = 0;    ///< The pipelined iterations in a trip.
  uint32_t lookahead = 0; ///< The iterations by which the LOOP's boundary falls short.
  uint32_t copies = 0;    ///< The source's iterations in one, after `#pragma unroll`.

  bool operator==(const Facts&) const = default;
};

struct FactsEntry {
  uint32_t bundle = 0;
  Slot slot = Slot::Load;
  Facts facts;
};

inline constexpr std::string_view kFactsSection = ".tilewright.facts";

/// Empty if there are no entries.
std::string writeFacts(std::span<const FactsEntry> entries, std::span<const uint8_t> text);
/// Gives nothing for a section of another version, or one that was written for other code.
std::vector<FactsEntry> readFacts(std::string_view section, std::span<const uint8_t> text);

/// The entries are ordered by bundle, then slot. Null if the instruction has none.
const FactsEntry* findFacts(std::span<const FactsEntry> entries, uint32_t bundle, Slot slot);

} // namespace tw::tpc
