// The data work of one call of SFPI code: a straight list of steps on vectors of 32 lanes.
// Conditions have become masks, and every address is known.
#pragma once

#include "tensix/data/Command.h"

#include <vector>

namespace tw::tensix {

inline constexpr uint32_t kVectorLanes = 32;
inline constexpr uint32_t kVectorsInTile = kTileElements / kVectorLanes;
inline constexpr uint32_t kVectorRegisters = 16;

/// Where in its tile a lane lies. A vector has the even or the odd columns of four rows of a face.
constexpr uint32_t elementOf(uint32_t vector, uint32_t lane) {
  return vector / 2 * 2 * kVectorLanes + vector % 2 + 2 * lane;
}

/// The modes of `Load` and `Store`. Floats are as wide as the command's DST.
enum class DstElements : uint8_t { Floats, Words, Halves };

struct VectorStep {
  abi::VectorOp op = abi::VectorOp::Copy;
  uint8_t mode = 0;
  /// Numbers of values. The result is none of the operands, and value 0 is an operand left out.
  uint32_t out = 0;
  std::array<uint32_t, 3> in = {};
  uint32_t immediate = 0;
};

struct VectorProgram {
  /// What the steps do to one slot of DST.
  struct Effect {
    uint32_t stored = 0;   ///< A bit for each vector of which some lanes may change.
    uint32_t replaced = 0; ///< Those of which all do.
    /// A bit for each slot on which every stored element surely depends, at its own place.
    uint16_t sources = 0;
    DstElements elements = DstElements::Floats; ///< Of the last store.
  };

  Arithmetic chip = Arithmetic::Wormhole; ///< Whose multiply-add it uses, in any arithmetic.
  std::vector<VectorStep> steps;
  uint32_t values = 1;
  uint16_t reads = 0; ///< A bit for each slot whose earlier contents are loaded.
  uint16_t writes = 0;
  std::array<Effect, kDstSlots> effects = {};
};

/// Of a `Vector` command.
inline const VectorProgram& programOf(const Command& command) {
  return *reinterpret_cast<const VectorProgram*>(command.a);
}

} // namespace tw::tensix
