// Answers the passes' questions about the ISA's slots, latencies and distance rules. Instructions
// that differ only in their registers and constants share a Shape, which caches the answers.
#pragma once

#include "tpc/backend/Mir.h"
#include "tpc/isa/Timing.h"

#include <bit>
#include <deque>
#include <unordered_map>

namespace tw::tpc::mir {

inline constexpr std::array kFiles{Kind::V,  Kind::S,  Kind::I, Kind::AD,
                                   Kind::SP, Kind::VP, Kind::H};
inline constexpr size_t kRoleCount = static_cast<size_t>(Role::Predicate) + 1;
inline constexpr uint32_t kVectorBytes = 256, kWordBytes = 4;

/// One `T` for each register file.
template <class T>
struct PerFile {
  std::array<T, static_cast<size_t>(Kind::H) + 1> entries{};
  T& operator[](Kind file) { return entries[static_cast<size_t>(file)]; }
  const T& operator[](Kind file) const { return entries[static_cast<size_t>(file)]; }
};

constexpr unsigned bit(Slot slot) { return 1U << static_cast<unsigned>(slot); }

/// The timing of one form of instruction. Where a figure depends on the slot, this holds the worst
/// case over the slots that can issue it.
struct Shape {
  Instruction sample;
  uint32_t id = 0;
  uint8_t slots = 0; ///< A bit for each slot; none if the instruction does not exist.
  struct Operand {
    std::array<uint8_t, kProducerCount> latency{}; ///< All 0 unless a register is read.
    uint8_t dims = 0;
    uint8_t vectorPipeSlots = 0;
  };
  std::array<Operand, kRoleCount> reads{};
  uint16_t producers = 0; ///< A bit for each Producer.
  uint8_t writtenDims = 0;
  bool keepsOld = false, usesLfsr = false, usesRounding = false, startsRule = false;

  const Operand& read(Role role) const { return reads[static_cast<size_t>(role)]; }
};

/// What an instruction needs of its bundle.
struct Issue {
  const Shape* shape = nullptr;
  uint8_t slots = 0;
  std::optional<uint64_t> immediate; ///< Equal for equal constants.
  uint64_t predicate = 0;            ///< Equal for equal predicates.
};

/// Calls `visit(Role, Value)` for each register that is read. A tied operand has the role Dest.
template <class Visit>
void forEachRead(const Instr& instr, Visit&& visit) {
  for (const Role role : {Role::A, Role::B, Role::C, Role::D, Role::E, Role::Predicate})
    if (fileSize(instr[role].kind) != 0 && instr[role].value != kNoValue)
      visit(role, instr[role].value);
  for (const Role role : {Role::A, Role::C})
    for (unsigned index = 1; index < instr[role].count; ++index)
      visit(role, Instr::member(instr, role, index));
  for (const Value tied : instr.tied)
    if (tied != kNoValue)
      visit(Role::Dest, tied);
}

class Machine {
public:
  Machine(Arch arch, unsigned hiddenLatency) : arch(arch), hiddenLatency(hiddenLatency) {}

  const Shape& shape(const Instruction& instruction);
  bool exists(const Instruction& instruction) { return shape(instruction).slots != 0; }
  /// A loop counter is kept out of the slots that would read it in the vector pipe.
  Issue issue(const Function& function, const Instr& instr);

  /// The latency from a write of a register to a read of it. It is 0 if the operand is a tied
  /// operand that only passes through, or if the two have no index dimension in common.
  static unsigned latency(const Shape& writer, const Shape& reader, Role role);
  /// The least distance, in bundles, between two writes of one register.
  unsigned writeDistance(const Shape& first, const Shape& second);
  bool clash(const Issue& x, Slot xSlot, const Issue& y, Slot ySlot);
  /// Bit n is set if `second` may not come n bundles after `first`.
  unsigned forbidden(const Shape& first, Slot firstSlot, const Shape& second, Slot secondSlot);
  /// No rule reaches further than this.
  unsigned horizon() const { return std::max(generationOf(arch).longestLatency, hiddenLatency); }

  /// The registers that the allocator hands out are `firstRegister` up to `endRegister`, without
  /// the loop counters.
  static unsigned firstRegister(Kind file);
  unsigned endRegister(Kind file) const;
  bool isCounter(Kind file, unsigned number) const {
    return file == Kind::S && generationOf(arch).isLoopCounter(number);
  }
  int capacity(Kind file) const;

  const Arch arch;

private:
  struct Hash {
    size_t operator()(const Instruction& instruction) const;
  };
  template <class Compute>
  unsigned remember(unsigned question, const Shape& x, Slot xSlot, const Shape& y, Slot ySlot,
                    Compute&& compute);

  unsigned hiddenLatency;
  std::deque<Shape> shapes;
  std::unordered_map<Instruction, const Shape*, Hash> shapeOf;
  std::unordered_map<uint64_t, uint8_t> answers;
};

/// Hashes every field that `==` compares.
size_t hash(const Instruction& instruction);

/// Goya's zero for two-part addresses is kept here.
inline constexpr uint32_t kGoyaZeroRegister = 31;

/// The register that this operand must be in, if it is a control of a tensor access or a zero
/// point.
std::optional<Operand> hiddenRegister(Arch arch, const Instruction& instruction, Role role);
/// The instruction with such operands in those registers, which is how the ISA has it.
Instruction withHiddenRegisters(Arch arch, Instruction instruction);

inline bool isCounter(const Function& function, Value value) {
  const ValueInfo& info = function.values[value];
  return info.file == Kind::S && generationOf(function.arch).isLoopCounter(info.fixed);
}

} // namespace tw::tpc::mir
