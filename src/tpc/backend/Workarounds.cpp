// The instructions that the cores need around cache and semaphore operations. The work-arounds that
// replace one computation with another belong to instruction selection.
#include "tpc/backend/Builder.h"
#include "tpc/backend/Passes.h"

namespace tw::tpc::mir {
namespace {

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

Instr asoControlAccess(uint32_t address, Op op, Operand data, Place place) {
  Instr instr = cacheOperation(op, place);
  instr.set(Switch::Mmio);
  instr.a = Operand::imm(address);
  instr.c = data;
  instr.access.isVolatile = true;
  return instr;
}

} // namespace

void addWorkarounds(Function& function) {
  const Generation& generation = generationOf(function.arch);
  const uint32_t control = generation.mmio.asoControl;
  const Cfg cfg(function);
  bool hasLookup = false, hasAso = false;
  for (const BlockId id : cfg.order)
    for (const Instr& instr : function.blocks[id].instrs) {
      hasLookup |= isLookup(instr.op);
      hasAso |= instr.op == Op::Aso;
    }

  std::vector<Instr> entry;
  if (!hasLookup && generation.has(Feature::InvalidateAtEntry))
    entry.emplace_back(cacheOperation(Op::CacheInvalidate, function.place))
        .set(Switch::Caches, generation.has(Feature::SelectiveInvalidate) ? kLookupCache : 0);
  if (hasAso && control != 0) {
    Builder build(function, entry, function.place);
    const Operand before = function.operand(
        build.define(Kind::S, asoControlAccess(control, Op::LdL, {}, function.place)));
    const Operand during = build.scalar(Op::Or, before, Operand::imm(1));
    entry.push_back(asoControlAccess(control, Op::StL, during, function.place));
    for (const BlockId id : cfg.order)
      if (Block& block = function.blocks[id]; block.exit.kind == Exit::Kind::Halt)
        block.instrs.push_back(asoControlAccess(control, Op::StL, before, block.exit.place));
  }
  std::vector<Instr>& first = function.blocks[0].instrs;
  first.insert(first.begin(), entry.begin(), entry.end());

  for (const BlockId id : cfg.order) {
    std::vector<Instr>& instrs = function.blocks[id].instrs;
    for (auto at = instrs.begin(); at != instrs.end(); ++at) {
      if (generation.has(Feature::FlushBeforeAso) && at->op == Op::Aso)
        at = instrs.insert(at, flushUnder(*at)) + 1;
      else if (generation.has(Feature::FlushAfterInvalidate) && at->op == Op::CacheInvalidate)
        at = instrs.insert(at + 1, flushUnder(*at));
    }
  }
}

} // namespace tw::tpc::mir
