// Moves the values that got no register to local memory.
#pragma once

#include "tpc/backend/Cfg.h"

#include <unordered_map>

namespace tw::tpc::mir {

/// How long a value's live range is. Spilling replaces a value with shorter ones, which can be
/// spilled in turn.
enum class Span : uint8_t {
  Whole,
  Loop,        ///< Reloaded before a loop that reads it, and kept throughout.
  Stretch,     ///< Kept between instructions that are close to each other.
  Instruction, ///< Live for one instruction, so it cannot be spilled again.
};

/// Tuples are named by their first value throughout.
class Spiller {
public:
  explicit Spiller(Function& function) : function(function) {}

  void spill(const Cfg& cfg, std::span<const Value> tuples);

  Span span(Value tuple) const {
    const auto entry = homes.find(tuple);
    return entry == homes.end() ? Span::Whole : entry->second.span;
  }
  bool hasShortest() const { return madeShortest; }

private:
  /// Where the value is when it is in no register.
  struct Home {
    Span span = Span::Whole;
    uint32_t slot = 0;
    std::optional<Instr> constant; ///< Rematerialises the value, which then needs no slot.
  };
  class Rewriter;

  Function& function;
  std::unordered_map<Value, Home> homes;
  bool madeShortest = false;
};

} // namespace tw::tpc::mir
