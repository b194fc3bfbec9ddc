#include "ops/library/collectives/Schedule.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace tw::ops::collectives {

using namespace exchange;

Cut Cut::none(uint32_t pages) { return {.largest = pages, .total = pages}; }

Cut Cut::along(const Shape& pages, uint32_t axis, uint32_t ranks) {
  const uint32_t outer = std::reduce(pages.begin(), pages.begin() + axis, 1U, std::multiplies());
  const uint32_t inner = std::reduce(pages.begin() + axis, pages.end(), 1U, std::multiplies());
  return {.spacing = {inner / ranks, inner},
          .step = inner / ranks,
          .largest = outer * inner / ranks,
          .total = outer * inner};
}

Cut Cut::flat(uint32_t pages, uint32_t ranks) {
  const uint32_t run = dividedUp(pages, ranks);
  return {.step = run, .largest = run, .total = pages};
}

uint32_t Cut::count(uint32_t rank) const {
  return spacing.stride == 1 ? std::min(largest, total - std::min(total, first(rank))) : largest;
}

Schedule::Schedule(uint32_t ranks, bool isRing, uint32_t links, uint32_t piecesPerPage)
    : ranks(ranks), links(links), isRing(isRing), piecesPerPage(piecesPerPage),
      workers(size_t{ranks} * links * kRoles) {}

// The rank opposite on a ring is reached without passing the ends, so both ways have equal loads.
uint32_t Schedule::reach(uint32_t rank, uint32_t way) const {
  const uint32_t toEnd = way == kForward ? ranks - 1 - rank : rank;
  if (!isRing)
    return toEnd;
  return (ranks - 1) / 2 + (ranks % 2 == 0 && toEnd >= ranks / 2);
}

void Schedule::add(uint32_t rank, uint32_t role, uint32_t pages, Step step) {
  const uint64_t pieces = uint64_t{pages} * piecesPerPage;
  for (uint32_t link = 0; link < links; ++link) {
    step.firstPiece = pieces * link / links;
    step.pieces = pieces * (link + 1) / links - step.firstPiece;
    if (step.pieces == 0)
      continue;
    at(rank, link, role).steps.push_back(step);
    for (uint32_t i = 0; i < step.receivers.count && !addsUp; ++i)
      ++at(next(rank, role, step.receivers.firstHop + i), link, kKeeper).duties.finals[role];
  }
}

void Schedule::send(uint32_t from, uint32_t way, uint32_t firstHop, uint32_t count, Chunk chunk) {
  if (count != 0)
    add(from, way, chunk.pages,
        {.source = chunk.source,
         .target = chunk.target,
         .receivers = {firstHop, count, next(from, way, firstHop)},
         .told = kKeeper});
}

void Schedule::copy(uint32_t from, uint32_t to, Chunk chunk) {
  const uint32_t ahead = (to + ranks - from) % ranks;
  if (ahead == 0)
    add(from, kKeeper, chunk.pages, {.source = chunk.source, .target = chunk.target});
  else if (ahead <= reach(from, kForward))
    send(from, kForward, ahead, 1, chunk);
  else
    send(from, kBackward, ranks - ahead, 1, chunk);
}

void Schedule::copyToOthers(uint32_t from, Chunk chunk) {
  for (const uint32_t way : {kForward, kBackward})
    send(from, way, 1, reach(from, way), chunk);
}

void Schedule::reduce(const Cut& source, const Cut& target) {
  addsUp = true;
  // Each core starts with the chunk that has farthest to go, as its neighbour behind it does.
  for (uint32_t rank = 0; rank < ranks; ++rank) {
    Step last = {.source = source.first(rank), .target = target.first(rank)};
    for (const uint32_t way : {kForward, kBackward}) {
      const uint32_t behind = next(rank, kBackward - way);
      const auto slot = [&](uint32_t owner, bool isHome) {
        return (isHome && way == kBackward ? ranks : owner) * source.largest;
      };
      for (uint32_t hops = reach(rank, way); hops != 0; --hops) {
        const uint32_t owner = next(rank, way, hops);
        Step step = {.source = source.first(owner),
                     .target = slot(owner, hops == 1),
                     .receivers = {1, 1, next(rank, way)},
                     .told = hops == 1 ? kKeeper : way};
        step.partials[way] = reach(behind, way) > hops ? slot(owner, false) + 1 : 0;
        add(rank, way, source.count(owner), step);
      }
      last.partials[way] = reach(behind, way) != 0 ? slot(rank, true) + 1 : 0;
    }
    add(rank, kKeeper, source.count(rank), last);
  }
}

void Schedule::addHandshakes() {
  for (uint32_t link = 0; link < links; ++link) {
    for (const uint32_t way : {kForward, kBackward}) {
      const uint32_t back = kBackward - way;
      std::vector<std::set<uint32_t>> distances(ranks); // Of each rank's senders.
      for (uint32_t rank = 0; rank < ranks; ++rank)
        for (const Step& step : at(rank, link, way).steps)
          for (uint32_t hops = step.receivers.firstHop, i = 0; i < step.receivers.count; ++i)
            distances[next(rank, way, hops + i)].insert(hops + i);
      for (uint32_t rank = 0; rank < ranks; ++rank) {
        if (distances[rank].empty())
          continue;
        const uint32_t farthest = *distances[rank].rbegin();
        const uint32_t nearest = distances[rank].size() == 1 ? farthest : 1;
        at(rank, link, back).duties.senders = {nearest, farthest - nearest + 1,
                                               next(rank, back, nearest)};
        for (uint32_t hops = nearest; hops <= farthest; ++hops)
          ++at(next(rank, back, hops), link, way).duties.readies;
      }
    }
  }
}

uint64_t Schedule::busiestLink() const {
  uint64_t most = 0;
  for (uint32_t link = 0; link < links; ++link) {
    for (const uint32_t way : {kForward, kBackward}) {
      std::vector<uint64_t> loads(ranks);
      for (uint32_t rank = 0; rank < ranks; ++rank)
        for (const Step& step : worker(rank, link, way).steps)
          for (uint32_t hop = 0; hop + 1 < step.receivers.firstHop + step.receivers.count; ++hop)
            loads[next(rank, way, hop)] += step.pieces;
      most = std::max(most, std::ranges::max(loads));
    }
  }
  return most;
}

} // namespace tw::ops::collectives
