#include "tpc/sim/Boxes.h"

#include "support/Text.h"

#include <cmath>

namespace tw::tpc::sim {
namespace {

/// Splits `number` into one digit for each dimension.
Coordinates digitsOf(uint64_t number, const Coordinates& bases) {
  Coordinates digits;
  for (size_t dim = 0; dim < kDims; number /= bases[dim++])
    digits[dim] = number % bases[dim];
  return digits;
}

/// The `index`-th of `count` positions among `size`.
uint32_t sampled(uint32_t index, uint32_t count, uint32_t size) {
  const uint32_t edge = std::max(2U, count / 3);
  if (index < edge)
    return index;
  return index + (index + edge < count ? (size - count) / 2 : size - count);
}

} // namespace

uint64_t membersOf(const Coordinates& space) {
  uint64_t members = 1;
  for (const uint32_t size : space)
    if (__builtin_mul_overflow(members, size, &members))
      members = UINT64_MAX;
  return members;
}

Coordinates partsFor(const Coordinates& space, uint64_t boxes) {
  Coordinates parts;
  for (size_t dim = kDims; dim-- > 0;) {
    parts[dim] = std::clamp<uint64_t>(space[dim], 1, boxes);
    boxes /= parts[dim];
  }
  return parts;
}

Cut cutInto(const Coordinates& space, Coordinates parts) {
  for (size_t dim = 0; dim < kDims; ++dim)
    parts[dim] = std::min(parts[dim], space[dim]);
  return {membersOf(parts), [space, parts](uint64_t number) {
            const Coordinates part = digitsOf(number, parts);
            Box box;
            for (size_t dim = 0; dim < kDims; ++dim) {
              box.offset[dim] = uint64_t{part[dim]} * space[dim] / parts[dim];
              box.size[dim] = (uint64_t{part[dim]} + 1) * space[dim] / parts[dim] - box.offset[dim];
            }
            return box;
          }};
}

Cut sampleOf(const Coordinates& space, uint64_t wanted) {
  constexpr uint32_t kFewest = 4;
  Coordinates counts;
  for (size_t dim = 0; dim < kDims; ++dim)
    counts[dim] = std::min(space[dim], kFewest);
  for (Coordinates before{}; before != counts;) {
    before = counts;
    for (size_t dim = 0; dim < kDims; ++dim) {
      Coordinates more = counts;
      more[dim] = std::min<uint64_t>(space[dim], uint64_t{counts[dim]} + counts[dim] / kFewest);
      if (membersOf(more) <= wanted)
        counts = more;
    }
  }
  return {membersOf(counts), [space, counts](uint64_t number) {
            Box box{digitsOf(number, counts)};
            for (size_t dim = 0; dim < kDims; ++dim)
              box.offset[dim] = sampled(box.offset[dim], counts[dim], space[dim]);
            return box;
          }};
}

std::string describe(const Box& box, const Coordinates& space) {
  if (box.size == Box{}.size)
    return "member " + coordinatesText(box.offset, space);
  return concat("the box of size ", coordinatesText(box.size, space), " at ",
                coordinatesText(box.offset, space));
}

uint64_t giveToCores(std::span<BoxRun> boxes, const Clock& clock) {
  struct Running {
    BoxRun* box;
    double left;   ///< Its cycles at full speed.
    double demand; ///< In bytes a cycle.
  };
  std::vector<Running> running;
  auto next = boxes.begin();
  double now = 0;
  uint64_t last = 0;
  const auto start = [&](uint32_t core, uint64_t begin) {
    BoxRun& box = *next++;
    box.core = core;
    box.begin = begin;
    const auto cycles = static_cast<double>(std::max<uint64_t>(box.cycles(), 1));
    return Running{&box, cycles, static_cast<double>(box.bytesMoved) / cycles};
  };
  while (next != boxes.end() && running.size() < clock.cores)
    running.push_back(start(running.size(), 0));
  while (!running.empty()) {
    const auto first = std::ranges::min_element(running, {}, &Running::left);
    const double step = first->left;
    double demand = 0;
    for (Running& each : running) {
      demand += each.demand;
      each.left -= step;
    }
    now += step * std::max(1.0, demand / clock.bytesPerCycle());
    BoxRun& box = *first->box;
    const uint64_t alone = box.begin + box.cycles();
    const uint64_t end = std::max<uint64_t>(alone, std::llround(now));
    box.waits[trace::Wait::Bandwidth] = end - alone;
    last = std::max(last, end);
    if (next != boxes.end())
      *first = start(box.core, end);
    else
      running.erase(first);
  }
  return last;
}

} // namespace tw::tpc::sim
