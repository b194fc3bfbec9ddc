// Functions that compare floats, choose among them, or only look at their signs.

// Highway includes this file again for each instruction set.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tensix/data/numerics/functions/Comparisons.cpp"
#include <hwy/foreach_target.h>

#include "tensix/data/numerics/functions/Definition-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tensix::functions::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats truth(Condition holds) { return where(holds, splat(1), 0); }

// The chip's comparisons with zero take a denormal for a number, and are false of a NaN.
HWY_INLINE Condition isAboveZero(Floats x) { return Not(Or(Or(hasSign(x), isZero(x)), IsNaN(x))); }
HWY_INLINE Condition isBelowZero(Floats x) { return isAboveZero(Neg(x)); }

/// Blackhole stores only the elements that it replaces, so the others may stay denormal.
HWY_INLINE Words raised(const Chip& chip, Floats x, Floats limit) {
  const Floats kept = chip.isWormhole ? flushed(x) : x;
  return bitsOf(where(precedes(x, limit), chip.stored(limit, Rounding::Truncate), kept));
}

constexpr Kernel kAtLeast = IN_FLOATS(atLeast(a, p));
constexpr Kernel kClamp = IN_FLOATS(atMost(atLeast(a, p), q));
constexpr Kernel kClampOnChip = ON_CHIP(Truncate, earlier(later(a, p), q));
constexpr Kernel kLeak = IN_FLOATS(where(a > 0, a, a* p));
constexpr Kernel kLeakOnChip = ON_CHIP(Truncate, where(hasSign(a), chip.product(a, p), a));
constexpr Kernel kChooseByBits = IN_WORDS(where(a == 0, c, b));
constexpr Kernel kMaskByBits = IN_WORDS(where(b == 0, 0, a));

constexpr Definition kDefinitions[] = {
    {"gt", IN_FLOATS(truth(a > b))},
    {"lt", IN_FLOATS(truth(a < b))},
    {"ge", IN_FLOATS(truth(a >= b))},
    {"le", IN_FLOATS(truth(a <= b))},
    {"eq", IN_FLOATS(truth(a == b))},
    {"ne", IN_FLOATS(truth(Not(a == b)))},

    {"gtz", IN_FLOATS(truth(a > 0)), ON_CHIP(Truncate, truth(isAboveZero(a)))},
    {"ltz", IN_FLOATS(truth(a < 0)), ON_CHIP(Truncate, truth(isBelowZero(a)))},
    {"gez", IN_FLOATS(truth(a >= 0)), ON_CHIP(Truncate, truth(Or(isAboveZero(a), isZero(a))))},
    {"lez", IN_FLOATS(truth(a <= 0)), ON_CHIP(Truncate, truth(Or(isBelowZero(a), isZero(a))))},
    {"eqz", IN_FLOATS(truth(a == 0)), ON_CHIP(Truncate, truth(isZero(a)))},
    {"nez", IN_FLOATS(truth(Not(a == 0))), ON_CHIP(Truncate, truth(Not(isZero(a))))},
    {"logical_not", IN_FLOATS(truth(a == 0)), ON_CHIP(Truncate, truth(hasNoBits(a)))},

    {"abs", IN_FLOATS(Abs(a)), ON_CHIP(Truncate, where(IsNaN(a), a, Abs(a)))},
    {"neg", IN_FLOATS(Neg(a)), ON_CHIP(Truncate, Neg(a))},
    {"sign", IN_FLOATS(truth(a > 0) - truth(a < 0)),
     ON_CHIP(Truncate, where(isZero(a), 0, CopySign(splat(1), a)))},
    {"signbit", IN_FLOATS(truth(hasSign(a)))},

    {"max", IN_FLOATS(atLeast(a, b)), ON_CHIP(Truncate, later(a, b))},
    {"min", IN_FLOATS(atMost(a, b)), ON_CHIP(Truncate, earlier(a, b))},
    {"max_with_scalar", kAtLeast, ON_CHIP(Truncate, later(a, p))},
    {"min_with_scalar", IN_FLOATS(atMost(a, p)), ON_CHIP(Truncate, earlier(a, p))},
    {"relu", IN_FLOATS(atLeast(a, 0)), IN_WORDS(raised(chip, floatsOf(a), splat(0)))},
    {"max_scalar", kAtLeast, IN_WORDS(raised(chip, floatsOf(a), floatsOf(p)))},
    {"relu_max", IN_FLOATS(atLeast(atMost(a, p), 0)),
     ON_CHIP(Truncate, later(earlier(a, p), splat(0)))},
    {"hardtanh", kClamp, kClampOnChip},
    {"clamp", kClamp, kClampOnChip},
    {"leaky_relu", kLeak, kLeakOnChip},
    {"prelu", kLeak, kLeakOnChip},

    // On the chip these test all bits, so -0 is true.
    {"where", IN_FLOATS(where(a == 0, c, b)), kChooseByBits},
    {"where_int", kChooseByBits},
    {"mask", IN_FLOATS(where(b == 0, 0, a)), kMaskByBits},
    {"mask_to_infinity", IN_FLOATS(where(b == 0, kInfinity, a)),
     IN_WORDS(where(b == 0, kExponentBits, a))},
};

} // namespace

Definitions comparisons() { return kDefinitions; }

} // namespace tw::tensix::functions::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
