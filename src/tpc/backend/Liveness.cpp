#include "tpc/backend/Liveness.h"

#include "tpc/backend/Semantics.h"

#include <algorithm>

namespace tw::tpc::mir {

Liveness::Liveness(const Function& function, const Cfg& cfg, size_t variables)
    : segments(variables), liveIn(function.blocks.size()), liveOut(function.blocks.size()),
      order(layOut(function, cfg)), blockStart(function.blocks.size()),
      blockEnd(function.blocks.size()), events(variables) {
  Position next = 0;
  for (const BlockId id : order) {
    blockStart[id] = next;
    blockEnd[id] = next = readPosition(id, function.blocks[id].instrs.size() + 1);
  }
}

Liveness Liveness::ofValues(const Function& function, const Cfg& cfg) {
  Liveness live(function, cfg, function.values.size());
  for (const BlockId id : live.order) {
    const Block& block = function.blocks[id];
    Position at = live.blockStart[id];
    const auto read = [&](Value value) { live.events[value].push_back({at, id}); };
    for (const Instr& instr : block.instrs) {
      Instr::forEachUse(instr, read);
      for (unsigned member = 0; member < instr.results(); ++member)
        live.events[instr.result(member)].push_back({at + 1, id});
      at += 2;
    }
    Exit::forEachUse(block.exit, read);
    if (block.exit.kind == Exit::Kind::LoopTest)
      live.events[block.exit.counter].push_back({at + 1, id});
  }
  live.solve(cfg);
  return live;
}

Liveness Liveness::ofSpillSlots(const Function& function, const Cfg& cfg) {
  Liveness live(function, cfg, function.spillSlots.size());
  for (const BlockId id : live.order) {
    const std::vector<Instr>& instrs = function.blocks[id].instrs;
    for (size_t i = 0; i < instrs.size(); ++i)
      if (const std::optional<uint32_t> slot = spillSlotOf(instrs[i]))
        live.events[*slot].push_back(
            {live.readPosition(id, i) + (instrs[i].c.present() ? 1 : 0), id});
  }
  live.solve(cfg);
  return live;
}

// Each variable is traced backwards from its reads, so the work is proportional to the total size
// of the live ranges.
void Liveness::solve(const Cfg& cfg) {
  constexpr uint32_t kNobody = ~0U;
  std::vector<uint32_t> writtenBy(blockStart.size(), kNobody), in = writtenBy, out = writtenBy;
  std::vector<BlockId> pending;
  for (uint32_t variable = 0; variable < events.size(); ++variable) {
    std::vector<Event>& mine = events[variable];
    const auto enter = [&](BlockId block) {
      if (writtenBy[block] != variable && std::exchange(in[block], variable) != variable) {
        liveIn[block].push_back(variable);
        pending.push_back(block);
      }
    };
    for (const Event& event : mine) {
      if (event.position % 2 != 0)
        writtenBy[event.block] = variable;
      else
        enter(event.block);
    }
    while (!pending.empty()) {
      const BlockId block = pending.back();
      pending.pop_back();
      for (const BlockId from : cfg.predecessors[block])
        if (std::exchange(out[from], variable) != variable) {
          liveOut[from].push_back(variable);
          mine.push_back({blockEnd[from], from});
          enter(from);
        }
    }
    const auto earlier = [&](const Event& x, const Event& y) {
      return std::pair(x.position, blockStart[x.block]) <
             std::pair(y.position, blockStart[y.block]);
    };
    std::ranges::sort(mine, earlier);

    std::vector<Segment>& result = segments[variable];
    BlockId current = kNoBlock;
    for (const Event& event : mine) {
      const bool isWrite = event.position % 2 != 0;
      const Position end = std::min(event.position + 1, blockEnd[event.block]);
      if (isWrite || event.block != current) {
        const Position start = isWrite ? event.position : blockStart[event.block];
        if (result.empty() || result.back().end < start)
          result.push_back({start, end});
      }
      result.back().end = end;
      current = event.block;
    }
  }
  events.clear();
}

} // namespace tw::tpc::mir
