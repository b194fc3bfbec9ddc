// The state of a core's vector unit as the timing thread sees it, and the trace that it is writing.
// Registers and the enabled lanes are nodes of that trace; see Trace.h.
#pragma once

#include "tensix/run/api/HostCalls.h"
#include "tensix/run/vector/Trace.h"

namespace tw::tensix {

/// The lanes that conditions have left enabled, and the stack of those that they will restore.
class Conditions {
public:
  /// 0 if all lanes are enabled.
  TraceId mask() const { return masks.back(); }
  /// The one in force when the innermost condition began.
  TraceId outerMask() const { return levels.empty() ? 0 : masks[levels.back().masks - 1]; }
  /// Whether no lane outside this mask is enabled.
  bool isWithin(TraceId outer) const;
  size_t depth() const { return levels.size(); }

  void narrowTo(TraceId mask) { masks.push_back(mask); }
  /// To a mask that lies within `outerMask()`.
  void invertTo(TraceId mask);
  void enableAll();
  void push();
  /// Returns how many entries of the chip's stack the conditions inside this one have needed. `now`
  /// and `then` are the lengths of the trace before and after the pop.
  uint32_t pop(size_t now, size_t then);

private:
  /// The compiler saves no lanes for an inner condition that has no `v_else` and ends together with
  /// the outer one. So the latest inner one is counted only when it is known what follows it.
  struct Level {
    size_t masks = 0;
    bool inverted = false;
    uint32_t entries = 0;
    uint32_t entriesIfLast = 0;
    uint32_t entriesOtherwise = 0;
    size_t innerEnd = 0;
  };

  void settle(bool innerWasLast);

  std::vector<TraceId> masks = {0}; ///< Each lies within the one before, or is 0.
  std::vector<Level> levels;
};

/// One of the chip's instructions, with its fields in the order of its macro.
struct IssuedInstruction {
  abi::VectorInstruction name = abi::VectorInstruction::SFPLOADMACRO;
  std::array<uint32_t, 6> fields = {};
};

struct VectorUnit {
  struct AddressMode {
    abi::CursorMove move = abi::CursorMove::Add;
    uint32_t rows = 0;
  };
  /// Instructions that are recorded to be issued again.
  struct Replay {
    std::array<std::optional<IssuedInstruction>, 32> buffer;
    uint32_t next = 0;
    uint32_t missing = 0; ///< So many of the next instructions are recorded.
    bool runs = false;
  };

  /// What the calls of topk.h have left for one another.
  struct Sorting {
    std::optional<bool> fused; ///< As their init was told, while it is in force.
    uint32_t site = 0;
    /// What the replay buffer holds: a sort's loads and stores, or a rebuild of this round and
    /// size.
    bool hasSorted = false;
    std::optional<std::pair<uint32_t, uint32_t>> rebuild;
  };

  static constexpr uint32_t kStackEntries = 8;
  static constexpr uint32_t kFirstProgrammable = 12;
  static constexpr uint32_t kLaneNumbers = 15;

  explicit VectorUnit(Processor& math);
  /// Faults unless the processor is math.
  static VectorUnit& of(Processor& self) {
    VectorUnit* unit = self.core->compute.vectorUnit.get();
    return unit && &unit->self == &self ? *unit : create(self);
  }

  bool isWormhole() const { return chip == Arithmetic::Wormhole; }

  TraceId add(const TraceNode& node) {
    if (trace.size() == kLongestTrace) [[unlikely]]
      faultTooLong();
    TraceNode& added = trace.emplace_back(node);
    added.site = self.site;
    added.stretch = stretch;
    masksAtBirth.push_back(conditions.mask());
    return trace.size() - 1;
  }
  /// These two take neither time nor a register.
  TraceId part(abi::VectorOp op, std::array<TraceId, 3> in, uint32_t mode = 0) {
    return add({.op = op, .mode = static_cast<uint8_t>(mode), .in = in});
  }
  TraceId constant(uint32_t bits) {
    return add({.op = abi::VectorOp::Constant, .immediate = bits});
  }
  void idle(uint32_t cycles) { add({.cycles = static_cast<uint8_t>(cycles)}); }

  TraceId lookUp(abi::TableShape shape, bool keepsSign, TraceId x,
                 std::span<const TraceId, 6> table);

  void narrow(TraceId mask);
  void invert();
  /// Returns as `Conditions::pop` does.
  uint32_t pop(uint32_t cycles);

  /// Faults if it is a programmable constant that the kernel has not set.
  TraceId readRegister(uint32_t number);
  void writeRegister(uint32_t number, TraceId value);
  void requireSet(uint32_t number);

  /// The row of DST that lies so far from the cursor.
  uint32_t rowAt(uint32_t offset) const;
  TraceId load(int64_t row, uint32_t format, uint32_t addressMode);
  void store(int64_t row, uint32_t format, uint32_t addressMode, TraceId value);
  void moveCursor(AddressMode mode);

  /// Logs the trace's command, spends its cycles, and begins a new trace.
  void finish();

  Processor& self;
  const Arithmetic chip;
  Trace trace = Trace(1);
  std::vector<TraceId> masksAtBirth = {0}; ///< By node.
  uint32_t firstNumber = 0;                ///< A kernel knows a vector as this plus its node.
  uint32_t stretch = 0;
  int32_t pressure = 0; ///< How many `lreg_pressure` are in force.
  Conditions conditions;
  uint32_t deepest = 0; ///< Since the outermost condition began, with the site of that `v_if`.
  uint32_t deepestSite = 0;
  bool conditionsAreOn = true;

  uint32_t baseRow = 0; ///< Of the slot at which the call began.
  uint32_t cursor = 0;
  uint32_t mark = 0;
  std::array<std::optional<AddressMode>, 8> addressModes;
  Replay replay;
  Sorting sorting;
  /// The register that a multiply-add is still writing, and the length of the trace at that point.
  std::pair<uint32_t, size_t> lateRegister;

private:
  static constexpr size_t kLongestTrace = 1 << 20;

  static VectorUnit& create(Processor& self);
  [[noreturn]] void faultTooLong() const;
  TraceNode access(int64_t row, uint32_t format, uint32_t addressMode);
  void checkLoads(const CompiledCall& call);
  void submit(const VectorProgram& program);

  std::array<TraceId, kVectorRegisters> registers = {}; ///< 0 until the trace uses one.
  uint16_t changedRegisters = 0;                        ///< In this trace.
  uint16_t keptRegisters = 0;                           ///< By earlier ones.
  uint16_t setSinceInit = 0; ///< Since the latest init of a tile function.
  uint32_t calls = 0;
};

} // namespace tw::tensix
