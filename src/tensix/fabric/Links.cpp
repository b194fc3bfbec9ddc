#include "tensix/fabric/Links.h"
#include "support/host/Cpu.h"

#include <algorithm>
#include <utility>

namespace tw::tensix {

Links::Links(Coord size)
    : size(size), rowGroups((size.x + kLanes - 1) / kLanes),
      columnGroups((size.y + kLanes - 1) / kLanes), hasWideVectors(host::hasWideVectors()),
      groups(columnAt(2, 0)), busyBefore(kLanes * groups.size()) {}

/// Back-pressure keeps a queue to a few transfers of each core, far below the other half of a lane.
int32_t Links::sinceOrigin(Cycles now) {
  constexpr Cycles kHalfRange = 1 << 30;
  if (now >= origin + kHalfRange) [[unlikely]] {
    const Cycles next = now - kHalfRange / 2;
    for (size_t link = 0; link < count(); ++link) {
      Group& group = groups[link / kLanes];
      const size_t lane = link % kLanes;
      group.queue[lane] = static_cast<int32_t>(std::max(origin + group.queue[lane], next) - next);
      busyBefore[link] = busy(link);
      group.busy[lane] = 0;
    }
    origin = next;
  }
  return static_cast<int32_t>(now - origin);
}

Cycles Links::cross(size_t link, Load load, Cycles now) {
  const int32_t time = sinceOrigin(now);
  Group& group = groups[link / kLanes];
  const size_t lane = link % kLanes;
  const auto user = static_cast<int32_t>(load.user);
  const bool contended = group.queue[lane] > time && group.lastUser[lane] != user;
  const auto work = static_cast<int32_t>(load.cycles + (contended ? load.switching : 0));
  group.lastUser[lane] = user;
  group.busy[lane] += work;
  group.queue[lane] = std::max(+group.queue[lane], time) + work;
  return origin + group.queue[lane];
}

[[gnu::always_inline]] inline int32_t Links::sweep(uint32_t noc, Coord from, Coord to, Load load,
                                                   int32_t now) {
  const Lanes user = Lanes{} + static_cast<int32_t>(load.user);
  Lanes done = Lanes{} + now;
  // The links that leave the routers from `begin` on, and round the ring until before `end`.
  const auto along = [&](Group* group, int32_t length, int32_t begin,
                         int32_t end) __attribute__((always_inline)) {
    Lanes place = {0, 1, 2, 3, 4, 5, 6, 7};
#pragma nounroll
    for (int32_t first = 0; first < length; first += kLanes, place += int32_t{kLanes}, ++group) {
      const Lanes used = (place < begin) ^ (place < end) ^ (place < (end < begin ? length : 0));
      const Lanes contended = (group->queue > now) & (group->lastUser != user);
      const Lanes work = used & ((contended & static_cast<int32_t>(load.switching)) +
                                 static_cast<int32_t>(load.cycles));
      group->lastUser = used ? user : group->lastUser;
      group->busy += work;
      group->queue = __builtin_elementwise_max(group->queue, used & now) + work;
      done = __builtin_elementwise_max(done, used & group->queue);
    }
  };
  if (noc == 0) {
    along(&groups[rowAt(0, from.y)], size.x, from.x, to.x);
    along(&groups[columnAt(0, to.x)], size.y, from.y, to.y);
  } else {
    along(&groups[columnAt(1, from.x)], size.y, to.y + 1, from.y + 1);
    along(&groups[rowAt(1, to.y)], size.x, to.x + 1, from.x + 1);
  }
  return __builtin_reduce_max(done);
}

TW_WIDE_VECTORS int32_t Links::sweepWide(uint32_t noc, Coord from, Coord to, Load load,
                                         int32_t now) {
  return sweep(noc, from, to, load, now);
}

Cycles Links::carry(uint32_t noc, Coord from, Coord to, Load load, Cycles now) {
  const int32_t time = sinceOrigin(now);
  return origin +
         (hasWideVectors ? sweepWide(noc, from, to, load, time) : sweep(noc, from, to, load, time));
}

} // namespace tw::tensix
