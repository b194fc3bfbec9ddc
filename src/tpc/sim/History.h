// The latest store to each granule of global memory.
#pragma once

#include "tpc/sim/Regions.h"
#include "tpc/sim/Step.h"

#include <memory>
#include <utility>

namespace tw::tpc::sim {

struct Store {
  const Step* step = nullptr;
  const Array* array = nullptr;
  uint64_t box = 0;    ///< Its number in the cut.
  uint64_t fences = 0; ///< How many had passed, of those that this kind of store needs.
  bool isVector = false;
  bool combines = false;
  bool isShared = false; ///< Another box has stored there too.

  bool operator==(const Store&) const = default;
};

class History {
public:
  void record(uint32_t region, Granules some, const Store& store);

  /// Calls `visit(granules, store)` for each run of granules that have one latest store, which is
  /// null if there has been none.
  template <typename Visitor>
  void forEachRun(uint32_t region, Granules some, Visitor visit) const {
    while (some.first < some.end) {
      const auto [end, number] = runAt(region, some);
      std::optional<Store> store; // A copy, since the visitor may record.
      if (number != 0)
        store = stores[number - 1];
      visit(Granules{std::exchange(some.first, end), end}, store ? &*store : nullptr);
    }
  }

private:
  static constexpr uint64_t kPageGranules = 512;
  /// For each granule, 1 more than its store's index; 0 for none.
  using Page = std::array<uint32_t, kPageGranules>;

  /// The end and the number of the first run. It ends with its page at the latest.
  std::pair<uint64_t, uint32_t> runAt(uint32_t region, Granules some) const;

  std::array<std::vector<std::unique_ptr<Page>>, kMostTensors> pages;
  std::vector<Store> stores;
  std::array<uint32_t, 128> recent{}; ///< By bundle: a number that may fit again.
};

} // namespace tw::tpc::sim
