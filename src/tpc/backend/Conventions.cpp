// Handles the registers that have a fixed role: the arguments at entry, the hidden operands of
// tensor accesses and sums, Goya's zero register, and the counters of hardware loops. Each is
// represented by short-lived values that are pinned to the register and connected to other values
// by copies, so the other passes need no special cases.
#include "tpc/backend/Builder.h"
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <map>

namespace tw::tpc::mir {
namespace {

Value fixedValue(Function& function, const Operand& reg) {
  const Value value = function.newValue(reg.kind);
  function.values[value].fixed = static_cast<int8_t>(reg.value);
  return value;
}

Value fixedScalar(Function& function, uint32_t number) {
  return fixedValue(function, Operand::reg(Kind::S, number));
}

/// Whether an MMIO access is to a tensor descriptor. Only the kernel's own stores change a
/// descriptor, whereas other MMIO registers can change at any time.
bool readsDescriptor(Arch arch, const Instr& instr) {
  const Generation& generation = generationOf(arch);
  return instr.a.isImm() && generation.tensorAt(instr.a.value) < generation.tensors;
}

void prepare(Function& function, Instr& instr) {
  function.writesConfiguration |=
      instr.dest.kind == Kind::AD && (instr.a.kind == Kind::S || instr.has(Switch::OverridesType));
  if (instr.has(Switch::Mmio)) {
    function.writesConfiguration |= instr.op == Op::StL;
    instr.access.isVolatile |= !readsDescriptor(function.arch, instr);
  }
  if ((isLocalVectorLoad(instr.op) || isLocalVectorStore(instr.op)) && !instr.b.present() &&
      function.zero != kNoValue) {
    instr.b =
        instr.a.isImm() ? function.operand(function.zero) : std::exchange(instr.a, Operand::imm(0));
  }
  // The predicate !SP0, which is always false, has no value of its own, and the passes need one. An
  // undefined value serves, because `prepare` sets those to zero.
  if (instr.predicate.value == kNoValue) {
    instr.predicate = Operand::reg(Kind::SP, kNoValue);
    if (std::exchange(instr.polarity, false))
      instr.predicate.value = function.undefined(Kind::SP);
  }
  for (Value& tied : instr.tied)
    if (function.values[tied].isUndefined)
      tied = kNoValue;
}

} // namespace

std::vector<LoopReport> prepare(Machine& machine, Function& function) {
  normalize(function);
  if (has(machine.arch, Feature::TwoPartLocalAddress))
    function.zero = fixedScalar(function, kGoyaZeroRegister);
  for (Block& block : function.blocks)
    for (Instr& instr : block.instrs)
      prepare(function, instr);

  std::vector<Instr> entry;
  for (const Function::Input& input : function.inputs) {
    if (function.file(input.value) == Kind::I)
      function.values[input.value].fixed = static_cast<int8_t>(input.number);
    else
      entry.push_back(
          function.copy(input.value, fixedScalar(function, input.number), function.place));
  }
  std::erase_if(function.inputs, [&](const Function::Input& input) {
    return function.file(input.value) != Kind::I;
  });
  for (Value value = 1; value < function.values.size(); ++value)
    if (std::exchange(function.values[value].isUndefined, false) &&
        function.file(value) != Kind::AD)
      entry.push_back(function.constant(value, 0, function.place));
  std::vector<Instr>& first = function.blocks[0].instrs;
  first.insert(first.begin(), entry.begin(), entry.end());

  const Cfg cfg(function);
  std::vector<LoopReport> reports;
  for (auto loop = cfg.loops.rbegin(); loop != cfg.loops.rend(); ++loop) {
    Block& header = function.blocks[loop->header];
    header.report = static_cast<int32_t>(reports.size());
    reports.push_back({.place = header.hints.place != 0 ? header.hints.place : header.exit.place,
                       .copies = header.hints.copies});
  }
  return reports;
}

void numberAccesses(Machine& machine, Function& function) {
  uint32_t order = 0;
  for (const BlockId id : layOut(function, Cfg(function)))
    for (Instr& instr : function.blocks[id].instrs)
      if (footprint(machine, instr).space == Space::Tensor)
        instr.facts.order = ++order;
}

void pinHiddenOperands(Function& function) {
  const Cfg cfg(function);
  const Definitions definitions(function, cfg);
  const auto forEachHidden = [&](Instr& instr, auto&& visit) {
    for (const Role role : {Role::B, Role::D, Role::E})
      if (const std::optional<Operand> reg = hiddenRegister(function.arch, instr, role))
        visit(*reg, instr[role]);
  };

  // The value that each loop needs in each hidden register, or `kNoValue` if it needs several.
  std::map<std::pair<int, uint32_t>, Value> needs;
  for (const BlockId id : cfg.order)
    for (Instr& instr : function.blocks[id].instrs)
      forEachHidden(instr, [&](const Operand& reg, const Operand& operand) {
        const uint32_t number = reg.value;
        const Value value = operand.value;
        for (int loop = cfg.loopOf[id]; loop != kNoLoop; loop = cfg.loops[loop].parent)
          if (Value& known = needs.try_emplace({loop, number}, value).first->second; known != value)
            known = kNoValue;
      });
  const auto outermostLoopThatKeeps = [&](BlockId id, uint32_t number, Value value) {
    int best = kNoLoop;
    for (int loop = cfg.loopOf[id]; loop != kNoLoop && needs[{loop, number}] == value &&
                                    !cfg.contains(loop, definitions.block(value));
         loop = cfg.loops[loop].parent)
      best = loop;
    return best;
  };

  std::map<std::pair<int, uint32_t>, Value> hoisted;
  for (const BlockId id : cfg.order) {
    std::vector<Instr> out;
    std::map<uint32_t, std::pair<Value, Value>> held;
    for (Instr instr : function.blocks[id].instrs) {
      forEachHidden(instr, [&](const Operand& reg, Operand& operand) {
        const uint32_t number = reg.value;
        const Value value = operand.value;
        const int loop = outermostLoopThatKeeps(id, number, value);
        if (loop == kNoLoop && held[number].first != value)
          held[number] = {value, kNoValue};
        Value& pinned = loop == kNoLoop ? held[number].second : hoisted[{loop, number}];
        if (pinned == kNoValue) {
          pinned = fixedValue(function, reg);
          (loop == kNoLoop ? out : function.blocks[cfg.loops[loop].preheader].instrs)
              .push_back(function.copy(pinned, value, instr.place));
        }
        operand = function.operand(pinned);
      });
      out.push_back(instr);
    }
    function.blocks[id].instrs = std::move(out);
  }
}

// The vector pipe sees a new counter value too late for much of a loop's body, and the next loop at
// the same depth overwrites the counter. Instructions that either would affect read a copy instead,
// which is made at the top of the body or right after the loop.
void copyCounters(Machine& machine, Function& function) {
  const Cfg cfg(function);
  const Definitions definitions(function, cfg);
  std::map<std::pair<BlockId, Value>, Value> copies;
  const auto redirect = [&](Value& value, BlockId from, bool canRead) {
    const BlockId header = definitions.block(value);
    const Exit& test = function.blocks[header].exit;
    const bool isInside = cfg.contains(cfg.loopOf[header], from);
    if (canRead && (isInside || from == test.other))
      return;
    Value& copy = copies[{isInside ? test.target : test.other, value}];
    if (copy == kNoValue)
      copy = function.newValue(Kind::S);
    value = copy;
  };

  for (const BlockId id : cfg.order) {
    Block& block = function.blocks[id];
    for (Phi& phi : block.phis)
      for (Phi::Input& input : phi.inputs)
        if (isCounter(function, input.value))
          redirect(input.value, input.from, true);
    for (Instr& instr : block.instrs) {
      bool canRead = true;
      forEachRead(instr, [&](Role role, Value value) {
        if (isCounter(function, value))
          canRead &=
              (machine.shape(instr).slots & ~machine.shape(instr).read(role).vectorPipeSlots) != 0;
      });
      Instr::forEachUse(instr, [&](Value& value) {
        if (isCounter(function, value))
          redirect(value, id, canRead);
      });
    }
    Exit::forEachUse(block.exit, [&](Value& value) {
      if (isCounter(function, value))
        redirect(value, id, cfg.contains(cfg.loopOf[definitions.block(value)], id));
    });
  }

  for (const auto& [site, copy] : copies) {
    std::vector<Instr>& instrs = function.blocks[site.first].instrs;
    const Place place = function.blocks[definitions.block(site.second)].exit.place;
    instrs.insert(instrs.begin(), function.copy(copy, site.second, place));
  }
}

void setZeroIfRead(Function& function) {
  bool isRead = false;
  for (BlockId id = 0; id < function.blocks.size(); ++id)
    forEachUse(function, id, [&](Value value, BlockId) { isRead |= value == function.zero; });
  std::vector<Instr>& entry = function.blocks[0].instrs;
  if (isRead)
    entry.insert(entry.begin(), function.constant(function.zero, 0, function.place));
}

} // namespace tw::tpc::mir
