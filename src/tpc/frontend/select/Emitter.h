// Appends instructions to the machine IR, and finds for each a form that the generation has.
//
// A constant or a broadcast scalar is not put into a register until an instruction turns out to
// need it there; most take it as operand B. The back end merges and hoists the moves that remain.
#pragma once

#include "tpc/backend/Mir.h"
#include "tpc/frontend/language/Types.h"

namespace tw::tpc::frontend {

/// A value that may not be in a register yet.
struct Source {
  /// The value's register file. None means that there is no operand, and Imm means a number that
  /// can only be an immediate.
  Kind file = Kind::None;
  /// One of three things: a register of that file; constant bits, which repeat every 32 bits in V
  /// and VP; or, for V, an S register to broadcast. It is absent if the value is undefined.
  Operand operand;
  Type lane = Type::None; ///< The lane type of a broadcast.
  bool inverted = false;  ///< A predicate that means the opposite of its register.

  static Source field(uint32_t bits) { return {Kind::Imm, Operand::imm(bits)}; }
  /// Every lane of `lane`'s width has these low bits.
  static Source constant(Kind file, uint32_t bits, Type lane = Type::U32);
  static Source broadcast(const Source& scalar, Type lane);

  bool isConstant() const { return operand.isImm(); }
  bool is(uint32_t bits) const { return isConstant() && operand.value == bits; }
  bool isUndefined() const { return file != Kind::None && !operand.present(); }
  Source operator!() const;
  bool operator==(const Source&) const = default;
};
using Sources = std::vector<Source>;

struct Operation {
  Op op = Op::Nop;
  Type type = Type::None;
  Kind result = Kind::None;
  Source a, b, c, d, e;
  Sources restOfA, restOfC; ///< The members after the first, of a tuple.
  Source guard;             ///< The predicate: the operation takes effect where this is true.
  Sources tied;
  mir::Instr details; ///< Its switches and its access.

  template <class Value = bool>
  Operation& set(Switch which, Value value = true) {
    details.set(which, value);
    return *this;
  }
};

class Emitter {
public:
  explicit Emitter(mir::Function& function) : function(function), arch(function.arch) {}

  mir::Function& function;
  const Arch arch;
  mir::BlockId block = 0;
  mir::Place place = 0;

  const SourceLocation& location() const { return function.places[place]; }
  Source of(mir::Value value) const { return {function.file(value), function.operand(value)}; }
  mir::Value inRegister(const Source& source);

  bool exists(const Operation& operation) const;
  /// Emits the operation and returns the members of its result. Throws if the generation has no
  /// such instruction.
  Sources emit(Operation operation);
  Source one(const Operation& operation) { return emit(operation).front(); }

  /// The result is in `a`'s file. Of a product it is the low half.
  Source binary(Op op, Type type, const Source& a, const Source& b);
  Source binary(Op op, Type type, const Source& a, uint32_t b) {
    return binary(op, type, a, Source::constant(a.file, b, type));
  }
  Source compare(Op op, Type type, const Source& a, const Source& b);
  Source select(Source condition, Source ifTrue, Source ifFalse);
  /// Extends a narrow scalar to 32 bits. The upper bits of its register are otherwise undefined.
  Source extend(const Source& scalar, unsigned bits, bool withSign);

  /// Builds an index register. An undefined dimension becomes zero, because kernels leave the
  /// dimensions beyond a tensor's rank unset.
  Source index(std::span<const Source> dimensions);
  Sources dimensionsOf(const Source& index);

private:
  std::optional<mir::Instr> formOf(const Operation& operation) const;
  mir::Instr move(mir::Value to, const Source& from);
  void append(mir::Instr instr, const Source& guard, const Sources& tied);
};

} // namespace tw::tpc::frontend
