// The instructions that the cores need around cache and semaphore operations. The work-arounds that
// replace one computation with another belong to instruction selection.
#include "tpc/backend/Builder.h"
#include "tpc/backend/Passes.h"

namespace tw::tpc::mir {
namespace {

/// Bit 0 of this MMIO register must be set on Gaudi while a kernel uses ASO.
constexpr uint32_t kAsoControl = 0x99c;

Instr cacheOperation(Op op, Place place) {
  Instr instr;
  instr.op = op;
  instr.place = place;
  return instr;
}

Instr flushUnder(const Instr& instr) {
  Instr flush = cacheOperation(Op::CacheFlush, instr.place);
  flush.predicate = instr.predicate;
  flush.polarity = instr.polarity;
  return flush;
}

Instr asoControlAccess(Op op, Operand data, Place place) {
  Instr instr = cacheOperation(op, place);
  instr.set(Switch::Mmio);
  instr.a = Operand::imm(kAsoControl);
  instr.c = data;
  instr.access.isVolatile = true;
  return instr;
}

} // namespace

void addWorkarounds(Function& function) {
  const bool isGoya = function.arch == Arch::Goya;
  const Cfg cfg(function);
  bool hasLookup = false, hasAso = false;
  for (const BlockId id : cfg.order)
    for (const Instr& instr : function.blocks[id].instrs) {
      hasLookup |= isLookup(instr.op);
      hasAso |= instr.op == Op::Aso;
    }

  std::vector<Instr> entry;
  if (!hasLookup)
    entry.push_back(cacheOperation(Op::CacheInvalidate, function.place));
  if (hasAso && !isGoya) {
    Builder build(function, entry, function.place);
    const Operand before =
        function.operand(build.define(Kind::S, asoControlAccess(Op::LdL, {}, function.place)));
    const Operand during = build.scalar(Op::Or, before, Operand::imm(1));
    entry.push_back(asoControlAccess(Op::StL, during, function.place));
    for (const BlockId id : cfg.order)
      if (Block& block = function.blocks[id]; block.exit.kind == Exit::Kind::Halt)
        block.instrs.push_back(asoControlAccess(Op::StL, before, block.exit.place));
  }
  std::vector<Instr>& first = function.blocks[0].instrs;
  first.insert(first.begin(), entry.begin(), entry.end());

  for (const BlockId id : cfg.order) {
    std::vector<Instr>& instrs = function.blocks[id].instrs;
    for (auto at = instrs.begin(); at != instrs.end(); ++at) {
      if (isGoya && at->op == Op::Aso)
        at = instrs.insert(at, flushUnder(*at)) + 1;
      else if (!isGoya && at->op == Op::CacheInvalidate)
        at = instrs.insert(at + 1, flushUnder(*at));
    }
  }
}

} // namespace tw::tpc::mir
