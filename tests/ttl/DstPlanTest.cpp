#include "ttl/transforms/DstPlan.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace tw::ttl {
namespace {

using Kind = DstNode::Kind;

std::vector<DstNode> randomProgram(uint32_t seed) {
  std::mt19937 random(seed);
  std::vector<DstNode> nodes = {{Kind::Leaf}};
  for (uint32_t count = random() % 60; count != 0; --count) {
    const auto earlier = [&] { return static_cast<uint32_t>(random() % nodes.size()); };
    const std::vector<DstNode> choices = {{Kind::Leaf},
                                          {Kind::Fresh},
                                          {Kind::InPlace, {earlier()}},
                                          {Kind::OutOfPlace, {earlier(), earlier()}},
                                          {Kind::OutOfPlace, {earlier(), earlier(), earlier()}}};
    nodes.push_back(choices[random() % choices.size()]);
  }
  return nodes;
}

/// Carries out a plan on slots that hold the names of values. Returns what first goes wrong.
std::string findViolation(const std::vector<DstNode>& nodes, const DstPlan& plan) {
  std::map<uint32_t, uint32_t> pages;
  std::map<uint32_t, uint32_t> slots;
  const auto holds = [](const auto& places, uint32_t place, uint32_t node) {
    return places.contains(place) && places.at(place) == node;
  };
  for (const std::vector<DstStep>& section : plan.sections) {
    slots.clear();
    bool packing = false;
    for (const DstStep& step : section) {
      if (step.slot >= plan.footprint)
        return "a slot lies outside the footprint";
      if (step.kind == DstStep::Kind::Spill) {
        if (!holds(slots, step.slot, step.node) || step.page != pages.size())
          return "the wrong value is spilled, or out of order";
        pages[step.page] = step.node;
        packing = true;
        continue;
      }
      if (packing)
        return "arithmetic follows a pack";
      if (step.kind == DstStep::Kind::Reload && !holds(pages, step.page, step.node))
        return "the wrong value is reloaded";
      if (step.kind == DstStep::Kind::Copy && !holds(slots, step.operands[0], step.node))
        return "the wrong value is copied";
      if (step.kind == DstStep::Kind::Run) {
        const DstNode& node = nodes[step.node];
        for (size_t i = 0; i < node.operands.size(); ++i)
          if (!holds(slots, step.operands.at(i), node.operands[i]))
            return "an operand has been overwritten";
        if (node.kind == Kind::InPlace && step.slot != step.operands[0])
          return "an in-place node moves";
        if (node.kind == Kind::Fresh && slots.contains(step.slot))
          return "a node adds to leftovers";
      }
      slots[step.slot] = step.node;
    }
  }
  return holds(slots, plan.resultSlot, nodes.size() - 1) ? "" : "the result is lost";
}

TEST(DstPlan, NeverOverwritesALiveValue) {
  for (uint32_t seed = 0; seed < 1000; ++seed) {
    const std::vector<DstNode> nodes = randomProgram(seed);
    for (const uint32_t capacity : {4, 8, 16}) {
      for (const bool separate : {false, true}) {
        const DstPlan plan = planDst(nodes, capacity, separate).value_or(DstPlan{});
        ASSERT_EQ(findViolation(nodes, plan), "") << "seed " << seed << ", capacity " << capacity;
        ASSERT_LE(plan.footprint, capacity);
      }
    }
  }
}

TEST(DstPlan, AChainNeedsTwoSlotsHoweverLong) {
  std::vector<DstNode> nodes = {{Kind::Leaf}};
  for (uint32_t i = 0; i < 50; ++i) {
    nodes.push_back({Kind::Leaf});
    nodes.push_back({Kind::OutOfPlace, {2 * i, 2 * i + 1}});
  }
  EXPECT_EQ(planDst(nodes, 8, false).value_or(DstPlan{}).footprint, 2);
}

TEST(DstPlan, RefusesANodeWiderThanDst) {
  const std::vector<DstNode> nodes = {{Kind::Leaf}, {Kind::Leaf}, {Kind::OutOfPlace, {0, 1}}};
  EXPECT_FALSE(planDst(nodes, 1, false));
}

} // namespace
} // namespace tw::ttl
