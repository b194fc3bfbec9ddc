// Appends the few kinds of instruction that the passes themselves make.
#pragma once

#include "tpc/backend/Mir.h"

namespace tw::tpc::mir {

class Builder {
public:
  Builder(Function& function, std::vector<Instr>& out, Place place)
      : function(function), out(out), place(place) {}

  Value constant(Kind file, uint32_t bits);
  Value copy(Value from);
  /// Returns `operand` in an S register, moving it there if it is an immediate.
  Operand inRegister(Operand operand);

  /// A 32-bit operation on scalars. A comparison gives an SP.
  Operand scalar(Op op, Operand a, Operand b, Type type = Type::I32);
  /// Signed ADD or SUB that stops at the ends of the range.
  Operand saturating(Op op, Operand a, Operand b);
  /// NOT, AND or OR of scalar predicates.
  Value logic(Op op, Value a, Value b = kNoValue);
  /// Returns a value that is `chosen` if `condition` differs from `polarity`, else `otherwise`.
  Value select(Value condition, bool polarity, Value chosen, Value otherwise);

  /// Returns `index` with the dimensions `dims` taken from `value`, which is a scalar or another
  /// index. `index` may be `kNoValue`.
  Value setDims(Value index, unsigned dims, Operand value);
  Value addToDims(Value index, unsigned dims, uint32_t amount);
  Value readDim(Value index, unsigned dim);

  /// Appends `instr` so that it has an effect only if `condition` differs from `polarity`, and its
  /// own predicate holds.
  void guarded(Instr instr, Value condition, bool polarity);

  /// These store a register to, and load it from, the slots that `newSpillSlots` returned. They
  /// take any register file but AD.
  void spill(uint32_t slot, Value value);
  void reload(Value value, uint32_t slot);

  /// Gives `instr` a new destination, and appends it.
  Value define(Kind file, Instr instr);

private:
  Instr slotAccess(Kind file, bool stores, uint32_t slot) const;

  Function& function;
  std::vector<Instr>& out;
  Place place;
};

/// Reserves spill slots for one register of the file, and returns the first. Slots get their
/// addresses after register allocation.
uint32_t newSpillSlots(Function& function, Kind file);

/// Gives `instr` new values for its results, in the same fixed register if it has one.
void renameResults(Function& function, Instr& instr);

} // namespace tw::tpc::mir
