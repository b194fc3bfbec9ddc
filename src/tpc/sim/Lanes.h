// What each lane-wise instruction does to one lane. The scalar unit, the index registers and the
// vector unit at every SIMD width all run these same functions, so they agree to the bit.
//
// A function takes the lanes of operands A and B and a third: the accumulator, or C. If its result
// is wider than its sources, a vector's results are dealt across the registers of a tuple.
#pragma once

#include "tpc/sim/Numbers.h"
#include "tpc/sim/Step.h"

#include <functional>

namespace tw::tpc::sim {

/// The switches that change a lane's arithmetic; their places here are their bits in `Step::mode`.
inline constexpr std::array kLaneSwitches{
    Switch::Saturate,   Switch::Neg,      Switch::RoundHalfUp, Switch::Set,
    Switch::StartMsb,   Switch::Biased,   Switch::ExpAddBias,  Switch::ForceSign0,
    Switch::ForceSign1, Switch::ExpIsNum, Switch::SignLsb,     Switch::NoSaturation};

constexpr uint32_t laneFlag(Switch which) {
  return 1U << (std::ranges::find(kLaneSwitches, which) - kLaneSwitches.begin());
}

struct Mode {
  uint32_t flags = 0;
  Rounder rounder;

  template <Switch Which>
  constexpr bool has() const {
    constexpr uint32_t kFlag = laneFlag(Which);
    return (flags & kFlag) != 0;
  }
  /// Exact, and so free of the rounding mode.
  constexpr float negatedIfAsked(float value) const {
    return fromBits<float>(bitsOf(value) ^ (has<Switch::Neg>() ? kSignBit<float> : 0));
  }
  template <typename T, typename From>
  constexpr T narrowed(From value) const {
    return has<Switch::Saturate>() ? saturated<T>(value) : static_cast<T>(value);
  }
};

namespace lane {

template <typename T>
T add(T a, T b, T, Mode mode) {
  if constexpr (Float<T>)
    return rounded<T>(valueOf(a) + valueOf(b), mode.rounder);
  else
    return mode.narrowed<T>(Wider<T>{a} + b);
}

template <typename T>
T subtract(T a, T b, T, Mode mode) {
  if constexpr (Float<T>) {
    const T difference = rounded<T>(valueOf(a) - valueOf(b), mode.rounder);
    const bool negates = mode.has<Switch::Neg>() && !isNan(difference);
    return fromBits<T>(bitsOf(difference) ^ (negates ? kSignBit<T> : 0));
  } else {
    return mode.narrowed<T>(mode.has<Switch::Neg>() ? Wider<T>{b} - a : Wider<T>{a} - b);
  }
}

/// The 32-bit type in which products of T are summed.
template <typename T>
using Sum =
    std::conditional_t<Float<T>, float, std::conditional_t<std::is_signed_v<T>, int32_t, uint32_t>>;

template <typename T, typename Out>
Out multiply(T a, T b, Out, Mode mode) {
  if constexpr (Float<T>)
    return rounded<Out>(valueOf(a) * valueOf(b), mode.rounder);
  else
    return static_cast<Out>(wordOf(a) * wordOf(b));
}

template <typename T>
T multiplyHigh(T a, T b, T, Mode) {
  return static_cast<T>((static_cast<uint64_t>(a) * static_cast<uint64_t>(b)) >> 32);
}

template <typename T>
T doubleAndRound(T a, T b, T, Mode) {
  using Product = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
  return saturated<T>((Product{a} * b + (1 << 30)) >> 31);
}

/// With one rounding. The product is exact in a double; where the sum is not, it is made odd, so
/// that it cannot pass for a tie.
inline Bf16 fusedBf16(double a, double b, double c, const Rounder& rounder) {
  const double product = a * b;
  const double sum = product + c;
  const double part = sum - product;
  const double lost = (product - (sum - part)) + (c - part);
  auto bits = std::bit_cast<uint64_t>(sum);
  if (rounder.tiesToEven && (lost < 0 || lost > 0) && bits % 2 == 0)
    bits += (lost < 0) == (sum < 0) ? 1 : -1;
  const auto result = static_cast<float>(rounder.shorten<Bf16>(std::bit_cast<double>(bits)));
  return fromBits<Bf16>(std::isnan(sum) ? kNanBits<Bf16> : bitsOf(result) >> 16);
}

template <typename T, typename Out>
Out accumulate(T a, T b, Out sum, Mode mode) {
  if constexpr (std::same_as<Out, Bf16>) {
    return fusedBf16(mode.negatedIfAsked(valueOf(a)), valueOf(b), valueOf(sum), mode.rounder);
  } else if constexpr (Float<T>) {
    return rounded<Out>(std::fma(mode.negatedIfAsked(valueOf(a)), valueOf(b), sum), mode.rounder);
  } else {
    const int64_t product = int64_t{a} * b;
    return mode.narrowed<Out>(sum + (mode.has<Switch::Neg>() ? -product : product));
  }
}

/// A NaN wins, and -0 is less than +0.
template <typename T, bool Greatest>
T extreme(T a, T b, T, Mode) {
  if constexpr (Float<T>) {
    using Signed = std::make_signed_t<Bits<T>>;
    // Its own inverse, between the bits of floats and integers in the same order.
    const auto flip = [](Signed bits) { return Signed(bits < 0 ? bits ^ kNanBits<T> : bits); };
    const auto key = [&](T x) {
      return flip(Signed(exponentField(x) == 0 ? bitsOf(x) & kSignBit<T> : bitsOf(x)));
    };
    const Signed best = flip(extreme<Signed, Greatest>(key(a), key(b), 0, {}));
    return fromBits<T>(isNan(a) || isNan(b) ? kNanBits<T> : bitsOf(best));
  } else {
    return (a < b) == Greatest ? b : a;
  }
}

template <typename T>
T absolute(T a, T, T, Mode mode) {
  const Wider<T> magnitude = std::abs(Wider<T>{a});
  return mode.has<Switch::NoSaturation>() ? static_cast<T>(magnitude) : saturated<T>(magnitude);
}

template <typename T>
T shiftLeft(T a, T count, T, Mode) {
  return count < kWidth<T> ? static_cast<T>(uint32_t{a} << count) : 0;
}

template <typename T>
T shiftRight(T a, T count, T, Mode) {
  return count < kWidth<T> ? a >> count : 0;
}

template <typename T>
T shiftArithmetic(T a, T b, T, Mode mode) {
  const int count = fromBits<int8_t>(bitsOf(b)); // NOLINT(bugprone-signed-char-misuse)
  // Further shifts change nothing: the result has saturated, or is only the sign.
  const int64_t left = int64_t{a} << std::clamp(count, 0, 31) << (count > 31 && a == 1);
  const int right = std::clamp(-count, 0, 33);
  const int64_t half = mode.has<Switch::RoundHalfUp>() ? (int64_t{1} << right) >> 1 : 0;
  return saturated<T>((left + half) >> right);
}

template <typename T>
T countBits(T a, T, T, Mode mode) {
  return std::popcount(static_cast<T>(mode.has<Switch::Set>() ? a : ~a));
}

template <typename T>
T findFirst(T a, T, T, Mode mode) {
  const auto wanted = static_cast<T>(mode.has<Switch::Set>() ? a : ~a);
  return mode.has<Switch::StartMsb>() && wanted != 0 ? std::bit_width(wanted) - 1
                                                     : std::countr_zero(wanted);
}

template <typename T>
T reverseBits(T a, T, T, Mode) {
  return __builtin_bitreverse32(a) >> (32 - kWidth<T>);
}

template <typename T>
std::make_signed_t<Bits<T>> exponent(T a, T, std::make_signed_t<Bits<T>>, Mode mode) {
  return static_cast<int>(exponentField(a)) - (mode.has<Switch::Biased>() ? 0 : kExponentBias);
}

template <typename T>
Bits<T> classify(T a, T, Bits<T>, Mode) {
  const uint32_t magnitude = bitsOf(a) & kNanBits<T>;
  const uint32_t rank = (magnitude != 0) + (exponentField(a) != 0) + (exponentField(a) == 0xFF);
  const uint32_t quiet = (magnitude >> (kMantissaBits<T> - 1)) & 1;
  return 1U << (isNan(a) ? 8 + quiet : (magnitude == bitsOf(a) ? 4 + rank : 3 - rank));
}

template <typename T>
T form(T a, T b, T c, Mode mode) {
  const uint32_t field = (mode.has<Switch::ExpIsNum>() ? bitsOf(a) : exponentField(a)) +
                         (mode.has<Switch::ExpAddBias>() ? kExponentBias : 0);
  const bool given = (bitsOf(b) & (mode.has<Switch::SignLsb>() ? 1 : kSignBit<T>)) != 0;
  const bool sign = mode.has<Switch::ForceSign1>() || (given && !mode.has<Switch::ForceSign0>());
  return fromBits<T>((sign ? kSignBit<T> : 0) | (field & 0xFF) << kMantissaBits<T> |
                     (bitsOf(c) & ((1U << kMantissaBits<T>)-1)));
}

/// All ones where it holds. The other relations are these with the operands exchanged.
template <typename T, typename Relation>
Bits<T> compare(T a, T b, Bits<T>, Mode) {
  return Relation{}(valueOf(a), valueOf(b)) ? static_cast<Bits<T>>(~0U) : 0;
}

template <typename T>
T sharesNoBit(T a, T b, T, Mode) {
  return (a & b) == 0 ? static_cast<T>(~0U) : 0;
}

template <typename T, typename Operation>
T bitwise(T a, T b, T, Mode) {
  return Operation{}(a, b);
}

template <typename T>
T andNot(T a, T b, T, Mode) {
  return a & ~b;
}

template <typename T>
T complement(T a, T, T, Mode) {
  return ~a;
}

} // namespace lane

template <typename Function>
struct Signature;
template <typename Source, typename Result>
struct Signature<Result (*)(Source, Source, Result, Mode)> {
  using In = Source;
  using Out = Result;
};

/// Whether the instruction is one of the functions above with A and B exchanged.
constexpr bool exchangesOperands(Op op) {
  return op == Op::CmpGrt || op == Op::CmpGeq || op == Op::SelGrt || op == Op::SelGeq ||
         op == Op::Sel2Grt || op == Op::Sel2Geq;
}

/// The instruction's function, as `Unit::run<function>`; for a select, that of its comparison.
/// Null if it is not lane-wise.
template <typename Unit, typename T>
Handler laneHandlerFor(const Instruction& instruction) {
  using namespace lane;
  using U = Bits<T>;
  constexpr bool kIsWord = std::integral<T> && sizeof(T) == 4;
  const bool widens = !Float<T> || instruction.has(Switch::AccFp32);
  using Plain = std::conditional_t<Float<T>, T, Sum<T>>;
  switch (instruction.op) {
  case Op::Add:
    return Unit::template run<add<T>>;
  case Op::Sub:
    return Unit::template run<subtract<T>>;
  case Op::Mul:
    if constexpr (kIsWord) {
      if (instruction.has(Switch::DoubleAndRound))
        return Unit::template run<doubleAndRound<T>>;
      if (instruction.has(Switch::Upper32))
        return Unit::template run<multiplyHigh<T>>;
    }
    if (widens)
      return Unit::template run<multiply<T, Sum<T>>>;
    return Unit::template run<multiply<T, Plain>>;
  case Op::Mac:
  case Op::Madd:
    if constexpr (!kIsWord) {
      if (widens)
        return Unit::template run<accumulate<T, Sum<T>>>;
      return Unit::template run<accumulate<T, Plain>>;
    }
    return nullptr;
  case Op::Max:
    return Unit::template run<extreme<T, true>>;
  case Op::Min:
    return Unit::template run<extreme<T, false>>;
  case Op::Or:
    return Unit::template run<bitwise<U, std::bit_or<>>>;
  case Op::And:
    if (instruction.has(Switch::AndNot))
      return Unit::template run<andNot<U>>;
    return Unit::template run<bitwise<U, std::bit_and<>>>;
  case Op::Xor:
    return Unit::template run<bitwise<U, std::bit_xor<>>>;
  case Op::Not:
    return Unit::template run<complement<U>>;
  case Op::Shl:
    return Unit::template run<shiftLeft<U>>;
  case Op::Shr:
    return Unit::template run<shiftRight<U>>;
  case Op::Popcnt:
    return Unit::template run<countBits<U>>;
  case Op::FindFirst:
    return Unit::template run<findFirst<U>>;
  case Op::Brev:
    return Unit::template run<reverseBits<U>>;
  case Op::CmpEq:
  case Op::SelEq:
    if (instruction.has(Switch::MaskEqZero))
      return Unit::template run<sharesNoBit<U>>;
    return Unit::template run<compare<T, std::equal_to<>>>;
  case Op::CmpNeq:
  case Op::SelNeq:
    return Unit::template run<compare<T, std::not_equal_to<>>>;
  case Op::CmpLess:
  case Op::CmpGrt:
  case Op::SelLess:
  case Op::SelGrt:
  case Op::Sel2Less:
  case Op::Sel2Grt:
    return Unit::template run<compare<T, std::less<>>>;
  case Op::CmpLeq:
  case Op::CmpGeq:
  case Op::SelLeq:
  case Op::SelGeq:
  case Op::Sel2Leq:
  case Op::Sel2Geq:
    return Unit::template run<compare<T, std::less_equal<>>>;
  default:
    break;
  }
  if constexpr (Float<T>) {
    if (instruction.op == Op::ExtractExp)
      return Unit::template run<exponent<T>>;
    if (instruction.op == Op::Fclass)
      return Unit::template run<classify<T>>;
    if (instruction.op == Op::FormFpNum)
      return Unit::template run<form<T>>;
  } else {
    if (instruction.op == Op::Abs)
      return Unit::template run<absolute<T>>;
    if (instruction.op == Op::Ash)
      return Unit::template run<shiftArithmetic<T>>;
  }
  return nullptr;
}

template <typename Unit>
Handler laneHandler(const Instruction& instruction) {
  return withType(instruction.type,
                  [&]<typename T>(T) { return laneHandlerFor<Unit, T>(instruction); });
}

} // namespace tw::tpc::sim
