// The passes on the machine IR. Steps.cpp names them and gives their order, and each is described
// at the top of its own file. The passes before `leaveSsa` take and leave SSA form, with the graph
// in the normal form that Cfg.h defines.
#pragma once

#include "tpc/backend/Cfg.h"
#include "tpc/backend/Machine.h"

namespace tw::tpc::mir {

/// No schedule of a loop's body can be shorter than this.
struct Bound {
  unsigned bundles = 1;
  std::string cause; ///< The words that follow "set by" in the remark.
};

/// What the passes find out about one loop of the source, for its remark.
struct LoopReport {
  Place place = 0;
  /// An earlier attempt found the body too long for the LOOP instruction's offset.
  bool isTooLong = false;
  std::string whyNotPipelined;
  unsigned stages = 0;                ///< 0 unless it is pipelined.
  unsigned unroll = 1, lookahead = 0; ///< See `ModuloSchedule`.
  unsigned copies = 1;                ///< See `LoopHints`.
  std::optional<Bound> bound;
  Bound portBound{0}; ///< In cycles, if all its accesses take effect.
  bool hasInnerLoops = false, hasBranches = false;
};

// Conventions.cpp
std::vector<LoopReport> prepare(Machine& machine, Function& function);
/// Gives each access to a tensor its `Facts::order`.
void numberAccesses(Machine& machine, Function& function);
void pinHiddenOperands(Function& function);
void copyCounters(Machine& machine, Function& function);
/// On Goya, initialises the zero register if a local vector access reads it.
void setZeroIfRead(Function& function);

// Simplify.cpp
void simplify(Machine& machine, Function& function);

// Indices.cpp and Cursors.cpp
void splitIndices(Function& function);
void buildCursors(Function& function);

// Predication.cpp
void predicateBranches(Machine& machine, Function& function);
void foldSelects(Machine& machine, Function& function);

// Hoist.cpp
/// Without `eagerly`, this hoists only the scalars of a loop's header, which its test needs.
void hoistInvariants(Machine& machine, Function& function, bool eagerly);

// HardwareLoops.cpp
void formHardwareLoops(Function& function, std::vector<LoopReport>& reports, bool allTaken);

// Pipeline.cpp
void pipelineLoops(Machine& machine, Function& function, std::vector<LoopReport>& reports);

// Remarks.cpp
void surveyLoops(Machine& machine, Function& function, std::vector<LoopReport>& reports);
/// `bundles` has, for each loop, how many it holds outside its inner loops.
std::vector<Note> writeRemarks(const Function& function, std::span<const LoopReport> reports,
                               std::span<const uint32_t> bundles);

// Workarounds.cpp
void addWorkarounds(Function& function);

// Coalesce.cpp
void leaveSsa(Function& function);

// Jumps.cpp
void rotateLoops(Function& function);
void threadJumps(Function& function);

// Allocate.cpp
struct OutOfRegisters : Error {
  using Error::Error;
};
/// Throws `OutOfRegisters` if an address register is copied, which no instruction can do.
void rejectAddressCopies(const Function& function);
/// Reorders each block by list scheduling, within the number of registers that there are.
void scheduleBlocks(Machine& machine, Function& function);
/// Replaces each value with one that stands for its physical register. With `reschedule`, the
/// blocks are scheduled again after the first rounds of spilling.
void allocateRegisters(Machine& machine, Function& function, bool reschedule);

// Spill.cpp
/// Gives each spill slot an address. Returns the bytes of scalar (S) and vector (V) local memory
/// that the slots take.
PerFile<uint32_t> placeSpillSlots(Function& function);

} // namespace tw::tpc::mir
