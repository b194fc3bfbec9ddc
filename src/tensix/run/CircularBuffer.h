// A ring of pages in L1, through which one processor of a core hands data to another.
#pragma once

#include "tensix/run/VectorClock.h"

namespace tw::tensix {

struct Processor;

struct CircularBuffer {
  /// The producer's or the consumer's view.
  struct Side {
    uint32_t index = 0;   ///< The page that its pointer is at.
    uint32_t granted = 0; ///< Pages from there that it has reserved or waited for.
    bool asks = false;    ///< It has reserved or waited at least once.
    Processor* owner = nullptr;
    uint32_t ownerSite = 0; ///< Where the owner first pushed or popped.
    uint8_t blocked = 0;    ///< A bit for each kind of processor that waits here.
  };

  const CircularBufferSpec* spec = nullptr; ///< Null if the program has none with this index.
  uint32_t number = 0; ///< Of its spec among the program's buffers, and then its later ones.
  /// The ring that has taken its memory, if one has. It then has no pages.
  const CircularBufferSpec* displacedBy = nullptr;
  uint32_t address = 0;
  uint32_t pageBytes = 0;
  uint32_t pages = 0;
  uint32_t limit = 0; ///< The end of the memory that it lies in.
  /// Below 0 if a tensor's pages have been popped without anybody having pushed them.
  int64_t filled = 0;
  uint64_t pushed = 0;
  uint32_t packCursor = 0;
  Side producer;
  Side consumer;
  /// A push or pop leaves one handover, at its last page. Its pages change hands again in order, so
  /// the handover outlives the need for it.
  std::vector<Handover> handovers;
  std::vector<uint32_t> handoverOf; ///< By page.

  uint32_t pageAddress(uint32_t page) const { return address + page * pageBytes; }
};

} // namespace tw::tensix
