// The integer instructions that came with Gaudi2, and do not fit the shape of those in Lanes.h.

#include "support/Text.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"

#include <cstring>

namespace tw::tpc::sim {
namespace {

/// Lane r * i + j of the sources goes to lane i of the sum's register j.
template <typename T, typename Sum>
void sumProducts(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  constexpr uint32_t kRatio = sizeof(Sum) / sizeof(T), kLanes = kVectorBytes / sizeof(Sum);
  const bool isVector = instruction.slot == Slot::Vpu,
             saturates = instruction.has(Switch::Saturate);
  const int64_t sign = instruction.has(Switch::Neg) ? -1 : 1, second = instruction.has(Switch::X2);
  const int64_t zeroSign = !instruction.e.present()                ? 0
                           : instruction.has(Switch::NegZeroPoint) ? -1
                                                                   : 1;
  const T *a = core.at<T>(step.a), *b = core.at<T>(step.b), *zero = core.at<T>(file::kZeroPoint);
  const T *c = second ? core.at<T>(step.c) : a, *d = second ? core.at<T>(step.d) : b;
  const Sum* sums = core.at<Sum>(instruction.op == Op::Madd ? step.c : step.old);
  std::array<Sum, kRatio * kLanes> result;
  for (uint32_t lane = 0; lane < (isVector ? result.size() : 1); ++lane) {
    const int64_t shift = zeroSign * zero[lane];
    const int64_t products = a[lane] * (b[lane] + shift) + second * c[lane] * (d[lane] + shift);
    const uint32_t place = lane % kRatio * kLanes + lane / kRatio;
    const int64_t exact = sums[place] + sign * products;
    result[place] = saturates ? saturated<Sum>(exact) : static_cast<Sum>(exact);
  }
  if (isVector)
    std::memcpy(core.at(step.dest), result.data(), sizeof(result));
  else
    core.word(step.dest) = wordOf(result[0]);
}

} // namespace

Handler sumHandler(const Instruction& instruction) {
  const bool isNarrow = instruction.has(Switch::AccI16), withSign = instruction.has(Switch::AccI32);
  if (!is(instruction.op, OpClass::Product) || isFloat(instruction.type) ||
      !(isNarrow || withSign || instruction.has(Switch::X2) || instruction.e.present()))
    return nullptr;
  if (instruction.type == Type::I8)
    return isNarrow ? sumProducts<int8_t, int16_t> : sumProducts<int8_t, int32_t>;
  if (instruction.type == Type::U16)
    return sumProducts<uint16_t, int32_t>;
  if (isNarrow)
    return sumProducts<uint8_t, uint16_t>;
  return withSign ? sumProducts<uint8_t, int32_t> : sumProducts<uint8_t, uint32_t>;
}

void shiftAwayFromZero(Core& core, const Step& step) {
  const bool withSign = isSigned(step.instruction->type);
  for (uint32_t i = 0; i < kVectorBytes / file::kWord; ++i) {
    const int count =
        core.at<int8_t>(step.b)[i * file::kWord]; // NOLINT(bugprone-signed-char-misuse)
    if (count < 0 && core.at<uint32_t>(step.a + kVectorBytes)[i] != 0)
      throw Fault{&step,
                  "has round and sticky bits in its second register, whose layout is not published",
                  "the simulator takes only zeros there"};
    const int64_t value =
        withSign ? int64_t{core.at<int32_t>(step.a)[i]} : int64_t{core.at<uint32_t>(step.a)[i]};
    const double shifted = std::round(std::ldexp(static_cast<double>(value), count));
    core.at<uint32_t>(step.dest)[i] =
        withSign ? wordOf(saturated<int32_t>(shifted)) : saturated<uint32_t>(shifted);
  }
}

void divide(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  const uint32_t mask = UINT32_MAX >> (32 - laneBits(instruction.type));
  const uint32_t dividend = core.word(step.a) & mask, divisor = core.word(step.b) & mask;
  // By zero, it gives what the steps of the older cores give.
  const uint32_t quotient = divisor != 0 ? dividend / divisor : mask;
  const uint32_t remainder = divisor != 0 ? dividend % divisor : dividend;
  const auto mode = static_cast<DivideMode>(instruction.get(Switch::Division));
  core.word(step.dest) = mode == DivideMode::Remainder ? remainder : quotient;
  if (mode == DivideMode::Both)
    core.word(step.dest + file::kWord) = remainder;
}

void narrowLongInteger(Core& core, const Step& step) {
  const auto value = static_cast<int64_t>(uint64_t{core.word(step.b)} << 32 | core.word(step.a));
  core.word(step.dest) = saturated<int32_t>(value);
}

void compareIndices(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  // For each relation, the outcomes that satisfy it: bit 0 less, bit 1 equal, bit 2 greater.
  constexpr std::array<uint8_t, kRelations.size()> kAccepted{0b010, 0b101, 0b001,
                                                             0b011, 0b100, 0b110};
  uint32_t holds = 1;
  for (uint32_t dim = 0; dim < kDims; ++dim) {
    const int32_t a = core.at<int32_t>(step.a)[instruction.a.kind == Kind::I ? dim : 0];
    const int32_t b = core.at<int32_t>(step.b)[dim];
    if (instruction.get(Switch::Dims) >> dim & 1)
      holds &= kAccepted[relationOf(instruction.op)] >> ((a >= b) + (a > b));
  }
  core.word(step.dest) = holds;
}

} // namespace tw::tpc::sim
