// The runtime arguments of the pooling kernels, as the host and the kernels both see them.
//
// A unit of work is a page of 1,024 elements: some pixels of the result, or a part of a long one.
// The reader fills such a page for each tap of the window, and compute takes them for tiles, since
// it does not matter to an element-wise function where an element lies.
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
  uint32_t pitch;         ///< The elements from one pixel of a page to the next.
  uint32_t slices;        ///< The parts of a pixel.
  uint32_t group;         ///< The taps of a row of the window that are read together.
  uint32_t countsPadding; ///< In the divisor.
  uint32_t scale;         ///< The bits of a float that stands for 1 / divisor, unless they are 0.
};

struct Unit {
  uint32_t firstPixel;
  uint32_t endPixel;
  uint32_t firstChannel;
  uint32_t channels;

  Unit(const Plan& plan, uint32_t index) {
    const uint32_t pixels = kPageElements / plan.pitch;
    firstPixel = index / plan.slices * pixels;
    endPixel = firstPixel + pixels < plan.pixels ? firstPixel + pixels : plan.pixels;
    firstChannel = index % plan.slices * plan.pitch;
    channels =
        firstChannel + plan.pitch < plan.channels ? plan.pitch : plan.channels - firstChannel;
  }
};

} // namespace pool_arguments
