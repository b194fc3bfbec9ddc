// One iteration of a hardware loop of one block, as the modulo scheduler sees it: instructions,
// and the dependences between them within and across iterations.
#pragma once

#include "tpc/backend/Cfg.h"
#include "tpc/backend/Machine.h"

#include <unordered_set>

namespace tw::tpc::mir {

inline constexpr int kNone = -1;

struct LoopBody {
  /// A phi. `next` is the result of an instruction, and of no other phi.
  struct Carried {
    Value phi, initial, next;
    bool isCursor = false;  ///< May be spread over several registers that take turns.
    bool isLiveOut = false; ///< Read after the loop.
    bool isInPlace = false; ///< Incomes lead from `phi` to `next`, so it stays in one register.
  };

  /// Where a value that changes in the loop comes from.
  struct Source {
    unsigned node = 0;
    int carried = kNone; ///< For a phi, whose node is that of its `next`.
    int nextOf = kNone;
    int cursor = kNone;      ///< The cursor whose register it is in.
    Value tiedTo = kNoValue; ///< The result that has it as its tied.
    std::vector<unsigned> readers;
  };

  /// `to`, of `distance` iterations later, issues at least `latency` after `from`.
  struct Edge {
    unsigned from, to;
    int latency;
    int distance = 0;
    int cursor = kNone; ///< If set, the distance is however many registers that cursor gets.
  };

  std::vector<Instr> instrs;
  std::vector<Issue> issues;
  /// Must not take effect in an iteration that the source does not run.
  std::vector<bool> needsGuard;
  std::vector<Carried> carried;
  std::unordered_map<Value, Source> sources;
  std::vector<Edge> edges;

  /// If not 0, the kernel reads the constants of its index and scalar arithmetic from about this
  /// many S registers, which leaves each bundle's immediate to the other instructions.
  int stepsInRegisters = 0;

  Value counter = kNoValue; ///< Read only by instructions that add a constant to it.
  std::vector<Instr> setup; ///< Goes before the loop.
  /// Goes after it, and defines the induction variables that are read there.
  std::vector<Instr> finals;

  const Source* source(Value value) const {
    const auto entry = sources.find(value);
    return entry == sources.end() ? nullptr : &entry->second;
  }
  bool readsCounter(const Instr& instr) const {
    return instr.a.kind == Kind::S && instr.a.value == counter;
  }
};

/// `instrs` stands in for the instructions of the loop's block. The function gets new values, and
/// is otherwise left as it is.
LoopBody analyseLoop(Machine& machine, Function& function, const Loop& loop,
                     std::vector<Instr> instrs, const std::unordered_set<Value>& liveOut);

/// The operand that `stepsInRegisters` moves to a register, if any.
std::optional<Role> movableStep(const LoopBody& body, const Instr& instr);
LoopBody withStepsInRegisters(Machine& machine, Function& function, LoopBody body);

} // namespace tw::tpc::mir
