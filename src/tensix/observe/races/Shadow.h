// Shadow memory: who has accessed a piece of memory. A cell stands for one page of a tensor, or
// 2 KiB of L1, and lists the accesses to it that a later one could still conflict with.
#pragma once

#include "tensix/run/Events.h"

#include <limits>
#include <utility>

namespace tw::tensix {

inline constexpr Epoch kNever = std::numeric_limits<Epoch>::max();

struct Access {
  uint32_t begin = 0;
  uint32_t end = 0;
  AccessKind kind = AccessKind::Load;
  uint8_t lane = 0; ///< The kind of its processor.
  NodeId node = 0;
  uint32_t site = 0;
  /// The epoch of its processor in which it ended. A transfer ends at its barrier.
  Epoch ended = kNever;
  /// The first signal of its processor that cannot arrive before it has ended.
  Epoch signal = kNever;
  Path path;
  uint32_t source = 0; ///< For a fill: the same for two that bring the same bytes.
  /// For a fill: the site, plus 1, of another that was in flight with other bytes.
  uint32_t conflictingSite = 0;
  bool signalIsAtomic = false; ///< For a delivery: `signal` is an increment.

  bool overlaps(uint32_t from, uint32_t to) const { return begin < to && from < end; }
  bool covers(const Access& other) const { return begin <= other.begin && other.end <= end; }
  bool sameProcessor(const Access& other) const { return node == other.node && lane == other.lane; }
};

/// Names an access for as long as a cell lists it.
struct Ticket {
  uint32_t index = 0;
  uint32_t serial = 0;
};

class Shadow {
public:
  /// Newest first.
  struct List {
    uint32_t first = 0;
    uint16_t size = 0;
    uint16_t limit = 0; ///< The size at which it is next thinned out.
  };

  struct Cell {
    List reads;
    List writes;
  };

  /// Null if the access has been superseded.
  Access* find(Ticket ticket) {
    Entry& entry = entries[ticket.index];
    return entry.serial == ticket.serial ? &entry.access : nullptr;
  }
  Access* newest(const List& list) { return list.first ? &entries[list.first].access : nullptr; }

  Ticket add(List& list, const Access& access) {
    if (list.size > std::max(list.limit, kShortList))
      thinOut(list);
    uint32_t index = firstFree;
    if (index == 0) {
      index = entries.size();
      entries.emplace_back();
    }
    Entry& entry = entries[index];
    firstFree = entry.next;
    entry.access = access;
    entry.next = std::exchange(list.first, index);
    ++list.size;
    return {index, entry.serial};
  }

  template <typename Visit>
  void forEach(const List& list, Visit visit) {
    for (uint32_t index = list.first; index != 0; index = entries[index].next)
      visit(entries[index].access);
  }

  template <typename Predicate>
  void eraseIf(List& list, Predicate drops) {
    for (uint32_t* link = &list.first; *link != 0;) {
      Entry& entry = entries[*link];
      if (drops(entry.access))
        unlink(list, *link);
      else
        link = &entry.next;
    }
  }
  Ticket replaceNewest(const List& list, const Access& access) {
    Entry& entry = entries[list.first];
    entry.access = access;
    return {list.first, ++entry.serial};
  }

private:
  static constexpr uint16_t kShortList = 24;

  struct Entry {
    Access access;
    uint32_t next = 0;
    uint32_t serial = 0;
  };

  void unlink(List& list, uint32_t& link) {
    Entry& entry = entries[link];
    const uint32_t index = std::exchange(link, entry.next);
    entry.next = std::exchange(firstFree, index);
    ++entry.serial;
    --list.size;
  }
  void thinOut(List& list);

  std::vector<Entry> entries = std::vector<Entry>(1); ///< Index 0 ends a list.
  uint32_t firstFree = 0;
};

} // namespace tw::tensix
