// One iteration of a hardware loop of one block, as the modulo scheduler sees it: instructions,
// and the dependences between them within and across iterations.
#pragma once

#include "tpc/backend/Cfg.h"
#include "tpc/backend/Machine.h"

#include <unordered_set>

namespace tw::tpc::mir {

inline constexpr int kNone = -1;

struct LoopBody {
  /// A loop-carried value. `next` is the result of an instruction, and feeds no other phi.
  struct Carried {
    Value phi, initial, next;
    bool isCursor = false;  ///< It may rotate through several registers.
    bool isLiveOut = false; ///< Read after the loop.
    /// A chain of tied operands leads from `phi` to `next`, so the value stays in one register.
    bool isInPlace = false;
  };

  /// Where a value that changes in the loop comes from.
  struct Source {
    unsigned node = 0;
    /// For a phi, its index in `carried`. `node` then defines its `next`.
    int carried = kNone;
    int nextOf = kNone;
    int cursor = kNone;      ///< The cursor whose register it is in.
    Value tiedTo = kNoValue; ///< The result whose register it shares as a tied operand.
    std::vector<unsigned> readers;
  };

  /// The instance of `to` that is `distance` iterations later must issue at least `latency` bundles
  /// after `from`.
  struct Edge {
    unsigned from, to;
    int latency;
    int distance = 0;
    int cursor = kNone; ///< If set, the distance is however many registers that cursor gets.
  };

  std::vector<Instr> instrs;
  std::vector<Issue> issues;
  /// Whether each instruction must be kept from taking effect in an iteration that does not exist.
  std::vector<bool> needsGuard;
  std::vector<Carried> carried;
  std::unordered_map<Value, Source> sources;
  std::vector<Edge> edges;

  /// If not 0, the kernel reads the constants of its index and scalar arithmetic from about this
  /// many S registers, which leaves each bundle's immediate to the other instructions.
  int stepsInRegisters = 0;

  Value counter = kNoValue; ///< Read only by instructions that add a constant to it.
  std::vector<Instr> setup; ///< These run before the loop.
  /// These run after the loop, and define the induction variables that are read there.
  std::vector<Instr> finals;

  const Source* source(Value value) const {
    const auto entry = sources.find(value);
    return entry == sources.end() ? nullptr : &entry->second;
  }
  bool readsCounter(const Instr& instr) const {
    return instr.a.kind == Kind::S && instr.a.value == counter;
  }
};

/// Analyses `instrs` as the body of the loop. The function gains new values, and is otherwise
/// unchanged.
LoopBody analyseLoop(Machine& machine, Function& function, const Loop& loop,
                     std::vector<Instr> instrs, const std::unordered_set<Value>& liveOut);

/// The operand that `stepsInRegisters` moves to a register, if any.
std::optional<Role> movableStep(const LoopBody& body, const Instr& instr);
LoopBody withStepsInRegisters(Machine& machine, Function& function, LoopBody body);

} // namespace tw::tpc::mir
