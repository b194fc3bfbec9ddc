// The instruction table. A row is one form of one instruction: its slot, spelling, operands,
// switches, bits and timing, with a column for each generation. The encoder, decoder, parser,
// printer and timing rules all read these rows; `Form::op` names the simulator's lane semantics.
#pragma once

#include "tpc/isa/Timing.h"

#include <span>

namespace tw::tpc {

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
    Code,     ///< A register's code, a short immediate, or a code for the value in IMM.
    Number,   ///< An immediate that lies in `bits` itself.
    Repeated, ///< The same, and again in IMM.
    Implied,  ///< One fixed register; `bits` says that it is there.
    Hardware, ///< A hardware register's number.
  };
  Role role;
  Kinds kinds;
  Bits bits;
  Consumer consumer = Consumer::Ordinary; ///< For V, S and AD; `effects` adds the general rules.
  Coding coding = Coding::Code;
  uint8_t count = 1;
  bool anyFirst = false;   ///< A tuple that is written as its first register, whichever that is.
  uint8_t fixed = 0;       ///< The number of an implied register.
  std::string_view option; ///< If not empty: the operand is optional, and this switch implies it.
  bool printsOption = false;
  bool widensGap = false; ///< If it is there, the vendor prints two spaces after the first comma.
  uint32_t registers = 0; ///< A bit for each hardware register that it can be.

  /// The register of an implied operand.
  Operand implied() const { return Operand::reg(kinds.has(Kind::H) ? Kind::H : Kind::S, fixed); }
};

/// One value of a switch. Of several with one value, the first is printed.
struct Choice {
  std::string_view word;
  uint8_t value;
  uint8_t code;
};

struct SwitchForm {
  enum class Style : uint8_t {
    Flag,          ///< `neg`
    Word,          ///< `rhne`
    RareWord,      ///< The same, but left out at its default.
    LastWord,      ///< The same, after the operands.
    KeyWord,       ///< `target_type=fp32`
    KeyDecimal,    ///< `src=1`
    KeyNonzero,    ///< The same, but left out when zero.
    KeyHex,        ///< `wr_lg=0x1`
    KeyBinary,     ///< `g_en=0b11`
    Mask,          ///< `b00101`
    MaskOperand,   ///< The same, after the first operand.
    SecondOperand, ///< `0x2` there.
    ThirdOperand,  ///< A word, after the second operand.
    Number, ///< `0x2` before the first operand; left out if it is the default of an optional one.
    Silent, ///< Read, but never printed.
  };
  /// The vendor prints some switches apart from the list of the others, with spaces of their own.
  enum class Position : uint8_t { Before, Among, After };
  enum class Bare : uint8_t {
    Never,
    First,
    Second,
    Last
  }; ///< Where a number alone can stand for it.

  Switch which;
  Bits bits;
  Style style;
  std::string_view key;
  std::string_view olderKey;
  std::span<const Choice> choices; ///< If empty, the value is its own code, up to `limit`.
  uint8_t limit = 1;
  uint8_t fallback = 0; ///< The value when the text says nothing.
  bool required = false;
  Position position = Position::Among;
  Bare bare = Bare::Never;
  bool inParts = false; ///< Several of these make up the switch's value,
  uint8_t part = 0;     ///< and this is the lowest bit of this one.
  Types types;          ///< If not empty, only these have the switch.
  Archs archs = kEveryArch;

  bool appliesTo(Arch arch, Type type) const {
    return archs.has(arch) && (types.empty() || types.has(type));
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
  Consumer scalarGuard = Consumer::Predicate;
};

struct Form {
  Op op;
  std::string_view mnemonic;
  Slot slot;
  uint8_t opcode;
  std::array<Column, kArchs.size()> columns; ///< By `Arch`.
  std::vector<OperandForm> operands;         ///< In the order of the text.
  std::vector<SwitchForm> switches;          ///< Likewise.
  std::vector<FixedBits> fixed;
  Bits typeBits;
  Kinds predicates; ///< Empty if it cannot be predicated.
  Consumer vectorGuard = Consumer::Predicate;
  bool inVectorPipe = false;
  bool ignoresType = false; ///< A suffix is accepted and dropped.
  uint8_t padding = 1;      ///< Spaces after the mnemonic, as the vendor prints them.
  std::string_view olderMnemonic;
  /// A word that tells the form apart: in the VPU a second half of the mnemonic, as in
  /// `mov_dg.all`, and elsewhere printed among the switches, in the order of its bit.
  std::string_view keyword;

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
/// Gaudi3 has the special registers among its hardware registers.
struct MovedSpecial {
  Operand reg;
  uint32_t number;
  std::string_view name;
};
inline constexpr std::array<MovedSpecial, 7> kMovedSpecials{{
    {Operand::reg(Kind::VSpecial, kLfsr), 16, "VPU_LFSR"},
    {Operand::reg(Kind::SSpecial, kLfsr), 17, "SPU_LFSR"},
    {Operand::reg(Kind::VSpecial, kLfsrNoChange), 18, "VPU_LFSR_RO"},
    {Operand::reg(Kind::SSpecial, kLfsrNoChange), 19, "SPU_LFSR_RO"},
    {Operand::reg(Kind::VSpecial, kLaneId32), 20, "LANE_ID_4B"},
    {Operand::reg(Kind::VSpecial, kLaneId16), 21, "LANE_ID_2B"},
    {Operand::reg(Kind::VSpecial, kLaneId8), 22, "LANE_ID_1B"},
}};
/// The first hardware registers, by number. The rest are the halves of the squeeze counters.
inline constexpr std::array<std::string_view, 16> kHardwareNames{"",
                                                                 "DIV_STEP",
                                                                 "S_CARRY",
                                                                 "V_CARRY",
                                                                 "M0",
                                                                 "M1",
                                                                 "M2",
                                                                 "M3",
                                                                 "LD_TNSR_ID_REG",
                                                                 "ST_TNSR_ID_REG",
                                                                 "ST_RMW_REG",
                                                                 "LD_PARTIAL_REG",
                                                                 "ST_PARTIAL_REG",
                                                                 "ZP_REG",
                                                                 "",
                                                                 ""};
/// By `Compare`.
inline constexpr std::array<std::string_view, 6> kCompareSigns{">", ">=", "<", "<=", "==", "!="};

/// Every row, ordered by `Op`. Where two rows fit, the earlier one counts.
std::span<const Form> allForms();
std::span<const Form> formsOf(Op op);

/// The row of an instruction, whatever its registers' numbers; null if it has none.
const Form* findForm(Arch arch, const Instruction& instruction);

/// Whether an operand of the row can be of this kind on the generation.
bool takes(Arch arch, const OperandForm& form, Kind kind);

/// Why a register's number or an immediate's value does not fit; empty if it does.
std::string whyOutOfRange(Arch arch, const OperandForm& form, const Operand& operand);

} // namespace tw::tpc
