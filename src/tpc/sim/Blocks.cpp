#include "tpc/sim/Blocks.h"

#include "support/Checks.h"
#include "support/Text.h"

namespace tw::tpc::sim {
namespace {

void advance(Path& path, uint32_t bundle) {
  std::shift_right(path.begin(), path.end(), 1);
  path[0] = bundle;
}

} // namespace

const Block& Blocks::entry() {
  Path path;
  path.fill(kNoBundle);
  path[0] = 0;
  return find(path);
}

const Block& Blocks::follow(const Block& block, uint32_t bundle) {
  if (bundle >= code.size())
    throw Error(foundBy(Check::TpcFault,
                        {.message = concat("'", code.path, "' runs past its last bundle, number ",
                                           code.size() - 1, ", without a HALT"),
                         .hint = "end the kernel with 'halt' and 3 NOP bundles"}));
  Path path = block.path;
  while (path[0] < block.last)
    advance(path, path[0] + 1);
  advance(path, bundle);
  return find(path);
}

const Block& Blocks::find(Path path) {
  const std::scoped_lock lock(mutex);
  const auto [entry, isNew] = blocks.try_emplace(path);
  Block& block = entry->second;
  if (!isNew)
    return block;
  block.number = blocks.size() - 1;
  block.path = path;
  block.first = path[0];
  block.isSuspect = findHazard(code, path).has_value();
  do {
    block.last = path[0];
    block.endsInDelaySlot = path[1] != kNoBundle && code.bundles[path[1]].control().op == Op::Loop;
    const DecodedBundle& bundle = code.bundles[block.last];
    const bool halts = bundle.control().op == Op::Halt || bundle[Slot::Vpu].op == Op::Halt;
    if (block.endsInDelaySlot || bundle.endsLoop || isJump(bundle.control().op) || halts)
      break;
    advance(path, block.last + 1);
  } while (path[0] < code.size() && !findHazard(code, path));
  block.begin = steps.all.data() + steps.firstOf[block.first];
  block.end = steps.all.data() + steps.firstOf[block.last + 1];
  return block;
}

void Blocks::addRuns(std::span<const uint64_t> byBlock, std::span<uint64_t> byBundle) {
  const std::scoped_lock lock(mutex);
  for (const auto& [path, block] : blocks)
    if (block.number < byBlock.size())
      for (uint32_t bundle = block.first; bundle <= block.last; ++bundle)
        byBundle[bundle] += byBlock[block.number];
}

} // namespace tw::tpc::sim
