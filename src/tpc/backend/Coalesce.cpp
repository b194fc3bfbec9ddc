// Leaves SSA form. Some values should share a register (a phi and its inputs, or a result and its
// tied operand), and some need adjacent registers (the members of a tuple). They are merged where
// their live ranges allow, the most often executed first. Where they cannot be merged, a copy is
// inserted.
//
// Afterwards a value may have several definitions, a tied operand is the same value as its result,
// and the members of a tuple are consecutive values.
#include "tpc/backend/Liveness.h"
#include "tpc/backend/Passes.h"
#include "tpc/backend/Semantics.h"

#include <algorithm>
#include <map>

namespace tw::tpc::mir {
namespace {

using Constants = std::unordered_map<Value, Instr>;

/// A constant is rematerialised instead of copied, because that depends on no other instruction.
Instr copyOrConstant(const Function& function, const Constants& constants, Value to, Value from,
                     Place place) {
  const auto constant = constants.find(from);
  if (constant == constants.end())
    return function.copy(to, from, place);
  Instr instr = constant->second;
  instr.dest.value = to;
  instr.cycle = -1;
  return instr;
}

/// Appends copies that act as if all read before any writes.
void copyInParallel(Function& function, const Constants& constants, std::map<Value, Value> sourceOf,
                    Block& block) {
  std::erase_if(sourceOf, [](const auto& copy) { return copy.first == copy.second; });
  std::map<Value, int> readers;
  for (const auto& [to, from] : sourceOf)
    ++readers[from];
  std::vector<Value> ready;
  for (const auto& [to, from] : sourceOf)
    if (readers[to] == 0)
      ready.push_back(to);
  while (!sourceOf.empty()) {
    if (ready.empty()) {
      const Value inCycle = sourceOf.begin()->first;
      const Value saved = function.newValue(function.file(inCycle));
      block.instrs.push_back(function.copy(saved, inCycle, block.exit.place));
      for (auto& [to, from] : sourceOf)
        from = from == inCycle ? saved : from;
      ready.push_back(inCycle);
    }
    const Value to = ready.back(), from = sourceOf.extract(to).mapped();
    ready.pop_back();
    block.instrs.push_back(copyOrConstant(function, constants, to, from, block.exit.place));
    if (--readers[from] == 0 && sourceOf.contains(from))
      ready.push_back(from);
  }
}

/// What one register of a group holds over time.
struct Lane {
  struct Life {
    Position end;
    Value value;
  };
  std::map<Position, Life> lives;
  /// The positions at which an instruction needs a given value in this register, whether or not a
  /// copy has to put it there.
  std::map<Position, Value> demands;

  size_t size() const { return lives.size() + demands.size(); }

  bool conflicts(const Lane& other) const {
    for (const auto& [start, life] : other.lives) {
      if (const auto next = lives.lower_bound(life.end);
          next != lives.begin() && std::prev(next)->second.end > start)
        return true;
      for (auto demand = demands.lower_bound(start);
           demand != demands.end() && demand->first < life.end; ++demand)
        if (demand->second != life.value)
          return true;
    }
    return std::ranges::any_of(other.demands, [&](const auto& demand) {
      const auto next = lives.upper_bound(demand.first);
      return demands.contains(demand.first) ||
             (next != lives.begin() && std::prev(next)->second.end > demand.first &&
              std::prev(next)->second.value != demand.second);
    });
  }
};

class Coalescer {
public:
  explicit Coalescer(Function& function) : function(function), cfg(function) {}

  void run() {
    for (const BlockId id : cfg.order)
      for (const Instr& instr : function.blocks[id].instrs)
        if (isConstant(instr) && function.values[instr.result()].fixed < 0)
          constants.emplace(instr.result(), instr);
    replacePhis();
    removeUnreadConstants();
    findGroups();
    std::ranges::sort(affinities);
    for (const Affinity& affinity : affinities)
      merge(affinity.first, affinity.second);
    rewrite();
    removeUnreadConstants();
  }

private:
  struct Membership {
    Value parent = kNoValue; ///< `kNoValue` for the representative of a group.
    unsigned lane = 0;       ///< The lane, relative to that of the parent.
  };
  /// Affinities are merged in this order. If a chain of tied operands needs a copy, the copy costs
  /// least at the start of the chain, where it waits for no other instruction.
  enum class AffinityKind : uint8_t { WithinChain, StartOfChain, Copy };
  struct Affinity {
    int priority;
    AffinityKind kind;
    Value first, second;
    auto operator<=>(const Affinity&) const = default;
  };

  void replacePhis() {
    isPhi.resize(function.values.size());
    for (const BlockId id : cfg.order) {
      std::map<BlockId, std::map<Value, Value>> copies;
      for (const Phi& phi : std::exchange(function.blocks[id].phis, {}))
        for (const Phi::Input& input : phi.inputs) {
          copies[input.from][phi.result] = input.value;
          isPhi[phi.result] = true;
        }
      for (auto& [from, sourceOf] : copies) {
        // A pipelined loop has no room for instructions that its schedule did not include.
        Block& block = function.blocks[from];
        copyInParallel(function, block.length != 0 ? Constants{} : constants, std::move(sourceOf),
                       block);
      }
    }
  }

  void removeUnreadConstants() {
    std::vector<bool> isRead(function.values.size());
    for (const BlockId id : cfg.order)
      forEachUse(function, id, [&](Value value, BlockId) { isRead[value] = true; });
    for (const BlockId id : cfg.order)
      std::erase_if(function.blocks[id].instrs, [&](const Instr& instr) {
        return isConstant(instr) && !isRead[instr.result()] &&
               function.values[instr.result()].fixed < 0;
      });
  }

  Membership find(Value value) {
    Membership root{value, 0};
    while (memberships[root.parent].parent != kNoValue)
      root = {memberships[root.parent].parent, root.lane + memberships[root.parent].lane};
    if (root.parent != value)
      memberships[value] = root;
    return root;
  }

  Lane& laneOf(Value value) {
    const Membership membership = find(value);
    return groups[membership.parent][membership.lane];
  }

  void makeTuple(Value first, unsigned count) {
    groups[first].resize(count);
    for (unsigned member = 1; member < count; ++member)
      memberships[first + member] = {first, member};
  }

  void findGroups() {
    // A tuple operand gets new values, each with an affinity to one of the operand's members.
    for (const BlockId id : cfg.order)
      for (size_t i = 0; i < function.blocks[id].instrs.size(); ++i)
        for (const Role role : {Role::A, Role::C})
          if (const Operand& source = function.blocks[id].instrs[i][role]; source.count > 1)
            sourceTuples[{id, i, role}] = function.newValue(source.kind, source.count);
    memberships.resize(function.values.size());
    groups.assign(function.values.size(), std::vector<Lane>(1));
    const Liveness live = Liveness::ofValues(function, cfg);

    for (const BlockId id : cfg.order)
      for (size_t i = 0; i < function.blocks[id].instrs.size(); ++i) {
        const Instr& instr = function.blocks[id].instrs[i];
        const int priority =
            -static_cast<int>(2 * cfg.depth(id) + (function.blocks[id].length != 0));
        const auto demand = [&](Value place, Value value) {
          laneOf(place).demands[live.readPosition(id, i)] = value;
          const bool starts = isPhi[value] && function.blocks[id].length == 0;
          affinities.push_back({priority,
                                starts ? AffinityKind::StartOfChain : AffinityKind::WithinChain,
                                place, value});
        };
        if (instr.results() > 1)
          makeTuple(instr.result(), instr.results());
        for (unsigned member = 0; member < instr.results(); ++member)
          if (instr.tied[member] != kNoValue)
            demand(instr.result(member), instr.tied[member]);
        for (const Role role : {Role::A, Role::C}) {
          if (instr[role].count == 1)
            continue;
          const Value tuple = sourceTuples.at({id, i, role});
          makeTuple(tuple, instr[role].count);
          for (unsigned member = 0; member < instr[role].count; ++member)
            demand(tuple + member, Instr::member(instr, role, member));
        }
        if (isCopy(instr))
          affinities.push_back({priority, AffinityKind::Copy, instr.result(), instr.a.value});
      }
    for (Value value = 1; value < live.segments.size(); ++value)
      for (const Segment& segment : live.segments[value])
        laneOf(value).lives[segment.start] = {segment.end, value};
  }

  void merge(Value first, Value second) {
    if (function.values[first].fixed >= 0 || function.values[second].fixed >= 0)
      return;
    Membership wide = find(first), narrow = find(second);
    if (groups[wide.parent].size() < groups[narrow.parent].size())
      std::swap(wide, narrow);
    std::vector<Lane>&into = groups[wide.parent], &from = groups[narrow.parent];
    // Tuples are aligned to their size.
    if (wide.parent == narrow.parent || wide.lane % from.size() != narrow.lane)
      return;
    const unsigned offset = wide.lane - narrow.lane;
    for (size_t lane = 0; lane < from.size(); ++lane) {
      const Lane &x = into[offset + lane], &y = from[lane];
      if (x.size() < y.size() ? y.conflicts(x) : x.conflicts(y))
        return;
    }
    for (size_t lane = 0; lane < from.size(); ++lane) {
      Lane &x = into[offset + lane], &y = from[lane];
      if (x.size() < y.size())
        std::swap(x, y);
      x.lives.merge(y.lives);
      x.demands.merge(y.demands);
    }
    from.clear();
    memberships[narrow.parent] = {wide.parent, offset};
  }

  Value variableOf(Value value) {
    const ValueInfo info = function.values[value];
    if (info.fixed >= 0)
      return fixedVariables.try_emplace({info.file, info.fixed}, value).first->second;
    const Membership membership = find(value);
    const size_t width = groups[membership.parent].size();
    if (width == 1)
      return membership.parent;
    Value& first = tuples[membership.parent];
    if (first == kNoValue) {
      first = function.newValue(info.file, width);
      for (unsigned lane = 0; lane < width; ++lane) {
        function.values[first + lane].width = width;
        function.values[first + lane].lane = lane;
      }
    }
    return first + membership.lane;
  }

  void rewrite() {
    const auto rename = [&](Value& value) { value = variableOf(value); };
    if (function.zero != kNoValue)
      rename(function.zero);
    for (const BlockId id : cfg.order) {
      Block& block = function.blocks[id];
      std::vector<Instr> out;
      for (size_t i = 0; i < block.instrs.size(); ++i) {
        Instr instr = block.instrs[i];
        const auto bring = [&](Value& value, Value place) {
          if (variableOf(place) != variableOf(value)) {
            out.push_back(
                copyOrConstant(function, constants, variableOf(place), value, instr.place));
            Instr::forEachUse(out.back(), rename);
          }
          value = place;
        };
        for (unsigned member = 0; member < instr.results(); ++member)
          if (instr.tied[member] != kNoValue)
            bring(instr.tied[member], instr.result(member));
        for (const Role role : {Role::A, Role::C})
          for (unsigned member = 0; instr[role].count > 1 && member < instr[role].count; ++member)
            bring(Instr::member(instr, role, member), sourceTuples.at({id, i, role}) + member);
        Instr::forEachUse(instr, rename);
        if (instr.results() != 0)
          rename(instr.dest.value);
        if (!isCopy(instr) || instr.a != instr.dest)
          out.push_back(instr);
      }
      block.instrs = std::move(out);
      Exit::forEachUse(block.exit, rename);
      if (block.exit.kind == Exit::Kind::LoopTest)
        rename(block.exit.counter);
    }
  }

  Function& function;
  const Cfg cfg;
  Constants constants;
  std::vector<bool> isPhi;
  std::map<std::tuple<BlockId, size_t, Role>, Value> sourceTuples;
  std::vector<Membership> memberships;
  std::vector<std::vector<Lane>> groups;
  std::vector<Affinity> affinities;
  std::map<std::pair<Kind, int8_t>, Value> fixedVariables;
  std::unordered_map<Value, Value> tuples;
};

} // namespace

void leaveSsa(Function& function) { Coalescer(function).run(); }

} // namespace tw::tpc::mir
