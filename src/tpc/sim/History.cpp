#include "tpc/sim/History.h"

namespace tw::tpc::sim {

void History::record(uint32_t region, Granules some, const Store& store) {
  uint32_t& number = recent[(2 * store.step->bundle + store.isShared) % recent.size()];
  if (number == 0 || stores[number - 1] != store) {
    stores.push_back(store);
    number = stores.size();
  }
  std::vector<std::unique_ptr<Page>>& own = pages[region];
  while (some.first < some.end) {
    const uint64_t index = some.first / kPageGranules;
    const uint64_t end = std::min(some.end, (index + 1) * kPageGranules);
    if (index >= own.size())
      own.resize(index + 1);
    if (!own[index])
      own[index] = std::make_unique<Page>();
    std::fill_n(&(*own[index])[some.first % kPageGranules], end - some.first, uint32_t{number});
    some.first = end;
  }
}

std::pair<uint64_t, uint32_t> History::runAt(uint32_t region, Granules some) const {
  const uint64_t index = some.first / kPageGranules;
  const uint64_t end = std::min(some.end, (index + 1) * kPageGranules);
  if (index >= pages[region].size() || !pages[region][index])
    return {end, 0};
  const auto cells =
      std::span(*pages[region][index]).subspan(some.first % kPageGranules, end - some.first);
  // Nearly always one store covers the whole access, and this loop has no branch.
  uint32_t differences = 0;
  for (const uint32_t cell : cells)
    differences |= cell ^ cells[0];
  if (differences == 0)
    return {end, cells[0]};
  const auto other = std::ranges::find_if(cells, [&](uint32_t cell) { return cell != cells[0]; });
  return {some.first + (other - cells.begin()), cells[0]};
}

} // namespace tw::tpc::sim
