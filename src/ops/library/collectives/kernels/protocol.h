// What the host and the kernels of an exchange agree on. docs/reference/collectives.md has the
// idea.
//
// For each link a chip has three cores: one sends forward, one sends backward, and one keeps what
// stays on the chip. Each has a list of steps. A step reads some pages, adds the partial sums that
// neighbours have sent for them, if any, and sends or keeps the outcome. Pages are cut into pieces,
// and pieces pass through the buffers in batches.
#pragma once

#include <cstdint>

namespace exchange {

/// The row of a core. The first two are also the ways that a packet can travel.
enum Role : uint8_t { kForward, kBackward, kKeeper };
inline constexpr uint32_t kWays = 2;

/// Circular buffers. The partial sums that have come each way follow `kPartial`.
enum Buffer : uint8_t { kOwn, kPartial, kSent = kPartial + kWays, kKept };

/// Semaphores, by their distance from the first. Each is zero again when its core ends.
inline constexpr uint32_t kReady = 0; ///< A receiver of this core has begun the program.
constexpr uint32_t arrivals(uint32_t way) { return 16 + 16 * way; }

/// Page i of a step is `first + i / run * stride + i % run`.
struct Spacing {
  uint32_t run;
  uint32_t stride;
};

/// Chips that lie one after another, the way that a core sends.
struct Reach {
  uint32_t firstHop;
  uint32_t count; ///< May be 0.
  uint32_t firstChip;
};

/// A kernel's common arguments, after its tensors.
struct Pages {
  uint32_t pageBytes;
  uint32_t pieceBytes;
  uint32_t batch;
  Spacing spacing;
  uint32_t semaphores;
};

/// A core's first arguments. Its steps follow, and then those of its connection.
struct Duties {
  uint32_t steps;
  uint32_t direction; ///< Of its connection.
  uint32_t column;    ///< The translated coordinates of the link's cores.
  uint32_t rows[3];
  Reach senders;          ///< Whom it tells that this chip is ready.
  uint32_t readies;       ///< That it is told.
  uint32_t finals[kWays]; ///< The keeper's: the steps of other chips that write to this one.
};

struct Step {
  uint32_t firstPiece;
  uint32_t pieces;
  uint32_t source;
  uint32_t target;
  uint32_t partials[kWays]; ///< Their first page in the inbox, plus 1; or 0.
  Reach receivers;
  uint32_t told; ///< The role of the core there that hears of the pages.
};

} // namespace exchange
