// How the checks come to cost nothing. Whether a bundle breaks a rule depends only on the few
// bundles that ran before it, so code runs in blocks: straight runs of bundles, each known by its
// first bundle *and the path that led there*. A block is checked when it is first reached, by any
// thread of any run, and remembers the blocks that have followed it.
//
// Predicates are not known then. A bundle that might break a rule therefore begins a block that is
// marked as suspect, and only such a block is looked at again each time that it runs.
#pragma once

#include "tpc/sim/Hazards.h"
#include "tpc/sim/Watches.h"

#include <atomic>
#include <map>
#include <mutex>

namespace tw::tpc::sim {

struct Block {
  uint32_t number = 0;
  uint32_t first = 0;
  uint32_t last = 0;
  bool isSuspect = false;
  bool endsInDelaySlot = false;
  const Step* begin = nullptr;
  const Step* end = nullptr;
  /// The latest to follow at the next address, and elsewhere.
  mutable std::array<std::atomic<const Block*>, 2> next{};
  Path path{};
};

class Blocks {
public:
  explicit Blocks(const Code& code) : code(code), steps(withWatches(lower(code), code)) {}

  const Block& entry();

  /// Throws if the bundle lies past the kernel's end.
  const Block& after(const Block& block, uint32_t bundle) {
    std::atomic<const Block*>& link = block.next[bundle != block.last + 1];
    const Block* known = link.load(std::memory_order_acquire);
    if (!known || known->first != bundle) [[unlikely]] {
      known = &follow(block, bundle);
      link.store(known, std::memory_order_release);
    }
    return *known;
  }

  /// Takes how often each block ran, by its number, and adds how often each bundle did.
  void addRuns(std::span<const uint64_t> byBlock, std::span<uint64_t> byBundle);

  const Code& code;
  const Steps steps;

private:
  const Block& follow(const Block& block, uint32_t bundle);
  const Block& find(Path path);

  std::mutex mutex;
  std::map<Path, Block> blocks;
};

} // namespace tw::tpc::sim
