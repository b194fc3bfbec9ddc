#include "ttl/transforms/DstPlan.h"

#include <algorithm>
#include <array>

namespace tw::ttl {
namespace {

using Kind = DstNode::Kind;

constexpr uint32_t kNone = UINT32_MAX;
constexpr uint32_t kMostSlots = 16;
/// Stands for the separate output's slot until the footprint before it is known.
constexpr uint32_t kOutput = kMostSlots;

class Planner {
public:
  Planner(std::span<const DstNode> nodes, uint32_t capacity, bool separateOutput)
      : nodes(nodes), pool(std::min(capacity, kMostSlots) - (separateOutput ? 1 : 0)),
        lastUse(nodes.size(), 0), uses(nodes.size(), 0), pages(nodes.size(), kNone),
        inOutput(nodes.size(), false) {
    for (uint32_t node = 0; node < nodes.size(); ++node) {
      for (const uint32_t operand : nodes[node].operands) {
        lastUse[operand] = node;
        ++uses[operand];
      }
    }
    lastUse.back() = kNone;
    if (separateOutput)
      markOutputChain();
  }

  std::optional<DstPlan> run() {
    for (uint32_t node = 0; node < nodes.size(); ++node) {
      if (nodes[node].kind == Kind::Leaf && node + 1 != nodes.size())
        continue;
      const Slots before = slots;
      const size_t length = steps.size();
      if (place(node))
        continue;
      slots = before;
      steps.resize(length);
      spillAll();
      closeSection();
      if (!place(node))
        return std::nullopt;
    }
    plan.resultSlot = find(nodes.size() - 1);
    if (plan.resultSlot == kOutput)
      plan.resultSlot = slots.touched;
    closeSection();
    return std::move(plan);
  }

private:
  struct Slots {
    Slots() { holder.fill(kNone); }

    std::array<uint32_t, kMostSlots + 1> holder; ///< The node in each slot.
    uint32_t touched = 0;                        ///< Slots below this have been written.
    bool outputTouched = false;
  };

  void markOutputChain() {
    for (uint32_t node = nodes.size() - 1;; node = nodes[node].operands[0]) {
      inOutput[node] = true;
      if (nodes[node].kind != Kind::InPlace || uses[nodes[node].operands[0]] != 1)
        return;
    }
  }

  uint32_t find(uint32_t node) const {
    const auto* found = std::ranges::find(slots.holder, node);
    return found == slots.holder.end() ? kNone : found - slots.holder.begin();
  }

  /// A slot for `node`. Slots that have been written are preferred, to keep the footprint small.
  uint32_t claim(uint32_t node, bool output, bool fresh = false) {
    uint32_t slot = kOutput;
    if (output) {
      slots.outputTouched = true;
    } else {
      slot = fresh ? slots.touched : find(kNone);
      if (slot >= pool)
        return kNone;
      slots.touched = std::max(slots.touched, slot + 1);
    }
    slots.holder[slot] = node;
    return slot;
  }

  /// Where a value is, after bringing it into DST if it is not there.
  uint32_t fetch(uint32_t node, bool output) {
    if (const uint32_t slot = find(node); slot != kNone)
      return slot;
    const uint32_t slot = claim(node, output);
    if (pages[node] == kNone)
      steps.push_back({.kind = DstStep::Kind::Run, .node = node, .slot = slot});
    else
      steps.push_back(
          {.kind = DstStep::Kind::Reload, .node = node, .slot = slot, .page = pages[node]});
    return slot;
  }

  /// Whether a value may be dropped from DST once `user` has read it.
  bool expendable(uint32_t node, uint32_t user) const {
    return nodes[node].kind == Kind::Leaf || pages[node] != kNone || lastUse[node] == user;
  }

  bool place(uint32_t node) {
    const DstNode& info = nodes[node];
    const bool inPlace = info.kind == Kind::InPlace;
    DstStep step = {.kind = DstStep::Kind::Run, .node = node};
    for (const uint32_t operand : info.operands)
      step.operands.push_back(fetch(operand, inPlace && inOutput[node]));
    if (std::ranges::count(step.operands, kNone) != 0)
      return false;

    for (size_t i = 0; i < info.operands.size(); ++i)
      if (expendable(info.operands[i], node))
        slots.holder[step.operands[i]] = kNone;

    if (inPlace && slots.holder[step.operands[0]] == kNone &&
        inOutput[node] == (step.operands[0] == kOutput)) {
      step.slot = step.operands[0];
      slots.holder[step.slot] = node;
    } else {
      step.slot = claim(node, inOutput[node], info.kind == Kind::Fresh);
      if (step.slot == kNone)
        return false;
      if (inPlace) {
        steps.push_back({.kind = DstStep::Kind::Copy,
                         .node = info.operands[0],
                         .slot = step.slot,
                         .operands = step.operands});
        step.operands = {step.slot};
      }
    }
    if (uses[node] == 0 && node + 1 != nodes.size())
      slots.holder[step.slot] = kNone;
    steps.push_back(std::move(step));
    return true;
  }

  void spillAll() {
    for (uint32_t slot = 0; slot < slots.holder.size(); ++slot) {
      const uint32_t node = slots.holder[slot];
      if (node == kNone)
        continue;
      pages[node] = pageCount++;
      steps.push_back(
          {.kind = DstStep::Kind::Spill, .node = node, .slot = slot, .page = pages[node]});
    }
  }

  void closeSection() {
    for (DstStep& step : steps) {
      std::ranges::replace(step.operands, kOutput, slots.touched);
      if (step.slot == kOutput)
        step.slot = slots.touched;
    }
    plan.footprint = std::max(plan.footprint, slots.touched + (slots.outputTouched ? 1 : 0));
    plan.sections.push_back(std::move(steps));
    steps.clear();
    slots = {};
  }

  std::span<const DstNode> nodes;
  uint32_t pool; ///< Slots for everything but the separate output.
  std::vector<uint32_t> lastUse;
  std::vector<uint32_t> uses;
  std::vector<uint32_t> pages; ///< Where each node was spilled.
  std::vector<bool> inOutput;
  uint32_t pageCount = 0;
  Slots slots;
  std::vector<DstStep> steps;
  DstPlan plan;
};

} // namespace

std::optional<DstPlan> planDst(std::span<const DstNode> nodes, uint32_t capacity,
                               bool separateOutput) {
  if (nodes.empty() || capacity == 0)
    return std::nullopt;
  return Planner(nodes, capacity, separateOutput).run();
}

} // namespace tw::ttl
