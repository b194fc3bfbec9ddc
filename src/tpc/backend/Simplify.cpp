// Clean-up between the other passes: forwards copies, folds integer constants and constant
// predicates, merges equal computations, and drops what nothing needs. Floats are never touched.
//
// The body of a pipelined loop keeps its instructions, since they already have their bundles.
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <limits>
#include <numeric>

namespace tw::tpc::mir {
namespace {

std::optional<uint32_t> evaluate(const Instr& instr, uint32_t a, uint32_t b) {
  const auto widen = [&](uint32_t bits) {
    return instr.type == Type::I32 ? int64_t{static_cast<int32_t>(bits)} : int64_t{bits};
  };
  const int64_t x = widen(a), y = widen(b);
  Instr plain = instr;
  plain.set(Switch::Saturate, false);
  if (!isScalar(plain, instr.op))
    return std::nullopt;
  if (instr.has(Switch::Saturate)) {
    if (instr.type != Type::I32 || (instr.op != Op::Add && instr.op != Op::Sub))
      return std::nullopt;
    using Limits = std::numeric_limits<int32_t>;
    return std::clamp<int64_t>(instr.op == Op::Add ? x + y : x - y, Limits::min(), Limits::max());
  }
  switch (instr.op) {
  case Op::Add:
    return a + b;
  case Op::Sub:
    return a - b;
  case Op::Mul:
    return a * b;
  case Op::Min:
    return std::min(x, y);
  case Op::Max:
    return std::max(x, y);
  case Op::Shl:
    return b < 32 ? std::optional(a << b) : std::nullopt;
  case Op::Shr:
    return b < 32 ? std::optional(a >> b) : std::nullopt;
  case Op::CmpEq:
    return x == y;
  case Op::CmpNeq:
    return x != y;
  case Op::CmpLess:
    return x < y;
  case Op::CmpLeq:
    return x <= y;
  case Op::CmpGrt:
    return x > y;
  case Op::CmpGeq:
    return x >= y;
  default:
    return std::nullopt;
  }
}

/// Adds a constant to some dimensions of an index register, in place.
bool isIndexStep(const Instr& instr) {
  return instr.op == Op::Add && instr.dest.kind == Kind::I && instr.a.isImm() &&
         instr.tied[0] == instr.b.value && !instr.isPredicated() && instr.stride == 0 &&
         !instr.has(Switch::Saturate);
}

class Simplifier {
public:
  Simplifier(Machine& machine, Function& function)
      : machine(machine), function(function), cfg(function), forward(function.values.size()),
        sums(function.values.size()), sites(function.values.size()),
        isAccessed(function.values.size()) {
    std::iota(forward.begin(), forward.end(), 0);
    for (Value value = 0; value < sums.size(); ++value)
      sums[value].base = value;
  }

  /// Whether another round may find more.
  bool run() {
    forwardTrivialPhis();
    findAccessedIndices();
    bool foldedBranch = false;
    for (const BlockId id : cfg.order) {
      visitInstrs(id);
      foldedBranch |= visitExit(function.blocks[id].exit);
    }
    const bool foundPhi = forwardTrivialPhis();
    for (const BlockId id : cfg.order)
      forEachUse(function, id, [&](Value& value, BlockId) { value = resolve(value); });
    if (foldedBranch)
      normalize(function);
    return foldedBranch || foundPhi;
  }

private:
  struct Site {
    BlockId block = kNoBlock;
    uint32_t index = 0;
  };

  Value resolve(Value value) {
    while (forward[value] != value)
      value = forward[value] = forward[forward[value]];
    return value;
  }

  std::optional<uint32_t> constantIn(const Operand& operand) const {
    if (operand.isImm())
      return operand.value;
    if ((operand.kind == Kind::S || operand.kind == Kind::SP) && operand.value != kNoValue &&
        sums[operand.value].base == kNoValue)
      return sums[operand.value].offset;
    return std::nullopt;
  }

  const Instr* definition(Value value) const {
    const Site& site = sites[value];
    return site.block == kNoBlock ? nullptr : &function.blocks[site.block].instrs[site.index];
  }

  bool forwardTrivialPhis() {
    const auto isTrivial = [&](const Phi& phi) {
      Value only = kNoValue;
      for (const Phi::Input& input : phi.inputs) {
        const Value value = resolve(input.value);
        if (value == phi.result || value == only)
          continue;
        if (only != kNoValue)
          return false;
        only = value;
      }
      forward[phi.result] = only;
      return true;
    };
    bool found = false;
    for (size_t removed = 1; removed != 0; found |= removed != 0) {
      removed = 0;
      for (const BlockId id : cfg.order)
        removed += std::erase_if(function.blocks[id].phis, isTrivial);
    }
    return found;
  }

  void findAccessedIndices() {
    for (const BlockId id : cfg.order) {
      for (const Instr& instr : function.blocks[id].instrs)
        if (instr.a.kind == Kind::I)
          isAccessed[resolve(instr.a.value)] = true;
    }
  }

  void visitInstrs(BlockId id) {
    Block& block = function.blocks[id];
    if (block.length != 0)
      return;
    uint32_t kept = 0;
    for (size_t i = 0; i < block.instrs.size(); ++i) {
      Instr instr = block.instrs[i];
      Instr::forEachUse(instr, [&](Value& value) { value = resolve(value); });
      if (!foldPredicate(instr))
        continue;
      foldOperands(instr);
      foldArithmetic(instr);
      if (isRedundant(instr, {id, kept}))
        continue;
      record(instr, {id, kept});
      block.instrs[kept++] = instr;
    }
    block.instrs.resize(kept);
  }

  bool isFixed(Value value) const { return function.values[value].fixed >= 0; }

  /// False if the instruction has no effect.
  bool foldPredicate(Instr& instr) {
    if (const Instr* negation = definition(instr.predicate.value);
        negation && negation->op == Op::Not && !negation->isPredicated()) {
      instr.predicate = negation->a;
      instr.polarity = !instr.polarity;
    }
    const std::optional<uint32_t> known = constantIn(instr.predicate);
    if (!known)
      return true;
    if (((*known & 1) != 0) != instr.polarity) {
      instr.predicate.value = kNoValue;
      instr.polarity = false;
      if (const Shape& shape = machine.shape(instr);
          isCopy(instr) ||
          (shape.slots != 0 && !shape.keepsOld && shape.read(Role::Dest).dims == 0))
        instr.tied = {};
      return true;
    }
    if (!std::all_of(instr.tied.begin(), instr.tied.begin() + instr.results(),
                     [](Value tied) { return tied != kNoValue; }))
      return true;
    for (unsigned member = 0; member < instr.results(); ++member)
      forward[instr.result(member)] = instr.tied[member];
    return false;
  }

  void foldOperands(Instr& instr) {
    if (isGather(instr))
      return;
    if ((isScalar(instr, Op::Add) || isScalar(instr, Op::Mul)) && instr.b.kind == Kind::S &&
        constantIn(instr.a))
      std::swap(instr.a, instr.b);
    const bool isWord = laneBytes(instr.type) == kWordBytes;
    const bool takesTensor =
        instr.op == Op::GenAddr || isTensorLoad(instr.op) || isTensorStore(instr.op);
    const bool takesValue = instr.op == Op::Mov || instr.op == Op::SetIndx;
    Operand& operand = takesValue || instr.op == Op::LdL || instr.op == Op::StL ? instr.a : instr.b;
    if (operand.kind != Kind::S || operand.count != 1 || !isWord || instr.a.isImm() ||
        (!takesTensor && !takesValue && instr.a.kind != Kind::S))
      return;
    if (const std::optional<uint32_t> known = constantIn(operand)) {
      const Operand before = std::exchange(operand, Operand::imm(*known));
      if (!machine.exists(instr))
        operand = before;
    }
  }

  void foldArithmetic(Instr& instr) {
    if (instr.results() != 1 || instr.has(Switch::AndNot))
      return;
    const std::optional<uint32_t> a = constantIn(instr.a), b = constantIn(instr.b);
    if (const auto result = a && b ? evaluate(instr, *a, *b) : std::nullopt) {
      instr = function.constant(instr.result(), *result, instr.place);
      return;
    }
    if (instr.type == Type::Bool && instr.dest.kind == Kind::SP && !instr.isPredicated())
      foldLogic(instr, a, b);
    if (isScalar(instr, Op::Sub) && b) {
      instr.op = Op::Add;
      instr.b = Operand::imm(-*b);
    }
    if (isScalar(instr, Op::Add) && instr.b.isImm()) {
      const Coordinate& sum = sums[instr.a.value];
      instr.a.value = sum.base;
      instr.b.value += sum.offset;
    }
    const bool adds = instr.op == Op::Add || instr.op == Op::Sub || instr.op == Op::Shr;
    Instr plain = instr;
    plain.set(Switch::Saturate, false);
    if (isScalar(plain, instr.op) && (adds || instr.op == Op::Mul) &&
        instr.b == Operand::imm(adds ? 0 : 1))
      instr = function.copy(instr.result(), instr.a.value, instr.place);
    if (isScalar(instr, Op::Mul) && instr.b == Operand::imm(0))
      instr = function.constant(instr.result(), 0, instr.place);
    if (isIndexStep(instr))
      foldIndexStep(instr);
  }

  void foldLogic(Instr& instr, std::optional<uint32_t> a, std::optional<uint32_t> b) {
    if (instr.op == Op::Not && a) {
      instr = function.constant(instr.result(), ~*a & 1, instr.place);
    } else if ((instr.op == Op::And || instr.op == Op::Or) && (a || b) && instr.b.isRegister()) {
      const bool isNeutral = ((a ? *a : *b) & 1) == (instr.op == Op::And ? 1 : 0);
      const Value kept = isNeutral == a.has_value() ? instr.b.value : instr.a.value;
      instr = function.copy(instr.result(), kept, instr.place);
    }
  }

  /// Merges two additions to an index register if no access uses the value between them.
  void foldIndexStep(Instr& instr) {
    const Instr* before = definition(instr.b.value);
    if (before && isIndexStep(*before) && !isAccessed[instr.b.value] &&
        before->get(Switch::Dims) == instr.get(Switch::Dims)) {
      instr.a.value += before->a.value;
      instr.b.value = instr.tied[0] = before->b.value;
    }
    if (instr.a.value == 0) {
      instr = function.copy(instr.result(), instr.b.value, instr.place);
      return;
    }
    // Adding to a constant dimension becomes a SET_INDX, which has no latency to wait for and fits
    // three slots.
    const unsigned dims = instr.get(Switch::Dims);
    const Instr* set = definition(instr.b.value);
    const auto isSet = [](const Instr* x) {
      return x && x->op == Op::SetIndx && !isGather(*x) && !x->isPredicated();
    };
    for (unsigned back = 0; back < kDims && isSet(set) && (set->get(Switch::Dims) & dims) == 0;
         ++back)
      set = definition(set->tied[0]);
    if (isSet(set) && set->a.isImm() && (set->get(Switch::Dims) & dims) == dims) {
      instr.op = Op::SetIndx;
      instr.type = Type::None;
      instr.a.value += set->a.value;
      instr.b = {};
    }
  }

  /// Forwards the results if an earlier value is the same.
  bool isRedundant(const Instr& instr, Site site) {
    if (instr.results() == 0 || isFixed(instr.result()))
      return false;
    const bool choosesOneValue =
        instr.op == Op::Mov && instr.a.kind == instr.dest.kind && instr.tied[0] == instr.a.value;
    if (isCopy(instr) || choosesOneValue) {
      // The copy of an argument is kept, so that its register is free for other uses.
      if (instr.a.kind == Kind::S && isFixed(instr.a.value) && !isCounter(function, instr.a.value))
        return false;
      forward[instr.result()] = instr.a.value;
      return true;
    }
    // Index and address registers are updated in place; sharing one would only bring copies.
    if (instr.dest.kind == Kind::I || instr.dest.kind == Kind::AD ||
        !isPure(machine, function, instr))
      return false;

    const auto operation = [](Instruction instruction) {
      instruction.dest.value = kNoValue;
      instruction.slot = Slot::Load;
      return instruction;
    };
    const Instruction key = operation(instr);
    Site& earlier = computed[hash(key) + instr.tied[0]];
    // Constants are shared only within a block: rematerialising is cheaper than a long live range.
    if (earlier.block != kNoBlock &&
        (isConstant(instr) ? earlier.block == site.block
                           : cfg.dominates(earlier.block, site.block))) {
      const Instr& other = function.blocks[earlier.block].instrs[earlier.index];
      if (operation(other) == key && other.tied == instr.tied && other.restOfA == instr.restOfA &&
          other.restOfC == instr.restOfC) {
        for (unsigned member = 0; member < instr.results(); ++member)
          forward[instr.result(member)] = other.result(member);
        return true;
      }
    }
    earlier = site;
    return false;
  }

  void record(const Instr& instr, Site site) {
    if (instr.results() != 1 || isFixed(instr.result()))
      return;
    sites[instr.result()] = site;
    const bool isWord = instr.dest.kind == Kind::S && laneBytes(instr.type) == kWordBytes;
    if (isConstant(instr) && (isWord || instr.dest.kind == Kind::SP))
      sums[instr.result()] = {kNoValue, instr.a.value};
    else if (isScalar(instr, Op::Add) && instr.b.isImm())
      sums[instr.result()] = {instr.a.value, instr.b.value};
  }

  /// Whether a branch became a jump.
  bool visitExit(Exit& exit) {
    Exit::forEachUse(exit, [&](Value& value) { value = resolve(value); });
    for (Operand* operand : {&exit.start, &exit.bound, &exit.step})
      if (const std::optional<uint32_t> known = constantIn(*operand))
        *operand = Operand::imm(*known);
    if (exit.kind != Exit::Kind::Branch)
      return false;
    if (const Instr* negation = definition(exit.condition);
        negation && negation->op == Op::Not && !negation->isPredicated()) {
      exit.condition = negation->a.value;
      std::swap(exit.target, exit.other);
    }
    const std::optional<uint32_t> known = constantIn(function.operand(exit.condition));
    if (known)
      exit = Exit::jump((*known & 1) != 0 ? exit.target : exit.other, exit.place);
    return known.has_value();
  }

  Machine& machine;
  Function& function;
  const Cfg cfg;
  std::vector<Value> forward;
  /// Each scalar, expressed as another scalar plus a constant.
  std::vector<Coordinate> sums;
  std::vector<Site> sites;
  std::vector<bool> isAccessed;
  std::unordered_map<size_t, Site> computed;
};

void removeDeadCode(Machine& machine, Function& function) {
  const Cfg cfg(function);
  const Definitions definitions(function, cfg);
  std::vector<const Phi*> phis(function.values.size());
  std::vector<bool> isLive(function.values.size());
  std::vector<Value> pending;
  const auto need = [&](Value value) {
    if (!isLive[value])
      pending.push_back(value);
    isLive[value] = true;
  };
  for (const BlockId id : cfg.order) {
    const Block& block = function.blocks[id];
    for (const Phi& phi : block.phis)
      phis[phi.result] = &phi;
    for (const Instr& instr : block.instrs)
      if (!isRemovable(machine, instr)) {
        Instr::forEachUse(instr, need);
        if (instr.results() != 0)
          need(instr.result());
      }
    Exit::forEachUse(block.exit, need);
  }
  while (!pending.empty()) {
    const Value value = pending.back();
    pending.pop_back();
    if (const Instr* instr = definitions.instr(value)) {
      need(instr->result());
      Instr::forEachUse(*instr, need);
    } else if (phis[value]) {
      for (const Phi::Input& input : phis[value]->inputs)
        need(input.value);
    }
  }
  for (const BlockId id : cfg.order) {
    Block& block = function.blocks[id];
    std::erase_if(block.phis, [&](const Phi& phi) { return !isLive[phi.result]; });
    std::erase_if(block.instrs, [&](const Instr& instr) {
      return instr.results() != 0 && !isLive[instr.result()];
    });
  }
}

} // namespace

void simplify(Machine& machine, Function& function) {
  constexpr int kMostRounds = 6;
  for (int round = 0; round < kMostRounds && Simplifier(machine, function).run(); ++round) {
  }
  removeDeadCode(machine, function);
}

} // namespace tw::tpc::mir
