// What all pipes share: the post with which a receiver asks for a block, and the semaphore on which
// it then waits. For data-movement kernels.
#pragma once

#include "l1.h"
#include "scratch.h"

namespace ttlang {

/// Semaphores beyond the hardware's lie in scratch memory.
TTL_INLINE uint32_t arrivals_address(uint32_t semaphore) {
  return semaphore < kFirstScratchSemaphore
             ? get_semaphore(semaphore)
             : scratch_word(kStagingWords + kSignalWords * (semaphore - kFirstScratchSemaphore));
}

TTL_INLINE uint32_t post_word(uint32_t address, uint32_t semaphore) {
  return semaphore << kPostSemaphoreShift | address | 1;
}

/// A post that a sender has taken from its mailbox.
struct Offer {
  uint32_t address;
  uint32_t arrivals; ///< The address of its semaphore.
  uint32_t page;     ///< The first of a slice.
};

static Offer offer;

/// Waits for a post, and empties its mailbox. Returns its target, or 0 if it offers a block.
TTL_INLINE int32_t take_post(uint32_t mailbox) {
  auto* words = l1(mailbox);
  noc_semaphore_wait_min(words, 1);
  const uint32_t post = words[0];
  ASSERT((post & kPostCountBits) == 1);
  words[0] = 0;
  offer.address = post & kPostAddressBits;
  offer.arrivals = arrivals_address(post >> kPostSemaphoreShift);
  const uint32_t target = offer.address >> kPostTargetShift;
  if (target > kMostTargets) {
    return 0;
  }
  noc_semaphore_wait_min(words + 1, 1);
  offer.page = words[1] - 1;
  words[1] = 0;
  return target;
}

TTL_INLINE int32_t offered_page() { return offer.page; }

/// Lets a wait pass although nothing has been posted.
TTL_INLINE void pipe_expect_nothing(uint32_t semaphore) {
  noc_semaphore_set(l1(arrivals_address(semaphore)), 1);
}

/// For a receive that was posted ahead: the count that its arrival will give the semaphore.
TTL_INLINE int32_t pipe_expect(uint32_t semaphore) {
  auto* expected = l1(arrivals_address(semaphore)) + 1;
  const uint32_t count = *expected + 1;
  *expected = count;
  return count;
}

TTL_INLINE void pipe_wait(uint32_t semaphore, uint32_t count = 1) {
  noc_semaphore_wait_min(l1(arrivals_address(semaphore)), count);
}

TTL_INLINE bool pipe_ready(uint32_t semaphore) {
  invalidate_l1_cache();
  return *l1(arrivals_address(semaphore)) != 0;
}

} // namespace ttlang
