#include "tpc/backend/BlockGraph.h"

#include "tpc/backend/Semantics.h"

#include <algorithm>

namespace tw::tpc::mir {
namespace {

class GraphBuilder {
public:
  GraphBuilder(Machine& machine, const Block& block, std::vector<BlockGraph::Node>& nodes)
      : machine(machine), block(block), nodes(nodes), touches(nodes.size()) {}

  void run() {
    for (uint32_t node = 0; node < nodes.size(); ++node) {
      addRegisterEdges(node);
      addOrderEdges(node);
    }
    // Later blocks probably read the final results, and the exit certainly reads its operands, so
    // their writers start with some height.
    constexpr int kUsualLatency = 3, kExitLatency = 6;
    for (const auto& [value, state] : registers)
      if (!state.writers.empty() && state.readers.empty())
        nodes[state.writers.back()].height = kUsualLatency;
    Exit::forEachUse(block.exit, [&](Value value) {
      for (const uint32_t writer : registers[value].writers)
        nodes[writer].height = kExitLatency;
    });
    for (size_t node = nodes.size(); node-- > 0;)
      for (const BlockGraph::Edge& edge : nodes[node].successors)
        nodes[node].height = std::max(nodes[node].height, nodes[edge.to].height + edge.latency);
  }

private:
  struct Register {
    /// The recent writes whose results may remain in some part of the register.
    std::vector<uint32_t> writers;
    std::vector<uint32_t> readers; ///< The reads since the last write.
  };

  void link(uint32_t from, uint32_t to, unsigned latency) {
    std::vector<BlockGraph::Edge>& edges = nodes[from].successors;
    if (from == to)
      return;
    if (edges.empty() || edges.back().to != to) {
      edges.push_back({to, 0});
      ++nodes[to].predecessors;
    }
    edges.back().latency = std::max(edges.back().latency, static_cast<int>(latency));
  }

  void addRegisterEdges(uint32_t node) {
    const Instr& instr = block.instrs[node];
    const Shape& shape = *nodes[node].issue.shape;
    forEachRead(instr, [&](Role role, Value value) {
      Register& state = registers[value];
      for (const uint32_t writer : state.writers)
        link(writer, node, Machine::latency(*nodes[writer].issue.shape, shape, role));
      state.readers.push_back(node);
    });
    for (unsigned member = 0; member < instr.results(); ++member) {
      Register& state = registers[instr.result(member)];
      for (const uint32_t reader : std::exchange(state.readers, {}))
        link(reader, node, 0);
      for (const uint32_t writer : state.writers) {
        const Shape& earlier = *nodes[writer].issue.shape;
        // An accumulator is read even if its contents do not matter.
        link(writer, node,
             std::max(machine.writeDistance(earlier, shape),
                      Machine::latency(earlier, shape, Role::Dest)));
      }
      // Up to three writes to one index register can share a bundle.
      if (!shape.keepsOld)
        state.writers.clear();
      else if (state.writers.size() == (instr.dest.kind == Kind::I ? 3 : 1) * machine.horizon())
        state.writers.erase(state.writers.begin());
      state.writers.push_back(node);
    }
  }

  /// Compares an access with the most recent accesses to its memory space. To bound the work, it is
  /// ordered after older ones without a test.
  void addOrderEdges(uint32_t node) {
    constexpr size_t kWindow = 32;
    const Footprint& mine = touches[node] = footprint(machine, block.instrs[node]);
    if (!mine.any())
      return;
    const auto compareWith = [&](uint32_t other) {
      if (mustFollow(block.instrs[other], touches[other], block.instrs[node], mine, false))
        link(other, node, 1);
    };
    if (lastBarrier)
      compareWith(*lastBarrier);
    if (lastConfigurationWrite)
      compareWith(*lastConfigurationWrite);

    if (mine.isBarrier) {
      for (std::vector<uint32_t>& accesses : spaces)
        std::ranges::for_each(std::exchange(accesses, {}), compareWith);
      lastBarrier = node;
      if (mine.writesConfiguration) {
        std::ranges::for_each(std::exchange(configurationReaders, {}), compareWith);
        lastConfigurationWrite = node;
      }
      return;
    }
    if (mine.readsConfiguration)
      configurationReaders.push_back(node);
    if (mine.space == Space::None)
      return;
    std::vector<uint32_t>& accesses = spaces[static_cast<size_t>(mine.space)];
    for (size_t back = 1; back <= std::min(accesses.size(), 2 * kWindow); ++back) {
      const uint32_t other = accesses[accesses.size() - back];
      compareWith(other);
      if (back > kWindow)
        link(other, node, 0);
    }
    accesses.push_back(node);
  }

  Machine& machine;
  const Block& block;
  std::vector<BlockGraph::Node>& nodes;
  std::unordered_map<Value, Register> registers;
  std::vector<Footprint> touches;
  std::array<std::vector<uint32_t>, static_cast<size_t>(Space::Lfsr) + 1> spaces;
  std::vector<uint32_t> configurationReaders;
  std::optional<uint32_t> lastBarrier, lastConfigurationWrite;
};

} // namespace

BlockGraph::BlockGraph(Machine& machine, const Function& function, const Block& block) {
  for (const Instr& instr : block.instrs)
    nodes.push_back({machine.issue(function, instr)});
  GraphBuilder(machine, block, nodes).run();
}

} // namespace tw::tpc::mir
