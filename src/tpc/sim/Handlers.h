// The functions that steps run, by the file that defines them. Unless a comment says otherwise, a
// step's operands are its instruction's.
#pragma once

#include "tpc/sim/Step.h"

namespace tw::tpc::sim {

/// VectorUnit.cpp: what is compiled for each SIMD width.
struct VectorUnit {
  Handler (*lanewise)(const Instruction&);
  /// CONVERT*, and NEARBYINT, in either unit. With `mode` 1, NEARBYINT gives its integer.
  Handler convert;
  Handler computeSmallFloats; ///< Sums and products of half and the 8-bit floats, in either unit.
  Handler copy;
  std::array<Handler, 3> broadcast; ///< Of 1, 2 and 4 bytes.
  Handler blend;                    ///< dest = c ? a : b, bit by bit.
  /// A whole vector, of the tensor whose number is `mode`.
  Handler loadTensor;
  Handler storeTensor;
  Handler loadElement; ///< LD_G into V.
  Handler loadLocal;   ///< A whole vector, at a + b.
  Handler storeLocal;
};
const VectorUnit& vectorUnit();

// ScalarUnit.cpp

Handler scalarLanewise(const Instruction& instruction);
void copyWord(Core& core, const Step& step);
void copyLowBit(Core& core, const Step& step);
void copyIndex(Core& core, const Step& step); ///< Or an address.
void permuteIndex(Core& core, const Step& step);
void divideStep(Core& core, const Step& step);
void drawRandom(Core& core, const Step& step); ///< `mode` words, from the LFSR at a.

// Integers.cpp

Handler sumHandler(const Instruction& instruction); ///< Null for a plain MAC, and for any other.
void shiftAwayFromZero(Core& core, const Step& step);
void divide(Core& core, const Step& step);
void narrowLongInteger(Core& core, const Step& step);
void compareIndices(Core& core, const Step& step);

// SmallFloats.cpp

/// Null for other types, and for what treats these as plain bits. For a select, its comparison.
Handler smallFloatHandler(const Instruction& instruction);
void classifyWithLimits(Core& core, const Step& step); ///< For every float.

// Addresses.cpp

void readAddress(Core& core, const Step& step);
void writeAddress(Core& core, const Step& step);
void advanceAddress(Core& core, const Step& step);

// Unsupported.cpp

/// Continues a sentence that the instruction's text begins; empty if the simulator can run it.
std::string whyUnmodelled(Arch arch, const Instruction& instruction);

// Movement.cpp

void shuffle(Core& core, const Step& step);
void pack(Core& core, const Step& step);
void unpack(Core& core, const Step& step);
void moveGroups(Core& core, const Step& step); ///< MOV_GROUP and MOV_DUAL_GROUP.
void moveToPredicate(Core& core, const Step& step);
void moveFromPredicate(Core& core, const Step& step);
/// Puts the 256 bytes of a register in the order that a packing store writes, or back from it.
void packLanes(Packing packing, std::byte* bytes, bool undoes = false);

// Special.cpp

void multiplyAndScale(Core& core, const Step& step);
void fixSpecialValues(Core& core, const Step& step);
void findInterval(Core& core, const Step& step);
void lookUp(Core& core, const Step& step);

// Memory.cpp: every form of each access. Local vectors are at a + b, and the mask of a store at
// `old`.

void loadTensor(Core& core, const Step& step);
void storeTensor(Core& core, const Step& step);
void generateAddress(Core& core, const Step& step);
void loadGlobal(Core& core, const Step& step);
void storeGlobal(Core& core, const Step& step);
void loadScalar(Core& core, const Step& step);
void storeScalar(Core& core, const Step& step);
void loadVector(Core& core, const Step& step);
void storeVector(Core& core, const Step& step);
void changeSemaphore(Core& core, const Step& step);

// Control.cpp. A LOOP's `mode` is its last bundle, and a jump's the target of an immediate.

void startLoop(Core& core, const Step& step); ///< Its predicate is d, and not its guard.
void jump(Core& core, const Step& step);
void halt(Core& core, const Step& step);

/// A vector predicate has a bit for each byte, and takes this much room in memory.
inline constexpr uint32_t kPredicateBytes = kVectorBytes / 8;
void expandBits(const std::byte* bits, uint32_t count, std::byte* bytes);

} // namespace tw::tpc::sim
