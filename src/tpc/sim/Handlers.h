// The functions that steps run, by the file that defines them. Unless a comment says otherwise, a
// step's operands are its instruction's.
#pragma once

#include "tpc/sim/Step.h"

namespace tw::tpc::sim {

/// VectorUnit.cpp: what is compiled for each SIMD width.
struct VectorUnit {
  Handler (*lanewise)(const Instruction&);
  /// CONVERT*, and NEARBYINT, in either unit.
  Handler convert;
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

// Movement.cpp

void shuffle(Core& core, const Step& step);
void pack(Core& core, const Step& step);
void unpack(Core& core, const Step& step);
void moveGroups(Core& core, const Step& step); ///< MOV_GROUP and MOV_DUAL_GROUP.
void moveToPredicate(Core& core, const Step& step);

// Special.cpp

void multiplyAndScale(Core& core, const Step& step);
void fixSpecialValues(Core& core, const Step& step);
void findInterval(Core& core, const Step& step);
void lookUp(Core& core, const Step& step);

// Memory.cpp: every form of each access. Local vectors are at a + b.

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

// Control.cpp. `mode` is the number of bundles in the program.

void startLoop(Core& core, const Step& step); ///< Its predicate is d, and not its guard.
void jump(Core& core, const Step& step);
void halt(Core& core, const Step& step);

/// A vector predicate has a bit for each byte, and takes this much room in memory.
inline constexpr uint32_t kPredicateBytes = kVectorBytes / 8;
void expandBits(const std::byte* bits, uint32_t count, std::byte* bytes);

} // namespace tw::tpc::sim
