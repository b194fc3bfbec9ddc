// Resets and reconfigurations: a barrier of one node's kernels, within which buffers change.
//
//   barrier_enter(word, id);  reset_buffer(...);  install_buffer(...);  barrier_leave(word);
//
// The first data-movement kernel leads. The second, unpack and pack each finish their work, write
// which barrier this is and how many they have come to, and wait. When all have, the leader changes
// the state that they share, and lets them go by writing that count itself. They then change their
// own. Math touches no buffer, and takes no part.
//
// `word` is the first of `kBarrierWords` in scratch memory: a pair for each of the four.
#pragma once

#include "l1.h"
#include "rings.h"
#include "scratch.h"

namespace ttlang {

inline constexpr uint32_t kSeats = kBarrierWords / 2;
#if defined(COMPILE_FOR_NCRISC)
inline constexpr uint32_t kSeat = 0;
#elif defined(COMPILE_FOR_BRISC)
inline constexpr uint32_t kSeat = 1;
#elif defined(TRISC_UNPACK)
inline constexpr uint32_t kSeat = 2;
#elif defined(TRISC_PACK)
inline constexpr uint32_t kSeat = 3;
#else
inline constexpr uint32_t kSeat = kSeats;
#endif

static uint32_t barriers_entered = 0;
static uint32_t overlay_start = 0;

FORCE_INLINE volatile tt_l1_ptr uint32_t* count_at(uint32_t word, uint32_t seat) {
  return l1(scratch_word(word + 2 * seat));
}
FORCE_INLINE volatile tt_l1_ptr uint32_t* id_at(uint32_t word, uint32_t seat) {
  return count_at(word, seat) + 1;
}

FORCE_INLINE void barrier_enter(uint32_t word, uint32_t id) {
  if constexpr (kSeat < kSeats) {
#ifdef COMPILE_FOR_TRISC
    drain_engine();
#else
    noc_async_full_barrier();
#endif
    const uint32_t count = ++barriers_entered;
    if constexpr (kSeat == 0) {
      for (uint32_t seat = 1; seat < kSeats; ++seat) {
        await_word(count_at(word, seat), count);
      }
    } else {
      *id_at(word, kSeat) = id;
      *count_at(word, kSeat) = count;
      await_word(count_at(word, 0), count);
    }
  }
}

/// For the leader: how many of the others have entered a different barrier.
FORCE_INLINE int32_t barrier_strays(uint32_t word, uint32_t id) {
  int32_t strays = 0;
  for (uint32_t seat = 1; seat < kSeats; ++seat) {
    strays += *id_at(word, seat) != id;
  }
  return strays;
}

FORCE_INLINE void barrier_leave(uint32_t word) {
  if constexpr (kSeat == 0) {
    *count_at(word, 0) = barriers_entered;
  }
}

[[maybe_unused]] TTL_OUT_OF_LINE void reset_buffer(uint32_t cb) { empty_ring(cb, kSeat == 0); }

/// Before the first barrier, every index of the overlay spans the whole of it.
FORCE_INLINE void find_overlay(uint32_t cb) {
  if constexpr (kSeat < kSeats) {
    overlay_start = ring_address(cb);
  }
}
FORCE_INLINE int32_t overlay_address(uint32_t offset) { return overlay_start + offset; }

[[maybe_unused]] TTL_OUT_OF_LINE void install_buffer(uint32_t cb, uint32_t offset, uint32_t pages,
                                                     uint32_t page_bytes, uint32_t number) {
  lay_ring(cb, overlay_address(offset), pages, page_bytes, number, kSeat == 0);
}

} // namespace ttlang
