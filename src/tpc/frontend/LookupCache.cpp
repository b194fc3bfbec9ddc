#include "tpc/frontend/LookupCache.h"

#include <algorithm>
#include <fmt/format.h>
#include <set>

namespace tw::tpc::frontend {

void warnOfLookupMisses(const mir::Function& function, Job& job) {
  // The high bits of a table's number give its size. A table of the smallest size takes as much of
  // the cache as one of the next size.
  constexpr std::array<unsigned, 4> kEntries{256, 128, 64, 64};
  const Generation& generation = generationOf(function.arch);
  std::set<uint32_t> tables;
  std::set<unsigned> sizes;
  unsigned used = 0, capacity = generation.narrowTableEntries;
  for (const mir::Block& block : function.blocks)
    for (const mir::Instr& instr : block.instrs) {
      if (!isLookup(instr.op) || !instr.b.isImm() || !tables.insert(instr.b.value).second)
        continue;
      const unsigned entries = kEntries[instr.b.value >> generation.tableNumberBits & 3];
      used += entries;
      sizes.insert(entries);
      if (!instr.has(Switch::LookupLane))
        capacity = 256;
      std::string cause;
      if (used > capacity)
        cause =
            fmt::format("the kernel's {} lookup tables take {} entries, and the LUT cache holds {}",
                        tables.size(), used, capacity);
      else if (generation.has(Feature::SubLaneLookups) && sizes.size() > 1)
        cause = "the kernel's lookup tables differ in size, and Goya's LUT cache holds one size";
      else
        continue;
      return job.warn(function.places[instr.place], cause + ": expect misses",
                      "-disable-lut-warn silences this");
    }
}

} // namespace tw::tpc::frontend
