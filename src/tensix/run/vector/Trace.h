// SFPI code as the math processor ran it, and what is made of that.
//
// The code's scalar control flow cannot depend on a vector. So the timing thread only writes its
// vector operations down, one after the other, as a *trace*. At the end of a call the trace is
// compiled, as Tenstorrent's compiler would have compiled the unrolled code, into a program for the
// executor and the cycles that it takes. Most calls repeat an earlier trace, and reuse all that.
#pragma once

#include "tensix/data/VectorProgram.h"

#include <span>

namespace tw::tensix {

/// A node's place in its trace. The first stands for an operand that is left out.
using TraceId = uint32_t;

/// One operation, and the vector that it gives.
struct TraceNode {
  enum Flags : uint8_t {
    InRegister = 1, ///< It takes one of the eight registers while it is live.
    Written = 2,    ///< It is an operator of the source, which the compiler may combine.
    Literal = 4,    ///< A constant whose value the compiler knows.
    Half = 8,       ///< A constant that fits into an addition or a multiplication.
    Sparing = 16,   ///< It takes such a constant in, rather than be fused.
  };

  abi::VectorOp op = abi::VectorOp::Idle;
  uint8_t mode = 0;
  uint8_t cycles = 0;
  uint8_t flags = 0;
  std::array<TraceId, 3> in = {};
  uint32_t immediate = 0;
  uint32_t site = 0;
  /// A new one begins where the enabled lanes change, or straight code ends. Nodes of two stretches
  /// are never combined.
  uint32_t stretch = 0;

  bool has(Flags flag) const { return (flags & flag) != 0; }
  bool isLiteral(uint32_t bits) const { return has(Literal) && immediate == bits; }
};

using Trace = std::vector<TraceNode>;

inline constexpr uint32_t kFloatOne = 0x3F800000;
inline constexpr uint32_t kFloatMinusOne = 0xBF800000;
inline constexpr uint32_t kGeneralRegisters = 8;
/// What the next four registers hold.
inline constexpr std::array<uint32_t, 4> kFixedConstants = {0x3F56594B, 0, kFloatOne,
                                                            kFloatMinusOne};

struct CompiledCall {
  struct Cost {
    uint32_t site;
    uint32_t cycles;
  };
  /// The first load of what a slot held before the call.
  struct FirstLoad {
    uint32_t site = 0;
    DstElements elements = DstElements::Floats;
  };

  VectorProgram program;
  std::vector<Cost> costs;
  std::array<FirstLoad, kDstSlots> firstLoads = {};
  uint32_t mostLive = 0; ///< Vectors in registers at once.
  uint32_t mostLiveSite = 0;
};

/// How often each node is an operand of one that matters. A node with an effect counts itself.
std::vector<uint32_t> countUses(const Trace& trace);

/// Fuses products with sums, and folds negations, where Tenstorrent's compiler does.
void combine(Trace& trace, Arithmetic chip);

CompiledCall compile(Trace trace, Arithmetic chip);

} // namespace tw::tensix
