// The machine IR: a control-flow graph in SSA form, whose instructions are the ISA's own with
// values in place of register numbers. The front end builds a Function and hands it to
// `generate` (Backend.h).
//
// A value is a virtual register, and always stands for one register. A tuple is several values,
// which the allocator places in adjacent registers. If an instruction reads its destination or
// leaves part of it unchanged, the old contents are one more input, called the tied operand. The
// back end adds the copies that these need, and chooses the slot of each instruction.
#pragma once

#include "support/Diagnostic.h"
#include "tpc/isa/Facts.h"
#include "tpc/isa/Instruction.h"

#include <optional>
#include <utility>
#include <vector>

namespace tw::tpc::mir {

/// Values are numbered across all register files. As a predicate, `kNoValue` is SP0: always true.
using Value = uint32_t;
inline constexpr Value kNoValue = 0;
using BlockId = uint32_t;
inline constexpr BlockId kNoBlock = ~0U;
/// An index into `Function::places`; 0 is unknown.
using Place = uint32_t;

/// A coordinate or a local address, as the sum of a value, which may be `kNoValue`, and a constant.
struct Coordinate {
  Value base = kNoValue;
  uint32_t offset = 0;
  /// What one iteration of the enclosing loop adds to it, if that is constant.
  std::optional<uint32_t> step;
};

inline constexpr int32_t kAnyObject = -1;

/// What an access to memory touches, as far as it is known. The op says which memory.
struct Access {
  /// For local memory, a number for each variable; the front end sets it. For a tensor, its
  /// number, which the back end finds by itself.
  int32_t object = kAnyObject;
  /// The element size of a vector access to a tensor, or a lower bound on it.
  uint8_t elementBytes = 1;
  bool isVolatile = false; ///< Keeps its order with every other access, and is never dropped.
  /// The coordinates, or in [0] the local address. Set by the back end.
  std::optional<std::array<Coordinate, kDims>> at;
};

struct Instr : Instruction {
  // Each register operand holds a value. A tuple destination defines `dest.count` consecutive
  // values. The controls of a tensor access, and a zero point, are ordinary
  // values too.

  /// The tied operands, which give what each register of the destination holds beforehand: the
  /// accumulator of a MAC or a UDIV step, or the value that passes through under a false predicate
  /// or a mask. An entry is `kNoValue` if the old contents do not matter.
  std::array<Value, 4> tied{};
  /// The members after the first of `a` and of `c`, if they are tuples.
  std::array<Value, 3> restOfA{}, restOfC{};
  Access access;
  Facts facts; ///< For the simulator.
  Place place = 0;

  // The rest is set by the back end.
  int32_t cycle = -1; ///< In a pipelined loop, the bundle that the schedule gave it.
  /// For an ADD that advances a cursor, the part of its constant that is one iteration's step.
  uint32_t stride = 0;

  Value result(unsigned member = 0) const { return dest.value + member; }
  /// How many values it defines.
  unsigned results() const { return fileSize(dest.kind) != 0 ? dest.count : 0; }

  /// A member of a source; only `a` and `c` can be tuples.
  template <class Self>
  static auto& member(Self& instr, Role role, unsigned index) {
    return index == 0 ? instr[role].value
                      : (role == Role::A ? instr.restOfA : instr.restOfC)[index - 1];
  }

  /// Calls `visit(Value&)` for each value that is read, except the tied operands.
  template <class Self, class Visit>
  static void forEachSource(Self& instr, Visit&& visit) {
    for (auto* operand : {&instr.a, &instr.b, &instr.c, &instr.d, &instr.e, &instr.predicate})
      if (fileSize(operand->kind) != 0 && operand->value != kNoValue)
        visit(operand->value);
    for (const Role role : {Role::A, Role::C})
      for (unsigned index = 1; index < instr[role].count; ++index)
        visit(member(instr, role, index));
  }
  /// Visits the sources, then the tied operands.
  template <class Self, class Visit>
  static void forEachUse(Self& instr, Visit&& visit) {
    forEachSource(instr, visit);
    for (auto& value : instr.tied)
      if (value != kNoValue)
        visit(value);
  }
};

struct Phi {
  struct Input {
    BlockId from;
    Value value;
  };
  Value result = kNoValue;
  std::vector<Input> inputs; ///< One for each predecessor.
  /// Set by the back end if each iteration updates this register in place, and passes on to the
  /// next iteration only a constant stride. See Cursors.cpp.
  bool isCursor = false;

  Value& from(BlockId predecessor);
  Value from(BlockId predecessor) const;
};

/// How a block ends.
struct Exit {
  enum class Kind : uint8_t {
    Halt,
    Jump,   ///< To `target`.
    Branch, ///< To `target` if `condition` is true, else to `other`.
    // Only the back end makes these.
    LoopStart, ///< The LOOP instruction; `target` ends in the LoopTest.
    /// Ends a loop header that holds only phis. It enters the body at `target`, or leaves the loop
    /// for `other`.
    LoopTest,
  };
  Kind kind = Kind::Halt;
  BlockId target = kNoBlock, other = kNoBlock;
  Value condition = kNoValue; ///< In an SP register.
  Place place = 0;

  // These describe a hardware loop. The LoopTest has no `start`, and defines `counter`.
  Operand start, bound, step;
  Compare compare = Compare::Less;
  Value counter = kNoValue;
  /// For a LoopStart, whether the body is known or promised to run.
  bool isEntered = false;

  /// Calls `visit(Value&)` for each value that is read.
  template <class Self, class Visit>
  static void forEachUse(Self& exit, Visit&& visit) {
    if (exit.condition != kNoValue)
      visit(exit.condition);
    for (auto* operand : {&exit.start, &exit.bound, &exit.step})
      if (operand->isRegister())
        visit(operand->value);
  }

  static Exit jump(BlockId target, Place place = 0) {
    return {.kind = Kind::Jump, .target = target, .place = place};
  }
  static Exit branch(Value condition, BlockId ifTrue, BlockId ifFalse, Place place = 0) {
    return {Kind::Branch, ifTrue, ifFalse, condition, place};
  }
};

/// What the source says about a loop. Results never depend on its promises being kept.
struct LoopHints {
  Place place = 0;        ///< The place of the `for`, `while` or `do`.
  uint32_t unroll = 0;    ///< `loop_unroll(n)`.
  bool pipelined = false; ///< `pipelined` or `loop_pipeline`.
  bool taken = false;     ///< `taken` or `loop_taken`.
  uint32_t copies = 1;    ///< The iterations that `#pragma unroll` has made one of.
};

struct Block {
  std::vector<Phi> phis;
  std::vector<Instr> instrs;
  Exit exit;
  LoopHints hints; ///< On the header of a loop.

  // The rest is set by the back end.
  /// The index of a LoopReport. A loop's header has that of its loop; from `surveyLoops` on, every
  /// block has that of its innermost loop.
  int32_t report = -1;
  uint32_t length = 0; ///< For a pipelined loop's body, its length in bundles; else 0.
};

struct ValueInfo {
  Kind file = Kind::None;
  bool isUndefined = false;

  // The rest is set by the back end.
  int8_t fixed = -1; ///< The register that it must be in, if any.
  /// After coalescing, the size of the value's tuple and its position in the tuple.
  uint8_t width = 1, lane = 0;
};

struct Function {
  /// A register whose contents at entry are a value.
  struct Input {
    Value value;
    uint32_t number;
  };

  Arch arch = Arch::Goya;
  std::vector<Block> blocks; ///< The first is the entry. Any shape of graph will do.
  std::vector<ValueInfo> values{1};
  std::vector<Input> inputs; ///< `prepare` replaces the scalar inputs with copies.
  std::vector<SourceLocation> places{1};
  Place place = 0; ///< The place of the entry function.
  /// The size of the source's variables, which start at address 0. Spill slots follow them.
  uint32_t scalarLocalBytes = 0, vectorLocalBytes = 0;

  // The rest is set by the back end.
  bool isAllocated = false; ///< Every value in use stands for one physical register.
  /// Whether the kernel stores to MMIO, where tensor descriptors and the rounding mode are set, or
  /// makes an address that its coordinates and tensor do not give.
  bool writesConfiguration = false;
  std::vector<Kind> spillSlots; ///< S for a word of scalar memory, V for a vector.
  Value zero = kNoValue;        ///< On Goya, the second part of a vector local address.

  /// The first of `count` new consecutive values.
  Value newValue(Kind file, unsigned count = 1) {
    values.insert(values.end(), count, ValueInfo{file});
    return static_cast<Value>(values.size() - count);
  }
  /// A value whose contents do not matter. Nothing defines it.
  Value undefined(Kind file) {
    values.push_back({file, true});
    return static_cast<Value>(values.size() - 1);
  }
  /// A scalar argument, I0 or I1.
  Value input(Kind file, uint32_t number) {
    for (const Input& known : inputs)
      if (known.number == number && values[known.value].file == file)
        return known.value;
    inputs.push_back({newValue(file), number});
    return inputs.back().value;
  }
  BlockId newBlock() {
    blocks.emplace_back();
    return static_cast<BlockId>(blocks.size() - 1);
  }
  Place newPlace(SourceLocation location) {
    places.push_back(std::move(location));
    return static_cast<Place>(places.size() - 1);
  }

  Kind file(Value value) const { return values[value].file; }
  Operand operand(Value value) const { return Operand::reg(file(value), value); }

  /// Makes `to = from` for any file, even AD. With a predicate and a tied operand it is a select.
  Instr copy(Value to, Value from, Place where = 0) const;
  /// Sets `to` to a constant: each 32 bits of a V or VP, each dimension of an I, an SP to bit 0.
  Instr constant(Value to, uint32_t bits, Place where = 0) const;
};

} // namespace tw::tpc::mir
