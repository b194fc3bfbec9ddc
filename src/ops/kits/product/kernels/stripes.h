// Copies a run of short pages from DRAM to consecutive places in L1.
//
// A read of each would keep the NoC's links busy with changing from one packet to the next. But the
// pages that a bank has of the run, its *stripe*, lie side by side there. So each stripe is read
// whole, and reads within the node then put the pages in their order. The buffer has two halves,
// of which one is filled while the other is emptied.
#pragma once

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"

namespace product_arguments {

template <typename Accessor>
class Stripes {
public:
  Stripes(const Windows& windows, const Accessor& image)
      : image(image), pitch(windows.pitch), bytes(windows.tapBytes), depth(windows.stripePixels) {}

  /// No copy of an earlier run may be under way.
  void open(uint32_t firstPage, uint32_t endPage) {
    page = firstPage;
    end = endPage;
    filling = get_write_ptr(kStripesBuffer);
    emptying = filling + kBanks * depth * pitch;
    left = 0;
    fill();
  }

  /// Starts the copies of the run's next `count` pages.
  void copy(uint32_t count, uint32_t to) {
    const uint32_t stripe = depth * pitch;
    while (count != 0) {
      if (left == 0)
        changeHalves();
      const uint32_t pages = least(count, left);
      const uint32_t step = pitch;
      const uint32_t size = bytes;
      const uint32_t limit = emptying + kBanks * stripe;
      uint32_t from = next;
      noc_async_read_set_state(get_noc_addr(from));
      for (const uint32_t last = to + pages * step; to != last; to += step) {
        noc_async_read_with_state(from, to, size);
        from += stripe;
        if (from >= limit)
          from -= kBanks * stripe - step;
      }
      next = from;
      left -= pages;
      count -= pages;
    }
  }

private:
  static constexpr uint32_t kBanks = NUM_DRAM_BANKS;

  void fill() {
    coming = least(kBanks * depth, end - page);
    for (uint32_t i = 0; i < least(kBanks, coming); ++i)
      noc_async_read(image.get_noc_addr(page + i), filling + i * depth * pitch,
                     (coming - 1 - i) / kBanks * pitch + bytes);
    page += coming;
  }

  void changeHalves() {
    noc_async_read_barrier();
    next = filling;
    filling = emptying;
    emptying = next;
    left = coming;
    fill();
  }

  const Accessor& image;
  const uint32_t pitch;
  const uint32_t bytes;
  const uint32_t depth; ///< The pages of a stripe.
  uint32_t page = 0;    ///< The first that has not been asked for.
  uint32_t end = 0;
  uint32_t filling = 0;
  uint32_t coming = 0; ///< The pages on their way there.
  uint32_t emptying = 0;
  uint32_t next = 0; ///< The address of its next page,
  uint32_t left = 0; ///< and how many it still has.
};

} // namespace product_arguments
