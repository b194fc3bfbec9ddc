// Arithmetic on half and the 8-bit floats, for both units. Like a conversion, it widens the lanes
// to doubles, in which every sum and product is exact enough to be rounded only once.

#if defined(TW_TPC_SIM_SMALL_FLOATS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef TW_TPC_SIM_SMALL_FLOATS_INL_H
#undef TW_TPC_SIM_SMALL_FLOATS_INL_H
#else
#define TW_TPC_SIM_SMALL_FLOATS_INL_H
#endif

#include "tpc/sim/Convert-inl.h"

HWY_BEFORE_NAMESPACE();
namespace tw::tpc::sim::HWY_NAMESPACE {

/// MUL, MAC, MADD, ADD and SUB. The addend of a product is c.
inline void computeSmallFloats(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  const bool isVector = instruction.slot == Slot::Vpu,
             multiplies = is(instruction.op, OpClass::Product);
  const bool isWide = instruction.has(Switch::AccFp32) || kByteFloats.has(instruction.type);
  const LaneFormat small{instruction.type, core.floatBias};
  const LaneFormat sums = isWide ? LaneFormat{Type::F32} : small;
  const Clusters clusters{laneBytes(sums.type), isVector ? kVectorBytes / laneBytes(sums.type) : 1};
  const double sign = instruction.has(Switch::Neg) ? -1 : 1;
  const uint32_t count = clusters.count;

  alignas(kDualGroupBytes) std::array<Doubles, 4> results;
  alignas(kDualGroupBytes) Doubles b, c;
  for (unsigned part = 0; part < instruction.dest.count; ++part) {
    double* a = results[part].data();
    widen(small, core.at(step.b), part, clusters, b.data());
    if (multiplies) {
      widen(small, core.at(step.a), part, clusters, a);
      for (uint32_t i = 0; i < count; ++i)
        a[i] *= sign * b[i];
    }
    if (instruction.op == Op::Mul)
      continue;
    widen(sums, core.at((multiplies ? step.c : step.a) + part * kVectorBytes), 0, clusters,
          c.data());
    const double* term = multiplies ? a : b.data();
    const double termSign = instruction.op == Op::Sub ? -1 : 1;
    for (uint32_t i = 0; i < count; ++i)
      a[i] = c[i] + termSign * term[i];
    // The host's conversion rounds and flushes as the core does. A negation comes after it.
    if (isWide)
      change(a, count, [](double x) HWY_ATTR { return static_cast<float>(x); });
  }
  for (unsigned part = 0; part < instruction.dest.count; ++part) {
    Rounding rounding = core.arithmeticRounding;
    if (!multiplies && sign < 0) {
      change(results[part].data(), count, [](double x) HWY_ATTR { return -x; });
      if (rounding == Rounding::Up || rounding == Rounding::Down)
        rounding = rounding == Rounding::Up ? Rounding::Down : Rounding::Up;
    }
    narrow(sums, rounding, core.at(step.dest + part * kVectorBytes), 0, clusters,
           results[part].data());
  }
}

} // namespace tw::tpc::sim::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
