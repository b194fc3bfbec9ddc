// Pipes: how a block goes from one node to others. For data-movement kernels.
//
// A receiver posts by adding one word to a mailbox in the source's scratch memory: its block's
// address, and the semaphore on which it will wait. So a sender needs to know nothing of its
// receivers' buffers, and a node needs as many semaphores as it has receives outstanding, however
// many pipes end there. The receiver clears its semaphore before it posts, and the sender makes it
// 1 when the data has landed: by an increment, or for a multicast by a write.
//
// The kernel defines what scratch.h needs, and:
//
//   TTL_PIPE_COUNT      the number of pipes
//   TTL_PIPE_DEPTH      the most receives of one pipe that a node has outstanding
//   TTL_FIRST_TABLE     the word of scratch memory at which the tables begin, with a 1
//   TTL_PIPES           the initialisers of the pipes, if they fit the processor's own memory
//   TTL_FIRST_COUNTER   if they do not: the word at which their counters begin
#pragma once

#include "noc.h"
#include "posts.h"

namespace ttlang {

#ifdef TTL_PIPES
constexpr Pipe pipes[TTL_PIPE_COUNT] = {TTL_PIPES};
static PipeCounters pipe_counters[TTL_PIPE_COUNT];

FORCE_INLINE const Pipe& pipe_at(uint32_t id) { return pipes[id]; }
FORCE_INLINE PipeCounters& counters_of(uint32_t id) { return pipe_counters[id]; }
#else
FORCE_INLINE const Pipe& pipe_at(uint32_t id) {
  return reinterpret_cast<const Pipe*>(scratch_word(TTL_FIRST_TABLE + kSignalWords))[id];
}
FORCE_INLINE PipeCounters& counters_of(uint32_t id) {
  constexpr int kWordsOfKernel = kCounterWords * TTL_PIPE_COUNT;
  return reinterpret_cast<PipeCounters*>(
      scratch_word(TTL_FIRST_COUNTER + kWordsOfKernel * noc_index))[id];
}
#endif

/// The word, on the pipe's source, in which the node (x, y) posts its n-th receive.
FORCE_INLINE uint32_t mailbox(const Pipe& pipe, uint32_t x, uint32_t y, uint32_t n) {
  const uint32_t rank = (y - pipe.y0) * (pipe.x1 - pipe.x0 + 1) + x - pipe.x0;
  return scratch_word(kSignalWords * (pipe.mailbox + rank * TTL_PIPE_DEPTH + n % TTL_PIPE_DEPTH));
}

/// Offers the block at `address` to the pipe's next send, which will signal `semaphore`.
FORCE_INLINE void pipe_post(uint32_t id, uint32_t address, uint32_t semaphore) {
  const Pipe& pipe = pipe_at(id);
  PipeCounters& counters = counters_of(id);
  const uint32_t turn = counters.posts++;
  const bool kept = turn < counters.sends_kept;
  noc_semaphore_set(l1(arrivals_address(semaphore)), kept);
  if (kept) {
    ASSERT(address == counters.kept_block);
    return;
  }
  const uint32_t word = mailbox(pipe, get_absolute_logical_x(), get_absolute_logical_y(), turn);
  noc_semaphore_inc(node_address(pipe.x, pipe.y, word), post_word(address, semaphore));
}

/// Likewise, the slice of a target that begins at `page`.
FORCE_INLINE void pipe_post_slice(uint32_t id, uint32_t target, uint32_t page, uint32_t semaphore) {
  const Pipe& pipe = pipe_at(id);
  const uint32_t word = mailbox(pipe, pipe.x0, pipe.y0, counters_of(id).posts);
  pipe_post(id, target << kPostTargetShift, semaphore);
  noc_semaphore_inc(node_address(pipe.x, pipe.y, word + sizeof(uint32_t)), page + 1);
}

// A send to one node that may offer a slice has three steps: `pipe_take`, the writes, and
// `pipe_signal`. `pipe_give` makes the last two for a block.

FORCE_INLINE int32_t pipe_take(uint32_t id) {
  const Pipe& pipe = pipe_at(id);
  return take_post(mailbox(pipe, pipe.x0, pipe.y0, counters_of(id).sends++));
}

FORCE_INLINE void pipe_signal(uint32_t id) {
  noc_async_write_barrier();
  noc_semaphore_inc(node_address(pipe_at(id).x0, pipe_at(id).y0, offer.arrivals), 1);
}

FORCE_INLINE void pipe_give(uint32_t id, uint32_t source, uint32_t bytes) {
  noc_async_write(source, node_address(pipe_at(id).x0, pipe_at(id).y0, offer.address), bytes);
  pipe_signal(id);
}

/// Visits each destination with its mailbox; not the source itself if that `keeps` its block.
template <typename Visit>
FORCE_INLINE void for_each_receiver(const Pipe& pipe, uint32_t turn, bool keeps, Visit visit) {
  for (uint32_t y = pipe.y0; y <= pipe.y1; ++y) {
    for (uint32_t x = pipe.x0; x <= pipe.x1; ++x) {
      if (!keeps || x != pipe.x || y != pipe.y) {
        visit(x, y, l1(mailbox(pipe, x, y, turn)));
      }
    }
  }
}

/// Waits for every receiver's post, writes the block, and only then signals. One multicast serves
/// receivers whose posts are alike; others get a write each. With `in_place`, this kernel
/// also receives from the pipe into the block that it sends.
FORCE_INLINE void pipe_send(uint32_t id, uint32_t source, uint32_t bytes, bool in_place = false) {
  const Pipe pipe = pipe_at(id);
  PipeCounters& counters = counters_of(id);
  const uint32_t turn = counters.sends++;
  const bool keeps = in_place && counters.posts <= turn;
  if (keeps) {
    counters.sends_kept = turn + 1;
    counters.kept_block = source;
  }
  uint32_t count = 0;
  uint32_t common = 0;
  bool alike = true;
  bool loopback = false;
  for_each_receiver(pipe, turn, keeps,
                    [&](uint32_t x, uint32_t y, auto* word) __attribute__((always_inline)) {
                      noc_semaphore_wait_min(word, 1);
                      const uint32_t post = *word;
                      ASSERT((post & kPostCountBits) == 1);
                      alike = (count++ == 0 || post == common) && alike;
                      common = post;
                      loopback = loopback || (x == pipe.x && y == pipe.y);
                    });

  if (alike && count > 1) {
    const uint64_t blocks =
        range_address(pipe.x0, pipe.y0, pipe.x1, pipe.y1, common & kPostAddressBits);
    if (loopback) {
      noc_async_write_multicast_loopback_src(source, blocks, bytes, count);
    } else {
      noc_async_write_multicast(source, blocks, bytes, count);
    }
    for_each_receiver(pipe, turn, keeps,
                      [](uint32_t, uint32_t, auto* word)
                          __attribute__((always_inline)) { *word = 0; });
    noc_async_write_barrier();
    const uint64_t arrivals = range_address(pipe.x0, pipe.y0, pipe.x1, pipe.y1,
                                            arrivals_address(common >> kPostSemaphoreShift));
    if (loopback) {
      noc_semaphore_set_multicast_loopback_src(scratch_word(TTL_FIRST_TABLE), arrivals, count);
    } else {
      noc_semaphore_set_multicast(scratch_word(TTL_FIRST_TABLE), arrivals, count);
    }
    return;
  }
  for_each_receiver(pipe, turn, keeps,
                    [&](uint32_t x, uint32_t y, auto* word) __attribute__((always_inline)) {
                      noc_async_write(source, node_address(x, y, *word & kPostAddressBits), bytes);
                    });
  noc_async_write_barrier();
  for_each_receiver(pipe, turn, keeps,
                    [](uint32_t x, uint32_t y, auto* word) __attribute__((always_inline)) {
                      const uint32_t semaphore = *word >> kPostSemaphoreShift;
                      *word = 0;
                      noc_semaphore_inc(node_address(x, y, arrivals_address(semaphore)), 1);
                    });
}

} // namespace ttlang
