// What half and the 8-bit floats have that does not round: compares, MIN and MAX, and the
// instructions that take a float apart or put one together. These work on the bits.

#include "tpc/isa/Floats.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"

namespace tw::tpc::sim {
namespace {

/// Runs `function(format, a, b, c)` on the bits of each lane, or of a scalar.
template <typename Function>
void forEachLane(Core& core, const Step& step, Function function, uint32_t third) {
  const Instruction& instruction = *step.instruction;
  const FloatFormat format = FloatFormat::of(instruction.type, core.floatBias);
  withType(instruction.type, [&]<typename Lane>(Lane) {
    using T = Bits<Lane>;
    const T *a = core.at<T>(step.a), *b = core.at<T>(step.b), *c = core.at<T>(third);
    if (instruction.slot == Slot::Spu) {
      const uint32_t result = function(format, *a, *b, *c);
      core.word(step.dest) = instruction.dest.kind == Kind::SP ? result & 1 : result;
      return;
    }
    for (uint32_t i = 0; i < kVectorBytes / sizeof(T); ++i)
      core.at<T>(step.dest)[i] = function(format, a[i], b[i], c[i]);
  });
}

bool isNan(const FloatFormat& format, uint32_t bits) {
  return (bits & format.nan()) > format.infinity();
}

/// An integer in the order of the floats, and the same for both zeros.
int32_t rank(const FloatFormat& format, uint32_t bits) {
  const auto magnitude = static_cast<int32_t>(bits & format.nan());
  return bits & format.signBit() ? -magnitude : magnitude;
}

template <typename Holds>
void compare(Core& core, const Step& step) {
  forEachLane(
      core, step,
      [](const FloatFormat& format, uint32_t a, uint32_t b, uint32_t) {
        const bool isUnordered = isNan(format, a) || isNan(format, b);
        const bool holds = isUnordered ? std::same_as<Holds, std::not_equal_to<>>
                                       : Holds{}(rank(format, a), rank(format, b));
        return holds ? UINT32_MAX : 0;
      },
      step.a);
}

/// As for the wider floats, a NaN wins, and -0 is less than +0.
template <bool Greatest>
void extreme(Core& core, const Step& step) {
  forEachLane(
      core, step,
      [](const FloatFormat& format, uint32_t a, uint32_t b, uint32_t) {
        const bool isLess =
            rank(format, a) < rank(format, b) || (rank(format, a) == rank(format, b) && a > b);
        return isNan(format, a) || isNan(format, b) ? format.nan() : isLess == Greatest ? b : a;
      },
      step.a);
}

void extractExponent(Core& core, const Step& step) {
  const bool isBiased = step.instruction->has(Switch::Biased);
  forEachLane(
      core, step,
      [=](const FloatFormat& format, uint32_t a, uint32_t, uint32_t) {
        return format.exponentField(a) - (isBiased ? 0 : format.bias);
      },
      step.a);
}

/// A bit for each class. A byte has no room for the two of NaNs, which so give 0.
uint32_t classOf(const FloatFormat& format, uint32_t bits) {
  const uint32_t magnitude = bits & format.nan();
  if (isNan(format, bits))
    return 1U << (8 + (magnitude >> (format.mantissaBits - 1) & 1));
  const uint32_t size =
      (magnitude != 0) + (format.exponentField(bits) != 0) + (magnitude == format.infinity());
  return 1U << (bits & format.signBit() ? 3 - size : 4 + size);
}

void classify(Core& core, const Step& step) {
  forEachLane(
      core, step,
      [](const FloatFormat& format, uint32_t a, uint32_t, uint32_t) { return classOf(format, a); },
      step.a);
}

void form(Core& core, const Step& step) {
  const Instruction& with = *step.instruction;
  forEachLane(
      core, step,
      [&](const FloatFormat& format, uint32_t a, uint32_t b, uint32_t c) {
        const uint32_t field = (with.has(Switch::ExpIsNum) ? a : format.exponentField(a)) +
                               (with.has(Switch::ExpAddBias) ? format.bias : 0);
        const bool given = (b & (with.has(Switch::SignLsb) ? 1 : format.signBit())) != 0;
        const bool sign = with.has(Switch::ForceSign1) || (given && !with.has(Switch::ForceSign0));
        return (sign ? format.signBit() : 0) | (field << format.mantissaBits & format.infinity()) |
               (c & (format.nan() - format.infinity()));
      },
      step.c);
}

} // namespace

void classifyWithLimits(Core& core, const Step& step) {
  forEachLane(
      core, step,
      [](const FloatFormat& format, uint32_t a, uint32_t high, uint32_t low) {
        const uint32_t sign = a & format.signBit();
        if (!isNan(format, a) && rank(format, a ^ sign) >= rank(format, high))
          return classOf(format, sign | format.infinity());
        return classOf(
            format,
            !isNan(format, a) && format.exponentField(a) <= format.exponentField(low) ? sign : a);
      },
      step.d);
}

Handler smallFloatHandler(const Instruction& instruction) {
  const Op op = instruction.op;
  if (!kSmallFloats.has(instruction.type) || instruction.has(Switch::MaskEqZero))
    return nullptr;
  if (is(op, OpClass::Rounds))
    return vectorUnit().computeSmallFloats;
  if (isCompare(op) || isSelect(op)) {
    // The last two relations come with their operands exchanged.
    constexpr std::array<Handler, kRelations.size()> kCompares{
        compare<std::equal_to<>>,   compare<std::not_equal_to<>>, compare<std::less<>>,
        compare<std::less_equal<>>, compare<std::less<>>,         compare<std::less_equal<>>};
    return kCompares[relationOf(op)];
  }
  switch (op) {
  case Op::Max:
    return extreme<true>;
  case Op::Min:
    return extreme<false>;
  case Op::ExtractExp:
    return extractExponent;
  case Op::Fclass:
    return classify;
  case Op::FormFpNum:
    return form;
  default:
    return nullptr;
  }
}

} // namespace tw::tpc::sim
