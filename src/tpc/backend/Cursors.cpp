// Turns gathers (see Indices.cpp) back into real instructions, and records the coordinates or the
// address of each memory access for the dependence tests.
//
// The accesses of a block whose coordinates differ only by constants share one index register, and
// an ADD takes it from each to the next. In a loop that can be pipelined the register also carries
// over from one iteration to the next, as a cursor:
//
//                                         c0 = the first coordinates, less one stride
//   loop row:                             loop:
//     t = gather x, row, 0, 0, 0    =>      c = phi c0, t
//     v = ld_tnsr t                         t = add b00010 1, c
//                                           v = ld_tnsr t
//
// so that invariant dimensions are set once, and scalar induction variables mostly die.
#include "tpc/backend/Builder.h"
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <map>
#include <set>

namespace tw::tpc::mir {
namespace {

using Coordinates = std::array<Coordinate, kDims>;
using PerDim = std::array<uint32_t, kDims>;

/// This limit leaves index registers free for the copies that pipelining makes of each cursor.
constexpr size_t kMostCursors = 16;
/// An index register that is not needed for this many instructions is given up.
constexpr size_t kLongestWait = 200;

PerDim project(const Coordinates& at, uint32_t Coordinate::* member) {
  PerDim result{};
  for (unsigned dim = 0; dim < kDims; ++dim)
    result[dim] = at[dim].*member;
  return result;
}

/// Calls `visit(key, dims)` once for each distinct key, with the dimensions that have it.
template <class KeyOf, class Visit>
void forEachClass(unsigned dims, KeyOf&& keyOf, Visit&& visit) {
  while (dims != 0) {
    const auto key = keyOf(std::countr_zero(dims));
    unsigned same = 0;
    for (unsigned dim = 0; dim < kDims; ++dim)
      if ((dims >> dim & 1) != 0 && keyOf(dim) == key)
        same |= 1U << dim;
    visit(key, same);
    dims &= ~same;
  }
}

/// A chain is a sequence of accesses that share one index register.
struct Chain {
  Coordinates first, last;
  Value current = kNoValue;
  PerDim offsets{}; ///< The offsets that `current` holds.
  size_t lastUse = 0;
  std::optional<size_t> phi;
};

class CursorBuilder {
public:
  explicit CursorBuilder(Function& function)
      : function(function), cfg(function), definitions(function, cfg),
        rebuilt(function.blocks.size()) {}

  void run() {
    for (const BlockId id : cfg.order)
      for (const Instr& instr : function.blocks[id].instrs)
        if (instr.op == Op::GenAddr && instr.b.kind == Kind::S)
          collectTensors(instr.b.value);
    for (const BlockId id : cfg.order)
      rebuild(id);
    for (const BlockId id : cfg.order)
      function.blocks[id].instrs = std::move(rebuilt[id]);
  }

private:
  using Key = std::pair<PerDim, bool>;

  /// Adds to `tensors` every tensor number that the value `start` may hold.
  void collectTensors(Value start) {
    for (std::vector<Value> pending{start}; !pending.empty();) {
      const Value value = pending.back();
      pending.pop_back();
      if (value == kNoValue || !tensorValues.insert(value).second)
        continue;
      const Instr* instr = definitions.instr(value);
      if (instr && instr->op == Op::Mov) {
        if (instr->a.isImm())
          tensors.insert(instr->a.value);
        pending.push_back(instr->a.isImm() ? kNoValue : instr->a.value);
        pending.push_back(instr->tied[0]);
        continue;
      }
      const std::vector<Phi>& phis = function.blocks[definitions.block(value)].phis;
      const auto phi = std::ranges::find(phis, value, &Phi::result);
      if (phi != phis.end()) {
        for (const Phi::Input& input : phi->inputs)
          pending.push_back(input.value);
      } else {
        const uint32_t count = generationOf(function.arch).tensors;
        for (uint32_t tensor = 0; tensor < count; ++tensor)
          tensors.insert(tensor);
      }
    }
  }

  // The next functions analyse the induction variables of `loop`, a hardware loop of one block.

  bool isInvariant(Value value) const {
    const BlockId block = definitions.block(value);
    return block != loop->header && block != loop->latch;
  }

  const Phi* headerPhi(Value value) const {
    const std::vector<Phi>& phis = function.blocks[loop->header].phis;
    const auto phi = std::ranges::find(phis, value, &Phi::result);
    return phi == phis.end() ? nullptr : &*phi;
  }

  std::optional<uint32_t> stepOf(const Operand& operand, unsigned depth = 0) const {
    constexpr unsigned kDeepest = 6;
    if (operand.isImm() || isInvariant(operand.value))
      return 0;
    const Exit& test = function.blocks[loop->header].exit;
    if (operand.value == test.counter)
      return test.step.isImm() ? std::optional(test.step.value) : std::nullopt;
    const Instr* instr = definitions.instr(operand.value);
    if (!instr) {
      const Coordinate next = sumOf(function.operand(headerPhi(operand.value)->from(loop->latch)));
      return next.base == operand.value ? std::optional(next.offset) : std::nullopt;
    }
    const Op op = instr->op;
    const bool scales =
        instr->b.isImm() && (op == Op::Mul || (op == Op::Shl && instr->b.value < 32));
    if (depth == kDeepest || !isScalar(*instr, op) || (!scales && op != Op::Add && op != Op::Sub))
      return std::nullopt;
    const auto a = stepOf(instr->a, depth + 1), b = stepOf(instr->b, depth + 1);
    if (!a || !b)
      return std::nullopt;
    if (scales)
      return op == Op::Mul ? *a * instr->b.value : *a << instr->b.value;
    return op == Op::Add ? *a + *b : *a - *b;
  }

  /// Computes the value that a scalar with a constant step has in the first iteration.
  Operand initial(Builder& build, const Operand& operand) const {
    if (operand.isImm() || isInvariant(operand.value))
      return operand;
    if (operand.value == function.blocks[loop->header].exit.counter)
      return function.blocks[loop->preheader].exit.start;
    const Instr* instr = definitions.instr(operand.value);
    if (!instr)
      return function.operand(headerPhi(operand.value)->from(loop->preheader));
    const Operand a = initial(build, instr->a);
    return build.scalar(instr->op, a, initial(build, instr->b), instr->type);
  }

  Coordinate sumOf(const Operand& operand) const {
    if (operand.isImm())
      return {kNoValue, operand.value};
    const Instr* instr = definitions.instr(operand.value);
    if (instr && isConstant(*instr) && laneBytes(instr->type) == kWordBytes)
      return {kNoValue, instr->a.value};
    if (instr && isScalar(*instr, Op::Add) && instr->b.isImm())
      return {instr->a.value, instr->b.value};
    return {operand.value, 0};
  }

  Coordinate coordinateOf(const Operand& operand) const {
    Coordinate coordinate = sumOf(operand);
    if (loop)
      coordinate.step = coordinate.base == kNoValue ? 0 : stepOf(function.operand(coordinate.base));
    return coordinate;
  }

  Coordinates coordinatesOf(const Instr& gather) const {
    Coordinates at;
    for (unsigned dim = 0; dim < kDims; ++dim)
      at[dim] = coordinateOf(gather[kGatherRoles[dim]]);
    return at;
  }

  /// Sets `dims` of `index` to the coordinates, with as few instructions as there are sources.
  Value set(Builder& build, Value index, unsigned dims, const Coordinates& at) const {
    const auto source = [&](unsigned dim) {
      if (at[dim].base == kNoValue)
        return Operand::imm(at[dim].offset);
      const Instr* read = definitions.instr(at[dim].base);
      if (read && read->op == Op::MovIrfDim && read->get(Switch::Dim) == dim &&
          function.values[read->a.value].fixed >= 0)
        return read->a;
      return function.operand(at[dim].base);
    };
    // Constants are set first, because they depend on no other instruction.
    for (const bool constants : {true, false})
      forEachClass(dims, source, [&](Operand value, unsigned same) {
        if (value.isImm() == constants)
          index = build.setDims(index, same, value);
      });
    PerDim offsets{};
    for (unsigned dim = 0; dim < kDims; ++dim)
      if ((dims >> dim & 1) != 0 && at[dim].base != kNoValue)
        offsets[dim] = at[dim].offset;
    return move(build, index, {}, offsets);
  }

  static Value move(Builder& build, Value index, const PerDim& from, const PerDim& to) {
    forEachClass(
        kAllDims, [&](unsigned dim) { return to[dim] - from[dim]; },
        [&](uint32_t amount, unsigned same) {
          if (amount != 0)
            index = build.addToDims(index, same, amount);
        });
    return index;
  }

  /// Creates a chain's cursor, and advances it from the last access of the previous iteration to
  /// the first access of this one.
  void startCursor(Chain& chain, Place place, std::vector<Instr>& out) {
    Builder before(function, rebuilt[loop->preheader], place), build(function, out, place);
    unsigned linear = 0;
    bool moves = false;
    Coordinates start;
    for (unsigned dim = 0; dim < kDims; ++dim) {
      const Coordinate& last = chain.last[dim];
      moves |= last.step != 0 || hasSeveral.contains(project(chain.last, &Coordinate::base));
      if (!last.step)
        continue;
      linear |= 1U << dim;
      if (last.base != kNoValue)
        start[dim] = sumOf(initial(before, function.operand(last.base)));
      start[dim].offset += last.offset - *last.step;
    }
    if (linear == 0) {
      chain.current = set(build, kNoValue, kAllDims, chain.first);
      return;
    }
    chain.current = set(before, kNoValue, linear, start);
    if (!moves)
      return;

    std::vector<Phi>& phis = function.blocks[loop->header].phis;
    chain.phi = phis.size();
    phis.push_back({function.newValue(Kind::I), {{loop->preheader, chain.current}}, true});
    chain.current = phis.back().result;
    const auto advance = [&](unsigned dim) {
      const uint32_t stride = *chain.first[dim].step;
      return std::pair(stride, stride + chain.first[dim].offset - chain.last[dim].offset);
    };
    forEachClass(linear, advance, [&](std::pair<uint32_t, uint32_t> by, unsigned same) {
      if (by.first == 0 && by.second == 0)
        return;
      chain.current = build.addToDims(chain.current, same, by.second);
      out.back().stride = by.first;
    });
    chain.current = set(build, chain.current, kAllDims & ~linear, chain.first);
  }

  /// Stores are scheduled late. If their register has to be advanced, they get their own chain, so
  /// that they do not delay the loads.
  Key keyOf(const Coordinates& at, bool isStore) const {
    const PerDim bases = project(at, &Coordinate::base);
    return {bases, isStore && hasSeveral.contains(bases)};
  }

  std::map<Key, Chain> findChains(const Block& block) {
    hasSeveral.clear();
    storedAt.clear();
    std::map<PerDim, PerDim> seen;
    for (const Instr& instr : block.instrs) {
      if (isTensorStore(instr.op))
        storedAt.insert(instr.a.value);
      if (!isGather(instr))
        continue;
      const Coordinates at = coordinatesOf(instr);
      const PerDim bases = project(at, &Coordinate::base);
      const PerDim offsets = project(at, &Coordinate::offset);
      if (seen.try_emplace(bases, offsets).first->second != offsets)
        hasSeveral.insert(bases);
    }
    std::map<Key, Chain> chains;
    for (const Instr& instr : block.instrs)
      if (isGather(instr)) {
        const Coordinates at = coordinatesOf(instr);
        chains.try_emplace(keyOf(at, storedAt.contains(instr.result())), at).first->second.last =
            at;
      }
    return chains;
  }

  /// GEN_ADDR takes only a constant tensor number. For a pointer that may point into one of several
  /// tensors, this emits a predicated GEN_ADDR for each.
  void chooseTensor(const Instr& instr, std::vector<Instr>& out) {
    Builder build(function, out, instr.place);
    Value address = instr.tied[0];
    for (const uint32_t tensor : tensors) {
      Instr candidate = instr;
      candidate.b = Operand::imm(tensor);
      candidate.tied[0] = address;
      renameResults(function, candidate);
      address = candidate.result();
      build.guarded(candidate, build.scalar(Op::CmpEq, instr.b, candidate.b).value, false);
    }
    out.back().dest = instr.dest;
  }

  void noteAccess(Instr& instr) const {
    if (instr.op == Op::LdL || instr.op == Op::StL || isLocalVectorLoad(instr.op) ||
        isLocalVectorStore(instr.op)) {
      const bool isSecond = instr.b.present() && instr.b.value != function.zero;
      if (!isSecond || instr.a == Operand::imm(0))
        instr.access.at = Coordinates{coordinateOf(isSecond ? instr.b : instr.a)};
      return;
    }
    const Instr* addressing = instr.a.kind == Kind::AD ? definitions.instr(instr.a.value) : &instr;
    if (!addressing || (addressing != &instr && addressing->tied[0] != kNoValue))
      return;
    const Op op = addressing->op;
    if (op != Op::GenAddr && !isTensorLoad(op) && !isTensorStore(op))
      return;
    instr.access.object =
        addressing->b.isImm() ? static_cast<int32_t>(addressing->b.value) : kAnyObject;
    // If the kernel sets strides itself, different coordinates may refer to the same element.
    const Instr* gather = definitions.instr(addressing->a.value);
    if (gather && isGather(*gather) && !function.writesConfiguration)
      instr.access.at = coordinatesOf(*gather);
  }

  void rebuild(BlockId id) {
    const Block& block = function.blocks[id];
    loop = cfg.loopOf[id] == kNoLoop ? nullptr : &cfg.loops[cfg.loopOf[id]];
    if (loop && (loop->blocks.size() != 2 || id != loop->latch ||
                 function.blocks[loop->header].exit.kind != Exit::Kind::LoopTest))
      loop = nullptr;
    std::map<Key, Chain> chains = findChains(block);
    std::map<Value, Value> renamed;
    std::vector<Instr>& out = rebuilt[id];
    size_t cursors = 0;
    Instr lastAddress;

    for (Instr instr : block.instrs) {
      if (isGather(instr)) {
        Builder build(function, out, instr.place);
        const Coordinates at = coordinatesOf(instr);
        const PerDim offsets = project(at, &Coordinate::offset);
        Chain& chain = chains.at(keyOf(at, storedAt.contains(instr.result())));
        if (chain.current == kNoValue && loop && cursors++ < kMostCursors)
          startCursor(chain, instr.place, out);
        else if (chain.current == kNoValue ||
                 (!chain.phi && out.size() > chain.lastUse + kLongestWait))
          chain.current = set(build, kNoValue, kAllDims, at);
        else
          chain.current = move(build, chain.current, chain.offsets, offsets);
        chain.offsets = offsets;
        chain.lastUse = out.size();
        renamed[instr.result()] = chain.current;
        continue;
      }
      noteAccess(instr);
      Instr::forEachUse(instr, [&](Value& value) {
        if (const auto entry = renamed.find(value); entry != renamed.end())
          value = entry->second;
      });
      if (instr.op == Op::GenAddr && !function.writesConfiguration) {
        if (lastAddress.a == instr.a && lastAddress.b == instr.b && !lastAddress.isPredicated()) {
          renamed[instr.result()] = lastAddress.result();
          continue;
        }
        lastAddress = instr;
      }
      if (instr.op == Op::GenAddr && instr.b.kind == Kind::S)
        chooseTensor(instr, out);
      else
        out.push_back(instr);
    }
    for (const auto& [key, chain] : chains)
      if (chain.phi)
        function.blocks[loop->header].phis[*chain.phi].inputs.push_back({id, chain.current});
  }

  Function& function;
  const Cfg cfg;
  const Definitions definitions;
  std::vector<std::vector<Instr>> rebuilt;
  std::set<Value> tensorValues;
  std::set<uint32_t> tensors;

  // These describe the block that is being rebuilt.
  const Loop* loop = nullptr;
  std::set<PerDim> hasSeveral; ///< Bases that occur with more than one set of offsets.
  std::set<Value> storedAt;
};

} // namespace

void buildCursors(Function& function) { CursorBuilder(function).run(); }

} // namespace tw::tpc::mir
