#include "tpc/backend/Cfg.h"

#include <algorithm>
#include <cmath>

namespace tw::tpc::mir {

std::vector<BlockId> successors(const Block& block) {
  switch (block.exit.kind) {
  case Exit::Kind::Halt:
    return {};
  case Exit::Kind::Jump:
  case Exit::Kind::LoopStart:
    return {block.exit.target};
  case Exit::Kind::Branch:
  case Exit::Kind::LoopTest:
    return {block.exit.target, block.exit.other};
  }
  return {};
}

Cfg::Cfg(const Function& function)
    : predecessors(function.blocks.size()), loopOf(function.blocks.size(), kNoLoop) {
  std::vector<bool> seen(function.blocks.size());
  std::vector<std::pair<BlockId, std::vector<BlockId>>> stack{{0, successors(function.blocks[0])}};
  seen[0] = true;
  while (!stack.empty()) {
    auto& [block, pending] = stack.back();
    if (pending.empty()) {
      order.push_back(block);
      stack.pop_back();
      continue;
    }
    const BlockId next = pending.back();
    pending.pop_back();
    if (!seen[next]) {
      seen[next] = true;
      stack.emplace_back(next, successors(function.blocks[next]));
    }
  }
  std::ranges::reverse(order);
  for (const BlockId block : order)
    for (const BlockId next : successors(function.blocks[block]))
      predecessors[next].push_back(block);
  findDominators();
  findLoops();
}

// The iterative algorithm of Cooper, Harvey and Kennedy.
void Cfg::findDominators() {
  const size_t count = predecessors.size();
  rank.resize(count);
  for (uint32_t i = 0; i < order.size(); ++i)
    rank[order[i]] = i;
  std::vector<BlockId> parent(count, kNoBlock);
  parent[0] = 0;
  const auto meet = [&](BlockId a, BlockId b) {
    while (a != b) {
      BlockId& later = rank[a] > rank[b] ? a : b;
      later = parent[later];
    }
    return a;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (const BlockId block : std::span(order).subspan(1)) {
      BlockId best = kNoBlock;
      for (auto from = predecessors[block].rbegin(); from != predecessors[block].rend(); ++from)
        if (parent[*from] != kNoBlock)
          best = best == kNoBlock ? *from : meet(best, *from);
      changed |= std::exchange(parent[block], best) != best;
    }
  }

  std::vector<uint32_t> size(count, 1), next(count, 1);
  for (size_t i = order.size(); i-- > 1;)
    size[parent[order[i]]] += size[order[i]];
  enter.assign(count, 0);
  leave.assign(count, size[0]);
  for (const BlockId block : std::span(order).subspan(1)) {
    enter[block] = next[parent[block]];
    leave[block] = next[parent[block]] += size[block];
    next[block] = enter[block] + 1;
  }
}

void Cfg::findLoops() {
  for (auto header = order.rbegin(); header != order.rend(); ++header) {
    Loop loop{.header = *header};
    std::vector<BlockId> pending;
    for (const BlockId from : predecessors[*header]) {
      if (dominates(*header, from))
        pending.push_back(loop.latch = from);
      else
        loop.preheader = from;
    }
    if (pending.empty())
      continue;
    const int self = static_cast<int>(loops.size());
    loops.push_back(loop);
    loopOf[*header] = self;
    while (!pending.empty()) {
      BlockId block = pending.back();
      pending.pop_back();
      int inner = loopOf[block];
      while (inner != kNoLoop && loops[inner].parent != kNoLoop)
        inner = loops[inner].parent;
      if (inner == self)
        continue;
      if (inner == kNoLoop) {
        loopOf[block] = self;
      } else {
        loops[inner].parent = self;
        loops[self].isInnermost = false;
        block = loops[inner].header;
      }
      pending.insert(pending.end(), predecessors[block].begin(), predecessors[block].end());
    }
  }
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop)
    if (loop->parent != kNoLoop)
      loop->depth = loops[loop->parent].depth + 1;
  for (const BlockId block : order)
    for (int loop = loopOf[block]; loop != kNoLoop; loop = loops[loop].parent)
      loops[loop].blocks.push_back(block);
}

bool Cfg::contains(int loop, BlockId block) const {
  int inner = block < loopOf.size() ? loopOf[block] : kNoLoop;
  while (inner != kNoLoop && inner < loop)
    inner = loops[inner].parent;
  return inner == loop;
}

double Cfg::frequency(BlockId block) const {
  constexpr double kTrips = 8;
  constexpr unsigned kDeepest = 12;
  return std::pow(kTrips, std::min(depth(block), kDeepest));
}

namespace {

struct Layout {
  const Function& function;
  const Cfg& cfg;
  std::vector<bool> placed = std::vector<bool>(function.blocks.size());
  std::vector<BlockId> blocks;

  /// Places a block, and all that must follow it at once.
  void place(BlockId block) {
    while (block != kNoBlock && !placed[block]) {
      placed[block] = true;
      blocks.push_back(block);
      const Exit& exit = function.blocks[block].exit;
      const int loop = cfg.loopOf[block];
      if (loop != kNoLoop && cfg.loops[loop].header == block)
        placeBody(cfg.loops[loop]);
      if (exit.kind == Exit::Kind::LoopStart)
        block = exit.target;
      else
        block = exit.kind == Exit::Kind::LoopTest ? exit.other : kNoBlock;
    }
  }

  void placeBody(const Loop& loop) {
    // The latch of a hardware loop is its end. If an inner loop falls into it, that loop's blocks
    // all come before it in the graph's order, so it is last then too.
    for (const BlockId block : loop.blocks)
      if (block != loop.latch)
        place(block);
    place(loop.latch);
  }
};

void retarget(Exit& exit, BlockId from, BlockId to) {
  if (exit.target == from)
    exit.target = to;
  if (exit.other == from)
    exit.other = to;
}

/// Leads the edges from `sources` to `target` through one new block.
void funnel(Function& function, std::span<const BlockId> sources, BlockId target) {
  const BlockId middle = function.newBlock();
  function.blocks[middle].exit = Exit::jump(target, function.blocks[sources[0]].exit.place);
  for (const BlockId source : sources)
    retarget(function.blocks[source].exit, target, middle);
  if (sources.size() == 1) {
    renamePredecessor(function.blocks[target], sources[0], middle);
    return;
  }
  for (Phi& phi : function.blocks[target].phis) {
    Phi merged{function.newValue(function.file(phi.result))};
    std::erase_if(phi.inputs, [&](const Phi::Input& input) {
      const bool moves = std::ranges::find(sources, input.from) != sources.end();
      if (moves)
        merged.inputs.push_back(input);
      return moves;
    });
    phi.inputs.push_back({middle, merged.result});
    function.blocks[middle].phis.push_back(std::move(merged));
  }
}

void dropDeadEdges(Function& function, const Cfg& cfg) {
  std::vector<BlockId> leadsTo(function.blocks.size(), kNoBlock);
  for (BlockId id = 1; id < function.blocks.size(); ++id) {
    if (cfg.predecessors[id].empty())
      function.blocks[id] = {};
    for (Phi& phi : function.blocks[id].phis) {
      for (const BlockId from : cfg.predecessors[id])
        leadsTo[from] = id;
      std::erase_if(phi.inputs, [&](const Phi::Input& input) {
        return std::exchange(leadsTo[input.from], kNoBlock) != id;
      });
    }
  }
}

} // namespace

std::vector<BlockId> layOut(const Function& function, const Cfg& cfg) {
  Layout layout{function, cfg};
  for (const BlockId block : cfg.order)
    layout.place(block);
  return std::move(layout.blocks);
}

void renamePredecessor(Block& block, BlockId from, BlockId to) {
  for (Phi& phi : block.phis)
    for (Phi::Input& input : phi.inputs)
      if (input.from == from)
        input.from = to;
}

void absorb(Function& function, BlockId first, BlockId second) {
  Block& block = function.blocks[first];
  const Block tail = std::exchange(function.blocks[second], {});
  for (const Phi& phi : tail.phis)
    block.instrs.push_back(function.copy(phi.result, phi.inputs[0].value, block.exit.place));
  block.instrs.insert(block.instrs.end(), tail.instrs.begin(), tail.instrs.end());
  block.exit = tail.exit;
  for (const BlockId next : successors(block))
    renamePredecessor(function.blocks[next], second, first);
}

void normalize(Function& function) {
  for (Block& block : function.blocks)
    if (block.exit.kind == Exit::Kind::Branch && block.exit.target == block.exit.other)
      block.exit = Exit::jump(block.exit.target, block.exit.place);
  {
    const Cfg cfg(function);
    dropDeadEdges(function, cfg);
    for (const BlockId id : cfg.order) {
      const Exit& exit = function.blocks[id].exit;
      while (exit.kind == Exit::Kind::Jump && cfg.predecessors[exit.target].size() == 1)
        absorb(function, id, exit.target);
    }
  }

  const Cfg cfg(function);
  for (const BlockId id : cfg.order) {
    if (cfg.predecessors[id].size() < 2)
      continue;
    std::vector<BlockId> forward, backward;
    for (BlockId from : cfg.predecessors[id]) {
      std::vector<BlockId>& edges = cfg.dominates(id, from) ? backward : forward;
      if (function.blocks[from].exit.kind == Exit::Kind::Branch) {
        funnel(function, std::span(&from, 1), id);
        from = static_cast<BlockId>(function.blocks.size() - 1);
      }
      edges.push_back(from);
    }
    if (!backward.empty() && forward.size() > 1)
      funnel(function, forward, id);
    if (backward.size() > 1)
      funnel(function, backward, id);
  }
}

Definitions::Definitions(const Function& function, const Cfg& cfg)
    : function(function), sites(function.values.size()) {
  for (const BlockId id : cfg.order) {
    const Block& block = function.blocks[id];
    for (const Phi& phi : block.phis)
      sites[phi.result] = {id};
    for (size_t i = 0; i < block.instrs.size(); ++i)
      for (unsigned member = 0; member < block.instrs[i].results(); ++member)
        sites[block.instrs[i].result(member)] = {id, static_cast<int32_t>(i)};
    if (block.exit.kind == Exit::Kind::LoopTest)
      sites[block.exit.counter] = {id};
  }
}

const Instr* Definitions::instr(Value value) const {
  if (value >= sites.size() || sites[value].index < 0)
    return nullptr;
  return &function.blocks[sites[value].block].instrs[sites[value].index];
}

} // namespace tw::tpc::mir
