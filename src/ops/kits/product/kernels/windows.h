// Makes the rows of a convolution's A: for each pixel of the result, the taps of its window, one
// after the other. They are never stored as a tensor.
//
// Windows overlap, so the band of the image that a block needs is first copied to L1, with its
// padding. There the taps in a row of a window lie side by side, and one read fetches them all.
#pragma once

#include "api/dataflow/dataflow_api.h"

#include "arguments.h"
#include "gather/padding.h"
#include "stripes.h"

#include <cstring>
#include <tt-metalium/constants.hpp>

namespace product_arguments {

template <typename Accessor>
class WindowReader {
public:
  WindowReader(const Windows& windows, const Accessor& image) : windows(windows), image(image) {}

  /// Fills `rowBytes` for each of the block's pixels, from byte `begin` of its window to `end`.
  void read(const Block& block, uint32_t begin, uint32_t end, uint32_t rowBytes, uint32_t address) {
    constexpr uint32_t kRows = tt::constants::TILE_HEIGHT;
    const uint32_t first = block.first[0] * kRows;
    const uint32_t pixels = clipped(block.size[0] * kRows, first, windows.pixels);
    if (windows.bandPixels != 0 && begin == 0)
      loadBand(windows.cornerOf(first), windows.cornerOf(first + pixels - 1) + windows.reach());

    const bool joins =
        windows.bandPixels != 0 && windows.pitch == windows.tapBytes && windows.dilation[1] == 1;
    const uint32_t runBytes = windows.tapBytes * (joins ? windows.kernel[1] : 1);
    if (windows.bandPixels != 0)
      noc_async_read_set_state(get_noc_addr(band));
    const uint32_t filled = windows.tapBytes * windows.kernel[0] * windows.kernel[1];
    for (uint32_t at = begin; at < end && at < filled;) {
      const uint32_t bytes = clipped(runBytes - at % runBytes, at, end);
      readRuns(first, pixels, at, bytes, rowBytes, address + at - begin);
      at += bytes;
    }
    for (uint32_t row = 0; row < pixels && end > filled; ++row)
      clear(address + row * rowBytes + filled - begin, end - filled);
    noc_async_read_barrier();
  }

private:
  static void clear(uint32_t address, uint32_t bytes) {
    constexpr uint32_t kFewBytes = 128;
    if (bytes <= kFewBytes || address % L1_ALIGNMENT != 0)
      memset(reinterpret_cast<void*>(address), 0, bytes);
    else
      readZeros(address, bytes);
  }

  /// `row` and `column` count in the padded image.
  void fetch(uint32_t index, uint32_t row, uint32_t column, uint32_t offset, uint32_t bytes,
             uint32_t address) const {
    uint32_t y = row - windows.before[0];
    uint32_t x = column - windows.before[1];
    if (y >= windows.image[0] || x >= windows.image[1]) {
      if (!windows.replicates)
        return clear(address, bytes);
      y = row < windows.before[0] ? 0 : least(y, windows.image[0] - 1);
      x = column < windows.before[1] ? 0 : least(x, windows.image[1] - 1);
    }
    const uint32_t page = (index * windows.image[0] + y) * windows.image[1] + x;
    noc_async_read(image.get_noc_addr(page, offset), address, bytes);
  }

  /// The pixels of the images themselves that lie before a place in the padded images.
  uint32_t pagesBefore(uint32_t place) const {
    const auto [height, width] = windows.padded;
    const uint32_t row = place / width % height;
    const uint32_t rows = clipped(windows.image[0], windows.before[0], row);
    const bool inside = row - windows.before[0] < windows.image[0];
    return (place / width / height * windows.image[0] + rows) * windows.image[1] +
           (inside ? clipped(windows.image[1], windows.before[1], place % width) : 0);
  }

  void loadBand(uint32_t begin, uint32_t end) {
    const auto [height, width] = windows.padded;
    band = get_write_ptr(kBandBuffer);
    bandBegin = begin;
    const uint32_t left = windows.before[1];
    const uint32_t pitch = windows.pitch;
    const uint32_t bytes = windows.tapBytes;
    const uint32_t shard = windows.shardPixels;
    Stripes stripes(windows, image);
    if (windows.stripePixels != 0)
      stripes.open(pagesBefore(begin), pagesBefore(end));
    uint32_t address = band;
    for (uint32_t at = begin; at < end;) {
      const uint32_t index = at / width / height;
      const uint32_t row = at / width % height;
      const uint32_t first = at % width;
      const uint32_t last = least(width, first + end - at);
      const uint32_t y = row - windows.before[0];
      const uint32_t page = (index * windows.image[0] + y) * windows.image[1] - left;
      const uint32_t inside = y < windows.image[0] ? windows.image[1] : 0;
      for (uint32_t column = first; column < last;) {
        uint32_t count = 1;
        if (column - left >= inside) {
          fetch(index, row, column, 0, bytes, address);
        } else if (windows.stripePixels != 0) {
          count = least(last, left + inside) - column;
          stripes.copy(count, address);
        } else {
          if (shard != 0)
            count = least(least(last, left + inside) - column, shard - (page + column) % shard);
          noc_async_read(image.get_noc_addr(page + column), address, (count - 1) * pitch + bytes);
        }
        column += count;
        address += count * pitch;
      }
      at += last - first;
    }
    noc_async_read_barrier();
  }

  /// The same `bytes` of each pixel's window, from its byte `at` on.
  void readRuns(uint32_t first, uint32_t pixels, uint32_t at, uint32_t bytes, uint32_t rowBytes,
                uint32_t address) const {
    const auto [height, width] = windows.padded;
    const uint32_t tap = at / windows.tapBytes;
    const uint32_t offset = at % windows.tapBytes;
    const uint32_t shift = tap / windows.kernel[1] * windows.dilation[0] * width +
                           tap % windows.kernel[1] * windows.dilation[1];
    for (uint32_t pixel = first, end = first + pixels; pixel < end;) {
      const uint32_t count = least(windows.result[1] - pixel % windows.result[1], end - pixel);
      const uint32_t place = windows.cornerOf(pixel) + shift;
      if (windows.bandPixels == 0) {
        for (uint32_t i = 0; i < count; ++i, address += rowBytes)
          fetch(place / width / height, place / width % height,
                place % width + i * windows.stride[1], offset, bytes, address);
      } else {
        const uint32_t step = windows.stride[1] * windows.pitch;
        uint32_t from = band + (place - bandBegin) * windows.pitch + offset;
        for (const uint32_t last = address + count * rowBytes; address != last;
             from += step, address += rowBytes)
          noc_async_read_with_state(from, address, bytes);
      }
      pixel += count;
    }
  }

  const Windows windows;
  const Accessor& image;
  uint32_t band = 0;
  uint32_t bandBegin = 0;
};

} // namespace product_arguments
