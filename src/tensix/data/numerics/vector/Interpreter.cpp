#include "tensix/data/numerics/vector/Interpreter.h"

#include "tensix/data/VectorProgram.h"
#include "tensix/data/numerics/vector/LaneRules.h"

#include <cstring>

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/vector/Interpreter.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "tensix/data/numerics/vector/MultiplyAdd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::HWY_NAMESPACE {
namespace {

using namespace lane;
using abi::VectorOp;

constexpr uint32_t kRowLanes = 8;

struct alignas(64) Value {
  uint32_t lanes[kVectorLanes];
};

struct Operands {
  uint32_t* out;
  const uint32_t* a;
  const uint32_t* b;
  const uint32_t* c;
};

/// Sets each lane of the result to `rule(lane)`.
template <typename Rule>
HWY_INLINE void fill(uint32_t* __restrict out, Rule rule) {
#pragma clang loop vectorize(assume_safety)
  for (uint32_t i = 0; i < kVectorLanes; ++i)
    out[i] = rule(i);
}

template <Arithmetic Chip>
HWY_INLINE void runArithmetic(const VectorStep& step, const Operands& at) {
  const auto read = [](const uint32_t* lanes, bool negated) HWY_ATTR {
    return floatsOf(hn::Xor(hn::LoadU(WordTag(), lanes), word(negated ? kSign : 0)));
  };
  const bool negatesAddend = (step.mode & 2) != 0;
  for (size_t i = 0; i < kVectorLanes; i += kLanes) {
    const Floats a = read(at.a + i, (step.mode & 1) != 0);
    Floats result;
    if (step.op == VectorOp::MultiplyAdd)
      result = multiplyAdd<Chip>(a, read(at.b + i, false), read(at.c + i, negatesAddend));
    else if (step.op == VectorOp::Add)
      result = vectorAdd<Chip>(a, read(at.b + i, negatesAddend));
    else
      result = vectorMultiply<Chip>(a, read(at.b + i, false));
    hn::StoreU(bitsOf(result), WordTag(), at.out + i);
  }
}

HWY_INLINE void runNarrow(abi::Narrowing narrowing, const Operands& at) {
  using enum abi::Narrowing;
  constexpr uint32_t kLimits[] = {0,         0,        UINT8_MAX,  INT8_MAX,
                                  UINT8_MAX, INT8_MAX, UINT16_MAX, INT16_MAX};
  const uint32_t limit = kLimits[static_cast<size_t>(narrowing)];
  const uint32_t bits = narrowing == FloatTo7Bits ? 7 : 10;
  if (narrowing <= FloatTo7Bits)
    fill(at.out, [&](uint32_t i) { return shorten(at.a[i], at.b[i], bits); });
  else if (narrowing == IntToUInt8 || narrowing == IntToInt8)
    fill(at.out, [&](uint32_t i) { return descale(at.a[i], at.b[i], at.c[i], limit); });
  else
    fill(at.out, [&](uint32_t i) { return toInteger(at.a[i], at.b[i], limit); });
}

HWY_INLINE void runShuffle(abi::Shuffling shuffling, const Operands& at) {
  for (uint32_t first = 0; first < kVectorLanes; first += kRowLanes) {
    if (shuffling == abi::Shuffling::RepeatFirstRow) {
      std::copy_n(at.a, kRowLanes, at.out + first);
      continue;
    }
    at.out[first] = shuffling == abi::Shuffling::Rotate ? at.a[first + kRowLanes - 1] : 0;
    std::copy_n(at.a + first, kRowLanes - 1, at.out + first + 1);
  }
}

/// A store of floats flushes denormals, and cuts off what DST has no room for.
HWY_INLINE void runAccess(const Command& command, const VectorStep& step, const Operands& at) {
  auto* pair = reinterpret_cast<uint32_t*>(command.out) + elementOf(step.immediate & ~1U, 0);
  const bool isOdd = step.immediate % 2 != 0;
  const auto elements = static_cast<DstElements>(step.mode);
  const bool floats = elements == DstElements::Floats;
  const Words kept = word(elements == DstElements::Halves ? 0xFFFF
                          : floats && !command.wideDst    ? 0xFFFF0000
                                                          : ~0U);
  for (size_t i = 0; i < kVectorLanes; i += kLanes) {
    Words even;
    Words odd;
    hn::LoadInterleaved2(WordTag(), pair + 2 * i, even, odd);
    const Words old = isOdd ? odd : even;
    if (step.op == VectorOp::Load) {
      hn::StoreU(hn::And(old, kept), WordTag(), at.out + i);
      continue;
    }
    Words value = hn::And(hn::LoadU(WordTag(), at.a + i), kept);
    if (floats)
      value = hn::IfThenElse(hn::Eq(hn::And(value, word(kExponent)), word(0)),
                             hn::And(value, word(kSign)), value);
    if (step.in[1] != 0)
      value = hn::IfThenElse(hn::Eq(hn::LoadU(WordTag(), at.b + i), word(0)), old, value);
    hn::StoreInterleaved2(isOdd ? even : value, isOdd ? value : odd, WordTag(), pair + 2 * i);
  }
}

HWY_INLINE void runStep(const Command& command, const VectorStep& step, const Operands& at) {
  const uint32_t mode = step.mode;
  const uint32_t immediate = step.immediate;
  // The command's `b` is the core's registers, which only its own log touches.
  auto* registers = reinterpret_cast<uint32_t*>(const_cast<std::byte*>(command.b));
#define TW_RULE(op, ...)                                                                           \
  case VectorOp::op:                                                                               \
    return fill(at.out, [&](uint32_t i) -> uint32_t {                                              \
      [[maybe_unused]] const uint32_t a = at.a[i], b = at.b[i], c = at.c[i];                       \
      return __VA_ARGS__;                                                                          \
    })
  switch (step.op) {
    TW_RULE(Copy, a);
    TW_RULE(Negate, a ^ kSign);
    TW_RULE(FloatAbs, floatAbs(a));
    TW_RULE(IntAbs, isNegative(a) ? -a : a);
    TW_RULE(IntAdd, a + b);
    TW_RULE(IntSubtract, a - b);
    TW_RULE(And, a & b);
    TW_RULE(AndNot, a & ~b);
    TW_RULE(Or, a | b);
    TW_RULE(Xor, a ^ b);
    TW_RULE(Not, ~a);
    TW_RULE(Shift, shift(a, b, mode != 0));
    TW_RULE(LeadingZeros, std::countl_zero(mode != 0 ? a & ~kSign : a));
    TW_RULE(Exponent, exponentOf(a) - (mode != 0 ? 0 : 127));
    TW_RULE(Mantissa, (a & kMantissa) | (mode != 0 ? 0 : kMantissa + 1));
    TW_RULE(SetExponent, blend(kExponent, mode != 0 ? b : b << 23, a));
    TW_RULE(SetMantissa, blend(kMantissa, b, a));
    TW_RULE(SetSign, blend(kSign, b, a));
    TW_RULE(AddExponent, addExponent(a, b));
    TW_RULE(Extreme, isBelow(a, b) == ((mode >> i / kRowLanes & 1) != 0) ? b : a);
    TW_RULE(UnsignedExtreme, (a < b) == (mode != 0) ? b : a);
    TW_RULE(Recode, recode(a, mode != 0));
    TW_RULE(ToFloat, mode != 0 ? toFloat(a, b) : toFloat(a));
    TW_RULE(Multiply23, multiply23(a, b, mode != 0));
    TW_RULE(EstimateReciprocal, estimateReciprocal(a));
    TW_RULE(Noise, noise(noise(command.words[2]) + immediate * kVectorLanes + i) &
                       (mode != 0 ? kMantissa : ~0U));
    TW_RULE(Constant, immediate);
    TW_RULE(LaneNumbers, 2 * i);
    TW_RULE(Select, blend(a, b, c));
    TW_RULE(IsNegative, maskIf(isNegative(a)));
    TW_RULE(IsEqual, maskIf(a == b));
    TW_RULE(IsBelow, maskIf(isBelow(a, b)));
    TW_RULE(Decode, mode == 8 ? decode8(a) : decode16(a));
#undef TW_RULE
  case VectorOp::Add:
  case VectorOp::Multiply:
  case VectorOp::MultiplyAdd:
    return programOf(command).chip == Arithmetic::Wormhole
               ? runArithmetic<Arithmetic::Wormhole>(step, at)
               : runArithmetic<Arithmetic::Blackhole>(step, at);
  case VectorOp::Narrow:
    return runNarrow(static_cast<abi::Narrowing>(mode % 8), at);
  case VectorOp::Shuffle:
    return runShuffle(static_cast<abi::Shuffling>(mode), at);
  case VectorOp::MoveRow:
    std::copy_n(at.a, kVectorLanes, at.out);
    std::copy_n(at.b + mode % 4 * kRowLanes, kRowLanes, at.out + mode / 4 % 4 * kRowLanes);
    return;
  case VectorOp::Recall:
    std::copy_n(registers + immediate * kVectorLanes, kVectorLanes, at.out);
    return;
  case VectorOp::Keep:
    std::copy_n(at.a, kVectorLanes, registers + immediate * kVectorLanes);
    return;
  case VectorOp::Load:
  case VectorOp::Store:
    return runAccess(command, step, at);
  case VectorOp::Idle:
    return;
  }
}

} // namespace

void runVectorProgram(const Command& command) {
  const VectorProgram& program = programOf(command);
  thread_local std::vector<Value> room;
  if (room.size() < program.values)
    room.resize(program.values);
  Value* values = room.data();
  for (const VectorStep& step : program.steps)
    runStep(command, step,
            {values[step.out].lanes, values[step.in[0]].lanes, values[step.in[1]].lanes,
             values[step.in[2]].lanes});
}

} // namespace tw::tensix::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace tw::tensix {

HWY_EXPORT(runVectorProgram);

void executeVector(const Command& command) { HWY_DYNAMIC_DISPATCH(runVectorProgram)(command); }

void executeVectorAside(Command command, std::byte* slots) {
  alignas(uint32_t) std::array<std::byte, sizeof(uint32_t) * kVectorRegisters * kVectorLanes> copy;
  std::copy_n(command.b, copy.size(), copy.data());
  command.b = copy.data();
  command.out = slots;
  executeVector(command);
}

} // namespace tw::tensix
#endif
