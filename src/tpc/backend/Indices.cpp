// Splits index and address registers into scalars, so that the other passes can treat each
// dimension separately as a constant, an invariant, an induction variable or dead code.
//
//   at1 = set_indx b00010 row tied(at0)           t = gather 0, row, plane, 0, 0
//   v = ld_tnsr at1                         =>    v = ld_tnsr t
//
// A gather is a pseudo-instruction that builds an index register from five scalars. Each reader
// gets its own gather just before it, and also a GEN_ADDR if it reads an address. That keeps the
// live ranges of address registers short, which matters because they can be neither copied nor
// spilled. Cursors.cpp turns the gathers back into real instructions.
#include "tpc/backend/Builder.h"
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <map>

namespace tw::tpc::mir {
namespace {

/// The scalars that replace a register: its dimensions and, for an address, its tensor number.
using Parts = std::array<Value, kDims + 1>;
constexpr unsigned kTensorPart = kDims;

class Splitter {
public:
  explicit Splitter(Function& function)
      : function(function), cfg(function), parts(function.values.size()),
        isWhole(function.values.size()) {}

  void run() {
    Builder entry(function, atEntry, function.place);
    for (const Function::Input& input : function.inputs)
      if (function.file(input.value) == Kind::I) {
        readWhole(entry, input.value, kAllDims, kNoValue);
      }
    std::vector<std::vector<Phi>> wholePhis(function.blocks.size());
    for (const BlockId id : cfg.order) {
      Block& block = function.blocks[id];
      std::erase_if(block.phis, [&](const Phi& phi) {
        for (unsigned part = 0; part < partCount(phi.result); ++part)
          parts[phi.result][part] = function.newValue(Kind::S);
        if (partCount(phi.result) != 0)
          wholePhis[id].push_back(phi);
        return partCount(phi.result) != 0;
      });
      for (const Instr& instr : std::exchange(block.instrs, {}))
        visit(instr, block.instrs);
    }
    for (const BlockId id : cfg.order)
      for (const Phi& whole : wholePhis[id])
        for (unsigned part = 0; part < partCount(whole.result); ++part) {
          Phi& phi = function.blocks[id].phis.emplace_back(parts[whole.result][part], whole.inputs);
          for (Phi::Input& input : phi.inputs)
            input.value = partOf(input.value, part);
        }
    std::vector<Instr>& first = function.blocks[0].instrs;
    first.insert(first.begin(), atEntry.begin(), atEntry.end());
  }

private:
  unsigned partCount(Value value) const {
    if (function.file(value) == Kind::I)
      return kDims;
    // An address depends on the tensor's descriptor, so it cannot be recomputed later if the kernel
    // may have changed the descriptor.
    return function.file(value) == Kind::AD && !function.writesConfiguration ? kDims + 1 : 0;
  }

  Value constant(uint32_t bits) {
    Value& value = constants[bits];
    if (value == kNoValue)
      value = Builder(function, atEntry, function.place).constant(Kind::S, bits);
    return value;
  }

  /// An undefined part reads as zero.
  Value partOf(Value whole, unsigned part) {
    return parts[whole][part] != kNoValue ? parts[whole][part] : constant(0);
  }

  Value partOf(const Operand& operand, unsigned part) {
    if (operand.isImm())
      return constant(operand.value);
    return operand.kind == Kind::S ? operand.value : partOf(operand.value, part);
  }

  /// Reads the parts of an index register whose defining instruction is kept.
  void readWhole(Builder& build, Value index, unsigned dims, Value tied) {
    for (unsigned dim = 0; dim < kDims; ++dim)
      parts[index][dim] = (dims >> dim & 1) != 0 ? build.readDim(index, dim) : partOf(tied, dim);
    isWhole[index] = dims == kAllDims;
  }

  Value assemble(Builder& build, Value whole) {
    if (isWhole[whole])
      return whole;
    Instr gather;
    gather.op = Op::SetIndx;
    for (unsigned dim = 0; dim < kDims; ++dim)
      gather[kGatherRoles[dim]] = function.operand(partOf(whole, dim));
    const Value index = build.define(Kind::I, gather);
    if (function.file(whole) == Kind::I)
      return index;
    Instr address;
    address.op = Op::GenAddr;
    address.a = function.operand(index);
    address.b = function.operand(partOf(whole, kTensorPart));
    return build.define(Kind::AD, address);
  }

  bool isSeparable(const Instr& instr) const {
    if (instr.results() == 0 || partCount(instr.result()) == 0)
      return false;
    if (instr.op == Op::Mov || instr.op == Op::SetIndx || instr.op == Op::GenAddr)
      return true;
    // The sum of two index registers that are kept anyway is one instruction, so it is not split.
    const auto exists = [&](const Operand& x) { return x.kind == Kind::I && isWhole[x.value]; };
    return (instr.op == Op::Add || instr.op == Op::Sub) && !instr.has(Switch::Saturate) &&
           !instr.has(Switch::Carry) && !(exists(instr.a) && exists(instr.b));
  }

  Value computePart(Builder& build, const Instr& instr, unsigned part) {
    if (instr.op == Op::GenAddr && part == kTensorPart)
      return partOf(instr.b, part);
    if (instr.op != Op::Add && instr.op != Op::Sub)
      return partOf(instr.a, part);
    Operand a = function.operand(partOf(instr.a, part));
    Operand b = function.operand(partOf(instr.b, part));
    if (instr.has(Switch::Neg))
      std::swap(a, b);
    return build.scalar(instr.op, a, b).value;
  }

  void separate(Builder& build, const Instr& instr) {
    const unsigned written = instr.dest.kind == Kind::AD ? ~0U : instr.get(Switch::Dims);
    const Value tied = instr.tied[0];
    for (unsigned part = 0; part < partCount(instr.result()); ++part) {
      Value value = (written >> part & 1) != 0 ? computePart(build, instr, part) : kNoValue;
      if (value == kNoValue)
        value = partOf(tied, part);
      else if (instr.isPredicated() && tied != kNoValue)
        value = build.select(instr.predicate.value, instr.polarity, value, partOf(tied, part));
      parts[instr.result()][part] = value;
    }
  }

  void visit(Instr instr, std::vector<Instr>& out) {
    Builder build(function, out, instr.place);
    if (isSeparable(instr)) {
      separate(build, instr);
      return;
    }
    if (instr.op == Op::MovIrfDim) {
      Instr read =
          function.copy(instr.result(), partOf(instr.a, instr.get(Switch::Dim)), instr.place);
      read.predicate = instr.predicate;
      read.polarity = instr.polarity;
      read.tied = instr.tied;
      out.push_back(read);
      return;
    }
    const bool writesIndex = instr.dest.kind == Kind::I;
    const Value tied = instr.tied[0];
    if (writesIndex && !instr.isPredicated())
      instr.tied[0] = kNoValue;
    Instr::forEachUse(instr, [&](Value& value) {
      if (partCount(value) != 0)
        value = assemble(build, value);
    });
    out.push_back(instr);
    if (writesIndex)
      readWhole(build, instr.result(),
                instr.op == Op::PrmtIndx ? kAllDims : instr.get(Switch::Dims), tied);
  }

  Function& function;
  const Cfg cfg;
  std::vector<Parts> parts;
  /// Whether the register itself is still computed, in every dimension.
  std::vector<bool> isWhole;
  std::map<uint32_t, Value> constants;
  std::vector<Instr> atEntry;
};

} // namespace

void splitIndices(Function& function) { Splitter(function).run(); }

} // namespace tw::tpc::mir
