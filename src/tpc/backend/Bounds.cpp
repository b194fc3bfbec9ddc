#include "tpc/backend/Bounds.h"

#include "tpc/isa/Clock.h"

#include <algorithm>
#include <fmt/format.h>
#include <map>
#include <set>

namespace tw::tpc::mir {
namespace {

std::string mnemonic(Arch arch, const Instruction& instruction) {
  const std::string text = toText(arch, instruction);
  return text.substr(0, text.find(' '));
}

std::string slotNames(unsigned slots) {
  std::string text;
  for (const Slot slot : kSlots)
    if ((slots & bit(slot)) != 0)
      text += (text.empty() ? "" : " and ") + std::string(name(slot));
  return fmt::format("the {} slot{}", text, std::has_single_bit(slots) ? "" : "s");
}

void raise(Bound& bound, unsigned bundles, const std::string& cause) {
  if (bundles > bound.bundles || (bundles == bound.bundles && bound.cause.empty()))
    bound = {bundles, cause};
}

/// Greedily finds a large set of instructions of which no two can share a bundle.
Bound exclusionBound(Machine& machine, std::span<const Issue> issues) {
  struct Sort {
    Issue issue;
    unsigned count = 0;
  };
  std::map<std::tuple<uint32_t, std::optional<uint64_t>, uint64_t>, Sort> byKey;
  for (const Issue& issue : issues)
    if (std::has_single_bit(issue.slots))
      ++byKey.try_emplace({issue.shape->id, issue.immediate, issue.predicate}, issue)
            .first->second.count;
  std::multimap<unsigned, Issue, std::greater<>> sorts;
  for (const auto& [key, sort] : byKey)
    sorts.emplace(sort.count, sort.issue);
  constexpr size_t kMostSorts = 24;
  while (sorts.size() > kMostSorts)
    sorts.erase(std::prev(sorts.end()));

  const auto slotOf = [](const Issue* issue) { return Slot(std::countr_zero(issue->slots)); };
  Bound bound;
  for (const auto& [firstCount, first] : sorts)
    for (const auto& [secondCount, second] : sorts) {
      if (first.slots >= second.slots ||
          !machine.clash(first, slotOf(&first), second, slotOf(&second)))
        continue;
      std::vector members{&first, &second};
      unsigned total = firstCount + secondCount;
      for (const auto& [count, issue] : sorts)
        if (std::ranges::all_of(members, [&](const Issue* member) {
              return member != &issue &&
                     machine.clash(*member, slotOf(member), issue, slotOf(&issue));
            })) {
          members.push_back(&issue);
          total += count;
        }
      if (total > bound.bundles)
        bound = {total,
                 fmt::format("instructions that cannot share a bundle, such as '{}' and '{}'",
                             mnemonic(machine.arch, first.shape->sample),
                             mnemonic(machine.arch, second.shape->sample))};
    }
  return bound;
}

} // namespace

Bound resourceBound(Machine& machine, std::span<const Instr> instrs,
                    std::span<const Issue> issues) {
  constexpr unsigned kSlotSets = 1U << kSlots.size();
  std::array<unsigned, kSlotSets> needing{};
  std::set<uint64_t> immediates;
  std::map<Op, std::pair<unsigned, const Shape*>> spaced;
  unsigned loads = 0, stores = 0;
  for (size_t i = 0; i < instrs.size(); ++i) {
    const Instr& instr = instrs[i];
    const Issue& issue = issues[i];
    const auto slot = Slot(std::countr_zero(issue.slots));
    const unsigned gap =
        std::countr_one(machine.forbidden(*issue.shape, slot, *issue.shape, slot) >> 1);
    needing[issue.slots] += 1 + (isLookup(instr.op) ? gap : 0);
    if (gap != 0)
      spaced[instr.op] = {spaced[instr.op].first + gap + 1, issue.shape};
    if (issue.immediate)
      immediates.insert(*issue.immediate);
    loads += isTensorLoad(instr.op) ? 1 : 0;
    stores += isTensorStore(instr.op) ? 1 : 0;
  }

  Bound bound;
  for (int size = 1; size <= static_cast<int>(kSlots.size()); ++size)
    for (unsigned slots = 1; slots < kSlotSets; ++slots) {
      if (std::popcount(slots) != size)
        continue;
      unsigned count = 0;
      for (unsigned some = 1; some < kSlotSets; ++some)
        count += (some & ~slots) == 0 ? needing[some] : 0;
      raise(bound, (count + size - 1) / size, slotNames(slots));
    }
  raise(bound, immediates.size(), "the constants, of which a bundle holds one");
  // No load may issue four bundles after a store, so each store denies the loads one bundle.
  if (stores != 0)
    raise(bound, loads + stores,
          "the tensor loads and stores, as no load may come four bundles after a store");
  for (const auto& [op, need] : spaced)
    raise(bound, need.first,
          fmt::format("the distance between '{}' instructions",
                      mnemonic(machine.arch, need.second->sample)));
  const Bound exclusive = exclusionBound(machine, issues);
  raise(bound, exclusive.bundles, exclusive.cause);
  raise(bound, 1, "the loop itself");
  return bound;
}

PortCycles portCycles(Arch arch, std::span<const Instr> instrs) {
  PortCycles cycles;
  for (const Instr& instr : instrs) {
    cycles.loads += isTensorLoad(instr.op) ? clockOf(arch).loadCycles : 0;
    cycles.stores += isTensorStore(instr.op) ? clockOf(arch).storeCycles : 0;
  }
  return cycles;
}

// Bellman and Ford's algorithm. Edges within an iteration go forwards, so each backward sweep over
// the nodes follows a path across one more iteration.
std::optional<std::vector<int>> heights(const LoopBody& body, int interval,
                                        unsigned* criticalNode) {
  const size_t count = body.instrs.size();
  std::vector<std::vector<const LoopBody::Edge*>> leaving(count);
  for (const LoopBody::Edge& edge : body.edges)
    if (edge.cursor == kNone)
      leaving[edge.from].push_back(&edge);
  std::vector<int> height(count);
  std::vector<const LoopBody::Edge*> longest(count);
  for (size_t sweep = 0;; ++sweep) {
    const LoopBody::Edge* raised = nullptr;
    for (size_t node = count; node-- > 0;)
      for (const LoopBody::Edge* edge : leaving[node])
        if (const int through = height[edge->to] + edge->latency - interval * edge->distance;
            through > height[node]) {
          height[node] = through;
          raised = longest[node] = edge;
        }
    if (!raised)
      return height;
    // The edges that set the heights form a cycle only if a recurrence exceeds the interval.
    for (size_t step = 0; raised && step < count; ++step)
      raised = longest[raised->to];
    if (!raised && sweep <= count)
      continue;
    if (criticalNode && raised) {
      const LoopBody::Edge* slowest = raised;
      for (const auto* edge = longest[raised->to]; edge != raised; edge = longest[edge->to])
        slowest = edge->latency > slowest->latency ? edge : slowest;
      *criticalNode = slowest->from;
    }
    return std::nullopt;
  }
}

Bound recurrenceBound(const Function& function, const LoopBody& body) {
  int tooShort = 0, enough = 1;
  while (!heights(body, enough))
    enough = 2 * (tooShort = enough);
  while (enough - tooShort > 1) {
    const int middle = (tooShort + enough) / 2;
    (heights(body, middle) ? enough : tooShort) = middle;
  }
  if (tooShort == 0)
    return {};
  unsigned criticalNode = 0;
  heights(body, tooShort, &criticalNode);
  const Instr& instr = body.instrs[criticalNode];
  const SourceLocation& place = function.places[instr.place];
  return {static_cast<unsigned>(enough),
          fmt::format("a dependence between iterations, through '{}'{}",
                      mnemonic(function.arch, instr),
                      place.known() ? fmt::format(" at line {}", place.line) : "")};
}

} // namespace tw::tpc::mir
