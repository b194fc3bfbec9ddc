// From a trace to its program, its cycles, the registers that it needs, and its effect on DST.

#include "tensix/run/vector/Trace.h"

#include <algorithm>
#include <map>
#include <utility>

namespace tw::tensix {
namespace {

using enum abi::VectorOp;

/// Leaves only the nodes that matter, with their operands renumbered.
void dropUnused(Trace& trace) {
  const std::vector<uint32_t> uses = countUses(trace);
  std::vector<TraceId> moved(trace.size());
  TraceId next = 1;
  for (TraceId id = 1; id < trace.size(); ++id) {
    if (uses[id] == 0)
      continue;
    moved[id] = next;
    TraceNode& node = trace[next++] = trace[id];
    for (TraceId& operand : node.in)
      operand = moved[operand];
  }
  trace.resize(next);
}

/// Whether the chip's instruction has a field for this constant operand.
bool holdsConstant(const TraceNode& node, size_t side, const TraceNode& constant) {
  constexpr uint32_t kIntegerField = 1U << 12;
  if (node.op == Add || node.op == Multiply)
    return constant.has(TraceNode::Half);
  return (node.op == IntAdd || (node.op == IntSubtract && side == 1)) &&
         constant.has(TraceNode::Literal) && constant.immediate + kIntegerField / 2 < kIntegerField;
}

/// Finds the nodes that are no instructions of their own: constants that their users hold, and
/// assignments under a condition that the instruction before makes by writing the variable.
void mergeInstructions(Trace& trace) {
  std::vector<uint32_t> uses = countUses(trace);
  for (TraceNode& node : trace) {
    for (size_t side = 0; side < 2; ++side) {
      TraceNode& operand = trace[node.in[side]];
      if (holdsConstant(node, side, operand) && --uses[node.in[side]] == 0) {
        operand.cycles = 0;
        operand.flags &= ~TraceNode::InRegister;
      }
    }
    const TraceNode& value = trace[node.in[1]];
    if (node.op == Select && value.cycles != 0 && !value.has(TraceNode::InRegister))
      node.cycles = 0;
  }
}

/// The unit takes an instruction each cycle, but the result of a multiply-add comes a cycle late.
std::vector<CompiledCall::Cost> costsOf(const Trace& trace) {
  std::map<uint32_t, uint32_t> bySite;
  std::vector<uint32_t> ready(trace.size());
  uint32_t clock = 0;
  for (TraceId id = 1; id < trace.size(); ++id) {
    const TraceNode& node = trace[id];
    ready[id] = std::max({ready[node.in[0]], ready[node.in[1]], ready[node.in[2]]});
    if (node.cycles == 0)
      continue;
    const uint32_t end = std::max(clock, ready[id]) + node.cycles;
    bySite[node.site] += end - std::exchange(clock, end);
    ready[id] = end + (node.op == Add || node.op == Multiply || node.op == MultiplyAdd);
  }
  std::vector<CompiledCall::Cost> costs;
  costs.reserve(bySite.size());
  for (const auto& [site, cycles] : bySite)
    costs.push_back({site, cycles});
  return costs;
}

/// Calls `visit(id, dying)` for each node, with those of its operands that no later node uses.
template <typename Visit>
void forEachWithLastUses(const Trace& trace, Visit visit) {
  std::vector<uint32_t> uses = countUses(trace);
  for (TraceId id = 1; id < trace.size(); ++id) {
    std::array<TraceId, 3> dying = {};
    size_t count = 0;
    for (const TraceId operand : trace[id].in)
      if (operand != 0 && --uses[operand] == 0)
        dying[count++] = operand;
    visit(id, std::span(dying).first(count));
  }
}

void countLiveVectors(const Trace& trace, CompiledCall& call) {
  uint32_t live = 0;
  forEachWithLastUses(trace, [&](TraceId id, std::span<const TraceId> dying) {
    for (const TraceId operand : dying)
      live -= trace[operand].has(TraceNode::InRegister);
    live += trace[id].has(TraceNode::InRegister);
    if (live > call.mostLive) {
      call.mostLive = live;
      call.mostLiveSite = trace[id].site;
    }
  });
}

/// Values are used again as soon as they are free, so that they stay in the host's cache. Each
/// constant is made once.
void writeSteps(const Trace& trace, VectorProgram& program) {
  std::vector<uint32_t> values(trace.size());
  std::vector<uint32_t> spare;
  std::map<uint32_t, uint32_t> constants;
  forEachWithLastUses(trace, [&](TraceId id, std::span<const TraceId> dying) {
    const TraceNode& node = trace[id];
    bool isStep = node.op != Idle;
    if (node.op == Constant) {
      const auto [entry, isNew] = constants.try_emplace(node.immediate, program.values);
      values[id] = entry->second;
      program.values += isStep = isNew;
    } else if (isStep && node.op != Store && node.op != Keep) {
      if (spare.empty())
        spare.push_back(program.values++);
      values[id] = spare.back();
      spare.pop_back();
    }
    if (isStep)
      program.steps.push_back({node.op,
                               node.mode,
                               values[id],
                               {values[node.in[0]], values[node.in[1]], values[node.in[2]]},
                               node.op == Noise ? id : node.immediate});
    for (const TraceId operand : dying)
      if (trace[operand].op != Constant && trace[operand].op != Idle)
        spare.push_back(values[operand]);
  });
}

/// The slots on whose earlier contents each lane of a vector surely depends, in the same lane of
/// the vector at `place`. Dependences on other places are not followed.
struct Flow {
  uint16_t slots = 0;
  uint8_t place = 0;

  Flow operator|(Flow other) const {
    if (slots == 0 || other.slots == 0)
      return slots == 0 ? other : *this;
    return place == other.place ? Flow{static_cast<uint16_t>(slots | other.slots), place} : Flow{};
  }
  Flow operator&(Flow other) const {
    return place == other.place ? Flow{static_cast<uint16_t>(slots & other.slots), place} : Flow{};
  }
};

void followDst(const Trace& trace, CompiledCall& call) {
  VectorProgram& program = call.program;
  std::vector<Flow> flows(trace.size());
  std::array<Flow, size_t{kDstSlots} * kVectorsInTile> held;
  for (uint32_t vector = 0; vector < held.size(); ++vector)
    held[vector] = {static_cast<uint16_t>(1U << vector / kVectorsInTile),
                    static_cast<uint8_t>(vector % kVectorsInTile)};

  for (TraceId id = 1; id < trace.size(); ++id) {
    const TraceNode& node = trace[id];
    const Flow a = flows[node.in[0]];
    const Flow b = flows[node.in[1]];
    const Flow c = flows[node.in[2]];
    if (node.op != Load && node.op != Store) {
      if (node.op != Shuffle && node.op != MoveRow)
        flows[id] = node.op == Select ? a | (b & c) : a | b | c;
      continue;
    }
    const uint32_t slot = node.immediate / kVectorsInTile;
    const uint32_t bit = 1U << node.immediate % kVectorsInTile;
    VectorProgram::Effect& effect = program.effects[slot];
    Flow& there = held[node.immediate];
    if (node.op == Load) {
      flows[id] = there;
      if ((effect.stored & bit) == 0 && (program.reads >> slot & 1) == 0) {
        program.reads |= 1U << slot;
        call.firstLoads[slot] = {node.site, static_cast<DstElements>(node.mode)};
      }
    } else {
      there = node.in[1] != 0 ? b | (a & there) : a;
      effect.stored |= bit;
      effect.replaced |= node.in[1] != 0 ? 0 : bit;
      effect.elements = static_cast<DstElements>(node.mode);
      program.writes |= 1U << slot;
    }
  }

  for (uint32_t slot = 0; slot < kDstSlots; ++slot) {
    VectorProgram::Effect& effect = program.effects[slot];
    effect.sources = program.reads;
    for (uint8_t place = 0; place < kVectorsInTile; ++place)
      if ((effect.stored >> place & 1) != 0)
        effect.sources = (held[slot * kVectorsInTile + place] & Flow{effect.sources, place}).slots;
  }
}

} // namespace

CompiledCall compile(Trace trace, Arithmetic chip) {
  combine(trace, chip);
  dropUnused(trace);
  mergeInstructions(trace);
  CompiledCall call = {.program = {.chip = chip}, .costs = costsOf(trace)};
  countLiveVectors(trace, call);
  writeSteps(trace, call.program);
  followDst(trace, call);
  return call;
}

} // namespace tw::tensix
