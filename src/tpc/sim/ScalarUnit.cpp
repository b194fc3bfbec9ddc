// The scalar unit. An operation on an index register is one of these steps for each dimension.

#include "support/Text.h"
#include "tpc/sim/Core.h"
#include "tpc/sim/Handlers.h"
#include "tpc/sim/Lanes.h"

#include <cstring>

namespace tw::tpc::sim {
namespace {

template <uint32_t Mask>
struct Scalar {
  template <auto Function>
  static void run(Core& core, const Step& step) {
    using In = Signature<decltype(Function)>::In;
    using Out = Signature<decltype(Function)>::Out;
    const Out result = Function(fromBits<In>(core.word(step.a)), fromBits<In>(core.word(step.b)),
                                fromBits<Out>(core.word(step.c)), {step.mode, core.rounder});
    core.word(step.dest) = wordOf(result) & Mask;
  }
};

} // namespace

Handler scalarLanewise(const Instruction& instruction) {
  return instruction.dest.kind == Kind::SP ? laneHandler<Scalar<1>>(instruction)
                                           : laneHandler<Scalar<UINT32_MAX>>(instruction);
}

void copyWord(Core& core, const Step& step) { core.word(step.dest) = core.word(step.a); }

void copyLowBit(Core& core, const Step& step) { core.word(step.dest) = core.word(step.a) & 1; }

void copyIndex(Core& core, const Step& step) {
  static_assert(file::kIndexBytes == file::kAddressBytes);
  std::memmove(core.at(step.dest), core.at(step.a), file::kIndexBytes);
}

void permuteIndex(Core& core, const Step& step) {
  Coordinates result;
  for (uint32_t dim = 0; dim < kDims; ++dim) {
    const uint32_t source = (core.word(step.b) >> (3 * dim)) & 7;
    if (source >= kDims)
      throw Fault{&step, concat("asks for dimension ", source, ", and an index has 0 to 4"),
                  "the selector holds three bits for each dimension"};
    result[dim] = core.at<uint32_t>(step.a)[source];
  }
  std::ranges::copy(result, core.at<uint32_t>(step.dest));
}

void divideStep(Core& core, const Step& step) {
  const Instruction& instruction = *step.instruction;
  const uint32_t mask = UINT32_MAX >> (32 - 8 * laneBytes(instruction.type));
  const uint64_t divisor = core.word(step.a) & mask;
  uint32_t remainder = core.word(step.old) & mask;
  uint32_t quotient = core.word(step.old + file::kWord) & mask;
  const int first = instruction.get(Switch::Step);
  const int last = instruction.op == Op::Udiv4Step ? std::max(first - 3, 0) : first;
  for (int bit = first; bit >= last; --bit) {
    if (remainder >= divisor << bit) {
      remainder -= divisor << bit;
      quotient |= 1U << bit;
    }
  }
  core.word(step.dest) = remainder;
  core.word(step.dest + file::kWord) = quotient & mask;
}

void drawRandom(Core& core, const Step& step) {
  for (uint32_t i = 0; i < step.mode; ++i)
    core.at<uint32_t>(step.dest)[i] = core.draw(core.at<uint32_t>(step.a)[i]);
}

} // namespace tw::tpc::sim
