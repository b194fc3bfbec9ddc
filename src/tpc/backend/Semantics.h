// What an instruction does besides computing its result, and so what a pass may do with it: drop
// it, repeat it, run it when the source would not, or move it past another.
#pragma once

#include "tpc/backend/Machine.h"

namespace tw::tpc::mir {

/// An unconditional move of a whole register within its file.
bool isCopy(const Instr& instr);
/// Sets a whole register to an immediate, unconditionally.
bool isConstant(const Instr& instr);
/// A plain 32-bit operation on scalars: no switch and no predicate.
bool isScalar(const Instr& instr, Op op);
/// A pseudo-instruction that makes an index register of five scalars, `a` to `e`. It exists from
/// `splitIndices` to `buildCursors`.
inline bool isGather(const Instr& instr) { return instr.op == Op::SetIndx && instr.b.present(); }
inline constexpr std::array kGatherRoles{Role::A, Role::B, Role::C, Role::D, Role::E};

/// State outside the registers.
enum class Space : uint8_t { None, Tensor, Scalar, Vector, Lfsr };

struct Footprint {
  Space space = Space::None;
  bool writes = false;
  bool isBarrier = false; ///< It keeps its order with every access to any space.
  bool readsConfiguration = false, writesConfiguration = false;

  bool any() const { return space != Space::None || isBarrier || readsConfiguration; }
};
Footprint footprint(Machine& machine, const Instr& instr);

/// Whether the instruction may be deleted if its result is unused.
bool isRemovable(Machine& machine, const Instr& instr);
/// Whether its result depends on its operands alone.
bool isPure(Machine& machine, const Function& function, const Instr& instr);
/// Whether running it on any operands changes nothing but its result, and is verified behaviour.
bool isSpeculable(Machine& machine, const Instr& instr);

/// Whether `second` must stay behind `first` although no register says so. With `acrossIterations`,
/// `second` belongs to any later iteration of the loop that holds both.
bool mustFollow(const Instr& first, const Footprint& firstTouches, const Instr& second,
                const Footprint& secondTouches, bool acrossIterations);

/// Spill slots are the objects below `kAnyObject`. No pointer of the source reaches them.
constexpr int32_t spillObject(uint32_t slot) { return kAnyObject - 1 - static_cast<int32_t>(slot); }
inline std::optional<uint32_t> spillSlotOf(const Instr& instr) {
  if (instr.access.object >= kAnyObject)
    return std::nullopt;
  return static_cast<uint32_t>(kAnyObject - 1 - instr.access.object);
}

} // namespace tw::tpc::mir
