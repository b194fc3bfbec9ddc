// What an instruction is decoded into: one or a few steps, each a function and the places of its
// operands. Registers, temporaries and constants lie in one block of memory, so an operand is an
// offset into it whatever its kind.
#pragma once

#include "tpc/isa/Instruction.h"

namespace tw::tpc::sim {

inline constexpr uint32_t kVectorBytes = 256;
inline constexpr uint32_t kDualGroupBytes = 64;
inline constexpr uint32_t kGroupBytes = 32;

/// A predicate is a word that holds 0 or 1, or a vector whose bytes hold 0 or 255.
namespace file {
inline constexpr uint32_t kWord = 4;
inline constexpr uint32_t kIndexBytes = 32;
inline constexpr uint32_t kAddressBytes = 32;

inline constexpr uint32_t kSp = 0;
inline constexpr uint32_t kS = kSp + fileSize(Kind::SP) * kWord;
inline constexpr uint32_t kScalarLfsr = kS + fileSize(Kind::S) * kWord;
inline constexpr uint32_t kH = kScalarLfsr + 2 * kWord - kScalarLfsr % 8;
inline constexpr uint32_t kI = 2 * kVectorBytes;
inline constexpr uint32_t kAd = kI + fileSize(Kind::I) * kIndexBytes;
inline constexpr uint32_t kV = kAd + fileSize(Kind::AD) * kAddressBytes;
inline constexpr uint32_t kVp = kV + fileSize(Kind::V) * kVectorBytes;
inline constexpr uint32_t kVectorLfsr = kVp + fileSize(Kind::VP) * kVectorBytes;
inline constexpr uint32_t kZeroPoint = kVectorLfsr + kVectorBytes;
inline constexpr uint32_t kLaneIds = kZeroPoint + kVectorBytes; ///< Of 32, 16 and 8 bits.
/// For one bundle, which may need a copy of every operand in it.
inline constexpr uint32_t kTemporaries = kLaneIds + 3 * kVectorBytes;
inline constexpr uint32_t kConstants = kTemporaries + 96 * kVectorBytes;

static_assert(kH % 8 == 0 && kH + fileSize(Kind::H) * kWord <= kI && kV % kVectorBytes == 0);
} // namespace file

class Core;
struct Step;
using Handler = void (*)(Core&, const Step&);

struct Step {
  Handler run = nullptr;
  uint32_t dest = 0;
  uint32_t a = 0;
  uint32_t b = 0;
  uint32_t c = 0;
  uint32_t d = 0;
  uint32_t e = 0;
  uint32_t old = 0;  ///< What the destination held, for a step that keeps some of it.
  uint32_t mode = 0; ///< Switches or a small number, as the function wants them.
  /// The step is skipped if the scalar predicate at this place equals `polarity`.
  uint32_t guard = file::kSp;
  uint32_t polarity = 0;
  uint32_t bundle = 0;
  uint32_t facts = 0; ///< 1 more than their index in `Object::facts`; 0 for none.
  /// For the steps that are too rare to deserve a `mode`, and for messages.
  const Instruction* instruction = nullptr;
};

/// Thrown by a step whose instruction does what the core cannot.
struct Fault {
  const Step* step = nullptr;
  std::string cause; ///< Continues a sentence that the instruction's text begins.
  std::string hint;
};

} // namespace tw::tpc::sim
