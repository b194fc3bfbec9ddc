// Finds the loads that the compiler has moved above a store to the same bytes. It may do that only
// between two tensors, so this matters only where arguments overlap.
#pragma once

#include "tpc/sim/Regions.h"

#include <map>

namespace tw::tpc::sim {

class SourceOrder {
public:
  struct Access {
    const Array* array;
    uint32_t region;
    Granules granules;
    bool isVector;
    uint64_t number = 0; ///< Of a load, for the caller's use.
  };

  void load(const Access& load, const Facts& facts) {
    if (recent.size() == kMostRecent)
      recent.erase(recent.begin(), recent.begin() + kMostRecent / 2);
    recent.push_back({load, positionOf(facts)});
  }

  /// Calls `visit(load, granules)` for each load through another array that has already run,
  /// although the source has it after this store, with the granules that the two share.
  template <typename Visitor>
  void store(const Access& store, const Facts& facts, Visitor visit) {
    // Stores keep their order, so a load that is before this one is before every later one.
    const Position position = positionOf(facts);
    std::erase_if(recent, [&](const Recent& load) { return !position.isBefore(load.position); });
    for (const auto& [load, place] : recent) {
      const Granules shared{std::max(load.granules.first, store.granules.first),
                            std::min(load.granules.end, store.granules.end)};
      if (load.region == store.region && load.array != store.array && shared.first < shared.end)
        visit(load, shared);
    }
  }

  /// A loop has come to the end of its body. Takes the facts of its LOOP, if it has any.
  void endTrip(const Facts* loop) {
    if (loop && loop->pipeline != 0) {
      iterations[loop->pipeline] += loop->unroll;
      return;
    }
    recent.clear();
    iterations.clear();
  }

private:
  static constexpr size_t kMostRecent = 2048;

  /// In the source's order, among the accesses since a loop that is not pipelined last repeated.
  struct Position {
    uint32_t order, pipeline;
    uint64_t iteration;

    bool isBefore(const Position& other) const {
      return pipeline != 0 && pipeline == other.pipeline && iteration != other.iteration
                 ? iteration < other.iteration
                 : order < other.order;
    }
  };
  struct Recent {
    Access load;
    Position position;
  };

  Position positionOf(const Facts& facts) {
    return {facts.order, facts.pipeline,
            facts.pipeline == 0 ? 0 : facts.iteration + iterations[facts.pipeline]};
  }

  std::vector<Recent> recent;
  std::map<uint32_t, uint64_t> iterations; ///< That each pipelined loop's trips have run.
};

} // namespace tw::tpc::sim
