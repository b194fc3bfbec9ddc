// What the exposed pipeline asks of a program: which registers an instruction reads and writes,
// how far a reader must stay behind a writer, which instructions may share a bundle, and which
// must keep a distance. The scheduler obeys these rules and the simulator enforces them.
//
// Distances count executed bundles: 1 is the next bundle. A bundle reads before it writes.
#pragma once

#include "tpc/isa/Instruction.h"

#include <vector>

namespace tw::tpc {

/// A latency depends only on one class of the write and one of the read, so a simulator can keep
/// a table of kProducerCount by kConsumerCount.
enum class Producer : uint8_t {
  Stage1,       ///< Quick index arithmetic.
  Stage2,       ///< Computed predicates.
  Stage3,       ///< Most results.
  Stage4,       ///< Moves inside a dual group, and loaded predicates.
  Stage5,       ///< Float arithmetic, MOV_DUAL_GROUP, MSAC.
  Stage6,       ///< GEN_ADDR, UDIV steps.
  FloatMac,     ///< Stage 5, but Gaudi forwards it to the accumulator of a MAC,
  FloatMacFp32, ///< if both have `acc_fp32` or neither has.
  Lookup,       ///< LOOKUP_C0 and LOOKUP_C1C2: stage 3, and one more for every reader.
  PlainLookup,  ///< LOOKUP from Gaudi2 on: stage 3, but no reader at a distance of 4.
  Stage11,      ///< UDIV.
};
inline constexpr size_t kProducerCount = static_cast<size_t>(Producer::Stage11) + 1;

enum class Consumer : uint8_t {
  Ordinary,
  Late,     ///< C and D of a select and the like.
  LoopStep, //
  AtOnce,   ///< A scalar in the vector pipe, ST_TNSR data, AD for a vector LD_G.
  Stored,   ///< Other stores' operands, and S27 to S31 as hidden operands.
  Accumulator,
  AccumulatorFp32,
  Addend,     ///< An accumulator that is not the destination, as in MADD,
  WideAddend, ///< and one that is a tuple.
  Address,    ///< A scalar that the scalar pipe reads, for an instruction of the vector pipe.
  LocalData,  ///< ST_L_V data and masks, from Gaudi2 on.
  QuickIndex,
  SlowIndex,
  LatePredicate,  ///< 1 after a computed predicate, 3 after a loaded one.
  Predicate,      ///< 2 and 4.
  EarlyPredicate, ///< 3 and 5.
  AsoPredicate,   ///< 5.
};
inline constexpr size_t kConsumerCount = static_cast<size_t>(Consumer::AsoPredicate) + 1;

/// Which authority a rule has. Each level includes those before it.
enum class Strictness : uint8_t {
  Encoding, ///< The bits cannot hold it: the assembler's level.
  Hardware, ///< The core cannot run it: the simulator's level.
  Vendor,   ///< The vendor's compiler avoids it too, so it is untried: our compiler's level.
};

/// The least distance from a write to a read of it; from 1 to the generation's `longestLatency`.
unsigned latency(Producer producer, Consumer consumer,
                 Strictness strictness = Strictness::Hardware);
inline constexpr unsigned kMaxLatency = 12;

struct Read {
  Role role;    ///< `Dest` for an accumulator.
  Operand reg;  ///< A register or tuple. Never SP0 or VP0, nor a special register.
  uint8_t dims; ///< The dimensions read of an index register; kAllDims for other files.
  Consumer consumer;
  bool inVectorPipe; ///< Matters for loop counters: see kCounterReadBeforeEnd.
};

struct Write {
  Operand reg;  ///< Absent if the instruction writes no register, or only the LFSR.
  uint8_t dims; ///< As for a read.
  Producer producer;
  /// Some of the old value may stay: under a predicate, or in lanes or dimensions not written.
  /// That is no read: it asks only for `writeDistance`.
  bool keepsOld;
};

struct Effects {
  std::vector<Read> reads;
  Write write{};
  Write increment{};         ///< Of the address register, by an LD_G or ST_G that advances it.
  bool usesLfsr = false;     ///< Reads or writes it, stochastic rounding included.
  bool usesRounding = false; ///< Reads the rounding CSR.
};

bool usesLfsr(const Instruction& instruction);
bool usesRounding(const Instruction& instruction);

/// A LOOP's write of its counter is not listed, since the register depends on the nesting.
Effects effects(Arch arch, const Instruction& instruction);

/// The least distance between two writes of one register (and, for an index register, of one
/// dimension).
unsigned writeDistance(Arch arch, const Instruction& first, const Instruction& second,
                       Strictness strictness);

/// The rule that keeps two instructions, in either order, out of one bundle; null if none does.
/// Dependences through registers are not its business.
const char* slotClash(Arch arch, const Instruction& x, const Instruction& y, Strictness strictness);

/// The rule that forbids `second` at exactly this distance after `first`; null if none does.
/// These are the rules that do not depend on registers: tensor accesses, lookups, UDIV steps, the
/// LFSR, MMIO stores, and what follows a jump. Those of a jump concern the bundles below it, not
/// those at its target.
const char* distanceRule(Arch arch, const Instruction& first, const Instruction& second,
                         unsigned distance, Strictness strictness);
inline constexpr unsigned kMaxRuleDistance = 6;

/// Bit n is set if `distanceRule` forbids distance n.
uint8_t forbiddenDistances(Arch arch, const Instruction& first, const Instruction& second,
                           Strictness strictness);

/// Whether `distanceRule` can hold for any instruction after this one.
bool startsDistanceRule(Arch arch, const Instruction& first);

/// The rule that keeps an instruction out of a LOOP's delay slot; null if none does.
const char* delaySlotRule(Arch arch, const Instruction& instruction);

// Where things may stand in and around a hardware loop. A LOOKUP may not be in its last bundle.
inline constexpr unsigned kMaxLoopBytes = 0xffff;    ///< From the LOOP to its label.
inline constexpr unsigned kMinLoopBody = 6;          ///< Bundles, without the delay slot.
inline constexpr unsigned kNestedLoopEnds = 4;       ///< Between last bundles; 1 if always entered.
inline constexpr unsigned kCounterReadBeforeEnd = 6; ///< Last bundles with no vector-pipe read
inline constexpr unsigned kCounterReadBeforeLoop = 4; ///< of a counter; those before a LOOP.
inline constexpr unsigned kJumpBeforeLoopEnd = 6;
inline constexpr unsigned kTargetBeforeLoopEnd = 3;
inline constexpr unsigned kNopsAfterHalt = 3;

} // namespace tw::tpc
