// Events in order of time, and those of one time in the order in which they were scheduled.
//
// Nearly all are due within a few thousand cycles. Those go on a wheel with a list for each cycle,
// where two levels of bits find the next without a loop. The rest go in a heap.
#pragma once

#include "tensix/chip/Chip.h"

#include <array>
#include <bit>
#include <queue>
#include <utility>
#include <vector>

namespace tw::tensix {

class Event {
public:
  virtual void fire(Cycles now) = 0;

protected:
  ~Event() = default;
};

class EventQueue {
public:
  void push(Cycles time, Event& event) {
    if (time - base >= kSlots) [[unlikely]] {
      distant.push({time, sequence++, &event});
      return;
    }
    if (firstFree == 0) [[unlikely]] {
      firstFree = nodes.size();
      nodes.emplace_back();
    }
    const uint32_t index = std::exchange(firstFree, nodes[firstFree].next);
    const uint32_t slot = time % kSlots;
    const bool alone = (filled[slot / kWordBits] & bit(slot)) == 0;
    nodes[index] = {&event, alone ? index : std::exchange(nodes[last[slot]].next, index)};
    last[slot] = index;
    filled[slot / kWordBits] |= bit(slot);
    filledWords |= bit(slot / kWordBits);
  }

  /// `kNoTime` if it is empty.
  Cycles nextTime() const {
    return distant.empty() ? nextOnWheel() : std::min(nextOnWheel(), distant.top().time);
  }

  /// Takes out the first event, whose time `nextTime` has given.
  Event& pop(Cycles time) {
    base = std::max(base, time);
    // The wheel only moves on, so an event of the same time that is on it was scheduled later.
    if (!distant.empty() && distant.top().time == time) [[unlikely]] {
      Event* event = distant.top().event;
      distant.pop();
      return *event;
    }
    const uint32_t slot = time % kSlots;
    const uint32_t index = nodes[last[slot]].next;
    nodes[last[slot]].next = nodes[index].next;
    nodes[index].next = std::exchange(firstFree, index);
    uint64_t& word = filled[slot / kWordBits];
    word ^= bit(slot, index == last[slot]);
    filledWords ^= bit(slot / kWordBits, word == 0);
    return *nodes[index].event;
  }

private:
  static constexpr uint32_t kWordBits = 64;
  static constexpr uint32_t kSlots = kWordBits * kWordBits;

  struct Node {
    Event* event = nullptr;
    uint32_t next = 0;
  };

  struct Distant {
    Cycles time;
    uint64_t sequence;
    Event* event;

    bool operator<(const Distant& other) const {
      return time != other.time ? time > other.time : sequence > other.sequence;
    }
  };

  static uint64_t bit(uint32_t place, bool value = true) {
    return uint64_t{value} << place % kWordBits;
  }

  Cycles nextOnWheel() const {
    if (filledWords == 0)
      return kNoTime;
    const uint32_t word = base % kSlots / kWordBits;
    if (const uint64_t rest = filled[word] >> base % kWordBits)
      return base + std::countr_zero(rest);
    const Cycles ahead = 1 + std::countr_zero(std::rotr(filledWords, static_cast<int>(word + 1)));
    return (base / kWordBits + ahead) * kWordBits +
           std::countr_zero(filled[(word + ahead) % kWordBits]);
  }

  Cycles base = 0; ///< The wheel holds the `kSlots` cycles from here.
  uint64_t filledWords = 0;
  uint32_t firstFree = 0;
  std::vector<Node> nodes = std::vector<Node>(1); ///< Index 0 ends the free list.
  std::priority_queue<Distant> distant;
  uint64_t sequence = 0;
  std::array<uint64_t, kWordBits> filled = {};
  std::array<uint32_t, kSlots> last = {}; ///< Of each slot's circular list.
};

} // namespace tw::tensix
