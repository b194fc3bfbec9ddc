// Puts the rows of the instruction table, which are in `rows/`, in the order of their ops.
#include "tpc/isa/rows/Rows.h"

namespace tw::tpc {
namespace rows {

Rows::Row Rows::add(Slot slot, Op op, std::string_view mnemonic, uint8_t opcode, Types types,
                    Operands operands, Switches switches) {
  Form& form = forms.emplace_back(op, mnemonic, slot, opcode);
  for (const Arch arch : kArchs) {
    Types& column = form.columns[static_cast<size_t>(arch)].types;
    for (uint8_t code = 0; code <= static_cast<uint8_t>(Type::None); ++code)
      if (types.has(Type{code}) && having(Type{code}).has(arch))
        column = column | Types{Type{code}};
  }
  form.operands = std::move(operands);
  form.switches = std::move(switches);
  form.predicates = kSP;
  if (slot == Slot::Load || slot == Slot::Store)
    return Row(form).earlyGuard().set(&Form::vectorGuard, Consumer::EarlyPredicate);
  if (!types.has(Type::None))
    form.typeBits = kTypeField;
  return slot == Slot::Vpu ? Row(form).vectorPipe(kSP | kVP) : Row(form);
}

} // namespace rows

namespace {

struct Table {
  Table() {
    rows::Rows rows;
    addControl(rows);
    for (const Slot slot : {Slot::Spu, Slot::Vpu}) {
      addProducts(rows, slot);
      addArithmetic(rows, slot);
      addConversions(rows, slot);
    }
    addScalar(rows);
    addVector(rows);
    addMoves(rows);
    addMemory(rows);
    for (size_t op = 0; op < kOpCount; ++op) {
      for (const Form& form : rows.forms)
        if (static_cast<size_t>(form.op) == op)
          forms.push_back(form);
      starts[op + 1] = forms.size();
    }
  }
  std::vector<Form> forms;
  std::array<size_t, kOpCount + 1> starts{};
};

const Table& table() {
  static const Table instance;
  return instance;
}

} // namespace

std::span<const Form> allForms() { return table().forms; }

std::span<const Form> formsOf(Op op) {
  const auto index = static_cast<size_t>(op);
  return allForms().first(table().starts[index + 1]).subspan(table().starts[index]);
}

} // namespace tw::tpc
