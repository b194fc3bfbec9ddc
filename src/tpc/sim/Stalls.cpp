#include "tpc/sim/Stalls.h"

namespace tw::tpc::sim {

StallModel::StallModel(Arch arch, size_t bundles) : byBundle(bundles), clock(clockOf(arch)) {}

void StallModel::begin() {
  scalarLag = vectorLag = credit = loadPort = storePort = refundable = bytesMoved = 0;
  waits = {};
  firstCharges.clear();
  oldestLine = 0;
  emptyScalarCache();
  emptyLookupCache();
}

Waits StallModel::end(uint32_t bundle) {
  if (const uint64_t due = origin + bundle + 1 + vectorLag; storePort > due)
    stallVector(lastStore, Wait::StorePort, storePort - due);
  for (const Charge& first : firstCharges) {
    const uint64_t refund = std::min(first.cycles, credit);
    byBundle[first.bundle][first.wait] -= refund;
    waits[first.wait] -= refund;
    credit -= refund;
  }
  return waits;
}

uint8_t StallModel::find(uint32_t bundle, uint64_t line) {
  if (const auto* held = std::ranges::find(lines, line, &Line::number); held != lines.end())
    return held - lines.begin();
  const uint8_t way = oldestLine;
  oldestLine = (oldestLine + 1) % lines.size();
  lines[way] = {line, origin + bundle + scalarLag + clock.memoryLatency};
  bytesMoved += Clock::kLineBytes;
  return way;
}

void StallModel::lookUp(uint32_t bundle, uint32_t table, uint32_t entries, uint32_t capacity) {
  if (const auto held = std::ranges::find(tables, table, &Table::number); held != tables.end()) {
    std::rotate(held, held + 1, tables.end());
    return;
  }
  tables.push_back({table, std::max(entries, Clock::kFewestLookupEntries)});
  uint32_t used = 0;
  for (const Table& each : tables)
    used += each.entries;
  for (; used > capacity && tables.size() > 1; tables.erase(tables.begin()))
    used -= tables.front().entries;
  const uint32_t lineCount = (entries - 1) / Clock::kLookupEntriesPerLine + 1;
  stallVector(bundle, Wait::Lookup,
              clock.memoryLatency + clock.loadCycles * move(0, lineCount * Clock::kLineBytes));
}

void StallModel::fence(uint32_t bundle) {
  const uint64_t landed = storePort == 0 ? 0 : storePort + clock.memoryLatency;
  const uint64_t count = origin + bundle;
  stallScalar(bundle, Wait::Fence, std::max(landed, count + vectorLag) - (count + scalarLag));
}

} // namespace tw::tpc::sim
