// The instruction table. A row is one form of one instruction: its slot, spelling, operands,
// switches, bits and timing, with a column for each generation. The encoder, decoder, parser,
// printer and timing rules all read these rows; `Form::op` names the simulator's lane semantics.
#pragma once

#include "tpc/isa/Timing.h"

#include <span>

namespace tw::tpc {

/// A set of the values of a small enumeration.
template <class Enum>
class Set {
public:
  constexpr Set() = default;
  constexpr Set(std::initializer_list<Enum> members) {
    for (const Enum member : members)
      bits |= 1U << static_cast<unsigned>(member);
  }
  constexpr bool has(Enum member) const { return (bits >> static_cast<unsigned>(member)) & 1; }
  constexpr bool empty() const { return bits == 0; }
  constexpr Set operator|(Set other) const { return fromBits(bits | other.bits); }
  constexpr Set operator-(Set other) const { return fromBits(bits & ~other.bits); }

private:
  static constexpr Set fromBits(uint32_t value) {
    Set set;
    set.bits = value;
    return set;
  }
  uint32_t bits = 0;
};
using Types = Set<Type>;
using Kinds = Set<Kind>;

/// A field of a slot. Where each lies in the bundle is in Layout.h.
enum class Field : uint8_t { A, B, C, D, Dest, Type, Switches, Imm };
inline constexpr size_t kFieldCount = static_cast<size_t>(Field::Imm) + 1;

struct Bits {
  Field field = Field::Switches;
  uint8_t shift = 0;
  uint8_t width = 0; ///< 0 for no bits at all.
};

struct OperandForm {
  enum class Coding : uint8_t {
    Code,     ///< A register's code, or 0x7f with the value in IMM.
    Number,   ///< An immediate that lies in `bits` itself.
    Repeated, ///< The same, and again in IMM.
    Implied,  ///< One fixed S register; `bits` says that it is there.
  };
  Role role;
  Kinds kinds;
  Bits bits;
  Consumer consumer = Consumer::Ordinary; ///< For V, S and AD; `effects` adds the general rules.
  Coding coding = Coding::Code;
  uint8_t count = 1;
  bool anyFirst = false;   ///< A pair that is written as its first register, even or odd.
  uint8_t fixed = 0;       ///< The number of an implied register.
  std::string_view option; ///< If not empty: the operand is optional, and this switch implies it.
};

/// One value of a switch. Of several with one value, the first is printed.
struct Choice {
  std::string_view word;
  uint8_t value;
  uint8_t code;
};

struct SwitchForm {
  enum class Style : uint8_t {
    Flag,       ///< `neg`
    Word,       ///< `rhne`
    KeyWord,    ///< `target_type=fp32`
    KeyDecimal, ///< `src=1`
    KeyNonzero, ///< The same, but left out when zero.
    KeyHex,     ///< `wr_lg=0x1`
    KeyBinary,  ///< `g_en=0b11`
    Mask,       ///< `b00101`
    MaskOperand,
    Number, ///< `0x2` before the first operand; left out if it is the default of an optional one.
    Silent, ///< Read, but never printed.
  };
  enum class Bare : uint8_t { Never, First, Last }; ///< Where a number alone can stand for it.

  Switch which;
  Bits bits;
  Style style;
  std::string_view key;
  std::string_view olderKey;
  std::span<const Choice> choices; ///< If empty, the value is its own code, up to `limit`.
  uint8_t limit = 1;
  uint8_t fallback = 0; ///< The value when the text says nothing.
  bool required = false;
  bool apart = false; ///< Printed after the space that ends the other switches.
  Bare bare = Bare::Never;
  uint8_t part = 0;   ///< For a switch of several parts, this one's lowest bit in its value.
  Types types;        ///< If not empty, only these have the switch.
  Set<Arch> absentOn; ///< Generations that lack it.

  bool appliesTo(Arch arch, Type type) const {
    return !absentOn.has(arch) && (types.empty() || types.has(type));
  }
  uint8_t valueIn(const Instruction& instruction) const;
  const Choice* choiceFor(uint8_t value) const;
};

/// Bits that a form always has. The decoder looks at them only if they tell forms apart.
struct FixedBits {
  Bits bits;
  uint8_t value;
  bool distinctive = false;
};

/// What a form is on one generation.
struct Column {
  Types types; ///< Empty if the generation lacks the form; `Type::None` if it has no suffix.
  Producer ready = Producer::Stage3;
};

struct Form {
  Op op;
  std::string_view mnemonic;
  Slot slot;
  uint8_t opcode;
  std::array<Column, 3> columns;     ///< By `Arch`. Gaudi2's is empty in every row.
  std::vector<OperandForm> operands; ///< In the order of the text.
  std::vector<SwitchForm> switches;  ///< Likewise.
  std::vector<FixedBits> fixed;
  Bits typeBits;
  Kinds predicates; ///< Empty if it cannot be predicated.
  Consumer scalarGuard = Consumer::Predicate;
  Consumer vectorGuard = Consumer::Predicate;
  bool inVectorPipe = false;
  bool ignoresType = false; ///< A suffix is accepted and dropped.
  uint8_t padding = 1;      ///< Spaces after the mnemonic, as the vendor prints them.
  std::string_view olderMnemonic;
  std::string_view keyword; ///< A second half of the mnemonic: the `all` of `mov_dg.all`.

  const Column& on(Arch arch) const { return columns[static_cast<size_t>(arch)]; }
  bool existsOn(Arch arch) const { return !on(arch).types.empty(); }
};

struct RegisterName {
  std::string_view prefix;
  Kind kind;
  uint8_t count = 1;
};
inline constexpr std::array<RegisterName, 9> kRegisterNames{{{"V", Kind::V},
                                                             {"D", Kind::V, 2},
                                                             {"A", Kind::V, 4},
                                                             {"S", Kind::S},
                                                             {"Z", Kind::S, 2},
                                                             {"I", Kind::I},
                                                             {"AD", Kind::AD},
                                                             {"SP", Kind::SP},
                                                             {"VP", Kind::VP}}};
/// From kLfsr on. The scalar ones begin with "S_".
inline constexpr std::array<std::string_view, 5> kSpecialNames{
    "LFSR", "LFSR_NO_CHANGE", "V_LANE_ID_32", "V_LANE_ID_16", "V_LANE_ID_8"};
/// By `Compare`.
inline constexpr std::array<std::string_view, 6> kCompareSigns{">", ">=", "<", "<=", "==", "!="};

/// Every row, ordered by `Op`. Where two rows fit, the earlier one counts.
std::span<const Form> allForms();
std::span<const Form> formsOf(Op op);

/// The row of an instruction, whatever its registers' numbers; null if it has none.
const Form* findForm(Arch arch, const Instruction& instruction);

/// Why a register's number or an immediate's value does not fit; empty if it does.
std::string whyOutOfRange(const OperandForm& form, const Operand& operand);

} // namespace tw::tpc
