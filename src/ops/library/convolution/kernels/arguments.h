// The runtime arguments of the pooling kernels, as the host and the kernels both see them.
//
// A unit of work is a few pages of 1,024 elements: some pixels of the result, or a part of a long
// one. The reader fills such pages for each tap of the window, and compute takes them for tiles,
// since it does not matter to an element-wise function where an element lies.
//
// Pixels of an image that are a round of DRAM's banks apart lie side by side in their bank. So a
// unit holds the pixels of a row in runs, whose windows are that far apart, and one read fetches a
// tap for a whole run.
#pragma once

#include <cstdint>

namespace pool_arguments {

inline constexpr uint32_t kTapsBuffer = 0;
inline constexpr uint32_t kScalesBuffer = 1; ///< For an average: what each sum is multiplied by.
inline constexpr uint32_t kResultBuffer = 2;
inline constexpr uint32_t kPageElements = 1024;

/// The windows along the height or the width.
struct Axis {
  uint32_t image;
  uint32_t before;
  uint32_t padded;
  uint32_t kernel; ///< Of the longest window.
  uint32_t stride; ///< 0 for adaptive windows, which cut the image as evenly as they can.
  uint32_t dilation;
  uint32_t result;
};

/// The common arguments, after the addresses. A node's own are its first unit and its end.
struct Plan {
  Axis axes[2];
  uint32_t pixels; ///< Of the result, in all its images.
  uint32_t channels;
  uint32_t pitch; ///< The elements from one pixel of a page to the next.
  uint32_t unitPixels;
  uint32_t unitPages;
  uint32_t period; ///< From one pixel of a run to the next, or 0 if each is a run of its own.
  uint32_t slices; ///< The parts of a pixel.
  uint32_t group;  ///< The taps of a row of the window that are read together.
  uint32_t countsPadding; ///< In the divisor.
  uint32_t scale;         ///< The bits of a float that stands for 1 / divisor, unless they are 0.
};

struct Unit {
  uint32_t firstPixel;
  uint32_t endPixel;
  uint32_t firstChannel;
  uint32_t channels;

  Unit(const Plan& plan, uint32_t index) {
    const uint32_t pixels = plan.unitPixels;
    firstPixel = index / plan.slices * pixels;
    endPixel = firstPixel + pixels < plan.pixels ? firstPixel + pixels : plan.pixels;
    firstChannel = index % plan.slices * plan.pitch;
    channels =
        firstChannel + plan.pitch < plan.channels ? plan.pitch : plan.channels - firstChannel;
  }

  /// Calls `visit(row of the result, first column, end of the columns, the first slot)`.
  template <typename Visit>
  void forEachRow(const Plan& plan, Visit visit) const {
    const uint32_t width = plan.axes[1].result;
    uint32_t row = firstPixel / width;
    for (uint32_t pixel = firstPixel, x = pixel - row * width; pixel < endPixel; ++row) {
      const uint32_t count = endPixel - pixel < width - x ? endPixel - pixel : width - x;
      visit(row, x, x + count, pixel - firstPixel);
      pixel += count;
      x = 0;
    }
  }
};

/// Calls `visit(column, slot)` for some columns of a row, in the order of their slots. It returns
/// how many pixels of the run it has dealt with.
template <typename Visit>
void forEachColumn(const Plan& plan, uint32_t begin, uint32_t end, uint32_t slot, Visit visit) {
  const uint32_t step = plan.period != 0 ? plan.period : 1;
  for (uint32_t first = begin; first < end && first < begin + step; ++first)
    for (uint32_t x = first; x < end;) {
      const uint32_t count = visit(x, slot);
      x += count * step;
      slot += count;
    }
}

} // namespace pool_arguments
