#include "tpc/backend/Builder.h"

#include "tpc/backend/Semantics.h"

namespace tw::tpc::mir {
namespace {

Instr make(Op op, Type type, Operand a, Operand b = {}) {
  Instr instr;
  instr.op = op;
  instr.type = type;
  instr.a = a;
  instr.b = b;
  return instr;
}

bool isVectorFile(Kind file) { return file == Kind::V || file == Kind::VP; }

} // namespace

Value Builder::define(Kind file, Instr instr) {
  instr.dest = function.operand(function.newValue(file));
  instr.place = place;
  out.push_back(instr);
  return instr.result();
}

Value Builder::constant(Kind file, uint32_t bits) {
  return out.emplace_back(function.constant(function.newValue(file), bits, place)).result();
}

Value Builder::copy(Value from) {
  const Value to = function.newValue(function.file(from));
  out.push_back(function.copy(to, from, place));
  return to;
}

Operand Builder::inRegister(Operand operand) {
  return operand.isImm() ? function.operand(constant(Kind::S, operand.value)) : operand;
}

Operand Builder::scalar(Op op, Operand a, Operand b, Type type) {
  const Kind file = isCompare(op) ? Kind::SP : Kind::S;
  return function.operand(define(file, make(op, type, inRegister(a), b)));
}

Operand Builder::saturating(Op op, Operand a, Operand b) {
  const Operand result = scalar(op, a, b);
  out.back().set(Switch::Saturate);
  return result;
}

Value Builder::logic(Op op, Value a, Value b) {
  return define(Kind::SP, make(op, Type::Bool, function.operand(a),
                               b != kNoValue ? function.operand(b) : Operand{}));
}

Value Builder::select(Value condition, bool polarity, Value chosen, Value otherwise) {
  const Value result = copy(chosen);
  out.back().predicate = function.operand(condition);
  out.back().polarity = polarity;
  out.back().tied[0] = otherwise;
  return result;
}

Value Builder::setDims(Value index, unsigned dims, Operand value) {
  Instr instr = make(value.kind == Kind::I ? Op::Mov : Op::SetIndx, Type::None, value);
  instr.set(Switch::Dims, dims);
  instr.tied[0] = dims == kAllDims ? kNoValue : index;
  return define(Kind::I, instr);
}

Value Builder::addToDims(Value index, unsigned dims, uint32_t amount) {
  Instr instr = make(Op::Add, Type::I32, Operand::imm(amount), function.operand(index));
  instr.set(Switch::Dims, dims);
  instr.tied[0] = index;
  return define(Kind::I, instr);
}

Value Builder::readDim(Value index, unsigned dim) {
  Instr instr = make(Op::MovIrfDim, Type::None, function.operand(index));
  instr.set(Switch::Dim, dim);
  return define(Kind::S, instr);
}

void Builder::guarded(Instr instr, Value condition, bool polarity) {
  if (!instr.isPredicated()) {
    instr.predicate = function.operand(condition);
    instr.polarity = polarity;
  } else if (instr.predicate.kind == Kind::VP) {
    const Value noLane = constant(Kind::VP, instr.polarity ? ~0U : 0);
    instr.predicate.value = select(condition, polarity, instr.predicate.value, noLane);
  } else if (polarity == instr.polarity) {
    instr.predicate.value = logic(polarity ? Op::Or : Op::And, instr.predicate.value, condition);
  } else {
    // Negating the new condition lets instructions under different predicates share the NOT.
    instr.predicate.value =
        logic(instr.polarity ? Op::Or : Op::And, instr.predicate.value, logic(Op::Not, condition));
  }
  out.push_back(instr);
}

Instr Builder::slotAccess(Kind file, bool stores, uint32_t slot) const {
  Instr instr = make(stores ? Op::StL : Op::LdL, Type::None, Operand::imm(0));
  if (isVectorFile(file)) {
    instr.op = stores ? Op::StLV : Op::LdLV;
    if (function.zero != kNoValue)
      instr.b = function.operand(function.zero);
  }
  instr.access.object = spillObject(slot);
  instr.place = place;
  return instr;
}

void Builder::spill(uint32_t slot, Value value) {
  if (function.file(value) == Kind::I) {
    for (unsigned dim = 0; dim < kDims; ++dim)
      spill(slot + dim, readDim(value, dim));
    return;
  }
  out.emplace_back(slotAccess(function.file(value), true, slot)).c = function.operand(value);
}

void Builder::reload(Value value, uint32_t slot) {
  if (function.file(value) == Kind::I) {
    for (unsigned dim = 0; dim < kDims; ++dim) {
      const Value word = function.newValue(Kind::S);
      reload(word, slot + dim);
      setDims(dim == 0 ? kNoValue : value, 1U << dim, function.operand(word));
      out.back().dest.value = value;
    }
    return;
  }
  out.emplace_back(slotAccess(function.file(value), false, slot)).dest = function.operand(value);
}

uint32_t newSpillSlots(Function& function, Kind file) {
  const auto first = static_cast<uint32_t>(function.spillSlots.size());
  function.spillSlots.insert(function.spillSlots.end(), file == Kind::I ? kDims : 1,
                             isVectorFile(file) ? Kind::V : Kind::S);
  return first;
}

void renameResults(Function& function, Instr& instr) {
  if (instr.results() == 0)
    return;
  const int8_t fixed = function.values[instr.result()].fixed;
  instr.dest.value = function.newValue(instr.dest.kind, instr.results());
  function.values[instr.result()].fixed = fixed;
}

} // namespace tw::tpc::mir
